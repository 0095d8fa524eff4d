"""Finds the commit that really wrote the lines that a fix points at.

Git blames the last commit to touch a line. Here the line is compared with those that the same commit removed. If the
commit only moved, reformatted or lightly touched one, and the fix does not take that touch back, blame goes on.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from riverceval.git.commits import Commit, Origin, blame, read_commit
from riverceval.mining.edits import Difference, Edit, Line, differences, edits_between, tokens_of, words_in
from riverceval.mining.sources import is_code_file, is_import, read_sources
from riverceval.model.record import Record

_NEARBY_LINES = 2
_MIN_CHARACTERS_OF_A_MOVE = 20  # as for `git blame -M`, since less comes about by chance
_MAX_CANDIDATES = 100
_LOGIC = re.compile(r"(?i)[<>]=?|[!=]=|&&|\|\||[-+*/%!]|\d+|and|or|not|true|false")

Position = tuple[str, int]
"""A path and a line number."""


class Suspect(Record):
    """A line that a fix changed, or added lines next to."""

    text: str
    fixed: Difference
    """What the fix did to it."""
    added_by_fix: frozenset[str]
    """All the lines that the fix added to its file."""


def suspects_in(edits: Sequence[Edit], *, by_neighbours: bool) -> dict[Position, Suspect]:
    """The lines that a fix's edits removed, or else those around them."""
    added: dict[str, list[str]] = defaultdict(list)
    for edit in edits:
        added[edit.path] += (line.text for line in edit.added)
    added_by_fix = {path: frozenset(lines) for path, lines in added.items()}
    suspects = {}
    for edit in edits:
        lines = edit.neighbours if by_neighbours else edit.removed
        fixed = differences(lines, (*lines[:1], *edit.added, *lines[1:]) if by_neighbours else edit.added)
        for line in lines:
            suspects[edit.path, line.number] = Suspect(line.text, fixed[line.number], added_by_fix[edit.path])
    # A fix also changes imports and punctuation, and shifts lines, and the defect is seldom there.
    suspects = {position: each for position, each in suspects.items() if _has_logic(each.text)} or suspects
    suspects = {position: each for position, each in suspects.items() if words_in(each.fixed.changed)} or suspects
    return {position: each for position, each in suspects.items() if each.fixed.changed} or suspects


def _has_logic(text: str) -> bool:
    return bool(words_in(tokens_of(text))) and not is_import(text)


def origins_of(
    folder: Path, commits: str, suspects: Mapping[Position, Suspect], ignore_file: Path
) -> dict[Origin, Suspect]:
    """Where git blames each line. White space counts only if the fix changed nothing else."""
    minds_space = all(suspect.fixed.is_only_of_spacing for suspect in suspects.values())
    by_path: dict[str, list[int]] = defaultdict(list)
    for path, number in suspects:
        by_path[path].append(number)
    return {
        origin: suspects[path, number]
        for path, numbers in by_path.items()
        for number, origin in blame(folder, commits, path, numbers, ignore_file, minds_space=minds_space).items()
    }


def sole_writer(
    folder: Path, commit_id: str, suspects: Mapping[Position, Suspect], ignore_file: Path
) -> tuple[Commit, list[Origin]] | None:
    """The commit that wrote these lines of a later one, and where it has them. None if several had a hand in them."""
    writer: Commit | None = None
    written: list[Origin] = []
    pending = [(commit_id, suspects)]
    while pending:
        by_commit: dict[str, dict[Origin, Suspect]] = defaultdict(dict)
        for origin, suspect in origins_of(folder, *pending.pop(), ignore_file).items():
            by_commit[origin.commit][origin] = suspect
        for blamed, lines in by_commit.items():
            change = _change_of(folder, blamed)
            inherited = change.inherited(lines)
            own = [origin for origin in lines if origin not in inherited]
            if len(own) > len(inherited) and (not writer or writer.id == blamed):
                writer = change.commit
                written += own
            elif not own and all(forerunner.is_only_tidied for forerunner in inherited.values()):
                earlier = {forerunner.position: lines[origin] for origin, forerunner in inherited.items()}
                pending.append((change.commit.parents[0], earlier))
            else:
                return None
    return (writer, written) if writer else None


