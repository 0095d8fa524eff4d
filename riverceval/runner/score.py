"""The stage after the judge: holds each review to its case, and sums up each variant."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

from msgspec.structs import astuple

from riverceval.model.case_result import CaseResult
from riverceval.model.flaws import RECOVERED
from riverceval.model.metrics import Counts
from riverceval.model.reply import Failure, Outcome, Reply, with_cost
from riverceval.model.review_run import ReviewerResult
from riverceval.model.run import CaseStatus, Problem
from riverceval.model.verdict import Verdict
from riverceval.runner.plan import Trial
from riverceval.scoring.checks import Checked, Strictness, check, check_failure, check_unjudged
from riverceval.text import plural

_NO_PAIRS: Mapping[int, Any] = {}
_NOT_PASSED = ("known-failure", "error")


def score(
    trials: Sequence[Trial], reviews: Sequence[Outcome], verdicts: Sequence[Verdict], strictness: Strictness
) -> list[CaseResult]:
    return [
        _result(trial, review, verdict, *_checked(trial, review, verdict, strictness))
        for trial, review, verdict in zip(trials, reviews, verdicts, strict=True)
    ]


def by_variant(trials: Sequence[Trial], scored: Sequence[CaseResult]) -> tuple[ReviewerResult, ...]:
    names = list(map(attrgetter("variant.name"), trials))
    variants = dict(zip(names, map(attrgetter("variant"), trials), strict=True))
    results = defaultdict(list)
    for name, result in zip(names, _with_recoveries(scored), strict=True):
        results[name].append(result)
    return tuple(
        ReviewerResult(
            name=name,
            setup=variant.reviewer.setup(),
            skills=variant.catalogue.skills,
            makes_calls=not variant.reviewer.instant,
            results=tuple(results[name]),
            counts=Counts.sum([result.counts for result in results[name]]),
        )
        for name, variant in variants.items()
    )


def warnings_of(trials: Sequence[Trial], oddities: Sequence[Sequence[str]]) -> Iterator[str]:
    """Each thing that was odd about a variant's replies, once. `oddities` has those of each trial."""
    cases: dict[tuple[str, str], dict[str, bool]] = defaultdict(dict)
    for trial, own in zip(trials, oddities, strict=True):
        for warning in own:
            cases[trial.variant.name, warning][trial.case.name] = trial.case.held_out
    for (variant, warning), is_held_out in cases.items():
        name = next(iter(is_held_out))
        where = plural(len(is_held_out), "case") if len(is_held_out) > 1 or is_held_out[name] else f'"{name}"'
        yield f"{variant}, on {where}: {warning}"


def _reasons(pairs: Mapping[int, int], verdict: Verdict) -> Mapping[int, str]:
    return _shared(tuple([(pair[0], verdict.reasons.get(pair, "by place")) for pair in pairs.items()]))


@lru_cache(maxsize=2**10)
def _shared(items: tuple[tuple[int, Any], ...]) -> Mapping[int, Any]:
    """Thousands of results have the same few small mappings."""
    return dict(items)


def _with_recoveries(scored: Sequence[CaseResult]) -> Sequence[CaseResult]:
    if not (marked := [each for each in scored if each.case.known_failure]):
        return scored
    healed = {each.case.name for each in marked} - {each.case.name for each in marked if each.status in _NOT_PASSED}
    return [_recovered(each) if each.status == "pass" and each.case.name in healed else each for each in scored]


def _recovered(result: CaseResult) -> CaseResult:
    """A known failure that every reviewer passes, every time. Left marked, it could break again unseen."""
    problem = Problem(RECOVERED, "it is marked as a known failure, and now passes", 'remove its "knownFailure"')
    return result.replace(status="fail", problems=(problem,), counts=result.counts.replace(passed=0, failed=1))


def _checked(trial: Trial, review: Outcome, verdict: Verdict, strictness: Strictness) -> tuple[CaseStatus, Checked]:
    case, _, unselected = astuple(trial.assignment)
    findings = review.findings or () if isinstance(review, Reply) else ()
    status: CaseStatus = "error"
    if trial.is_skipped:
        status, checked = "skipped", Checked((), {}, Counts(cases=1, skipped=1))
    elif isinstance(review, Failure):
        checked = check_failure(case, review.problem)
    elif verdict.failure:
        checked = check_unjudged(case, findings, verdict.failure)
    else:
        checked = check(case, findings, strictness, unselected, verdict, review.answer)
        status = "fail" if checked.problems else "pass"
        if checked.problems and case.known_failure:
            status = "known-failure"
            checked = checked.replace(counts=checked.counts.replace(failed=0, known_failures=1))
    return status, checked


def _result(trial: Trial, review: Outcome, verdict: Verdict, status: CaseStatus, checked: Checked) -> CaseResult:
    case, skills, _ = astuple(trial.assignment)
    problems, pairs, counts, unlabelled = astuple(checked)
    findings, ending = (review.findings or (), review.ending) if isinstance(review, Reply) else ((), "")
    return CaseResult(  # by position, which takes half the time
        case,
        trial.repeat,
        skills,
        status,
        problems,
        findings,
        _shared(tuple(pairs.items())) if pairs else _NO_PAIRS,
        unlabelled,
        counts,
        review.duration_ms,
        review.exit_code,
        ending if review.exit_code else "",
        with_cost(review.stats, trial.variant.price),
        review.replayed,
        _reasons(pairs, verdict) if pairs else _NO_PAIRS,
        verdict.rubric,
        verdict.call,
    )
