"""Suggests what was meant by a word that is not known."""

from collections.abc import Iterable

from riverceval.core.text import clip


def suggest(word: str, known: Iterable[str]) -> str:
    """'did you mean …?' for the nearest known word, or nothing when none is near."""
    from difflib import get_close_matches

    if word.startswith("-"):
        return _suggest_flag(word, known)
    by_lowered = {each.lower(): each for each in known}
    near = get_close_matches(word.lower()[:200], by_lowered, n=1)
    return f'did you mean "{by_lowered[near[0]]}"?' if near else ""


def _suggest_flag(word: str, known: Iterable[str]) -> str:
    """Stricter, because flags have their dashes and often an ending in common. A part of a flag is near it too."""
    from difflib import get_close_matches

    flags, bare = {each.lstrip("-").lower(): each for each in known}, word.lstrip("-").lower()[:200]
    near = get_close_matches(bare, flags, n=1, cutoff=0.8 if len(bare) > 5 else 0.75) or sorted(
        (each for each in flags if len(bare) > 2 and f"-{bare}" in f"-{each}"), key=len
    )
    return f'did you mean "{flags[near[0]]}"?' if near else ""


def suggest_or_list(word: str, known: Iterable[str]) -> str:
    words = list(known)
    return suggest(word, words) or "use one of: " + clip(", ".join(words), 400)
