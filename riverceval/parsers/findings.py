"""Makes a finding from the parts that a format found, whatever their types."""

import sys
from collections.abc import Sequence
from typing import Any

from riverceval.model.finding import CONFIDENCES, Finding, first_word, labels_of, line_range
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
    parts = list({part: None for text in texts if isinstance(text, str) and (part := text.strip())})
    message = "\n".join(parts)
    if not (file is None or isinstance(file, str)):
        raise unreadable("a finding's file is not a path")
    if not (file or message):
        raise unreadable("a finding has no file and no text")
    lines = [*required_lines(first), *(required_lines(last) if last is not first else ())] or [0]
    line, end_line = line_range(lines[0], lines[-1])
    labels = labels_of(message) if ":" in message else {}
    severity = read_severity([*severities, labels.get("Severity")], parts, reading.warn)
    confidence = _confidence(confidence) or _confidence(labels.get("Confidence"))
    skill, rule = skill if isinstance(skill, str) else None, rule if isinstance(rule, str) else None
    # A big run has many findings in each file, which can share its path.
    return Finding(sys.intern(file or ""), line, end_line, severity, confidence, message, skill, rule)


def _confidence(written: Any) -> str | None:
    return word if written and (word := first_word(str(written))) in CONFIDENCES else None
