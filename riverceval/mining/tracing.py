"""Searches a history for fixes, and follows each back to the commit at fault and the defect's place in it."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Literal

from riverceval.errors import InputError
from riverceval.git.checkouts import history_to_read
from riverceval.git.commits import (
    Commit,
    Origin,
    author_names,
    blame,
    find_commit,
    has_commit,
    ignored_commits,
    is_ancestor,
    read_commit,
    resolve,
    shallow_edges,
    walk,
)
from riverceval.git.diffs import changed_lines
from riverceval.git.process import in_parallel
from riverceval.mining.authorship import origins_of, sole_writer, suspects_in
from riverceval.mining.edits import Edit, edits_between, edits_of_code
from riverceval.mining.messages import (
    Reason,
    is_fix,
    is_revert,
    mentions_help,
    named_as_reverted,
    named_by_trailers,
    reason_to_pass_over,
)
from riverceval.mining.sources import is_code_file
from riverceval.model.record import Record
from riverceval.options import Options

_MAX_FILES_OF_A_REVERT = 3
_COMMITS_READ_FOR_NAMES = 10_000
TOLERANCE = 3

Basis = Literal["trailer", "revert", "blame", "neighbour"]
"""How the faulty commit was found. docs/choosing.md explains each."""

# A large feature is at fault for many fixes.
_find_commit = lru_cache(maxsize=256)(find_commit)
_changed_lines = lru_cache(maxsize=256)(changed_lines)


class Place(Record):
    """Where a defect is in the faulty commit. It may be a file alone, or nothing."""

    path: str = ""
    line: int | None = None
    end_line: int | None = None


class Defect(Record):
    fix: Commit
    faulty: Commit
    basis: Basis
    place: Place


class _PassOver(Exception):
    """Ends the tracing of a fix that gives no case."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Tracer(Record):
    """Traces fixes in one repository. Several threads may use it at once."""

    folder: Path
    shallow_edges: frozenset[str]
    ignored: frozenset[str]
    ignore_file: Path
    """Lists `ignored`, for git."""
    max_lines: int
    trusts_every_fix: bool
    """For fixes that the user named, which count whatever they mend."""

    def trace(self, fix: Commit) -> Defect | Reason:
        try:
            return self._defect_of(fix)
        except _PassOver as passed:
            return passed.reason
        except InputError:
            return Reason.UNREADABLE

    def _defect_of(self, fix: Commit) -> Defect:
        if not self.trusts_every_fix and (reason := reason_to_pass_over(fix)):
            raise _PassOver(reason)
        edits = self._edits_of(fix)
        if faulty := self._only_ancestor(fix, named_by_trailers(fix)):
            return Defect(fix, faulty, "trailer", self._place_in(faulty, self._checked_change(faulty), fix, edits))
        if faulty := self._only_ancestor(fix, named_as_reverted(fix)):
            return Defect(fix, faulty, "revert", _main_file(self._checked_change(faulty), _MAX_FILES_OF_A_REVERT))
        return self._defect_by_blame(fix, edits)

    def _edits_of(self, fix: Commit) -> list[Edit]:
        """The fix's edits of code. For a fix that the user named and that has none, whatever edits it has."""
        parent = self._parent_of(fix)
        edits = edits_between(self.folder, parent, fix.id)
        if edits is None:
            raise _PassOver(Reason.LARGE_FIX)
        of_code = edits_of_code(self.folder, parent, fix.id, [edit for edit in edits if is_code_file(edit.path)])
        if not self.trusts_every_fix:
            of_code = [edit for edit in of_code if not _rewords_help(edit, fix)]
        if of_code or not edits:
            return of_code
        if not self.trusts_every_fix:
            raise _PassOver(Reason.NO_DEFECT)
        return edits_of_code(self.folder, parent, fix.id, edits) or edits

    def _parent_of(self, commit: Commit) -> str:
        if not commit.parents:
            raise _PassOver(Reason.SHALLOW_EDGE if commit.id in self.shallow_edges else Reason.ROOT)
        return commit.parents[0]

    def _only_ancestor(self, fix: Commit, written_ids: Sequence[str]) -> Commit | None:
        """The commit that the fix names, unless a rebase or a cherry-pick has left it outside the fix's past."""
        ids, named = set[str](), None
        for written in written_ids:
            named = _find_commit(self.folder, written)
            ids.add(named.id if named else written)
            if len(ids) > 1:
                raise _PassOver(Reason.SEVERAL_COMMITS)
        return named if named and is_ancestor(self.folder, named.id, fix.id) else None

    def _checked_change(self, faulty: Commit) -> dict[str, int]:
        """The size of each file's change in the faulty commit, if that can be a case."""
        if len(faulty.parents) > 1:
            raise _PassOver(Reason.MERGE)
        if is_revert(faulty) and not self.trusts_every_fix:
            raise _PassOver(Reason.REVERT)
        changed = _changed_lines(self.folder, self._parent_of(faulty), faulty.id)
        if not changed:
            raise _PassOver(Reason.NO_LINES)
        if 0 < self.max_lines < sum(changed.values()):
            raise _PassOver(Reason.LARGE_CHANGE)
        return changed

    def _defect_by_blame(self, fix: Commit, edits: Sequence[Edit]) -> Defect:
        by_neighbours = not any(edit.removed for edit in edits)
        if not (suspects := suspects_in(edits, by_neighbours=by_neighbours)):
            raise _PassOver(Reason.NO_LINES)
        if not (found := sole_writer(self.folder, fix.parents[0], suspects, self.ignore_file)):
            raise _PassOver(Reason.SEVERAL_COMMITS)
        faulty, origins = found
        if faulty.id in self.ignored:  # there is no earlier line to pass the blame to
            raise _PassOver(Reason.IGNORED)
        self._checked_change(faulty)
        return Defect(fix, faulty, "neighbour" if by_neighbours else "blame", _place_of(origins))

    def _place_in(self, faulty: Commit, changed: dict[str, int], fix: Commit, edits: Sequence[Edit]) -> Place:
        """For a commit that is known to be at fault: its lines if they can be found, or else its file."""
        since_then = f"{faulty.parents[0]}..{fix.parents[0]}"  # which spares blame the older history
        for by_neighbours in False, True:
            suspects = suspects_in(edits, by_neighbours=by_neighbours)
            origins = origins_of(self.folder, since_then, suspects, self.ignore_file)
            if own := [origin for origin in origins if origin.commit == faulty.id]:
                return _place_of(own)
        paths = [path for path, _ in Counter(edit.path for edit in edits).most_common()]
        if shared := [path for path in paths if path in changed]:
            return Place(shared[0])
        for path in dict.fromkeys(edit.path for edit in edits if edit.removed or edit.neighbours):
            for origin in blame(self.folder, since_then, path, (), self.ignore_file).values():
                if origin.commit == faulty.id:  # the file had another name then
                    return Place(origin.path)
        place = _main_file(changed, max_files=1)
        if not place.path and not self.trusts_every_fix:
            raise _PassOver(Reason.ELSEWHERE)
        return place


