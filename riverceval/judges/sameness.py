"""Whether two findings say the same, for triage and its labels. It never makes a call."""

from collections.abc import Sequence

from riverceval.judges.words import Words
from riverceval.model.case import Expected, ReviewCase, Source
from riverceval.model.finding import Finding
from riverceval.model.labels import NEAR_LINES, Label, same_finding


def say_the_same(one: Finding, other: Finding) -> bool:
    return same_finding(one, other) or (_are_within(one, other, NEAR_LINES) and _share_words(one, other))


def settled(labels: Sequence[Label], findings: Sequence[Finding], *, by_meaning: bool) -> frozenset[int]:
    """The findings that are wrong if they match nothing: like a rejected one, or a repeat of an accepted one."""

    def fits(finding: Finding, label: Label) -> bool:
        if say_the_same(label.finding, finding):
            return True
        if label.is_real:
            return False
        if by_meaning:
            return finding.file == label.finding.file and _share_words(label.finding, finding)
        return bool(finding.file) and _are_within(finding, label.finding, 0)

    return frozenset(index for index, each in enumerate(findings) if any(fits(each, label) for label in labels))


def _are_within(one: Finding, other: Finding, lines: int) -> bool:
    if one.file != other.file or not (one.line and other.line):
        return one.file == other.file and one.line == other.line
    return one.line - lines <= (other.end_line or other.line) and other.line - lines <= (one.end_line or one.line)


def _share_words(one: Finding, other: Finding) -> bool:
    if one.message == other.message or not one.message:
        return one.message == other.message
    case = ReviewCase("", Source(""), None, expected=(Expected("", summary=one.message),))
    return Words().offline_verdict(case, [other]).closeness[0][0] > 0
