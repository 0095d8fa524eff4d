"""JSON that is safe to print in a CI log or on a terminal."""

import re
from collections.abc import Iterator

from riverceval.model.json_text import json_text
from riverceval.reports.report import Report


def render(report: Report) -> str:
    return "".join(pieces(report))


def pieces(report: Report) -> Iterator[str]:
    """The text of `render`, a little at a time, so that a big run is never held twice."""
    yield dump(report.run.to_json())


def dump(document: object) -> str:
    return _safe(json_text(document, indent=True)) + "\n"


def _safe(text: str) -> str:
    if not text.isascii() or "\x7f" in text:
        text = re.sub("[\x7f-\x9f\u2028\u2029]", lambda code: f"\\u{ord(code[0]):04x}", text)
    return text.replace("##[", "#\\u0023[") if "#" in text else text
