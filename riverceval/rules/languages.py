"""Tells a file's language from its name, as far as comments and strings differ."""

from enum import IntEnum, auto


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


_EXTENSIONS = {
    Language.PYTHON: "py pyi",
    Language.JAVASCRIPT: "js jsx mjs cjs ts tsx mts cts",
    Language.GO: "go",
    Language.WEB_PAGE: "html htm vue svelte",
    Language.MARKUP: "md xml",
    Language.C_LIKE: "c h cc cpp hpp cs java kt kts scala groovy swift rs dart php proto css scss json jsonc json5",
    Language.SHELL_LIKE: "sh bash zsh ps1 rb mk yaml yml toml ini cfg conf properties env envrc npmrc dockerfile",
    Language.SQL_LIKE: "sql lua",
    Language.MIXED: "tf tfvars hcl",
}
_BY_EXTENSION = {extension: language for language, listed in _EXTENSIONS.items() for extension in listed.split()}
_SHELL_LIKE_NAMES = {"dockerfile", "containerfile", "makefile", "gnumakefile", "gemfile", "rakefile", "procfile"}


def language_of(path: str) -> Language:
    """The last known extension decides, so config.env.ts is TypeScript and .env.local is a .env file."""
    stem, *extensions = path.rpartition("/")[2].lower().split(".")
    for extension in reversed(extensions):
        if language := _BY_EXTENSION.get(extension):
            return language
    if stem.replace("_", "-").partition("-")[0] in _SHELL_LIKE_NAMES:
        return Language.SHELL_LIKE
    # Scripts and dotfiles have no extension to go by.
    return Language.C_LIKE if stem and extensions else Language.MIXED
