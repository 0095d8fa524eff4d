"""Tells code from comments and strings in the lines of a hunk."""

import re
from bisect import bisect_right
from collections.abc import Sequence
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

# Signs of whether a quote starts a multi-line string, or ends one that began above the hunk.
_FOLLOWS_A_STRING = r"\s*(?:[),;\]]|\.\w+\(|[%+] |\+\w|%\()"
_WANTS_A_VALUE = r"(?:[=(,\[{+]\s*|(?:[:?]|=>|&&|\|\||\b(?:return|yield|else|in|or|default))\s+)$"
_TEMPLATE_TAG = r"^\s*(?:export|const|let|var|return|await)\b.*[\w>)]$|\([\w.]+$|: (?:css|html|gql|sql)$"
_LINE_COMMENT = r"\s(?:#|//).*"
_CONTINUES_BELOW = r"(?:[(\[,\\]| =|=>| \+)$"


class Piece(Record):
    """A part of one line that is all code, all comment or all string."""

    kind: Kind
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class ScannedLines:
    """A hunk's lines, which are scanned only as far down as they are asked about."""

    def __init__(self, language: Language, lines: Sequence[str], *, starts_the_file: bool = False) -> None:
        """Each line has the `+` or space of a diff in front. Columns do not count it."""
        self.language, self._lines, self._starts_the_file = language, lines, starts_the_file
        self._pieces: dict[int, list[Piece]] = {}
        self._open_at: dict[int, tuple[Enclosure, ...]] = {}
        """What is still open at the start of a line, outermost first."""
        self._followed = 0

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
        if not self.comments(index):
            return self.text(index).strip()
        return "".join(piece.text for piece in self.pieces(index) if piece.kind is not Kind.COMMENT).strip()

    def starts_in_string(self, index: int) -> bool:
        self._follow_to(index)
        still_open = self._open_at.get(index)
        return still_open is not None and still_open[-1].kind.is_string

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
        while token := _tokens(self.language, stack[-1] if stack else None).search(text, column):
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
        enclosure = ENCLOSURES[self.language][int(number)]
        if enclosure.kind is not Kind.STRING or not enclosure.multiline:
            return enclosure
        if token.string.find(enclosure.closer, token.end()) < 0 and not self._starts_a_string(token, index):
            return None
        is_docstring = (
            self.language is Language.PYTHON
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


def without_comments(language: Language, line: str) -> str:
    """The code and strings of one line, stripped."""
    return scan_alone(language, line).without_comments(0)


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
