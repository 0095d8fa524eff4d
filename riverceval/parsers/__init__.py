"""Reads a reviewer's output, in any known format, as findings. What is in no known format is an error."""

import re
from collections.abc import Sequence
from typing import Any

from riverceval import limits
from riverceval.core.diff import Diff
from riverceval.core.finding import Finding
from riverceval.core.reply import Reply
from riverceval.core.secrets import hide_in_log
from riverceval.core.text import clean_path, clip, nfc, strip_colour
from riverceval.errors import ReviewerError
from riverceval.parsers import claude, plain, reviewdog, river_text, sarif
from riverceval.parsers.fields import Review, unreadable
from riverceval.parsers.json_text import fenced_blocks, json_values

_PARSERS = (sarif.parse, reviewdog.parse, plain.parse)
_MOST_WRAPPINGS = 3


def parse_reply(reply: Reply, diff: Diff | None = None, author: str = "") -> Review:
    """`diff` is the change that was reviewed. With `author`, only that login's GitHub comments count."""
    try:
        review = _from_text(nfc(strip_colour(reply.text)).replace("\r\n", "\n").lstrip("\ufeff"))
        if reply.exit_code and not review.findings:
            raise ReviewerError("it reported no findings")
    except RecursionError:
        raise unreadable(f"it is past the limit of {limits.NESTING} levels of nesting") from None
    except ReviewerError as error:
        message = "; ".join(filter(None, (hide_in_log(str(error)), reply.ending)))
        raise ReviewerError(message, error.code, reply.stats, reply.exit_code) from None
    findings = tuple(each._replace(file=_inside(each.file, reply.folders)) for each in review.findings)
    return Review(findings, {**review.stats, **reply.stats})


def _from_text(text: str, wrappings: int = 0) -> Review:
    if text.lstrip().startswith("<think>"):  # a reasoning model's drafts
        text = text.partition("</think>")[2]
    if not text.strip():
        raise unreadable("it is empty")
    # JSON in such a text is evidence that a finding quotes.
    is_lines = river_text.starts_with_a_finding(text) and not re.search(r'"(?:findings|issues|diagnostics)"\s*:', text)
    review = None if is_lines else _from_markdown(text, wrappings)
    if review and review.findings:
        return review
    if (from_lines := river_text.parse(text)) and (from_lines.findings or not review):
        review = from_lines
    if review is None:
        raise unreadable(f'it is in no known format, and starts "{clip(hide_in_log(text.strip()[:2000]), 160)}"')
    return review


def _from_markdown(text: str, wrappings: int) -> Review | None:
    """The JSON in and between the fences. A model may split its answer, restate it, or echo the empty example."""
    blocks, prose = fenced_blocks(text)
    reviews = [review for block in blocks if (review := _from_json(json_values(block), wrappings))]
    try:
        reviews += filter(None, [_from_json(json_values(prose), wrappings)])
    except ReviewerError:
        if not any(review.findings for review in reviews):
            raise
    findings: list[Finding] = []
    for review in reviews:
        earlier = set(findings)
        findings += (finding for finding in review.findings if finding not in earlier)
    return Review(tuple(findings), reviews[-1].stats) if reviews else None


def _from_json(values: Sequence[Any], wrappings: int) -> Review | None:
    values = [value for value in values if not plain.is_log_record(value)]
    if wrapped := claude.unwrap(values):
        if wrappings >= _MOST_WRAPPINGS:
            raise unreadable("it is a result inside a result, too many times")
        inner = _from_text(wrapped.text, wrappings + 1)
        return Review(inner.findings, {**inner.stats, **wrapped.stats})
    reviews = [review for value in values if (review := _from_value(value))]
    if not reviews and values:
        raise unreadable("it is JSON without a list of findings")
    findings = tuple(finding for review in reviews for finding in review.findings)
    if not findings and any(map(plain.is_gate_failure, values)):
        raise ReviewerError("it reported a failed gate, but no findings")
    return Review(findings, {key: value for each in reviews for key, value in each.stats.items()}) if reviews else None


def _from_value(value: Any) -> Review | None:
    if plain.is_gate_failure(value):  # miucr prints this after its result
        return plain.parse(value)
    plain.raise_if_failure(value)
    reviews = [review for parse in _PARSERS if (review := parse(value))]
    return max(reviews, key=lambda review: len(review.findings), default=None)


def _inside(file: str, folders: Sequence[str]) -> str:
    """The path from the repository's root."""
    path = clean_path(re.sub(r"^/(?=[A-Za-z]:[/\\])", "", file))
    for folder in folders:
        path = path.removeprefix(nfc(clean_path(folder)).rstrip("/") + "/")
    return path
