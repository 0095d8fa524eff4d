"""How each language writes its comments and strings."""

from enum import IntEnum, auto

from riverceval.model.record import Record
from riverceval.rules.languages import Language


class Kind(IntEnum):
    CODE = auto()
    COMMENT = auto()
    STRING = auto()
    DOCSTRING = auto()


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
_SLASH_COMMENTS = (
    Enclosure(Kind.COMMENT, r"(?<![:\\])//.*"),
    # After a name, as in src/*, it may be a glob, and must not swallow the lines that follow.
    Enclosure(Kind.COMMENT, r"(?<![^\s;({])/\*", r"\*/", multiline=True),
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
    Language.SQL_LIKE: (Enclosure(Kind.COMMENT, "--.*"), *_ALL_QUOTES),
    Language.MIXED: (_HASH_COMMENT, *_SLASH_COMMENTS, *_ALL_QUOTES),
}

OPENER_START = r"""(?=[-#"'`/<=bfrtuBFRTU]|^)"""
"""Holds wherever an opener above can start. Testing it first spares trying them all at each column."""


# Quick tests that hold for every language above, and save scanning most lines. They are quicker than patterns.


def may_hold_a_comment(text: str) -> bool:
    return "#" in text or "//" in text or "*" in text or "--" in text


def may_hold_a_string(text: str) -> bool:
    return '"' in text or "'" in text or "`" in text or "/" in text


def may_span_lines(text: str) -> bool:
    return "`" in text or '"""' in text or "'''" in text or "/*" in text or "<!--" in text or "\\" in text
