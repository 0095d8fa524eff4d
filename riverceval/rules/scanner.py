"""Tells code from comments and strings in the lines of a hunk."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache

from riverceval.model.record import Record
from riverceval.rules.syntax import (
    ENCLOSURES,
    OPENER_START,
    Enclosure,
    Kind,
    Language,
    may_hold_a_comment,
    may_span_lines,
)

_INTERPOLATION = Enclosure(Kind.CODE, r"\{", r"\}", multiline=True)
_DEEPEST = 50
"""Deeper nesting is a misreading, and would be copied for each line below."""

# These are compiled on first use, which only a string of several lines calls for.
_FOLLOWS_A_STRING = r"\s*(?:[),;\]]|\.\w+\(|[%+] |\+\w|%\()"
_WANTS_A_VALUE = r"(?:[=(,\[{+]\s*|(?:[:?]|=>|&&|\|\||\b(?:return|yield|else|in|or|default))\s+)$"
_TEMPLATE_TAG = r"^\s*(?:export|const|let|var|return|await)\b.*[\w>)]$|\([\w.]+$|: (?:css|html|gql|sql)$"
_LINE_COMMENT = r"\s(?:#|//).*"
_CONTINUES_BELOW = r"(?:[(\[,\\]| =|=>| \+)$"


class Piece(Record):
    kind: Kind
    start: int
    text: str


class ScannedLines:
    """A hunk's lines, which are scanned only as far down as they are asked about."""

    def __init__(
        self, language: Language, lines: Sequence[str], *, starts_the_file: bool = False, may_span: bool = True
    ) -> None:
        """Each line has the `+` or space of a diff in front. Columns do not count it."""
        self._language, self._lines, self._starts_the_file = language, lines, starts_the_file
        self._pieces: dict[int, list[Piece]] = {}
        self._open_at: dict[int, tuple[Enclosure, ...]] = {}
        """What is still open at the start of a line, outermost first."""
        self.may_span = may_span
        """False when no comment or string can reach into another line."""
        self._followed = 0 if may_span else len(lines)

    def __len__(self) -> int:
        return len(self._lines)

    def text(self, index: int) -> str:
        return self._lines[index][1:]

    def piece_at(self, index: int, column: int) -> Piece:
        pieces = self.pieces(index)
        return pieces[bisect_right(pieces, column, key=lambda piece: piece.start) - 1]

    def comments(self, index: int) -> list[str]:
        self._follow_to(index)
        if index not in self._open_at and not may_hold_a_comment(self._lines[index]):
            return []
        return [piece.text for piece in self.pieces(index) if piece.kind is Kind.COMMENT]

    def code(self, index: int) -> str:
        """The line without its comments and strings."""
        return "".join(piece.text for piece in self.pieces(index) if piece.kind is Kind.CODE).strip()

    def without_comments(self, index: int) -> str:
        return "".join(piece.text for piece in self.pieces(index) if piece.kind is not Kind.COMMENT).strip()

    def starts_in_string(self, index: int) -> bool:
        self._follow_to(index)
        still_open = self._open_at.get(index)
        return still_open is not None and still_open[-1].kind in (Kind.STRING, Kind.DOCSTRING)

    def pieces(self, index: int) -> list[Piece]:
        if index not in self._pieces:
            self._follow_to(index)
            self._scan(index)
        return self._pieces[index]

    def _follow_to(self, index: int) -> None:
        """Finds out what the lines above leave open."""
        if index <= self._followed:
            return
        for above in range(self._followed, index):
            if above not in self._pieces and (above in self._open_at or may_span_lines(self._lines[above])):
                self._scan(above)
        self._followed = index

    def _scan(self, index: int) -> None:
        text, stack = self.text(index), list(self._open_at.get(index, ()))
        starts = [(stack[-1].kind if stack else Kind.CODE, 0)]
        column = 0
        while token := _tokens(self._language, stack[-1] if stack else None).search(text, column):
            column = token.end()
            if token.lastgroup == "closer":
                # The brace that ends an interpolation belongs to the string, as a closing quote does.
                end = token.start() if stack.pop() is _INTERPOLATION else column
                starts.append((stack[-1].kind if stack else Kind.CODE, end))
            elif token.lastgroup == "interpolation":
                stack.append(_INTERPOLATION)
                starts.append((Kind.CODE, column))
            elif enclosure := self._opened_by(token, index):
                starts.append((enclosure.kind, token.start()))
                if enclosure.closer:
                    stack.append(enclosure)
                else:
                    starts.append((Kind.CODE, column))
        ends = [start for _, start in starts[1:]] + [len(text)]
        self._pieces[index] = [Piece(kind, at, text[at:end]) for (kind, at), end in zip(starts, ends, strict=True)]
        if still_open := _left_open(stack, text):
            self._open_at[index + 1] = still_open

    def _opened_by(self, token: re.Match[str], index: int) -> Enclosure | None:
        number = (token.lastgroup or "").removeprefix("opener")
        if not number.isdigit():
            return None
        enclosure = ENCLOSURES[self._language][int(number)]
        if enclosure.kind is not Kind.STRING or not enclosure.multiline:
            return enclosure
        if token.string.find(enclosure.closer, token.end()) < 0 and not self._starts_a_string(token, index):
            return None
        is_docstring = (
            self._language is Language.PYTHON
            and not enclosure.interpolation
            and token.start() == indent(token.string)
            and self._code_above(index).endswith(":")
        )
        return enclosure.replace(kind=Kind.DOCSTRING) if is_docstring else enclosure

    def _starts_a_string(self, quote: re.Match[str], index: int) -> bool:
        """A hunk may begin inside a string. Taking its end for a start would hide the code below, so doubt means no."""
        before, after = quote.string[: quote.start()], quote.string[quote.end() :]
        if re.match(_FOLLOWS_A_STRING, after):
            return False
        if before.strip():
            return bool(re.search(_WANTS_A_VALUE, before[-200:]) or re.search(_TEMPLATE_TAG, before[-200:]))
        if self._starts_the_file or re.sub(_LINE_COMMENT, "", after).strip():
            return True
        above = self._code_above(index)
        opens_a_body = above.endswith(":") and above.lstrip().startswith(("def ", "async def ", "class ", ")"))
        return opens_a_body or above.endswith("):") or bool(re.search(_CONTINUES_BELOW, above))

    def _code_above(self, index: int) -> str:
        """The nearest line above that is more than a comment."""
        for above in reversed(range(index)):
            if code := re.sub(_LINE_COMMENT, "", " " + self.text(above)).rstrip():
                return code
        return ""


