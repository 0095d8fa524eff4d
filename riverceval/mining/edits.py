"""Splits a commit into edits, and finds what an edit did to the code of each line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

from riverceval.diffs.parser import parse_files, renames_in
from riverceval.git.diffs import short_diff_between
from riverceval.mining.sources import code_of, read_sources
from riverceval.model.diff import Hunk
from riverceval.model.record import Record
from riverceval.rules.scanner import Language, indent, language_of

_MAX_DIFF_LINES = 50_000
_INDENTATION_MATTERS = (".py", ".yaml", ".yml")
_WORD = r"\w+|[<>=!]=+|&&|\|\|"
_TOKEN = re.compile(rf""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|{_WORD}|\S""")
_PART_OF_A_STRING = re.compile(f"{_WORD}|.")
_PUNCTUATION = frozenset(' ,;:."`()[]{}\\')
_MAX_TOKENS_TO_ALIGN = 1_000  # aligning takes quadratic time


class Line(Record):
    number: int
    """In the file as it was before the commit, or for an added line as it is after."""
    text: str


class Edit(Record):
    """One run of changed lines, with the unchanged lines that the diff shows around it, nearest first."""

    path: str
    """As the file was called before. For a new file, as it is called now."""
    new_path: str
    removed: tuple[Line, ...]
    added: tuple[Line, ...]
    above: tuple[Line, ...]
    below: tuple[Line, ...]

    @property
    def neighbours(self) -> tuple[Line, ...]:
        """The nearest line above, and the nearest below."""
        return (*self.above[:1], *self.below[:1])

    def without_comments(self) -> "Edit":
        """The edit without the comments that its lines show by themselves. Every line stays."""
        language = language_of(self.new_path, default=Language.GENERIC)

        def stripped(lines: Iterable[Line]) -> tuple[Line, ...]:
            return tuple(Line(line.number, code_of(language, line.text)) for line in lines)

        return self.replace(removed=stripped(self.removed), added=stripped(self.added))

    def changes_only_strings(self) -> bool:
        return _outside_strings(self.removed) == _outside_strings(self.added)

    def changes_more_than_layout(self) -> bool:
        return _without_layout(self.path, self.removed) != _without_layout(self.path, self.added)


def edits_between(folder: Path, old: str, new: str, max_lines: int = _MAX_DIFF_LINES) -> list[Edit] | None:
    """The edits from one commit to another, or None when their diff is longer than `max_lines`."""
    text = short_diff_between(folder, old, new, max_lines)
    if text is None:
        return None
    old_paths = {new_path: old_path for old_path, new_path in renames_in(text)}
    return [
        edit
        for file in parse_files(text, folder)
        for hunk in file.hunks
        for edit in _edits_in(old_paths.get(file.path, file.path), file.path, hunk)
    ]


def edits_of_code(folder: Path, old: str, new: str, edits: Sequence[Edit]) -> list[Edit]:
    """The edits that change more than layout, without their blank lines, comments and docstrings."""
    # Whole files are read, because a hunk does not show that it lies in a docstring.
    before = {(old, edit.path) for edit in edits if edit.removed or edit.neighbours}
    sources = read_sources(folder, before | {(new, edit.new_path) for edit in edits if edit.added})

    def code_in(commit_id: str, path: str, lines: Iterable[Line]) -> tuple[Line, ...]:
        codes = (Line(line.number, sources[commit_id, path].code_at(line.number)) for line in lines)
        return tuple(line for line in codes if line.text)

    stripped = (
        edit.replace(
            removed=code_in(old, edit.path, edit.removed),
            added=code_in(new, edit.new_path, edit.added),
            above=code_in(old, edit.path, edit.above),
            below=code_in(old, edit.path, edit.below),
        )
        for edit in edits
    )
    return [edit for edit in stripped if edit.changes_more_than_layout()]