class _Forerunner(Record):
    """The removed code that an added line was made from."""

    edit: Edit
    """The one that removed it."""
    touch: Difference
    """How the added line differs from it."""
    is_renamed: bool
    """Whether the commit only renamed things in it."""

    @property
    def position(self) -> Position:
        """Of the removed line that gave the most tokens."""
        return self.edit.path, Counter(number for _, number in self.touch.shared).most_common(1)[0][0]

    @property
    def text(self) -> str:
        return self.edit.removed[self.position[1] - self.edit.removed[0].number].text

    @property
    def is_annotated(self) -> bool:
        """Whether the commit only gave it type annotations."""
        return "".join(self.touch.own).startswith((":", "->")) and not words_in(self.touch.replaced)

    @property
    def is_equivalent(self) -> bool:
        """It does what it did, however much of its text is new."""
        return bool(self.touch.shared) and (self.is_renamed or self.is_annotated)

    @property
    def is_lightly_touched(self) -> bool:
        """It is equivalent, or at most one word or operator came and at most one went."""
        return self.is_equivalent or (len(words_in(self.touch.own)) <= 1 and len(words_in(self.touch.replaced)) <= 1)

    @property
    def is_only_tidied(self) -> bool:
        """A touch of an operator or a number is light too, but may bring a defect that is fixed in another way."""
        came, went = words_in(self.touch.own), words_in(self.touch.replaced)
        return self.is_lightly_touched and (came == went or not all(map(_LOGIC.fullmatch, came | went)))


class _Change:
    """The code that one commit removed and added. A root, a merge or a huge commit wrote all of its lines."""

    def __init__(self, folder: Path, commit_id: str) -> None:
        self.commit = read_commit(folder, commit_id)
        self._folder = folder
        edits = edits_between(folder, *self.commit.parents, commit_id) if len(self.commit.parents) == 1 else None
        self._edits = [edit.without_comments() for edit in edits or () if is_code_file(edit.new_path)]
        self._adding = {(edit.new_path, line.number): edit for edit in self._edits for line in edit.added}

    def inherited(self, lines: Mapping[Origin, Suspect]) -> dict[Origin, _Forerunner]:
        """The lines that were mostly there before the commit, and so was what the fix changed in them."""
        in_place: dict[Position, Difference] = {}
        found = {}
        for origin, suspect in lines.items():
            position = origin.path, origin.line
            if edit := self._adding.get(position):
                if position not in in_place:
                    touches = differences(edit.added, edit.removed)
                    in_place |= {(origin.path, number): touch for number, touch in touches.items()}
                best = self._forerunner(edit, in_place[position])
                if best.touch.likeness < 1:
                    best = max([best, *self._moved_to(edit, origin.line)], key=lambda each: each.touch.likeness)
                is_alike = best.is_equivalent or best.touch.likeness > 1 / 2
                if is_alike and not _is_taken_back(edit, best, suspect):
                    found[origin] = best
        # Code that was made from a block comment or a docstring's example is new.
        files = {origin: (self.commit.parents[0], each.edit.path) for origin, each in found.items()}
        sources = read_sources(self._folder, files.values())
        return {origin: each for origin, each in found.items() if sources[files[origin]].code_at(each.position[1])}

    def _moved_to(self, edit: Edit, number: int) -> Iterator[_Forerunner]:
        """The removed line that is most like this added one, if most of the code around it came along."""
        nearby = [line for line in _around(edit.added, number) if line.number == number or not is_import(line.text)]
        words, words_nearby = _words_of(_around(edit.added, number, reach=0)), _words_of(nearby)
        # The commit may have brought one of the line's words, so the two rarest are looked up.
        holders = sorted(filter(None, map(self._removed_by_word.get, sorted(words or words_nearby))), key=len)[:2]
        if not holders:
            return

        def resemblance(candidate: tuple[Edit, Line]) -> float:
            source, line = candidate
            return _overlap(words, [line]) + _overlap(words_nearby, _around(source.removed, line.number))

        source, line = max((each for lines in holders for each in lines[:_MAX_CANDIDATES]), key=resemblance)
        touches = differences(nearby, _around(source.removed, line.number))
        moved = [touch for touch in touches.values() if self._forerunner(source, touch).is_lightly_touched]
        size = sum(len(token) for touch in moved for token, _ in touch.shared)
        whole = sum(len(token) for line in nearby for token in tokens_of(line.text))
        if touches[number] in moved and size >= max(_MIN_CHARACTERS_OF_A_MOVE, whole / 2):
            yield self._forerunner(source, touches[number])

    def _forerunner(self, edit: Edit, touch: Difference) -> _Forerunner:
        """In a renaming, the commit puts new names for as many old ones, in several lines and without exception."""
        old, new = words_in(token for token, _ in touch.other), words_in(touch.own)
        removed, added = self._removed_by_word, self._added_words
        is_renamed = (
            len(old) == len(new) > 0
            and all(map(str.isidentifier, old | new))
            and all(len(removed[name]) > 1 and name not in added for name in old)
            and all(added[name] > 1 and name not in removed for name in new)
        )
        return _Forerunner(edit, touch, is_renamed)

    @cached_property
    def _removed_by_word(self) -> dict[str, list[tuple[Edit, Line]]]:
        index = defaultdict(list)
        for edit in self._edits:
            for line in edit.removed:
                for word in _words_of([line]):
                    index[word].append((edit, line))
        return index

    @cached_property
    def _added_words(self) -> Counter[str]:
        """In how many added lines each word stands."""
        return Counter(word for edit in self._edits for line in edit.added for word in _words_of([line]))


