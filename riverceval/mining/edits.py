"""Splits a commit into edits, and tells those that change what a program does from tests, docs, comments and layout."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from riverceval.diffs.parser import parse_files, renames_in
from riverceval.git.diffs import short_diff_between
from riverceval.model.diff import Hunk
from riverceval.model.record import Record
from riverceval.rules.scanner import Language, indent, language_of, without_comments

_NOT_CODE = r"""(?x)
      (^|/)(?i:tests?|__tests__|testsuite|testdata|e2e|__snapshots__|docs?|documentation|man)/
    | ^(spec|\.github|\.circleci|\.changeset|changelog\.d)/
    | (^|/)(test_[^/]*|tests?\.\w+|conftest\.py|\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile|\.pre-commit-config\.yaml)$
    | (^|/)(README|CHANGELOG|CHANGES|NEWS|AUTHORS|LICENSE|COPYING)[^/]*$
    | (^|/)(\.gitignore|\.mailmap|\.git-blame-ignore-revs|go\.sum|package-lock\.json|pnpm-lock\.yaml)$
    | ([._-](test|spec)|[a-z]Tests?)\.\w+$
    | \.(md|mdx|rst|adoc|[1-9]|[1-9]\.in|lock|snap)$
    """
_INDENTATION_MATTERS = (".py", ".yaml", ".yml")
_IMPORT = r"\s*(#\s*include\b|import\b|from \S+ import\b|use \S+;|using \S+;)"
_TOKEN = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|\S"""


class Line(Record):
    number: int
    """In the file as it was before the commit. An added line has that of the next line."""
    text: str


class Edit(Record):
    """One run of changed lines, with the unchanged lines that the diff shows around it, nearest first."""

    path: str
    """As the file was called before. For a new file, as it is called now."""
    removed: tuple[Line, ...]
    added: tuple[Line, ...]
    above: tuple[Line, ...]
    below: tuple[Line, ...]

    @property
    def neighbours(self) -> tuple[Line, ...]:
        """The nearest line above, and the nearest below."""
        return (*self.above[:1], *self.below[:1])

    def code_only(self) -> "Edit":
        """The edit without its blank lines and comment lines."""

        def code_in(lines: Iterable[Line]) -> tuple[Line, ...]:
            return tuple(line for line in lines if _code_of(self.path, line))

        return Edit(self.path, code_in(self.removed), code_in(self.added), code_in(self.above), code_in(self.below))

    def changes_more_than_layout(self) -> bool:
        return _tokens(self.path, self.removed) != _tokens(self.path, self.added)


def edits_between(folder: Path, old: str, new: str, max_lines: int) -> list[Edit] | None:
    """The edits from one commit to another, or None when their diff is longer than `max_lines`."""
    text = short_diff_between(folder, old, new, max_lines)
    if text is None:
        return None
    old_paths = {new_path: old_path for old_path, new_path in renames_in(text)}
    return [
        edit
        for file in parse_files(text, folder)
        for hunk in file.hunks
        for edit in _edits_in(old_paths.get(file.path, file.path), hunk)
    ]


def is_code_file(path: str) -> bool:
    return not re.search(_NOT_CODE, path)


def is_import(text: str) -> bool:
    return bool(re.match(_IMPORT, text))


def _edits_in(path: str, hunk: Hunk) -> Iterator[Edit]:
    rows, number = [], hunk.old_start
    for text in hunk.body.split("\n"):
        rows.append((text[0], Line(number, text[1:])))
        number += text[0] != "+"
    runs = [list(run) for _, run in groupby(rows, key=lambda row: row[0] == " ")]
    for before, run, after in zip([[], *runs[:-1]], runs, [*runs[1:], []], strict=True):
        if run[0][0] != " ":
            yield Edit(
                path,
                removed=tuple(line for prefix, line in run if prefix == "-"),
                added=tuple(line for prefix, line in run if prefix == "+"),
                above=tuple(line for _, line in reversed(before)),
                below=tuple(line for _, line in after),
            )


def _tokens(path: str, lines: tuple[Line, ...]) -> list[str]:
    """What is left of some lines without their comments and layout."""
    tokens = [token for line in lines for token in re.findall(_TOKEN, _code_of(path, line))]
    if lines and path.endswith(_INDENTATION_MATTERS):
        return [lines[0].text[: indent(lines[0].text)], *tokens]
    return tokens


def _code_of(path: str, line: Line) -> str:
    if line.text.startswith("#!"):  # it looks like a comment, but chooses the interpreter
        return line.text
    return without_comments(language_of(path, default=Language.GENERIC), line.text)
