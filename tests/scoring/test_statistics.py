import math
import random

import pytest
from msgspec.structs import astuple

from riverceval.model.metrics import Interval, Ratio
from riverceval.scoring import statistics
from riverceval.scoring.statistics import interval, paired_p_value, resample, share_intervals

HIT, MISS = Ratio(1, 1), Ratio(0, 1)


@pytest.mark.parametrize(
    ("up", "down", "p"), [(0, 0, 1), (5, 0, 2 / 32), (6, 0, 2 / 64), (9, 1, 22 / 1024), (15, 5, 0.0414)]
)
def test_pass_or_fail_cases_give_the_sign_tests_p_value(up, down, p):
    pairs = [(MISS, HIT)] * up + [(HIT, MISS)] * down + [(HIT, HIT)] * 20
    assert paired_p_value(pairs) == pytest.approx(p, abs=0.01 if up > 12 else 1e-9)


def test_one_noisy_reviewer_rarely_differs_from_itself():
    chance = random.Random(1)

    def f1(ease):
        found = sum(chance.random() < ease for _ in range(3))
        return Ratio(2 * found, found + 3 + (chance.random() < 0.4))

    suites = ([chance.random() for _ in range(20)] for _ in range(300))
    false_verdicts = sum(paired_p_value([(f1(ease), f1(ease)) for ease in suite]) <= 0.05 for suite in suites)
    assert false_verdicts <= 22  # 5% of 300, and two standard errors


@pytest.mark.parametrize("cases", [400, 10_000])
def test_an_interval_is_as_wide_as_theory_says_and_ignores_order(cases):
    rows = [(HIT,), (MISS,)] * (cases // 2)
    low, high = astuple(interval(resample(rows)[0]))
    assert high - low == pytest.approx(2 * 1.96 * 0.5 / cases**0.5, rel=0.12)
    assert astuple(interval(resample(sorted(rows))[0])) == (low, high)


def test_three_hits_in_a_big_suite_could_as_well_be_none():
    low, high = astuple(interval(resample([(HIT,)] * 3 + [(MISS,)] * 9_997)[0]))
    assert low == 0
    assert high == pytest.approx(6 / 10_000, rel=0.05)


def test_findings_within_a_case_do_not_narrow_the_interval():
    few, many = ([(Ratio(size, size),), (Ratio(0, size),)] * 5 for size in (1, 50))
    assert list(share_intervals(few)) == list(share_intervals(many))


def test_a_perfect_score_on_few_cases_is_not_certain():
    assert list(share_intervals([(HIT, Ratio(0, 0))] * 5)) == [Interval(pytest.approx(0.478, abs=1e-3), 1), None]


@pytest.mark.parametrize("seed", range(4))
def test_counts_packed_side_by_side_add_up_as_they_do_apart(seed):
    chance = random.Random(seed)
    rows = [tuple(Ratio(chance.randint(0, most), most) for most in (0, 1, 7, 10**5)) for _ in range(30)]
    quartered = [tuple(Ratio(hits / 4, total / 4) for hits, total in row) for row in rows]  # which cannot be packed
    assert resample(rows) == resample(quartered)


@pytest.mark.parametrize("repeats", [1, 3])
def test_counting_alike_moves_gives_the_p_value_of_adding_them(repeats, monkeypatch):
    chance = random.Random(repeats)
    ratios = [Ratio(chance.randint(0, 2) / repeats, chance.randint(2, 3) / repeats) for _ in range(200)]
    pairs = list(zip(ratios[::2], ratios[1::2], strict=True))
    added = paired_p_value(pairs)
    monkeypatch.setattr(statistics, "_MOVES_OF_A_KIND_TOSSED_SINGLY", 0)
    monkeypatch.setattr(statistics, "_MOST_MOVES_TOSSED_SINGLY", 0)
    counted = paired_p_value(pairs)
    three_standard_errors = 3 * math.sqrt(2 * added * (1 - added) / 4_000)
    assert 0.001 < added < 1
    assert counted == pytest.approx(added, abs=three_standard_errors)


@pytest.mark.parametrize(("up", "down"), [(530, 470), (545, 455), (2_000, 2_000)])
def test_thousands_of_pass_or_fail_cases_give_the_sign_tests_p_value(up, down):
    fail, passed = Ratio(0, 1), Ratio(1, 1)
    exact = min(2 * sum(math.comb(up + down, count) for count in range(down + 1)) / 2 ** (up + down), 1)
    three_standard_errors = 3 * math.sqrt(exact * (1 - exact) / 4_000)
    p_value = paired_p_value([(fail, passed)] * up + [(passed, fail)] * down)
    assert p_value == pytest.approx(exact, abs=three_standard_errors)
