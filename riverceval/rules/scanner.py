"""How each language writes its comments and strings, and a scanner that tells those from code."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cache
from itertools import pairwise
from operator import attrgetter

from riverceval.model.record import Record


class Language(IntEnum):
    PYTHON = auto()
    JAVASCRIPT = auto()
    GO = auto()
    WEB_PAGE = auto()
    """Markup with scripts in it."""
    MARKUP = auto()
    C_LIKE = auto()
    SHELL_LIKE = auto()
    SQL_LIKE = auto()
    MIXED = auto()
    """A comment may start with # or with //."""
    GENERIC = auto()
    """Like MIXED, but a # needs a space after it, so that #include is code."""


_EXTENSIONS = {
    Language.PYTHON: "py pyi",
    Language.JAVASCRIPT: "js jsx mjs cjs ts tsx mts cts",
    Language.GO: "go",
    Language.WEB_PAGE: "html htm vue svelte",
    Language.MARKUP: "md xml",
    Language.C_LIKE: (
        "c h cc cpp cxx hh hpp m mm cs java kt kts scala groovy swift rs dart proto css scss less json jsonc json5"
    ),
    Language.SHELL_LIKE: "sh bash zsh ps1 rb pl mk yaml yml toml ini cfg conf properties env envrc npmrc dockerfile",
    Language.SQL_LIKE: "sql lua hs",
    Language.MIXED: "tf tfvars hcl",
    Language.GENERIC: "php",
}
_BY_EXTENSION = {extension: language for language, listed in _EXTENSIONS.items() for extension in listed.split()}
_SHELL_LIKE_NAMES = {"dockerfile", "containerfile", "makefile", "gnumakefile", "gemfile", "rakefile", "procfile"}


def language_of(path: str, default: Language | None = None) -> Language:
    """The last known extension decides, so config.env.ts is TypeScript and .env.local is a .env file."""
    stem, *extensions = path.rpartition("/")[2].lower().split(".")
    for extension in reversed(extensions):
        if language := _BY_EXTENSION.get(extension):
            return language
    if stem.replace("_", "-").partition("-")[0] in _SHELL_LIKE_NAMES:
        return Language.SHELL_LIKE
    # Scripts and dotfiles have no extension to go by.
    return default or (Language.C_LIKE if stem and extensions else Language.MIXED)


class Kind(IntEnum):
    """What a piece of a line is."""

    CODE = auto()
    COMMENT = auto()
    STRING = auto()
    DOCSTRING = auto()

    @property
    def is_string(self) -> bool:
        return self in (Kind.STRING, Kind.DOCSTRING)


class Enclosure(Record):
    """A comment or a string, or code inside a string. Its patterns must not have capturing groups."""

    kind: Kind
    opener: str
    closer: str = ""
    """Empty when the opener takes all of it."""
    escape: str = ""
    interpolation: str = ""
    """What starts code inside it. A `}` ends that code."""
    multiline: bool = False


def _short_string(quote: str, prefix: str = "", escape: str = r"\\.", interpolation: str = "") -> Enclosure:
    # A quote that its line never closes, or one that follows a letter, is an apostrophe in some text.
    closes = rf"(?=[^{quote}\\]*(?:\\.[^{quote}\\]*)*(?:{quote}|\\$))"
    return Enclosure(Kind.STRING, rf"(?<![\w\\]){prefix}{quote}{closes}", quote, escape, interpolation)


def _python_strings(prefix: str, escape: str, interpolation: str = "") -> list[Enclosure]:
    return [
        Enclosure(Kind.STRING, prefix + '"""', '"""', escape, interpolation, multiline=True),
        Enclosure(Kind.STRING, prefix + "'''", "'''", escape, interpolation, multiline=True),
        _short_string('"', prefix, escape, interpolation),
        _short_string("'", prefix, escape, interpolation),
    ]


