"""The conditions that decide the exit code."""

from collections.abc import Container, Iterable, Iterator, Sequence

from riverceval.model.comparison import Comparison, Edits
from riverceval.model.finding import SEVERITIES, Finding, weight_of
from riverceval.model.metrics import ROUNDING, Counts, PrecisionEstimate, Ratio, metric_name, percent
from riverceval.model.results import Gate, Result, by_case, worst_repeat
from riverceval.model.run import SuiteRun
from riverceval.text import listed, plural

NO_CHECK = "checks"

_WHY_NOT_MEASURED = {
    "precision": "no case with an answer key has a finding",
    "recall": "no case has a known defect",
    "f1": "no case with an answer key has a finding or a known defect",
    "falsePositiveRate": "no silence anchor was checked",
    "top1Match": "no case has expectedTop1",
    "score": "there are no mutants",
}
_WHY_IDLE = {
    "known-failure": ("is a known failure", "run a case that passes with them"),
    "skipped": ("is skipped", "name a reviewer or judge that can run them"),
    "pass": ("has no check", "say what they expect"),
}


def threshold_gate(flag: str, metric: str, ratio: Ratio, bound: float, who: str = "", *, obstacle: str = "") -> Gate:
    """A flag that starts with `--max` is an upper bound. An `obstacle` is what may have kept cases from counting."""
    subject, value = _of(who, metric_name(metric)), ratio.value
    if value is None:
        why = obstacle or _WHY_NOT_MEASURED[metric]
        return Gate(flag, False, f"{subject} is n/a, because {why}, so {flag} cannot hold")
    if flag.startswith("--max"):
        passed, relation = value <= bound + ROUNDING, ("is above", "is within")
    else:
        passed, relation = value >= bound - ROUNDING, ("is below", "meets")
    return Gate(flag, passed, f"{subject} {percent(value)} {relation[passed]} {flag} {bound:g}")


def estimate_gate(flag: str, estimate: PrecisionEstimate, bound: float, who: str = "") -> Gate:
    """It holds only if the whole interval does, so that a lucky sample seldom passes."""
    passed = estimate.low >= bound - ROUNDING
    relation = "meets" if passed else "is below" if estimate.high < bound - ROUNDING else "may be below"
    span = f"{percent(estimate.low)} to {percent(estimate.high)} by a sample of {estimate.sampled:,}"
    return Gate(flag, passed, _of(who, f"precision, {span}, {relation} {flag} {bound:g}"))


def every_case_gate(counts: Counts, who: str = "") -> Gate:
    """`counts` has each case once, by its worst repeat."""
    message = f"{counts.passed:,} of {plural(counts.checked, 'case')} passed"
    return Gate("cases", counts.passed == counts.checked, _of(who, message))


def no_check_gates(by_reviewer: Iterable[Sequence[Result]], unchecked: Container[str]) -> Iterator[Gate]:
    """A failed gate, if no case could have failed the run. `unchecked` are the cases that any answer passes."""
    remedies: dict[str, tuple[str, str]] = {}
    for results in by_reviewer:
        for name, repeats in by_case(results).items():
            status = worst_repeat(repeats).status
            if status not in _WHY_IDLE or (status == "pass" and name not in unchecked):
                return
            remedies[status] = _WHY_IDLE[status]
    what, what_to_do = (" or ".join(parts) for parts in zip(*remedies.values(), strict=True))
    yield Gate(NO_CHECK, False, f"no check passed, because every case {what}: {what_to_do}")


def severity_gate(findings: Iterable[Finding], floor: str, who: str = "") -> Gate:
    count = sum(weight_of(finding) >= SEVERITIES.index(floor) for finding in findings)
    return Gate("--gate", not count, _of(who, f"{plural(count, 'finding')} at or above --gate {floor}"))


def with_comparison(run: SuiteRun, comparison: Comparison, *, significant: bool) -> SuiteRun:
    gate = comparison_gate(comparison, significant=significant)
    return run.replace(comparison=comparison).with_gates([gate]).with_warnings(comparison.warnings)


def comparison_gate(comparison: Comparison, *, significant: bool) -> Gate:
    """No case may regress, or with `significant`, the verdict may not be worse. Comparing nothing never passes."""
    flag = "--significant" if significant else "--against" if comparison.against else "--compare"
    note = comparison.not_compared_note
    if agreement := comparison.agreement:
        # Under another judge, only reviews that are word for word the same are known to be no worse.
        same = bool(comparison.rejudged) and not agreement.other_reviews
        change = f"the baseline's judge is {agreement.judges[0]}, and this run's is {agreement.judges[1]}"
        return Gate(flag, same, f"{change}; the reviews are the same" if same else f"{change}: save a new baseline")
    if not all(pair.paired for pair in comparison.pairs) and not comparison.against:  # which has `gates_on_edits`
        whose = " of some reviewers" if any(pair.paired for pair in comparison.pairs) else ""
        return Gate(flag, False, f"no case{whose} could be compared{note}")
    gone = comparison.reviewers_gone or ()
    if gone and (new := [name for name in comparison.reviewers_not_compared if name not in gone]):
        return Gate(
            flag, False, f'{comparison.headline}, but "{new[0]}" may be "{gone[0]}" renamed: save a new baseline'
        )
    if significant:
        evidence = f"{metric_name(comparison.judged_on)}, p = {comparison.p_value:.2g}"
        return Gate(flag, comparison.verdict != "worse", f"the verdict is {comparison.verdict} ({evidence}){note}")
    return Gate(flag, not comparison.regressed, comparison.headline)


def gates_on_edits(comparison: Comparison, edits: Edits) -> Iterator[Gate]:
    """Under `--against`, an edit may not hide behind a case that it took away, or behind having none."""
    flag = "--allow-uncompared"
    if hidden := sum(name in edits.former for name in comparison.regressed):
        what = f"the edit breaks {plural(hidden, 'case')} of {comparison.against} that it also deleted or changed"
        yield Gate(flag, False, f"{what}: mend the skill, or accept that with {flag}")
    if skills := comparison.untested_skills:
        what = f"no compared case tests the edit to {listed(skills)}"
        how = "run cases for it with a reviewer that reads it"
        yield Gate(
            flag, edits.are_accepted, what if edits.are_accepted else f"{what}: {how}, or accept that with {flag}"
        )


def _of(who: str, message: str) -> str:
    return f"{who}: {message}" if who else message
