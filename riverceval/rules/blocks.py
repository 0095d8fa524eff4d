"""Finds the body of a block, by its braces or its indentation."""

import re
from collections.abc import Sequence

from riverceval.rules.languages import Language
from riverceval.rules.scanner import indent, scan_alone
from riverceval.rules.syntax import Kind, may_hold_a_comment

_MOST_LINES = 200
_MOST_COLUMNS = 2_000
_BRACE = re.compile("[{}]")
_QUOTE = re.compile("[\"'`]")


def block_after(language: Language, lines: Sequence[str], opener: int, column: int) -> list[tuple[int, str]] | None:
    """The code of the block that opens at a place, with line indexes. None when its end is out of sight."""
    head = lines[opener][1:]
    column = len(head[:column].rstrip().removesuffix("{"))  # the pattern may or may not have taken the brace
    block: list[tuple[int, str]] = []
    depth = 0  # stays 0 for a block that goes by indentation
    for at in range(opener, min(opener + _MOST_LINES, len(lines))):
        line = head[column:] if at == opener else lines[at][1:]
        code = _without_comments(language, line[:_MOST_COLUMNS])
        if not (depth or block) and code.startswith("{") and at <= opener + 1:
            depth, code = 1, code[1:].lstrip()
        elif not depth and code and at > opener and indent(line) <= indent(head):
            return block
        if depth:
            for place in _braces(language, code):
                depth += 1 if code[place] == "{" else -1
                if not depth:
                    return [*block, (at, last)] if (last := code[:place].strip()) else block
        if code:
            block.append((at, code))
    return block if block and not depth and len(lines) - opener <= _MOST_LINES else None


def _without_comments(language: Language, line: str) -> str:
    return scan_alone(language, line).without_comments(0) if may_hold_a_comment(line) else line.strip()


def _braces(language: Language, code: str) -> list[int]:
    """The columns of the braces that stand outside strings."""
    if "{" not in code and "}" not in code:
        return []
    columns = [brace.start() for brace in _BRACE.finditer(code)]
    if not _QUOTE.search(code):
        return columns
    scanned = scan_alone(language, code)
    return [column for column in columns if scanned.piece_at(0, column).kind is Kind.CODE]
