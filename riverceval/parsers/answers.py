"""Finds the review in a reply: past the reasoning, inside an agent's events, in JSON or in text."""

import re
from collections.abc import Sequence
from typing import Any

from riverceval.errors import ReviewerError
from riverceval.model.finding import Finding
from riverceval.parsers import agents, completion, formats, usual
from riverceval.parsers.fields import Review, check_count, has_finding_list, unreadable
from riverceval.parsers.formats import github, json_lines, own_run
from riverceval.parsers.json_text import fenced_blocks, json_values, starts_with_json
from riverceval.parsers.reading import Reading
from riverceval.parsers.reasoning import strip_reasoning
from riverceval.secrets import hide_in_log
from riverceval.text import clip

_MOST_WRAPPINGS = 3
_LIST_OF_FINDINGS = re.compile(r'"(?:findings|issues|diagnostics)"\s*+:')


def read_answer(text: str, reading: Reading, wrappings: int = 0) -> Review:
    if not text.strip():
        raise unreadable("it is empty")
    reading.answer = text = strip_reasoning(text)
    try:
        review = _read_any_format(text, reading, wrappings)
    except ReviewerError as error:
        if not reading.accepts_prose or error.code != "unreadable" or starts_with_json(text) or reading.answer != text:
            raise
        completion.raise_if_no_review(text)
        review = Review(())
    if not review.findings and not starts_with_json(text):
        completion.check_prose(text, reading)
    return review


def _read_any_format(text: str, reading: Reading, wrappings: int) -> Review:
    # JSON among findings that are written as text is evidence that they quote.
    is_text = formats.is_written_as_text(text) and not _LIST_OF_FINDINGS.search(text)
    review = None if is_text else _from_markdown(text, reading, wrappings)
    if review and review.findings:
        return review
    if (from_text := formats.read_text(text, reading)) and (from_text.findings or not review):
        review = from_text
    if review is None:
        raise unreadable(f'it is in no known format, and starts "{clip(hide_in_log(text.strip()[:2000]), 160)}"')
    return review


def _from_markdown(text: str, reading: Reading, wrappings: int) -> Review | None:
    """The JSON in and between the fences. A model may split its answer, restate it, or echo the empty example."""
    blocks, prose = fenced_blocks(text)
    if not blocks:
        return _from_json(prose, reading, wrappings)
    reviews = [review for block in blocks if (review := _from_json(block, reading, wrappings))]
    try:
        reviews += filter(None, [_from_json(prose, reading, wrappings)])
    except ReviewerError as error:
        if not any(review.findings for review in reviews):
            raise
        if error.code != "unreadable":  # it may be the reviewer's failure, or only JSON that a finding quotes
            reading.warn(f"JSON beside the findings was passed over: {error}")
    findings: list[Finding] = []
    earlier: set[Finding] = set()
    for review in reviews:
        findings += (finding for finding in review.findings if finding not in earlier)
        earlier.update(review.findings)
    check_count(len(findings))
    return Review(tuple(findings), reviews[-1].stats) if reviews else None


def _from_json(text: str, reading: Reading, wrappings: int) -> Review | None:
    everything = json_values(text, reading.warn)
    if len(everything) == 1 and (review := usual.read(everything[0], reading)):
        return review
    values = [value for value in everything if not json_lines.is_log_record(value)]
    if (answer := agents.unwrap(values, reading)) is not None:
        if wrappings >= _MOST_WRAPPINGS:
            raise unreadable("it is a result inside a result, too many times")
        return read_answer(answer, reading, wrappings + 1)
    review = _from_values(github.join_pages(values), reading)
    is_a_log_beside_text = everything and not values and formats.read_text(text, reading)
    if not review and not is_a_log_beside_text:
        review = json_lines.read(everything, reading)
    if not review and values:
        raise unreadable("it is JSON without a list of findings")
    if review and not review.findings and any(map(completion.is_gate_failure, values)):
        raise ReviewerError("it reported a failed gate, but no findings")
    return review


def _from_values(values: Sequence[Any], reading: Reading) -> Review | None:
    reviews = []
    for value in values:
        # A failed gate is no failed review, though miucr's and our own look like one.
        if not (completion.is_gate_failure(value) or own_run.is_run(value)):
            completion.raise_if_failure(value)
            if has_finding_list(value) or not json_lines.is_finding(value):
                completion.check_finished(value, reading, is_last=value is values[-1])
        if review := formats.read_json(value, reading):
            reviews.append(review)
    findings = tuple(finding for review in reviews for finding in review.findings)
    check_count(len(findings))
    return Review(findings, {key: value for each in reviews for key, value in each.stats.items()}) if reviews else None
