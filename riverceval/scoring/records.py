"""The reviewers of a live run, reduced to what comparing them with each other needs.

It spares writing out the whole run's JSON and reading it back. The tests hold the two ways to the same comparison.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial

from riverceval.model import flaws
from riverceval.model.case_result import CaseResult
from riverceval.model.metrics import Counts
from riverceval.model.record import Json
from riverceval.model.review_run import ReviewRun
from riverceval.model.saved_run import CaseScore, SavedRun, mean_ratios


def rivals_of(run: ReviewRun) -> SavedRun:
    """They share their cases and their judge, so nothing that tells those apart is kept."""
    by_reviewer = {reviewer.name: reviewer.by_case() for reviewer in run.reviewers}
    records: dict[str, dict[str, CaseScore]] = {name: {} for name in by_reviewer}
    for name, (first, *_) in by_reviewer[run.reviewers[0].name].items():
        defects = [each.to_json() for each in first.case.expected or ()]
        missed = cache(partial(_missed, defects))  # many reviewers miss the same ones
        for reviewer, by_case in by_reviewer.items():
            records[reviewer][name] = _record(by_case[name], missed)
    return SavedRun(run.suite, "review", records)


def _missed(defects: list[Json], matched: frozenset[int]) -> dict[str, float]:
    return flaws.of_matches({"expected": defects, "matches": [{"expected": index} for index in matched]})


def _record(repeats: Sequence[CaseResult], missed: Callable[[frozenset[int]], dict[str, float]]) -> CaseScore:
    outlines, own_flaws, details = [], [], []
    for result in repeats:
        outline = _outline(result.status, result.counts)
        outlines.append({**outline, "stats": dict(result.stats)} if result.stats else outline)
        if any(each.expected is None and each.finding is None for each in result.problems):
            own_flaws.append(flaws.of_review({**outline, "problems": [each.to_json() for each in result.problems]}))
        else:  # the counts say all about problems that belong to a defect or a finding
            own_flaws.append(_flaws_in(result.status, result.counts))
        details.append(missed(frozenset(result.pairs)))
    total, passed = Counts.sum([each.counts for each in repeats]), sum([each.meets_its_checks for each in repeats])
    return CaseScore(
        ratios=mean_ratios(total, len(repeats), passed),
        flaws=flaws.mean(own_flaws),
        details=flaws.mean(details),
        fingerprint=None,
        held_out=repeats[0].case.held_out,
        error=total.errors > 0,
        source=None,
        problems=(),
        repeats=outlines,
    )


@lru_cache(maxsize=2**12)  # most cases come to the same few small numbers
def _outline(status: str, counts: Counts) -> Json:
    return {"status": status, "counts": counts.to_json()}


@lru_cache(maxsize=2**12)
def _flaws_in(status: str, counts: Counts) -> dict[str, float]:
    return flaws.of_review(_outline(status, counts))
