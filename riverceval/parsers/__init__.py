"""Reads a reviewer's output, in any known format, as findings. What is in no known format is an error."""

from riverceval import limits
from riverceval.errors import ReviewerError
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.reply import NO_STATS, Reply
from riverceval.parsers.answers import read_answer
from riverceval.parsers.fields import Review, unreadable
from riverceval.parsers.json_text import json_values
from riverceval.parsers.reading import Reading
from riverceval.parsers.reasoning import strip_reasoning
from riverceval.secrets import hide_in_log
from riverceval.text import nfc, strip_colour

__all__ = ["Review", "json_values", "parse_reply", "strip_reasoning", "unreadable"]


def parse_reply(reply: Reply, diff: Diff | None = None, author: str = "", *, accepts_prose: bool = False) -> Review:
    """`diff` is the change that was reviewed. With `author`, only that login's GitHub comments count."""
    reading = Reading(diff, author, reply.folders, accepts_prose)
    try:
        review = _read(reply, reading)
    except ReviewerError as error:
        message = "; ".join(filter(None, (hide_in_log(str(error)), reply.ending)))
        raise ReviewerError(message, error.code, {**reading.usage, **reply.stats}, reply.exit_code) from None
    return Review(
        tuple([_with_resolved_path(finding, reading) for finding in review.findings]),
        {**review.stats, **reading.usage, **reply.stats} or NO_STATS,
        tuple(map(hide_in_log, reading.warnings)),
        reading.answer,
    )


def _with_resolved_path(finding: Finding, reading: Reading) -> Finding:
    path = reading.paths.resolve(finding.file)
    return finding if path == finding.file else finding.replace(file=path)


def _read(reply: Reply, reading: Reading) -> Review:
    try:
        review = read_answer(nfc(strip_colour(reply.text)).replace("\r\n", "\n").lstrip("\ufeff"), reading)
    except RecursionError:
        raise unreadable(f"it is past the limit of {limits.NESTING} levels of nesting") from None
    if reading.trouble and not review.findings:
        raise ReviewerError(f"the reviewer reported no findings, and {reading.trouble}")
    if reading.trouble:
        reading.warn(f"findings may be missing, because the reviewer reported {reading.trouble}")
    if reply.exit_code and not review.findings:
        raise ReviewerError("it reported no findings")
    return review
