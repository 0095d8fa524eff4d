"""Glob matching, as minimatch does it with dotfiles."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache, lru_cache

import bracex

from riverceval import limits
from riverceval.errors import InputError

Globs = tuple[str, ...]
EVERY_FILE: Globs = ("**",)


@lru_cache(maxsize=2**14)
def matches(globs: Globs, path: str) -> bool:
    """Whether one of the globs matches the path, and none that starts with `!` does."""
    wanted, unwanted = _alternatives(globs)
    return _any_matches(wanted, path) and not (unwanted and _any_matches(unwanted, path))


def expand_braces(glob: str) -> list[str]:
    if "{" not in glob:
        return [glob]
    try:
        return list(bracex.iexpand(glob, keep_escapes=True, limit=limits.BRACE_EXPANSIONS))
    except (bracex.ExpansionLimitException, RecursionError, OverflowError, ValueError):
        raise InputError(
            f'the glob "{glob[:80]}" is past the limit of {limits.BRACE_EXPANSIONS:,} brace expansions',
            hint="use * in place of some of the braces",
        ) from None


def _any_matches(alternatives: list[tuple[str, str]], path: str) -> bool:
    # Compiling a glob costs as much as thousands of substring tests, and most never need it.
    return any(_matcher(glob)(path) for literal, glob in alternatives if literal in path)


@cache
def _alternatives(globs: Globs) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The wanted and unwanted globs without braces, each with a text that every match contains."""
    negated = [glob for glob in globs if glob.startswith("!") and not glob.startswith("!(")]
    wanted = [glob for glob in globs if glob not in negated] or list(EVERY_FILE if negated else ())
    return (
        [(_literal(each), each) for glob in wanted for each in expand_braces(glob)],
        [(_literal(each), each) for glob in negated for each in expand_braces(glob[1:])],
    )


def _literal(glob: str) -> str:
    return "" if re.search(r"[\[(\\]", glob) else max(re.split(r"[*?/]", glob), key=len)


@cache
def _matcher(pattern: str) -> Callable[[str], bool]:
    # Most globs name a file or a folder at any depth, and those need not wait for wcmatch to load.
    if pattern == "**":
        return bool
    if simple := re.fullmatch(r"\*\*/(?:((?:\*?[\w.-])*\*?)|([\w.-]+)/\*\*)", pattern):
        name, folder = simple.groups()
        return lambda path: f"/{folder}/" in f"/{path}" if folder else fnmatchcase(path.rpartition("/")[2], name)

    from wcmatch import glob

    return glob.compile(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX).match
