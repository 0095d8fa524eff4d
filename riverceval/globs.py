"""Glob matching through wcmatch, with minimatch's rules, and with dotfiles included."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache

import bracex
from wcmatch import glob as wcmatch

from riverceval import limits
from riverceval.errors import InputError

Globs = tuple[str, ...]
EVERY_FILE: Globs = ("**",)

_FLAGS = wcmatch.GLOBSTAR | wcmatch.DOTGLOB | wcmatch.EXTGLOB | wcmatch.FORCEUNIX


@lru_cache(maxsize=2**14)
def matches(globs: Globs, path: str) -> bool:
    """Whether one of the globs matches the path, and none that starts with `!` does."""
    included, excluded = _expand(globs)
    return _any_matches(included, path) and not _any_matches(excluded, path)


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


def check_braces(glob: str) -> None:
    """Refuse a glob that expands too far. Without a range, each brace or comma at most doubles it."""
    if ".." in glob or 2 ** (glob.count("{") + glob.count(",")) > limits.BRACE_EXPANSIONS:
        expand_braces(glob)


class GlobIndex:
    """Finds which of many lists of globs match a path, without trying them all."""

    def __init__(self, lists: Iterable[Globs]) -> None:
        self._positions: dict[Globs, list[int]] = defaultdict(list)
        for position, globs in enumerate(lists):
            self._positions[globs].append(position)

        # Each glob is filed under the rarest word that it demands of a path, or under "" if it demands none.
        entries = [(glob.words, globs) for globs in self._positions for glob in _expand(globs)[0]]
        frequency = Counter(word for words, _ in entries for word in words)
        self._by_word: dict[str, set[Globs]] = defaultdict(set)
        for words, globs in entries:
            self._by_word[min(words, key=frequency.__getitem__, default="")].add(globs)
        self.matching = lru_cache(maxsize=2**10)(self._matching)

    def _matching(self, path: str) -> list[int]:
        """The positions of the lists that match, in order."""
        candidates = {globs for word in ("", *_words(path)) for globs in self._by_word.get(word, ())}
        return sorted([at for globs in candidates if matches(globs, path) for at in self._positions[globs]])


class _Glob:
    """A glob without braces. Compiling is slow, so it waits for a path that has all of the glob's literal text."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        plain = "" if re.search(r"[\[(\\]", pattern) else pattern  # what follows one of those may not be literal
        self.literals = re.findall(r"[^*?/]+", plain)[::-1]  # the ending rules out the most paths
        self.words = [word for word in _words(plain) if word and "*" not in word and "?" not in word]

    @cached_property
    def compiled(self) -> wcmatch.WcMatcher[str]:
        return wcmatch.compile(self._pattern, flags=_FLAGS)


_glob = cache(_Glob)  # skills and rules have many in common


def _any_matches(globs: list[_Glob], path: str) -> bool:
    for glob in globs:
        for literal in glob.literals:
            if literal not in path:
                break
        else:
            if glob.compiled.match(path):
                return True
    return False


@cache
def _expand(globs: Globs) -> tuple[list[_Glob], list[_Glob]]:
    """The globs that include files, and those that exclude them. Exclusions alone start from every file."""
    negated = [glob for glob in globs if glob.startswith("!") and not glob.startswith("!(")]
    included = [glob for glob in globs if glob not in negated] or list(EVERY_FILE if negated else ())
    return (
        [_glob(each) for glob in included for each in expand_braces(glob)],
        [_glob(each) for glob in negated for each in expand_braces(glob[1:])],
    )


def _words(path: str) -> list[str]:
    return path.replace(".", "/").split("/")
