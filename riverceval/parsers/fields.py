"""What the parsers share: reading loosely typed JSON into findings."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from riverceval import limits
from riverceval.core.finding import CONFIDENCES, Finding, first_word, labels_of, line_range, severity_of
from riverceval.core.reply import NO_STATS, Stats
from riverceval.core.text import clip
from riverceval.errors import ReviewerError


class Review(NamedTuple):
    findings: tuple[Finding, ...]
    stats: Stats = NO_STATS
    warnings: tuple[str, ...] = ()
    """What was repaired or not understood. They name no case, so that a run can count each once."""


def unreadable(why: str) -> ReviewerError:
    return ReviewerError(f"the output cannot be read: {why}", "unreadable")


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path, or None where the path breaks off."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def first_of(item: dict[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) not in (None, "")), None)


def objects(items: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise unreadable(f'"{name}" is not a list of objects')
    check_count(len(items))
    return items


def check_count(findings: int) -> None:
    if findings > limits.FINDINGS:
        raise ReviewerError(f"its output is past the limit of {limits.FINDINGS:,} findings", "limit")


def make_finding(
    file: Any,
    first: Any,
    last: Any,
    texts: Sequence[Any],
    *,
    severity: Any = None,
    confidence: Any = None,
    rule: Any = None,
    skill: Any = None,
) -> Finding:
    """A severity or confidence that has no field of its own is taken from the message's label."""
    message = "\n".join(dict.fromkeys(text.strip() for text in texts if isinstance(text, str) and text.strip()))
    if not isinstance(file, str | None) or not (file or message):
        raise unreadable("a finding has no file")
    lines = [*_lines(first), *_lines(last)] or [0]
    line, end_line = line_range(lines[0], lines[-1])
    labels = labels_of(message)
    confidences = (first_word(str(confidence)), first_word(labels.get("Confidence", "")))
    return Finding(
        file=file or "",
        line=line,
        end_line=end_line,
        severity=(isinstance(severity, str) and severity_of(severity))
        or severity_of(first_word(labels.get("Severity", ""))),
        confidence=next((word for word in confidences if word in CONFIDENCES), None),
        message=message,
        skill=skill if isinstance(skill, str) else None,
        rule=rule if isinstance(rule, str) else None,
    )


def _lines(written: Any) -> list[int]:
    """A line as a number, as "12" or "L12", or a range as "12-15"."""
    if written is None or written == "" or written == -1:
        return []
    numbers = re.fullmatch(r"\s*L?([0-9]{1,12})(?:\.0+)?(?:\s*[-–]\s*L?([0-9]{1,12}))?\s*", str(written))
    if not numbers:
        raise unreadable(f'"{clip(str(written), 40)}" is not a line number')
    return [int(number) for number in numbers.groups() if number]
