"""How each language writes its comments and strings, and which language a file is in."""

from enum import IntEnum, auto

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


def may_hold_a_comment(text: str) -> bool:
    """False if no language above could find a comment in it, which spares scanning most lines."""
    return "#" in text or "//" in text or "*" in text or "--" in text


def may_span_lines(text: str) -> bool:
    """False if no language above could open something in it that reaches into the next line."""
    return "`" in text or '"""' in text or "'''" in text or "/*" in text or "<!--" in text or "\\" in text
