"""Small helpers for words, paths and digests."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*[mK]")

MOST_LISTED = 4
CHARACTERS_IN_A_TOKEN = 4


def nfc(text: str) -> str:
    if unicodedata.is_normalized("NFC", text):
        return text
    # In pieces, because the time to put a run of combining marks in order grows with the square of its length.
    pieces = re.findall(r"[\x00-\x7f]*[^\x00-\x7f]{0,2000}", text)
    return "".join(unicodedata.normalize("NFC", piece) for piece in pieces)


def searchable(text: str) -> str:
    """For finding keywords. ASCII, because one emoji would make each copy of a huge diff four times as large."""
    return (text if text.isascii() else text.encode("ascii", "backslashreplace").decode()).lower()


def lines_with(text: str, words: Iterable[str]) -> list[int]:
    """The indexes of the lines that hold one of the words, in order."""
    found = set()
    for word in words:
        index = line_end = 0
        while line_end >= 0 and (at := text.find(word, line_end)) >= 0:
            index += text.count("\n", line_end, at)
            found.add(index)
            line_end = text.find("\n", at + 1)
    return sorted(found)


def strip_colour(text: str) -> str:
    return _COLOUR_CODE.sub("", text)


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c", or "a, b, c and 5 more"."""
    if len(names) > MOST_LISTED:
        names = [*names[: MOST_LISTED - 1], f"{len(names) - MOST_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@lru_cache(maxsize=2**8)  # matching asks about the same few paths again and again
def clean_path(path: str) -> str:
    """A path inside a repository, in the one spelling that is compared."""
    path = path.strip().replace("\\", "/")
    if "./" in path or "//" in path:
        path = os.path.normpath(path).replace("\\", "/")
    return path


def relative(path: str | os.PathLike[str]) -> str:
    """The path from the current folder, so that it holds in another checkout."""
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # on another drive
        return os.fspath(path)


def tokens_in(text: str) -> int:
    """An estimate. Outside ASCII, a character is about a token."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // CHARACTERS_IN_A_TOKEN) + len(text) - plain


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    return f"{milliseconds / 1000:.1f} s" if milliseconds < 120_000 else f"{milliseconds / 60_000:.1f} min"


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def digest(text: str) -> str:
    return digest_of_pieces([text])


def digest_of_pieces(pieces: Iterable[str]) -> str:
    """A short digest of the text that they make up. Recordings, baselines and labels store it, so its recipe stays."""
    whole = hashlib.sha256()
    for piece in pieces:
        whole.update(piece.encode(errors="surrogatepass"))
    return whole.hexdigest()[:16]


def slug(name: str) -> str:
    """A readable file name that is safe everywhere, and that only `name` gives."""
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:48].strip('-')}-{digest(name)[:8]}".lstrip("-")


def suggest(word: str, known: Iterable[str]) -> str:
    """'did you mean …?' for the nearest known word, or nothing when none is near."""
    if word.startswith("-"):
        return _suggest_flag(word, known)
    by_lowered = {each.lower(): each for each in known}
    near = get_close_matches(word.lower()[:200], by_lowered, n=1)
    return f'did you mean "{by_lowered[near[0]]}"?' if near else ""


def _suggest_flag(word: str, known: Iterable[str]) -> str:
    """Stricter, because flags have their dashes and often an ending in common. A part of a flag is near it too."""
    flags, bare = {each.lstrip("-").lower(): each for each in known}, word.lstrip("-").lower()[:200]
    near = get_close_matches(bare, flags, n=1, cutoff=0.8 if len(bare) > 5 else 0.75) or sorted(
        (each for each in flags if len(bare) > 2 and f"-{bare}" in f"-{each}"), key=len
    )
    return f'did you mean "{flags[near[0]]}"?' if near else ""


def suggest_or_list(word: str, known: Iterable[str]) -> str:
    words = list(known)
    return suggest(word, words) or "use one of: " + clip(", ".join(words), 400)
