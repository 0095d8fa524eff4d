import math

import pytest

from riverceval.model.finding import Finding
from riverceval.model.metrics import Counts
from riverceval.model.results import CaseResult, Match
from riverceval.scoring.sampling import draw, estimate_precision
from riverceval.scoring.statistics import population_bounds

FINDINGS = tuple(Finding("a.py", line, line) for line in range(1, 101))


def reviews(right=(), wrong=()):
    unlabelled = tuple(sorted(set(range(100)) - {*right, *wrong}))
    counts = Counts(matched=len(right), false_positives=len(wrong), unlabelled=len(unlabelled))
    positions = {"matches": tuple(map(Match, right, right)), "unlabelled": unlabelled, "triaged": (*right, *wrong)}
    return [CaseResult(name="a", status="pass", findings=FINDINGS, counts=counts, **positions)]


ORDER = [each.finding.line - 1 for each in draw(reviews())]


@pytest.mark.parametrize(("population", "sampled"), [(1, 1), (12, 5), (40, 10), (40, 39), (200, 30)])
def test_the_interval_holds_every_total_at_least_95_times_in_100(population, sampled):
    bounds = [population_bounds(population, sampled, hits) for hits in range(sampled + 1)]
    for total in range(population + 1):
        held = (hits for hits, (low, high) in enumerate(bounds) if low <= total <= high)
        ways = sum(math.comb(total, hits) * math.comb(population - total, sampled - hits) for hits in held)
        assert ways >= 0.95 * math.comb(population, sampled)


def test_labels_outside_the_sample_do_not_move_the_estimate():
    for picked in (), ORDER[20:40]:
        assert estimate_precision(reviews([*ORDER[:10], *picked], ORDER[10:20]), [20]).value == 0.5
    assert estimate_precision(reviews(ORDER[:20]), []) is None


def test_a_skipped_question_counts_against_each_end():
    skipped, *either = (
        estimate_precision(reviews(ORDER[:right], ORDER[wrong:20]), [20])
        for right, wrong in ((9, 10), (9, 9), (10, 10))
    )
    assert (skipped.value, skipped.low, skipped.high) == (None, either[0].low, either[1].high)


def test_a_larger_sample_that_is_hardly_begun_leaves_the_smaller_in_use():
    assert estimate_precision(reviews(ORDER[:22]), [20, 80]).sampled == 20


def test_the_interval_closes_once_all_is_labelled():
    estimate = estimate_precision(reviews(ORDER[::4], [at for at in ORDER if at not in ORDER[::4]]), [20])
    assert (estimate.low, estimate.value, estimate.high) == (0.25, 0.25, 0.25)
