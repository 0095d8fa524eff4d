"""Searches a history for fixes, and traces them until there are enough cases."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from pathlib import Path

from riverceval import git
from riverceval.errors import InputError
from riverceval.git.blame import ignored_commits
from riverceval.git.checkouts import history_to_read
from riverceval.git.commits import Commit, author_names, read_commit, shallow_edges, walk
from riverceval.git.parallel import in_parallel
from riverceval.git.refs import has_commit
from riverceval.mining.messages import is_fix
from riverceval.mining.outcomes import Defect, Reason
from riverceval.mining.tracing import Tracer
from riverceval.model.record import Record
from riverceval.options import Options

_COMMITS_READ_FOR_NAMES = 10_000


class Harvest(Record):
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
    named = list(dict.fromkeys(git.resolve(repository, ref) for ref in options.mine.fix))
    tip = named[0] if named else _tip(repository, options.change.to)
    selection = ["--no-merges", tip]
    if options.change.from_:
        selection.append(f"^{git.resolve(repository, options.change.from_)}")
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


def _tip(repository: Path, ref: str) -> str:
    if not ref and not has_commit(repository, "HEAD"):
        raise InputError("HEAD has no commits", file=repository, hint="name a branch that has some with --to")
    return git.resolve(repository, ref or "HEAD")


def _fixes(folder: Path, selection: list[str], pattern: str) -> Generator[Commit, None, None]:
    with closing(walk(folder, *selection)) as commits:
        for commit in commits:
            if re.search(pattern, commit.message, re.MULTILINE) if pattern else is_fix(commit):
                yield commit


def _gather(
    outcomes: Iterable[Defect | Reason], most_cases: int, progress: Callable[[int, int], None]
) -> tuple[list[Defect], Counter[Reason], bool]:
    """The defects, the reasons for the other fixes, and whether a case had to be left out."""
    defects: dict[object, Defect] = {}
    passed_over: Counter[Reason] = Counter()
    cases: set[str] = set()
    progress(0, most_cases)
    for outcome in outcomes:
        if isinstance(outcome, Reason):
            passed_over[outcome] += 1
            continue
        cases.add(outcome.faulty.id)
        if len(cases) > most_cases:
            return list(defects.values()), passed_over, True
        # A fix that was picked onto a second branch is in the history twice.
        if defects.setdefault((outcome.faulty.id, outcome.place, outcome.fix.subject), outcome) is not outcome:
            passed_over[Reason.REPEATED] += 1
        progress(len(cases), most_cases)
    return list(defects.values()), passed_over, False