_change_of = lru_cache(maxsize=32)(_Change)  # the lines of many fixes pass through one large reformatting


def _is_taken_back(edit: Edit, forerunner: _Forerunner, suspect: Suspect) -> bool:
    """Whether the fix changes the very thing that this edit changed, however small that is."""
    if forerunner.text in suspect.added_by_fix:
        was_reordered = forerunner.edit is not edit and forerunner.edit.path == edit.path and suspect.fixed.own
        if was_reordered or forerunner.text != suspect.text:
            return True
    # The fix has `taken` tokens out of the line and `put` others in. This edit `brought` some, and `dropped` some.
    taken, put = set(suspect.fixed.own), {token for token, _ in suspect.fixed.other}
    brought, dropped = set(forerunner.touch.own), {token for token, _ in forerunner.touch.other}
    if words_in(taken | put):  # then commas and brackets only come along
        taken, put, brought, dropped = map(words_in, (taken, put, brought, dropped))
    if 2 * len(put & dropped) >= min(len(put), len(dropped)) > 0:  # the fix restores what was dropped
        return True
    if forerunner.is_annotated and brought & words_in(suspect.fixed.beside):  # the fix extends the annotation
        return True
    if not taken & brought or forerunner.is_renamed:
        return False
    # Where both rework the line, they are bound to have some word in common.
    return forerunner.is_lightly_touched or suspect.fixed.likeness > 1 / 2 or 2 * len(taken & brought) >= len(taken)


def _around(run: Sequence[Line], number: int, reach: int = _NEARBY_LINES) -> Sequence[Line]:
    index = number - run[0].number
    return run[max(0, index - reach) : index + reach + 1]


def _words_of(lines: Iterable[Line]) -> set[str]:
    return words_in(token for line in lines for token in tokens_of(line.text))


def _overlap(words: set[str], lines: Iterable[Line]) -> float:
    """The share of all their words that both have."""
    others = _words_of(lines)
    return len(words & others) / max(1, len(words | others))
