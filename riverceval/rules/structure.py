"""Finds what belongs to a line of code: the comments about its statement, and the block that it opens."""

import re
from collections.abc import Iterator, Sequence

from riverceval.rules.scanner import Kind, Language, ScannedLines, indent, scan_alone, without_comments

DIRECTIVE = "riverceval:ignore"

_NAME = r"[\w@][\w./:@-]*(?<=\w)"
_DIRECTIVE = rf"(?<![\w-]){DIRECTIVE}\s+({_NAME}(?:\s*,\s*{_NAME})*)"
_BRACE = re.compile("[{}]")
_REACH = 50
"""How many lines up or down a comment is looked for."""

_MAX_BLOCK_LINES = 200
_MAX_BLOCK_COLUMNS = 2_000


def ignored_names(hunk: ScannedLines, index: int) -> set[str]:
    """The rules that a directive on the line, or in the comments right above it, names."""
    first, last = _with_strings(hunk, index)
    comments = [*_comments_above(hunk, first), *hunk.comments(index), *hunk.comments(first), *hunk.comments(last)]
    lists = (names for comment in comments for names in re.findall(_DIRECTIVE, comment))
    return {name.strip() for names in lists for name in names.split(",")}


def comments_on_statement(hunk: ScannedLines, index: int) -> Iterator[str]:
    """The comments on the line, and on the first and last line of each call or literal that wraps it."""
    for opener in _openers(hunk, index):
        first, last = _with_strings(hunk, opener)
        for at in {opener, first, last, _closer(hunk, first, last)}:
            yield from hunk.comments(at)


def comments_above_statement(hunk: ScannedLines, index: int) -> Iterator[str]:
    """The comments right above the line, and above each call or literal that wraps it."""
    for opener in _openers(hunk, index):
        yield from _comments_above(hunk, _with_strings(hunk, opener)[0])


def _comments_above(hunk: ScannedLines, index: int) -> Iterator[str]:
    for above in reversed(range(max(index - _REACH, 0), index)):
        comments = hunk.comments(above)
        if not comments or hunk.without_comments(above) not in ("", "{}"):  # JSX puts a comment in braces
            return
        yield from comments


def _with_strings(hunk: ScannedLines, index: int) -> tuple[int, int]:
    """The first and last line of the multi-line string that a line is part of, since none can hold a comment."""
    first = last = index
    while index - first < _REACH and hunk.starts_in_string(first):
        first -= 1
    while last - index < _REACH and last + 1 < len(hunk.lines) and hunk.starts_in_string(last + 1):
        last += 1
    return first, last


def _openers(hunk: ScannedLines, index: int) -> Iterator[int]:
    """The line itself, then each line above that leaves a bracket open around it."""
    yield index
    first = _with_strings(hunk, index)[0]
    depth = indent(hunk.text(first))
    for above in reversed(range(max(first - _REACH, 0), first)):
        if not depth:
            return
        if indent(hunk.text(above)) < depth and hunk.code(above):
            if not _leaves_a_bracket_open(hunk.code(above)):
                return
            yield above
            depth = indent(hunk.text(above))


def _closer(hunk: ScannedLines, first: int, last: int) -> int:
    """The line that starts with the closing bracket, or `last` if there is none."""
    for below in range(last + 1, min(last + _REACH, len(hunk.lines))):
        text = hunk.text(below)
        if text.strip() and indent(text) <= indent(hunk.text(first)):
            closes = text.lstrip().startswith((")", "]", "}")) and _leaves_a_bracket_open(hunk.code(first))
            return below if closes else last
    return last


def _leaves_a_bracket_open(code: str) -> bool:
    """A block does not count: a mark on a function must not silence all of its body."""
    if code.endswith((" {", "){", ":")) and not code.endswith("= {"):
        return False
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))


def block_after(language: Language, lines: Sequence[str], opener: int, column: int) -> dict[int, str] | None:
    """The code of the block that opens at a place, by line index. None when its end is out of sight."""
    head = lines[opener][1:]
    column = len(head[:column].rstrip().removesuffix("{"))  # the pattern may or may not have taken the brace
    block: dict[int, str] = {}
    depth = 0  # stays 0 for a block that goes by indentation
    for at in range(opener, min(opener + _MAX_BLOCK_LINES, len(lines))):
        line = head[column:] if at == opener else lines[at][1:]
        code = without_comments(language, line[:_MAX_BLOCK_COLUMNS])
        if not (depth or block) and code.startswith("{") and at <= opener + 1:
            depth, code = 1, code[1:].lstrip()
        elif not depth and code and at > opener and indent(line) <= indent(head):
            return block
        if depth:
            for place in _braces(language, code):
                depth += 1 if code[place] == "{" else -1
                if not depth:
                    return block | {at: last} if (last := code[:place].strip()) else block
        if code:
            block[at] = code
    return block if block and not depth and len(lines) - opener <= _MAX_BLOCK_LINES else None


def _braces(language: Language, code: str) -> list[int]:
    """The columns of the braces that stand outside strings."""
    if "{" not in code and "}" not in code:
        return []
    pieces = (piece for piece in scan_alone(language, code).pieces(0) if piece.kind is Kind.CODE)
    return [piece.start + brace.start() for piece in pieces for brace in _BRACE.finditer(piece.text)]
