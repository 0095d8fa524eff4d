"""Glob matching, as minimatch does it with dotfiles."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import product
from math import prod

from riverceval import limits
from riverceval.errors import InputError

Globs = tuple[str, ...]
EVERY_FILE: Globs = ("**",)

_CHOICE = re.compile(r"\{([\w-]+(?:,[\w-]+)+)\}")
_SYNTAX = re.compile(r"[\[(\\]")
_ANY_DEPTH = re.compile(r"\*\*/(?:((?:\*?[\w.-])*\*?)|([\w.-]+)/\*\*)")
_ODD_PATH = re.compile(r"/\.{0,2}/|\n")


@lru_cache(maxsize=2**14)
def matches(globs: Globs, path: str) -> bool:
    """Whether one of the globs matches the path, and none that starts with `!` does."""
    wanted, unwanted = _alternatives(globs)
    return _any_matches(wanted, path) and not (unwanted and _any_matches(unwanted, path))


def expand_braces(glob: str) -> list[str]:
    if "{" not in glob:
        return [glob]
    # Lists of plain words, as in *.{ts,js}, are nearly all that people write. bracex is slow to load and to run.
    parts = _CHOICE.split(glob)
    choices = [part.split(",") if at % 2 else [part] for at, part in enumerate(parts)]
    if set("{}$\\").isdisjoint("".join(parts)) and prod(map(len, choices)) <= limits.BRACE_EXPANSIONS:
        return list(map("".join, product(*choices)))

    import bracex

    try:
        return list(bracex.iexpand(glob, keep_escapes=True, limit=limits.BRACE_EXPANSIONS))
    except (bracex.ExpansionLimitException, RecursionError, OverflowError, ValueError):
        raise InputError(
            f'the glob "{glob[:80]}" is past the limit of {limits.BRACE_EXPANSIONS:,} brace expansions',
            hint="use * in place of some of the braces",
        ) from None


def _any_matches(alternatives: list[tuple[str, str]], path: str) -> bool:
    # Compiling a glob costs as much as thousands of substring tests, and most never need it.
    for literal, glob in alternatives:  # noqa: SIM110  (any() is slower, and this runs for every skill and path)
        if literal in path and _matcher(glob)(path):
            return True
    return False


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
    return "" if _SYNTAX.search(glob) else max(glob.replace("?", "/").replace("*", "/").split("/"), key=len)


@cache
def _matcher(glob: str) -> Callable[[str], bool]:
    """Most globs hold only names and stars, and those need not wait for wcmatch to load and compile."""
    if glob == "**":
        return bool
    if any_depth := _ANY_DEPTH.fullmatch(glob):
        name, folder = any_depth.groups()
        return lambda path: f"/{folder}/" in f"/{path}" if folder else _name_fits(name, path.rpartition("/")[2])
    parts = glob.split("/")
    if _SYNTAX.search(glob) or "?" in glob or _is_odd(glob) or glob.count("**") > min(parts.count("**"), 2):
        return _full_matcher(glob)
    return lambda path: _full_matcher(glob)(path) if _is_odd(path) else _path_fits(parts, path.split("/"))


@cache
def _full_matcher(pattern: str) -> Callable[[str], bool]:
    from wcmatch import glob

    return glob.compile(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX).match


def _is_odd(path: str) -> bool:
    """Whether it has a line break, or a part that is empty, `.` or `..`. Stars treat those specially."""
    return bool(_ODD_PATH.search(f"/{path}/"))


def _path_fits(parts: list[str], names: list[str]) -> bool:
    for at, part in enumerate(parts):
        if at == len(names):
            return False
        if part == "**":
            rest = parts[at + 1 :]
            return not rest or any(_path_fits(rest, names[start:]) for start in range(at, len(names)))
        if not _name_fits(part, names[at]):
            return False
    return len(parts) == len(names)


def _name_fits(part: str, name: str) -> bool:
    if "*" not in part:
        return part == name
    first, *middle, last = part.split("*")
    if not name.startswith(first):
        return False
    rest = name[len(first) :]
    for piece in middle:
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return rest.endswith(last)
