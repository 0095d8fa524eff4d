"""The tables of formats. A reader gives None for what is not in its format."""

from typing import Any

from riverceval.parsers.fields import Review
from riverceval.parsers.formats import clean_text, codex_text, own_run, plain, reviewdog, river_text, sarif
from riverceval.parsers.reading import Reading

_JSON_FORMATS = (own_run.read, sarif.read, reviewdog.read, plain.read)
_TEXT_FORMATS = (codex_text.read, river_text.read, clean_text.read)


def read_json(value: Any, reading: Reading) -> Review | None:
    """Of the formats that fit, the one with the most findings, so that an empty list never hides a full one."""
    reviews = [review for read in _JSON_FORMATS if (review := read(value, reading))]
    return max(reviews, key=lambda review: len(review.findings), default=None)


def read_text(text: str, reading: Reading) -> Review | None:
    return next((review for read in _TEXT_FORMATS if (review := read(text, reading))), None)


def is_written_as_text(text: str) -> bool:
    return river_text.starts_with_a_finding(text) or codex_text.has_findings(text)
