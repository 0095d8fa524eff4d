"""What a commit did to each file, in terms of the file as it was before."""

import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path

from riverceval.diffs.paths import unquoted
from riverceval.git.diffs import DIFF_COMMAND
from riverceval.git.process import stream
from riverceval.model.record import Record

_HUNK_HEADER = re.compile(rb"@@ -(\d+)")


class Line(Record):
    number: int
    text: str


class Edit(Record):
    """One run of changed lines, with the unchanged lines that the diff shows around it, nearest first."""

    path: str
    """As the file was called before. For a new file, as it is called now."""
    removed: tuple[Line, ...]
    added: tuple[str, ...]
    above: tuple[Line, ...]
    below: tuple[Line, ...]


class _Row(Record):
    is_changed: bool
    is_added: bool
    line: Line


def edits_between(folder: Path, old: str, new: str, most_lines: int) -> list[Edit] | None:
    """None when the diff is longer than `most_lines`."""
    with closing(_diff_lines(folder, old, new)) as output:
        lines = list(islice(output, most_lines + 1))
    if len(lines) > most_lines:
        return None
    return [edit for path, rows in _hunks(lines) for edit in _edits_in(path, rows)]


def _diff_lines(folder: Path, old: str, new: str) -> Generator[bytes, None, None]:
    with stream(folder, *DIFF_COMMAND, "--ignore-submodules", old, new, "--") as output:
        for line in output:
            yield line.removesuffix(b"\n")


def _hunks(lines: list[bytes]) -> list[tuple[str, list[_Row]]]:
    hunks: list[tuple[str, list[_Row]]] = []
    path, number, is_in_header = "", 0, True
    for line in lines:
        if line.startswith(b"diff --git "):
            path, is_in_header = "", True
        elif header := _HUNK_HEADER.match(line):
            number, is_in_header = int(header[1]), False
            hunks.append((path, []))
        elif is_in_header:
            if not path and line.startswith((b"--- ", b"+++ ")) and line[4:] != b"/dev/null":
                path = unquoted(line[4:].removesuffix(b"\t"))[len("a/") :]
        elif not line.startswith(b"\\"):  # "\ No newline at end of file"
            is_added = line.startswith(b"+")
            hunks[-1][1].append(_Row(line[:1] != b" ", is_added, Line(number, line[1:].decode(errors="replace"))))
            number += 0 if is_added else 1
    return hunks


def _edits_in(path: str, rows: list[_Row]) -> Iterator[Edit]:
    runs = [list(run) for _, run in groupby(rows, key=lambda row: row.is_changed)]
    for before, own, after in zip([[], *runs[:-1]], runs, [*runs[1:], []], strict=True):
        if own[0].is_changed:
            yield Edit(
                path,
                removed=tuple(row.line for row in own if not row.is_added),
                added=tuple(row.line.text for row in own if row.is_added),
                above=tuple(row.line for row in reversed(before)),
                below=tuple(row.line for row in after),
            )


_NOT_CODE = re.compile(
    r"""(?x)
      (^|/)(?i:tests?|__tests__|testsuite|testdata|e2e|__snapshots__|docs?|documentation|man)/
    | ^(spec|\.github|\.circleci|\.changeset|changelog\.d)/
    | (^|/)(test_[^/]*|tests?\.\w+|conftest\.py|\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile|\.pre-commit-config\.yaml)$
    | (^|/)(README|CHANGELOG|CHANGES|NEWS|AUTHORS|LICENSE|COPYING)[^/]*$
    | (^|/)(\.gitignore|\.mailmap|\.git-blame-ignore-revs|go\.sum|package-lock\.json|pnpm-lock\.yaml)$
    | ([._-](test|spec)|[a-z]Tests?)\.\w+$
    | \.(md|mdx|rst|adoc|[1-9]|[1-9]\.in|lock|snap)$
    """
)
_SLASH_COMMENT = r"//|/\*(?!.*\*/\s*\S)|\*(\s|/|$)"
_COMMENTS = {
    # Here a `#` starts code: a directive, an attribute, a private field or a selector.
    ".c .h .cc .cpp .cxx .hpp .hh .m .mm .cs .rs .swift .js .jsx .mjs .ts .tsx .css .scss .less": _SLASH_COMMENT,
    ".py .pyi .rb .sh .bash .pl .yaml .yml .toml": r"#(?!!)",
    ".sql .lua .hs": rf"--|{_SLASH_COMMENT}",
    ".html .xml .vue .svelte": rf"<!--|{_SLASH_COMMENT}",
}
_COMMENT_BY_SUFFIX = {suffix: re.compile(start) for each, start in _COMMENTS.items() for suffix in each.split()}
_ANY_COMMENT = re.compile(rf"#(\s|$)|{_SLASH_COMMENT}")
_INDENTATION_MATTERS = (".py", ".yaml", ".yml")
_IMPORT = re.compile(r"\s*(#\s*include\b|import\b|from \S+ import\b|use \S+;|using \S+;)")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|\S""")


def is_code_file(path: str) -> bool:
    return not _NOT_CODE.search(path)


def is_code_line(path: str, text: str) -> bool:
    return bool(text.strip()) and not _comment_start(path).match(text.strip())


def is_import(text: str) -> bool:
    return bool(_IMPORT.match(text))


def without_comments(edit: Edit) -> Edit:
    """And without blank lines."""

    def code_in(lines: Iterable[Line]) -> tuple[Line, ...]:
        return tuple(line for line in lines if is_code_line(edit.path, line.text))

    added = tuple(text for text in edit.added if is_code_line(edit.path, text))
    return Edit(edit.path, code_in(edit.removed), added, code_in(edit.above), code_in(edit.below))


def changes_more_than_layout(edit: Edit) -> bool:
    return _tokens(edit.path, [line.text for line in edit.removed]) != _tokens(edit.path, list(edit.added))


def _tokens(path: str, lines: list[str]) -> list[str]:
    tokens = []
    if lines and path.endswith(_INDENTATION_MATTERS):
        tokens.append(lines[0].removesuffix(lines[0].lstrip()))
    for line in lines:
        for token in _TOKEN.finditer(line):
            follows_a_space = line[token.start() - 1].isspace()
            if token[0] in ("#", "/") and follows_a_space and _comment_start(path).match(line, token.start()):
                break
            tokens.append(token[0])
    return tokens


def _comment_start(path: str) -> re.Pattern[str]:
    return _COMMENT_BY_SUFFIX.get(os.path.splitext(path)[1].lower(), _ANY_COMMENT)
