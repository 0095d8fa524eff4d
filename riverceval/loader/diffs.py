"""Reads unified diffs, from git or typed by hand."""

from collections.abc import Sequence
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import decode, read_text
from riverceval.loader.diff_usual import HOW_TO_MAKE_ONE, usual_files
from riverceval.model.diff import Diff
from riverceval.text import strip_colour

_PIECE_BYTES = 2**18
_FILE_START = b"diff --git "


def load_diff(path: str | Path) -> Diff:
    return parse_diff(read_text(path, limits.DIFF_BYTES, lenient=True), path)


def decode_in_pieces(data: bytes) -> list[str]:
    """A big diff from git is cut between its files."""
    pieces, start = [], 0
    while data.startswith(_FILE_START) and (end := data.find(b"\n" + _FILE_START, start + _PIECE_BYTES) + 1):
        pieces.append(decode(data[start:end], lenient=True))
        start = end
    return [*pieces, decode(data[start:], lenient=True)]


def parse_pieces(pieces: Sequence[str], name: str | Path) -> Diff:
    try:
        parts = [parse_diff(piece, name) for piece in pieces]
    except InputError:
        return parse_diff("".join(pieces), name)  # raises again, with the line counted from the top
    files = tuple(file for part in parts for file in part.files)
    return Diff(files, str(name), pieces=tuple(part.text for part in parts))


def parse_diff(text: str, name: str | Path) -> Diff:
    if "\0" in text and "@\0@\0" in text:
        raise InputError("part of the diff is in UTF-16, and part is not", file=name, hint=HOW_TO_MAKE_ONE)
    if "\x1b" in text and (text.startswith("\x1b[") or "\n\x1b[" in text):  # no line of a plain diff starts so
        text = strip_colour(text).replace("\r\n", "\n")
    text = text.replace("\n\ufeff", "\n")  # where two files were joined
    has_preamble = not text.startswith(("diff --git", "--- a/"))
    if has_preamble:
        # These two and the full parser are slow to load, and a diff straight from git seldom needs them.
        from riverceval.loader.diff_fences import without_fences
        from riverceval.loader.diff_messages import mask_messages

        text = without_fences(text)
    if not text.endswith("\n"):
        text = text.removesuffix("\r") + "\n"
    masked = text
    if has_preamble and (text.startswith("Subject: ") or "\nSubject: " in text):
        masked = mask_messages("\n" + text)[1:]
    files, end = usual_files(masked)
    if not files or end < len(masked) - 1:
        from riverceval.loader.diff_parser import parse_files

        files += parse_files(masked, end, name)
    if not files:
        raise InputError("there is no unified diff in it", file=name, hint=HOW_TO_MAKE_ONE)
    return Diff(tuple(files), str(name), "", (text,))
