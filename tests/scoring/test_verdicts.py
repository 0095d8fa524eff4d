import random

import pytest

from riverceval.model.metrics import Ratio
from riverceval.scoring.verdicts import cases_needed, verdict_on


def cases(gained, lost, same):
    return [(Ratio(old, 1), Ratio(new, 1)) for old, new in [(0, 1)] * gained + [(1, 0)] * lost + [(1, 1)] * same]


@pytest.mark.parametrize("seen", [cases(2, 0, 8), cases(6, 2, 12), cases(5, 1, 24)])
def test_a_suite_of_the_estimated_size_mostly_gets_a_verdict(seen):
    chance, needed = random.Random(0), cases_needed(seen)
    assert verdict_on(seen)[1] == "inconclusive"

    def share_of_verdicts(size, suites):
        return sum(verdict_on(chance.choices(seen, k=size))[1] == "better" for _ in range(suites)) / suites

    assert share_of_verdicts(needed, 200) >= 0.7
    assert share_of_verdicts(needed // 4, 50) < 0.5


def test_no_number_of_cases_confirms_a_tie():
    assert cases_needed(cases(3, 3, 4)) is None
