"""Whether a finding says a phrase."""

from collections.abc import Callable
from functools import cache

from riverceval.model.finding import CONFIDENCES, Finding, first_word, labels_of, plain_labels, severity_of


@cache
def says(phrase: str) -> Callable[[Finding], bool]:
    """The test for one phrase. `Severity: X` and `Confidence: X` go by level, however the finding spells it."""
    written, _, word = phrase.partition(":")
    label = written.strip().capitalize()
    if label == "Severity" and (level := severity_of(word)):
        return lambda finding: (severity_of(_stated(finding, label)) or finding.severity) == level
    if label == "Confidence" and (confidence := word.strip().lower()) in CONFIDENCES:
        return lambda finding: (_stated(finding, label) or finding.confidence) == confidence
    return lambda finding: (
        phrase in finding.message
        or (("*" in finding.message or "__" in finding.message) and phrase in plain_labels(finding.message))
    )


def _stated(finding: Finding, label: str) -> str:
    return first_word(labels_of(finding.message).get(label, ""))
