"""Line numbers and places, as reviewers write them."""

import re
from typing import Any

from riverceval.parsers.fields import unreadable
from riverceval.text import clip

_NO_LINE = {
    *("", "-", "--", "–", "—", "?", "-1", "n/a", "n.a.", "na", "none", "null", "nil", "undefined", "unknown"),
    *("not applicable", "not specified", "unspecified", "general", "global", "multiple", "various", "all"),
    *("file", "file-level", "whole file", "entire file"),
}
_NUMBER = r"L?[0-9]{1,12}"
_NUMBERS = rf"{_NUMBER}(?: ?(?:[-–—,]|\.\.|to) ?{_NUMBER})*"
_LINES = re.compile(rf"(?:lines? ?|[~#])?({_NUMBERS})(?:\.0+)?", re.IGNORECASE)
_FILE_AND_LINES = re.compile(
    rf"(?P<file>.+?)(?::|#(?=L)|,? \(?lines? )(?P<lines>{_NUMBERS})(?::[0-9]+)?\)?", re.IGNORECASE
)
_LONGEST_LINES = 200
_LONGEST_PLACE = 1000
_MOST_LISTED_LINES = 10_000


def lines_in(written: Any) -> list[int] | None:
    """The numbers in 12, "L12", "12-15" or [12, 15]. "N/A" has none. None for what does not speak of lines."""
    if written is None:
        return []
    if type(written) is int and 0 <= written < 10**12:
        return [written]
    if isinstance(written, list) and len(written) <= _MOST_LISTED_LINES:
        parts = [None if isinstance(part, list) else lines_in(part) for part in written]
        return None if None in parts else sorted(number for part in parts for number in part or ())
    text = " ".join(str(written).split())
    if text.lower() in _NO_LINE:
        return []
    lines = _LINES.fullmatch(text) if len(text) <= _LONGEST_LINES else None
    return [int(number) for number in re.findall("[0-9]+", lines[1])] if lines else None


def required_lines(written: Any) -> list[int]:
    lines = lines_in(written)
    if lines is None:
        raise unreadable(f'"{clip(str(written), 40)}" is not a line number')
    return lines


def split_place(written: str) -> tuple[str, list[int]]:
    """The file and lines of "a.py:12", "a.py:12:5", "a.py#L12-L15" or "a.py, line 12". Anything else is all file."""
    place = _FILE_AND_LINES.fullmatch(written.strip(" `")) if len(written) <= _LONGEST_PLACE else None
    return (place["file"], lines_in(place["lines"]) or []) if place else (written, [])
