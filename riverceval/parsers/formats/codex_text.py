"""What `codex review` prints: a summary, a heading, then `- [P1] TITLE — FILE:FIRST-LAST` over each indented body."""

import re

from riverceval.parsers.fields import Review, check_count, unreadable
from riverceval.parsers.findings import make_finding
from riverceval.parsers.places import split_place
from riverceval.parsers.reading import Reading
from riverceval.text import clip

_DASH = " — "
_LIST_START = re.compile(r"^(?:(?:Full review comments|Review comment):\s*+^(?=- )|(?=- \[P[0-9]\] ))", re.MULTILINE)
_ITEM = re.compile(r"^- (?P<head>.*+)(?P<body>(?:\n++[ \t].*+)*+)", re.MULTILINE)


def has_findings(text: str) -> bool:
    return "- " in text and _list_start(text) is not None


def read(text: str, reading: Reading) -> Review | None:
    start = _list_start(text)
    if start is None:
        return None
    findings = []
    for item in _ITEM.finditer(text, start):
        title, file, lines = _split(item["head"])
        if not lines:
            raise unreadable(f'the comment "{clip(item["head"], 80)}" does not end in a file and its lines')
        body = item["body"].replace("\n  ", "\n")
        findings.append(make_finding(reading, file, lines[0], lines[-1], [title, body]))
        check_count(len(findings))
    return Review(tuple(dict.fromkeys(findings)))  # Codex may print its last message twice


def _list_start(text: str) -> int | None:
    start = _LIST_START.search(text) if _DASH in text else None
    first = _ITEM.match(text, start.end()) if start else None
    return first.start() if first and _split(first["head"])[2] else None


def _split(head: str) -> tuple[str, str, list[int]]:
    title, dash, place = head.rpartition(_DASH)
    file, lines = split_place(place.strip())
    return title, file, lines if dash else []
