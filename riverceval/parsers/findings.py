"""Makes a finding from the parts that a format found, whatever their types."""

from collections.abc import Sequence
from typing import Any

from riverceval.core.finding import CONFIDENCES, Finding, first_word, labels_of, line_range
from riverceval.parsers.fields import unreadable
from riverceval.parsers.places import required_lines
from riverceval.parsers.reading import Reading
from riverceval.parsers.severity import read_severity


def make_finding(
    reading: Reading,
    file: Any,
    first: Any,
    last: Any,
    texts: Sequence[Any],
    *,
    severities: Sequence[Any] = (),
    confidence: Any = None,
    rule: Any = None,
    skill: Any = None,
) -> Finding:
    """A severity or confidence that has no field of its own is taken from the texts."""
    parts = list(dict.fromkeys(text.strip() for text in texts if isinstance(text, str) and text.strip()))
    message = "\n".join(parts)
    if not isinstance(file, str | None):
        raise unreadable("a finding's file is not a path")
    if not (file or message):
        raise unreadable("a finding has no file and no text")
    lines = [*required_lines(first), *required_lines(last)] or [0]
    line, end_line = line_range(lines[0], lines[-1])
    labels = labels_of(message)
    confidences = (first_word(str(confidence)), first_word(labels.get("Confidence", "")))
    return Finding(
        file=file or "",
        line=line,
        end_line=end_line,
        severity=read_severity([*severities, labels.get("Severity")], parts, reading.warn),
        confidence=next((word for word in confidences if word in CONFIDENCES), None),
        message=message,
        skill=skill if isinstance(skill, str) else None,
        rule=rule if isinstance(rule, str) else None,
    )
