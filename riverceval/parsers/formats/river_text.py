"""Lines of `FILE:LINE: MESSAGE`, or `NO_ISSUES`."""

import re

from riverceval.model.finding import LABEL, severity_of
from riverceval.parsers.fields import Review, check_count
from riverceval.parsers.findings import make_finding
from riverceval.parsers.reading import Reading

_BULLET = r"[ \t]{0,8}(?:[-*] |\d{1,4}\. )?"
_LEVEL = r"(?:[^\x00-\x7f\w]{1,2} )?(?P<level>[*\[(]{0,3}\w{2,10}[*\]):]{0,4} )"
_FILE_AND_LINES = (
    r"[`*]{0,3}(?P<file>(?:[A-Za-z]:[\\/])?[^\s:`*\"{][^:`*\"]{0,1000}+)"
    r":(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?(?::[0-9]+)?[`*]{0,3}:[`*]{0,3}(?:\s|$|(?=[A-Za-z]))"
)
_PLACE = re.compile(_BULLET + _FILE_AND_LINES)
_RATED_PLACE = re.compile(_BULLET + _LEVEL + _FILE_AND_LINES)
_LABEL = re.compile(r"[\s*_-]{0,12}" + LABEL.pattern)


def starts_with_a_finding(text: str) -> bool:
    return _place(text.lstrip().partition("\n")[0]) is not None


def read(text: str, reading: Reading) -> Review | None:
    entries: list[tuple[re.Match[str], list[str]]] = []
    is_clean = expects_more = False
    aside: list[str] = []  # what follows an empty line is a closing remark, unless a label comes after it
    for line in text.split("\n"):
        if place := _place(line):
            entries.append((place, [_badge_of(place) + line[place.end() :]]))
            aside, expects_more = [], _ends_in_a_colon(line[place.end() :])
            check_count(len(entries))
        elif line.strip(" \t`*.") == "NO_ISSUES":
            is_clean = True
        elif entries and line.strip() and (not aside or expects_more or _LABEL.match(line)):
            entries[-1][1].extend([*aside, line])
            aside, expects_more = [], _ends_in_a_colon(line)
        elif entries:
            aside.append(line)
    if not entries and re.search(r"\w\.[A-Za-z]\w{0,9}:\d+\s", text):
        return None  # it names a place in some other way, so it is not clean
    findings = (
        make_finding(reading, place["file"], place["first"], place["last"], ["\n".join(lines)])
        for place, lines in entries
    )
    return Review(tuple(findings)) if entries or is_clean else None


def _badge_of(place: re.Match[str]) -> str:
    """A severity that stands before the path moves to the head of the message, where severities are looked for."""
    return f"[{_level_in(place)}] " if place.re is _RATED_PLACE else ""


def _level_in(place: re.Match[str]) -> str:
    return place["level"].strip("*[](): ")


def _ends_in_a_colon(line: str) -> bool:
    return line.rstrip(" *_").endswith(":")


def _place(line: str) -> re.Match[str] | None:
    if ":" not in line or _LABEL.match(line):
        return None
    place = _RATED_PLACE.match(line)
    if not (place and severity_of(_level_in(place))):
        place = _PLACE.match(line)
    return place if place and _could_be_a_path(place["file"]) else None


def _could_be_a_path(text: str) -> bool:
    """False for a log line's `2026-01-02 10` before `:30:00:`, and for `Error at host` before `:8080:`."""
    if re.match(r"\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d$", text) or not re.search(r"[^\W\d_]", text):
        return False
    if re.search(r"(?:localhost|\.(?:com|net|org|io|ai|dev|local|internal))$", text) and "/" not in text:
        return False
    return " " not in text or bool(re.search(r"\.[A-Za-z]\w{0,9}$", text))
