"""Glob matching through wcmatch, with minimatch's rules, and with dotfiles included."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Generic, TypeVar

import bracex
from wcmatch import glob as wcmatch

from riverceval import limits
from riverceval.errors import InputError

Item = TypeVar("Item")

Globs = tuple[str, ...]
EVERY_FILE: Globs = ("**",)

_FLAGS = wcmatch.GLOBSTAR | wcmatch.DOTGLOB | wcmatch.EXTGLOB | wcmatch.FORCEUNIX


@lru_cache(maxsize=2**14)
def matches(globs: Globs, path: str) -> bool:
    """Whether one of the globs matches the path, and none that starts with `!` does."""
    included, excluded = _expand(globs)
    return any(glob.matches(path) for glob in included) and not any(glob.matches(path) for glob in excluded)


@cache
def expand_braces(glob: str) -> tuple[str, ...]:
    """The globs that this one stands for: `*.{js,ts}` gives `*.js` and `*.ts`."""
    try:
        return tuple(bracex.iexpand(glob, keep_escapes=True, limit=limits.BRACE_EXPANSIONS))
    except (bracex.ExpansionLimitException, RecursionError, OverflowError, ValueError):
        raise InputError(
            f'the glob "{glob[:80]}" is past the limit of {limits.BRACE_EXPANSIONS:,} brace expansions',
            hint="use * in place of some of the braces",
        ) from None


class GlobIndex(Generic[Item]):
    """Finds the items whose globs match a path, without trying the globs of every item."""

    def __init__(self, items: Iterable[Item], globs_of: Callable[[Item], Globs]) -> None:
        self._items = list(items)
        self._positions: dict[Globs, list[int]] = defaultdict(list)
        for position, item in enumerate(self._items):
            self._positions[globs_of(item)].append(position)

        # Each glob is filed under the rarest word that it demands of a path, or under "" if it demands none.
        entries = [(glob.words, globs) for globs in self._positions for glob in _expand(globs)[0]]
        frequency = Counter(word for words, _ in entries for word in words)
        self._by_word: dict[str, set[Globs]] = defaultdict(set)
        for words, globs in entries:
            self._by_word[min(words, key=frequency.__getitem__, default="")].add(globs)
        self._positions_for = lru_cache(maxsize=2**10)(self._look_up)

    def matching(self, *paths: str) -> list[Item]:
        """The items that match any of the paths, in the order in which they were given."""
        found: set[int] = set().union(*map(self._positions_for, paths))
        return [self._items[position] for position in sorted(found)]

    def _look_up(self, path: str) -> list[int]:
        candidates = {globs for word in ("", *_words(path)) for globs in self._by_word.get(word, ())}
        return [position for globs in candidates if matches(globs, path) for position in self._positions[globs]]


class _Glob:
    """A glob without braces. Compiling is slow, so it waits for a path that has the glob's longest literal text."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        plain = "" if re.search(r"[\[(\\]", pattern) else pattern  # what follows one of those may not be literal
        self._literal = max(re.split(r"[*?/]", plain), key=len)
        self.words = [word for word in _words(plain) if word and "*" not in word and "?" not in word]

    def matches(self, path: str) -> bool:
        return self._literal in path and _compile(self._pattern).match(path)


@cache
def _expand(globs: Globs) -> tuple[list[_Glob], list[_Glob]]:
    """The globs that include files, and those that exclude them. Exclusions alone start from every file."""
    negated = [glob for glob in globs if glob.startswith("!") and not glob.startswith("!(")]
    included = [glob for glob in globs if glob not in negated] or list(EVERY_FILE if negated else ())
    return (
        [_Glob(each) for glob in included for each in expand_braces(glob)],
        [_Glob(each) for glob in negated for each in expand_braces(glob[1:])],
    )


@cache
def _compile(pattern: str) -> wcmatch.WcMatcher[str]:
    return wcmatch.compile(pattern, flags=_FLAGS)


def _words(path: str) -> list[str]:
    return path.replace(".", "/").split("/")
