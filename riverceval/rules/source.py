"""The little that rules need to know about source code: lines, comments and blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from riverceval.core.diff import FileDiff, Hunk
from riverceval.core.text import searchable
from riverceval.rules.languages import Language, language_of

_MOST_BLOCK_LINES = 200
_MOST_BLOCK_COLUMNS = 2_000
_MAY_HOLD_A_COMMENT = re.compile("[#/*-]")
_STRING = r""""(?:[^"\\]|\\.){0,2000}"|'(?:[^'\\]|\\.){0,2000}'|`(?:[^`\\]|\\.){0,2000}`"""
_DOCSTRING_STARTS = ('"""', "'''", 'r"""')
_COMMENTS = {
    "hash": r"(?<!\S)#.*",
    "dashes": r"--.*",
    "markup": r"<!--.*?(?:-->|$)",
    "slashes": r"(?<![:\\])//.*|/\*.*?(?:\*/|$)|^\s*\*(?:\s.*|/|$)",
    "mixed": r"(?<!\S)(?:#|//).*",
}
_STYLES = {
    Language.PYTHON: "hash",
    Language.SHELL_LIKE: "hash",
    Language.SQL_LIKE: "dashes",
    Language.MARKUP: "markup",
    Language.MIXED: "mixed",
}


class Passage:
    """The new side of one hunk."""

    def __init__(self, hunk: Hunk) -> None:
        self.first_line = hunk.new_start
        self.lines = hunk.new_side()
        self._lowered = "\n".join(self.lines if hunk.body.isascii() else map(searchable, self.lines)).lower() + "\n"
        self._prose: set[int] | None = None

    def lines_with(self, keywords: Sequence[str]) -> Iterable[int]:
        """The indexes of the lines that have one of the keywords, or of all lines when there are none."""
        if not keywords:
            return range(len(self.lines))
        text, found = self._lowered, set()
        for keyword in keywords:
            index = start = 0
            while (at := text.find(keyword, start)) >= 0:
                index += text.count("\n", start, at)
                found.add(index)
                index, start = index + 1, text.index("\n", at) + 1
        return sorted(found)

    def in_comment(self, path: str, index: int, column: int) -> bool:
        line = self.lines[index][1:]
        start = len(line) - len(line[column:].lstrip())  # a pattern may begin with the indentation
        if any(first <= start < last for first, last in _comments(path, line)):
            return True
        if "/*" not in self._lowered and language_of(path) is not Language.PYTHON:
            return False
        if self._prose is None:
            self._prose = set(_long_comment_lines(path, self.lines))
        return index in self._prose


class SourceFile:
    """A changed file, split into lines only if a rule looks at it."""

    def __init__(self, file: FileDiff) -> None:
        self.path, self._hunks = file.path, file.hunks
        self.lowered = "\n".join([searchable(hunk.body) for hunk in file.hunks])
        self._passages: list[Passage] = []

    def passages(self) -> list[Passage]:
        self._passages = self._passages or list(map(Passage, self._hunks))
        return self._passages

    def lines(self) -> Iterator[str]:
        return (line[1:] for passage in self.passages() for line in passage.lines)


def _long_comment_lines(path: str, lines: Sequence[str]) -> Iterator[int]:
    """The lines of docstrings and of /* */ comments whose start is in sight."""
    is_python = language_of(path) is Language.PYTHON
    closer, previous = "", ""
    for index, line in enumerate(lines):
        code = line[1:].strip()
        if closer:
            yield index
            closer = "" if closer in code else closer
        elif is_python and code.startswith(_DOCSTRING_STARTS) and previous.endswith(":"):
            yield index
            quotes = code.lstrip("r")[:3]
            closer = quotes if code.count(quotes) == 1 else ""
        elif code.startswith("/*") and "*/" not in code and _style_of(path) == "slashes":
            closer = "*/"
        previous = code or previous


def block_after(path: str, lines: Sequence[str], opener: int, column: int) -> list[tuple[int, str]] | None:
    """The code of the block that opens at a place, with line indexes. None when its end is out of sight."""
    head = lines[opener][1:]
    column = len(head[:column].rstrip().removesuffix("{"))  # the pattern may or may not have taken the brace
    block: list[tuple[int, str]] = []
    depth = 0  # stays 0 for a block that goes by indentation
    for at in range(opener, min(opener + _MOST_BLOCK_LINES, len(lines))):
        line = head[column:] if at == opener else lines[at][1:]
        code = _without_comments(path, line[:_MOST_BLOCK_COLUMNS])
        if not (depth or block) and code.startswith("{") and at <= opener + 1:
            depth, code = 1, code[1:].lstrip()
        elif not depth and code and at > opener and _indent(line) <= _indent(head):
            return block
        if depth and ("{" in code or "}" in code):
            for token in _tokens("[{}]").finditer(code):
                depth += (token[0] == "{") - (token[0] == "}")
                if not depth:
                    return [*block, (at, last)] if (last := code[: token.start()].strip()) else block
        if code:
            block.append((at, code))
    return block if block and not depth and len(lines) - opener <= _MOST_BLOCK_LINES else None


def _without_comments(path: str, line: str) -> str:
    for first, last in reversed(_comments(path, line)):
        line = line[:first] + line[last:]
    return line.strip()


def _comments(path: str, line: str) -> list[tuple[int, int]]:
    if not _MAY_HOLD_A_COMMENT.search(line):
        return []
    return [token.span() for token in _tokens(_COMMENTS[_style_of(path)]).finditer(line) if token[1]]


def _style_of(path: str) -> str:
    return _STYLES.get(language_of(path), "slashes")


@cache
def _tokens(pattern: str) -> re.Pattern[str]:
    """Finds the pattern as group 1, except inside strings."""
    return re.compile(f"({pattern})|{_STRING}")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