_QUOTES = (_short_string('"'), _short_string("'"))
_ALL_QUOTES = (*_QUOTES, _short_string("`"))
_HASH_COMMENT = Enclosure(Kind.COMMENT, r"(?<!\S)#.*")
_MARKUP_COMMENT = Enclosure(Kind.COMMENT, "<!--", "-->", multiline=True)
# After a name, as in src/*, it may be a glob, and must not swallow the lines that follow.
_BLOCK_COMMENT = Enclosure(Kind.COMMENT, r"(?<![^\s;({])/\*", r"\*/", multiline=True)
_SLASH_COMMENTS = (
    Enclosure(Kind.COMMENT, r"(?<![:\\])//.*"),
    _BLOCK_COMMENT,
    Enclosure(Kind.COMMENT, r"/\*", r"\*/"),
    # The inside of a /* */ comment whose start is out of sight.
    Enclosure(Kind.COMMENT, r"^\s*\*(?:\s.*|/|$)"),
)
_PYTHON = (
    Enclosure(Kind.COMMENT, r"(?<![:<>^])#.*"),  # but not in a format such as {mask:#x}
    *_python_strings(r"\b(?i:r?[ft]|[ft]r)", escape=r"\\[^{]|\{\{", interpolation=r"\{"),
    *_python_strings(r"(?:\b(?i:r?b|br|r|u))?", escape=r"\\."),
)
_REGEX_LITERAL = Enclosure(
    Kind.STRING,
    r"(?:(?<=[(,=:\[!])|(?<=[(,=:&|?>] )|(?<=return ))/(?![/*>])(?:\\.|\[(?:\\.|[^]\\]){0,80}\]|[^/\\\[]){1,200}/",
)
_JAVASCRIPT = (
    *_SLASH_COMMENTS,
    *_QUOTES,
    Enclosure(Kind.STRING, r"(?<!\\)`", "`", escape=r"\\.", interpolation=r"\$\{", multiline=True),
    _REGEX_LITERAL,
)
# An attribute such as onclick="run()" holds code, for all its quotes.
_ATTRIBUTE = Enclosure(Kind.CODE, r"""(?<=[\w\])])=(?:"[^"]*"|'[^']*')""")

# Where two could start at one column, the first wins.
ENCLOSURES: dict[Language, tuple[Enclosure, ...]] = {
    Language.PYTHON: _PYTHON,
    Language.JAVASCRIPT: _JAVASCRIPT,
    Language.GO: (*_SLASH_COMMENTS, *_QUOTES, Enclosure(Kind.STRING, "`", "`", multiline=True)),
    Language.WEB_PAGE: (_MARKUP_COMMENT, _ATTRIBUTE, *_JAVASCRIPT),
    Language.MARKUP: (_MARKUP_COMMENT, *_ALL_QUOTES),
    Language.C_LIKE: (*_SLASH_COMMENTS, *_ALL_QUOTES),
    Language.SHELL_LIKE: (_HASH_COMMENT, *_ALL_QUOTES),
    Language.SQL_LIKE: (Enclosure(Kind.COMMENT, "--.*"), _BLOCK_COMMENT, *_ALL_QUOTES),
    Language.MIXED: (_HASH_COMMENT, *_SLASH_COMMENTS, *_ALL_QUOTES),
    Language.GENERIC: (Enclosure(Kind.COMMENT, r"(?<!\S)#(?!\S).*"), *_SLASH_COMMENTS, *_ALL_QUOTES),
}

OPENER_START = r"""(?=[-#"'`/<=bfrtuBFRTU]|^)"""
"""Holds wherever an opener above can start. Testing it first spares trying them all at each column."""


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
        self.language, self.lines, self._starts_the_file = language, lines, starts_the_file
        self._pieces: dict[int, list[Piece]] = {}
        self._open_at: dict[int, tuple[Enclosure, ...]] = {}
        """What is still open at the start of a line, outermost first."""
        self._followed = 0

    def text(self, index: int) -> str:
        return self.lines[index][1:]

    def piece_at(self, index: int, column: int) -> Piece:
        pieces = self.pieces(index)
        return pieces[bisect_right(pieces, column, key=attrgetter("start")) - 1]

    def comments(self, index: int) -> list[str]:
        self._follow_to(index)
        if index not in self._open_at and not _may_hold_a_comment(self.lines[index]):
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
        for above in range(self._followed, index):
            if above not in self._pieces and (above in self._open_at or _may_span_lines(self.lines[above])):
                self._scan(above)
        self._followed = max(self._followed, index)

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
        starts.append((Kind.CODE, len(text)))
        self._pieces[index] = [Piece(kind, at, text[at:end]) for (kind, at), (_, end) in pairwise(starts)]
        if stack and (still_open := _left_open(stack, text)):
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
    return scan_alone(language, line).without_comments(0) if _may_hold_a_comment(line) else line.strip()


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _may_hold_a_comment(line: str) -> bool:
    """False if no language could find a comment in it, which spares scanning most lines."""
    return "#" in line or "//" in line or "*" in line or "--" in line


def _may_span_lines(line: str) -> bool:
    """False if no language could open something in it that reaches into the next line."""
    return "`" in line or '"""' in line or "'''" in line or "/*" in line or "<!--" in line or "\\" in line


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
