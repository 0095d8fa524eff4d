"""Finds the comments that speak about a line: ours, and the marks of other linters."""

import re
from collections.abc import Iterator

from riverceval.rules.scanner import ScannedLines, indent

DIRECTIVE = "riverceval:ignore"

_NAME = r"[\w@][\w./:@-]*(?<=\w)"
_DIRECTIVE = rf"(?<![\w-]){DIRECTIVE}\s+({_NAME}(?:\s*,\s*{_NAME})*)"
_REACH = 50
"""How many lines up or down a comment is looked for."""


def ignored_names(lines: ScannedLines, index: int) -> set[str]:
    """The rules that a directive on the line, or in the comments right above it, names."""
    first, last = _with_strings(lines, index)
    comments = [*_comments_above(lines, first), *lines.comments(index), *lines.comments(first), *lines.comments(last)]
    lists = (names for comment in comments for names in re.findall(_DIRECTIVE, comment))
    return {name.strip() for names in lists for name in names.split(",")}


def comments_on_statement(lines: ScannedLines, index: int) -> Iterator[str]:
    """The comments on the line, and on the first and last line of each call or literal that wraps it."""
    for opener in _openers(lines, index):
        first, last = _with_strings(lines, opener)
        for at in {opener, first, last, _closer(lines, first, last)}:
            yield from lines.comments(at)


def comments_above_statement(lines: ScannedLines, index: int) -> Iterator[str]:
    """The comments right above the line, and above each call or literal that wraps it."""
    for opener in _openers(lines, index):
        yield from _comments_above(lines, _with_strings(lines, opener)[0])


def _comments_above(lines: ScannedLines, index: int) -> Iterator[str]:
    for above in reversed(range(max(index - _REACH, 0), index)):
        comments = lines.comments(above)
        if not comments or lines.without_comments(above) not in ("", "{}"):  # JSX puts a comment in braces
            return
        yield from comments


def _with_strings(lines: ScannedLines, index: int) -> tuple[int, int]:
    """The first and last line of the multi-line string that a line is part of, since none can hold a comment."""
    first = last = index
    if not lines.may_span:
        return first, last
    while index - first < _REACH and lines.starts_in_string(first):
        first -= 1
    while last - index < _REACH and last + 1 < len(lines) and lines.starts_in_string(last + 1):
        last += 1
    return first, last


def _openers(lines: ScannedLines, index: int) -> Iterator[int]:
    """The line itself, then each line above that leaves a bracket open around it."""
    yield index
    first = _with_strings(lines, index)[0]
    depth = indent(lines.text(first))
    for above in reversed(range(max(first - _REACH, 0), first)):
        if not depth:
            return
        if indent(lines.text(above)) < depth and lines.code(above):
            if not _leaves_a_bracket_open(lines.code(above)):
                return
            yield above
            depth = indent(lines.text(above))


def _closer(lines: ScannedLines, first: int, last: int) -> int:
    """The line that starts with the closing bracket, or `last` if there is none."""
    for below in range(last + 1, min(last + _REACH, len(lines))):
        text = lines.text(below)
        if text.strip() and indent(text) <= indent(lines.text(first)):
            closes = text.lstrip().startswith((")", "]", "}")) and _leaves_a_bracket_open(lines.code(first))
            return below if closes else last
    return last


def _leaves_a_bracket_open(code: str) -> bool:
    """A block does not count: a mark on a function must not silence all of its body."""
    if code.endswith((" {", "){", ":")) and not code.endswith("= {"):
        return False
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