def scan_alone(language: Language, text: str) -> ScannedLines:
    """One line, at index 0, as if nothing stood above it."""
    return ScannedLines(language, [" " + text])


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _left_open(stack: Sequence[Enclosure], line: str) -> tuple[Enclosure, ...]:
    """The end of a line closes a short string and all that is inside it, unless a backslash continues it."""
    for depth, enclosure in enumerate(stack):
        if not (enclosure.multiline or line.endswith("\\")):
            return tuple(stack[:depth])
    return tuple(stack) if len(stack) <= _DEEPEST else ()


@cache
def _tokens(language: Language, inside: Enclosure | None) -> re.Pattern[str]:
    """Finds what may come next inside an enclosure, or in plain code. The group's name says what it found."""
    patterns = {}
    if inside is None or inside is _INTERPOLATION:
        patterns = {f"opener{number}": each.opener for number, each in enumerate(ENCLOSURES[language])}
    if inside is _INTERPOLATION:
        patterns |= {"interpolation": inside.opener, "closer": inside.closer}  # braces nest
    elif inside:
        patterns = {"escape": inside.escape, "interpolation": inside.interpolation, "closer": inside.closer}
    either = "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items() if pattern)
    return re.compile(either if inside else f"{OPENER_START}(?:{either})")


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
