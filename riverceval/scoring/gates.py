"""The conditions that decide the exit code."""

from collections.abc import Iterable

from riverceval.model.finding import SEVERITIES, Finding, weight_of
from riverceval.model.metrics import Counts, Ratio, metric_name, percent
from riverceval.model.run import Gate
from riverceval.text import plural

_ROUNDING = 1e-9  # coverage is a sum of fractions
_WHY_NOT_MEASURED = {
    "precision": "no case with an answer key has a finding",
    "recall": "no case has a known defect",
    "f1": "no case with an answer key has a finding or a known defect",
    "falsePositiveRate": "no silence anchor was checked",
    "top1Match": "no case has expectedTop1",
    "score": "there are no mutants",
}


def threshold_gate(flag: str, metric: str, ratio: Ratio, bound: float, who: str = "", *, unlabelled: int = 0) -> Gate:
    """A flag that starts with `--max` is an upper bound."""
    subject, value = _of(who, metric_name(metric)), ratio.value
    if value is None:
        why = f"of {plural(unlabelled, 'unlabelled finding')}" if unlabelled else _WHY_NOT_MEASURED[metric]
        return Gate(flag, False, f"{subject} is n/a, because {why}, so {flag} cannot hold")
    if flag.startswith("--max"):
        passed, relation = value <= bound + _ROUNDING, ("is above", "is within")
    else:
        passed, relation = value >= bound - _ROUNDING, ("is below", "meets")
    return Gate(flag, passed, f"{subject} {percent(value)} {relation[passed]} {flag} {bound:g}")


def every_case_gate(counts: Counts, who: str = "") -> Gate:
    """`counts` has each case once, by its worst repeat."""
    checked = counts.cases - counts.skipped - counts.known_failures
    message = f"{counts.passed:,} of {plural(checked, 'case')} passed"
    return Gate("cases", counts.passed == checked, _of(who, message))


def severity_gate(findings: Iterable[Finding], floor: str, who: str = "") -> Gate:
    count = sum(weight_of(finding) >= SEVERITIES.index(floor) for finding in findings)
    return Gate("--gate", not count, _of(who, f"{plural(count, 'finding')} at or above --gate {floor}"))


def _of(who: str, message: str) -> str:
    return f"{who}: {message}" if who else message