def _rewords_help(edit: Edit, fix: Commit) -> bool:
    """Whether it changes only strings, which the fix's subject or their statement shows to be a program's help."""
    statement = edit.removed or edit.added
    if statement[0].text.lstrip().startswith(("'", '"')):  # it starts further up
        statement += edit.above
    return edit.changes_only_strings() and any(map(mentions_help, [fix.subject, *(line.text for line in statement)]))


def _place_of(origins: Iterable[Origin]) -> Place:
    """The largest group of these lines that lie close together. Of equal ones, the first."""
    groups: list[list[Origin]] = []
    for origin in sorted(origins):
        if groups and groups[-1][-1].path == origin.path and origin.line - groups[-1][-1].line <= TOLERANCE:
            groups[-1].append(origin)
        else:
            groups.append([origin])
    largest = max(groups, key=len)
    return Place(largest[0].path, largest[0].line, largest[-1].line)


def _main_file(changed: Mapping[str, int], max_files: int) -> Place:
    """The file that changed most, or no place when there are more than `max_files` to choose from."""
    paths = sorted(filter(is_code_file, changed)) or sorted(changed)
    return Place(max(paths, key=changed.__getitem__)) if len(paths) <= max_files else Place()


class Harvest(Record):
    """What a search of the history found."""

    defects: list[Defect]
    """Newest fix first."""
    passed_over: Counter[Reason]
    reached_limit: bool
    is_shallow: bool
    authors: frozenset[str]

    @property
    def fixes_seen(self) -> int:
        return len(self.defects) + self.passed_over.total()


def search(repository: Path, options: Options, progress: Callable[[int, int], None]) -> Harvest:
    """Trace the history's fixes, newest first, until there are enough cases."""
    named = list(dict.fromkeys(resolve(repository, ref) for ref in options.mine.fix))
    if not (named or options.change.to or has_commit(repository, "HEAD")):
        raise InputError("HEAD has no commits", file=repository, hint="name a branch that has some with --to")
    tip = named[0] if named else resolve(repository, options.change.to or "HEAD")
    selection = ["--no-merges", tip]
    if options.change.from_:
        selection.append(f"^{resolve(repository, options.change.from_)}")
    if options.mine.since:
        selection.append(f"--since={options.mine.since}")
    edges = shallow_edges(repository)
    with tempfile.TemporaryDirectory(prefix="riverceval-") as name:
        folder = history_to_read(repository, tip, Path(name, "repository"))
        ignored = ignored_commits(folder, tip, repository)
        ignore_file = Path(name, "ignored").absolute()
        ignore_file.write_text("".join(f"{each}\n" for each in ignored), "ascii")
        tracer = Tracer(folder, edges, ignored, ignore_file, options.mine.max_lines, trusts_every_fix=bool(named))
        fixes = (read_commit(folder, each) for each in named) if named else _fixes(folder, selection, options.mine.grep)
        with closing(fixes), closing(in_parallel(tracer.trace, fixes)) as outcomes:
            defects, passed_over, reached_limit = _gather(outcomes, options.suite.limit or 0, progress)
        authors = author_names(folder, tip, _COMMITS_READ_FOR_NAMES)
    return Harvest(defects, passed_over, reached_limit, bool(edges), authors)


def _fixes(folder: Path, selection: list[str], pattern: str) -> Generator[Commit, None, None]:
    with closing(walk(folder, *selection)) as commits:
        for commit in commits:
            if re.search(pattern, commit.message, re.MULTILINE) if pattern else is_fix(commit):
                yield commit


def _gather(
    outcomes: Iterable[Defect | Reason], max_cases: int, progress: Callable[[int, int], None]
) -> tuple[list[Defect], Counter[Reason], bool]:
    """The defects, the reasons for the other fixes, and whether a case had to be left out."""
    defects: dict[object, Defect] = {}
    passed_over: Counter[Reason] = Counter()
    cases: set[str] = set()
    progress(0, max_cases)
    for outcome in outcomes:
        if isinstance(outcome, Reason):
            passed_over[outcome] += 1
            continue
        cases.add(outcome.faulty.id)
        if len(cases) > max_cases:
            return list(defects.values()), passed_over, True
        # A fix that was picked onto a second branch is in the history twice.
        if defects.setdefault((outcome.faulty.id, outcome.place, outcome.fix.subject), outcome) is not outcome:
            passed_over[Reason.REPEATED] += 1
        progress(len(cases), max_cases)
    return list(defects.values()), passed_over, False
