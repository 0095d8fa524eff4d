"""Lists of words and globs, which people also write as one string."""

import re
from collections.abc import Iterable
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.globs import Globs, expand_braces

_TOO_FEW_COMMAS_TO_MATTER = 10  # 2**9 expansions at the most


def read_words(written: str | Iterable[str]) -> tuple[str, ...]:
    words = written.split(",") if isinstance(written, str) else written
    return tuple(dict.fromkeys(filter(None, map(str.strip, words))))


def read_globs(written: str | Iterable[str], file: Path, place: str = "") -> Globs:
    globs = tuple(
        map(_with_slashes, read_words(_split_outside_braces(written) if isinstance(written, str) else written))
    )
    for glob in globs:
        if len(glob) > limits.GLOB_CHARACTERS or glob.count("(") > limits.NESTING:
            cause = f"a glob is past the limit of {limits.GLOB_CHARACTERS:,} characters or {limits.NESTING} groups"
            raise InputError(cause, file=file, place=place, hint="split it into several")
        try:
            if ".." in glob or glob.count(",") >= _TOO_FEW_COMMAS_TO_MATTER:
                expand_braces(glob)
        except InputError as error:
            raise error.within(file, place) from None
    return globs


def _split_outside_braces(text: str) -> list[str]:
    parts, depth = [""], 0
    for piece in re.split(r"([{},\n])", text):
        depth = max(0, depth + (piece == "{") - (piece == "}"))
        if piece in (",", "\n") and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def _with_slashes(glob: str) -> str:
    """A backslash is a Windows separator, unless it escapes a bracket."""
    if "\\" in glob:
        glob = re.sub(r"\\(?![][()])", "/", glob)
    return glob.removeprefix("./")