def _edits_in(path: str, new_path: str, hunk: Hunk) -> Iterator[Edit]:
    rows, old_number, new_number = [], hunk.old_start, hunk.new_start
    for text in hunk.body.split("\n"):
        rows.append((text[0], Line(new_number if text[0] == "+" else old_number, text[1:])))
        old_number += text[0] != "+"
        new_number += text[0] != "-"
    runs = [list(run) for _, run in groupby(rows, key=lambda row: row[0] == " ")]
    for before, run, after in zip([[], *runs[:-1]], runs, [*runs[1:], []], strict=True):
        if run[0][0] != " ":
            yield Edit(
                path,
                new_path,
                removed=tuple(line for prefix, line in run if prefix == "-"),
                added=tuple(line for prefix, line in run if prefix == "+"),
                above=tuple(line for _, line in reversed(before)),
                below=tuple(line for _, line in after),
            )


def _without_layout(path: str, lines: Sequence[Line]) -> list[str]:
    tokens = [token for line in lines for token in _TOKEN.findall(line.text)]
    if lines and path.endswith(_INDENTATION_MATTERS):
        return [lines[0].text[: indent(lines[0].text)], *tokens]
    return tokens


def _outside_strings(lines: Iterable[Line]) -> list[str]:
    return [token for line in lines for token in _TOKEN.findall(line.text) if token[0] not in "\"'"]


def tokens_of(text: str) -> list[str]:
    """The words and signs of a line, and of its strings, where spaces count too. Both kinds of quote are one."""
    tokens = []
    for token in _TOKEN.findall(text):
        tokens += _PART_OF_A_STRING.findall(token.replace("'", '"')) if token[0] in "\"'" else [token]
    return tokens


def words_in(tokens: Iterable[str]) -> set[str]:
    """The names, numbers and operators, which a formatter leaves alone."""
    return set(tokens) - _PUNCTUATION


class Difference(Record):
    """How one line differs from the other side of an edit, in tokens. Those of that side have their line's number."""

    shared: list[tuple[str, int]]
    """What both sides have."""
    own: list[str]
    """What only this line has."""
    other: list[tuple[str, int]]
    """What the other side has in place of its own tokens, or next to the shared ones."""
    beside: list[str]
    """Its tokens on each side of a place where the other side inserts some."""

    @property
    def changed(self) -> list[str]:
        """What only one side has."""
        return [*self.own, *(token for token, _ in self.other)]

    @property
    def is_only_of_spacing(self) -> bool:
        return "".join(self.own).replace(" ", "") == "".join(token for token, _ in self.other).replace(" ", "")

    @property
    def replaced(self) -> list[str]:
        """Those of `other` that stand in a line that it shares tokens with."""
        numbers = {number for _, number in self.shared}
        return [token for token, number in self.other if number in numbers]

    @property
    def likeness(self) -> float:
        """The share of both sides' characters that they have in common."""
        in_common = 2 * sum(len(token) for token, _ in self.shared)
        return in_common / max(1, in_common + sum(map(len, self.own + self.replaced)))


def differences(lines: Sequence[Line], other_side: Sequence[Line]) -> dict[int, Difference]:
    """For each line, by its number. It does not matter where the lines break."""
    ours, theirs = _numbered_tokens(lines), _numbered_tokens(other_side)
    if max(len(ours), len(theirs)) > _MAX_TOKENS_TO_ALIGN:
        theirs = []
    found = {line.number: Difference([], [], [], []) for line in lines}
    matcher = SequenceMatcher(None, [token for token, _ in ours], [token for token, _ in theirs], autojunk=False)
    for tag, start, end, other_start, other_end in matcher.get_opcodes():
        here, there = ours[start:end], theirs[other_start:other_end]
        if tag == "equal":
            for (_, number), twin in zip(here, there, strict=True):
                found[number].shared.append(twin)
            continue
        for token, number in here:
            found[number].own.append(token)
        beside = [] if here else ours[max(0, start - 1) : start + 1]
        for token, number in beside:
            found[number].beside.append(token)
        for number in {number for _, number in here or beside}:
            found[number].other.extend(there)
    return found


def _numbered_tokens(lines: Iterable[Line]) -> list[tuple[str, int]]:
    return [(token, line.number) for line in lines for token in tokens_of(line.text)]
