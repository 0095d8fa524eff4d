"""Reads a reviewer's output, in any known format, as findings. What is in no known format is an error."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from riverceval import limits
from riverceval.errors import ReviewerError
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Json
from riverceval.model.reply import Reply
from riverceval.parsers.agents import agent_answer
from riverceval.parsers.completion import check_prose, is_gate_failure, raise_if_no_review
from riverceval.parsers.extraction import (
    json_values,
    split_json_blocks,
    starts_with_json,
    strip_reasoning,
    without_fences,
)
from riverceval.parsers.json_formats import is_log_record, read_json, read_json_lines
from riverceval.parsers.reading import Reading, Review, check_count, dig, unreadable
from riverceval.parsers.text_formats import has_text_findings, read_text
from riverceval.secrets import hide_in_log
from riverceval.text import clip, nfc, strip_colour

_MOST_NESTED_ANSWERS = 3
_TOO_DEEP = f"it is past the limit of {limits.NESTING} levels of nesting"
_LIST_OF_FINDINGS = r'"(?:findings|issues|diagnostics)"\s*+:'


def parse_reply(
    reply: Reply,
    diff: Diff | None = None,
    author: str = "",
    *,
    accepts_prose: bool = False,
    skills: Collection[str] = (),
) -> Review:
    """The findings in a reply. Raises ReviewerError if it is no review, or says that the review failed.

    `diff` is the change that was reviewed. With `author`, only that login's GitHub comments count.
    With `accepts_prose`, text in no known format is a review without findings.
    `skills` are the names of those under test. Without any, an agent needs each skill that it asks for.
    """
    reading = Reading(diff, author, reply.folders, accepts_prose=accepts_prose, skills=skills)
    try:
        review = _read(reply, reading)
    except ReviewerError as error:
        message = "; ".join(filter(None, (hide_in_log(str(error)), reply.ending)))
        stats = {**reading.usage, **reply.stats}
        raise ReviewerError(message, error.code, stats, reply.exit_code, hint=error.hint) from None
    return Review(
        tuple(finding.replace(file=reading.resolve_path(finding.file)) for finding in review.findings),
        {**review.stats, **reading.usage, **reply.stats},
        tuple(map(hide_in_log, reading.warnings)),
        reading.answer,
    )


def parse_json_reply(reply: Reply, is_answer: Callable[[Any], bool]) -> tuple[Reply, list[Any]]:
    """For a judge or a ranker: the reply with an agent's usage, and the JSON values in it, less log records.

    They are taken out of all that may wrap a review, until one `is_answer`.
    """
    text, reading = _plain_text(reply), Reading(None)
    try:
        for _ in range(_MOST_NESTED_ANSWERS + 1):
            text = without_fences(strip_reasoning(text))
            values = json_values(text, reading.warn)
            if any(map(is_answer, values)):
                break
            if (inner := agent_answer(values, reading)) is None:
                values = json_values(text, reading.warn, after_words=True)
                break
            text = inner
    except RecursionError:
        raise unreadable(_TOO_DEEP) from None
    values = [value for value in values if is_answer(value) or not is_log_record(value)]
    return reply.replace(stats={**reading.usage, **reply.stats}), values


def parse_json_answer(reply: Reply, keys: Sequence[str]) -> tuple[Reply, Json]:
    """The reply with an agent's usage, and its one JSON object that has any of these keys."""

    def is_answer(value: Any) -> bool:
        return isinstance(value, dict) and any(key in value for key in keys)

    reply, values = parse_json_reply(reply, is_answer)
    answers: list[Json] = [each for each in values if is_answer(each) or dig(each, "error")]
    if not answers:
        wanted, start = " or ".join(f'"{key}"' for key in keys), clip(hide_in_log(reply.text.strip()[:2000]), 160)
        raise ReviewerError(f'it has no {wanted}, and starts "{start}"')
    if any(answer != answers[0] for answer in answers):
        raise ReviewerError("it holds two answers that differ")
    if error_text := answers[0].get("error"):
        raise ReviewerError(f"it reports an error: {clip(hide_in_log(str(error_text)), 300)}")
    return reply, answers[0]


def _plain_text(reply: Reply) -> str:
    return nfc(strip_colour(reply.text)).replace("\r\n", "\n").lstrip("\ufeff")


def _read(reply: Reply, reading: Reading) -> Review:
    try:
        review = _read_answer(_plain_text(reply), reading)
    except RecursionError:
        raise unreadable(_TOO_DEEP) from None
    if reading.reported_error and not review.findings:
        raise ReviewerError(f"the reviewer reported no findings, and {reading.reported_error}")
    if reading.reported_error:
        reading.warn(f"findings may be missing, because the reviewer reported {reading.reported_error}")
    if reply.exit_code and not review.findings:
        raise ReviewerError("it reported no findings")
    return review


def _read_answer(text: str, reading: Reading, depth: int = 0) -> Review:
    """`depth` counts the agents' envelopes that the text was taken out of."""
    if not text.strip():
        raise unreadable("it is empty")
    reading.answer = text = strip_reasoning(text)
    try:
        review = _read_any_format(text, reading, depth)
    except ReviewerError as error:
        if not reading.accepts_prose or error.code != "unreadable" or starts_with_json(text) or reading.answer != text:
            raise
        raise_if_no_review(text)
        review = Review(())
    if not review.findings:
        after_the_json = text[max(text.rfind("]"), text.rfind("}")) + 1 :]
        check_prose(after_the_json if starts_with_json(text) else text, reading)
    return review


def _read_any_format(text: str, reading: Reading, depth: int) -> Review:
    # Where the findings are written as text, any JSON is only code that they quote.
    is_text = not re.search(_LIST_OF_FINDINGS, text) and has_text_findings(text)
    review = None if is_text else _from_markdown(text, reading, depth)
    if review and review.findings:
        return review
    if (from_text := read_text(text, reading)) and (from_text.findings or not review):
        review = from_text
    if review is None:
        raise unreadable(f'it is in no known format, and starts "{clip(hide_in_log(text.strip()[:2000]), 160)}"')
    return review


def _from_markdown(text: str, reading: Reading, depth: int) -> Review | None:
    """The JSON in and between the fences. A model may split its answer, restate it, or echo the empty example."""
    blocks, prose = split_json_blocks(text)
    if not blocks:
        return _from_json(prose, reading, depth)
    reviews = [review for block in blocks if (review := _from_json(block, reading, depth))]
    try:
        reviews += filter(None, [_from_json(prose, reading, depth)])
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


def _from_json(text: str, reading: Reading, depth: int) -> Review | None:
    """None if the text holds no JSON but log records."""
    everything = json_values(text, reading.warn)
    values = [value for value in everything if not is_log_record(value)]
    if (answer := agent_answer(values, reading)) is not None:
        if depth >= _MOST_NESTED_ANSWERS:
            raise unreadable("it is a result inside a result, too many times")
        return _read_answer(answer, reading, depth + 1)
    review = read_json(values, reading)
    is_a_log_beside_text = everything and not values and read_text(text, reading)
    if not review and not is_a_log_beside_text:
        review = read_json_lines(everything, reading)
    if not review and values:
        raise unreadable("it is JSON without a list of findings")
    if review and not review.findings and any(map(is_gate_failure, values)):
        raise ReviewerError("it reported a failed gate, but no findings")
    return review
