"""What the same cases, scored twice, say about which side is better."""

import math
from collections.abc import Sequence

from riverceval.model.comparison import FEWEST_CASES, SIGNIFICANCE, Evidence, Significance
from riverceval.model.metrics import ROUNDING, Ratio, f1_or_recall
from riverceval.scoring.cases import CaseScore
from riverceval.scoring.statistics import difference, paired_p_value

_Z_NEEDED = 1.96 + 0.84
"""A difference this many standard errors wide gets a verdict four times in five."""

Paired = Sequence[tuple[CaseScore, CaseScore]]
"""Each case before and after."""


def deciding_metric(sides: Sequence[Sequence[CaseScore]]) -> str:
    """F1, or recall while findings are unlabelled, or the pass rate where a side has no known defect."""
    for cases in sides:
        if not any(case.ratios.get("recall", Ratio(0, 0)).total for case in cases):
            return "passRate"
    return f1_or_recall(review.counts for cases in sides for case in cases for review in case.reviews)


def weigh(paired: Paired, metric: str) -> Evidence:
    """The verdict on a metric, which a real fall of the pass rate overrules."""
    p_value, verdict = verdict_on(_ratios(paired, metric))
    evidence = Evidence(paired=len(paired), verdict=verdict, judged_on=metric, p_value=p_value)
    # F1 sees no phrase or count, and rises from silence when everything is flagged.
    if verdict != "worse" and metric != "passRate" and (difference(*totals(paired, "passRate")) or 0) < 0:
        p_of_passes, by_passes = verdict_on(_ratios(paired, "passRate"))
        if by_passes == "worse" and verdict == "better":
            return evidence.replace(verdict="inconclusive")
        if by_passes == "worse":
            return evidence.replace(verdict="worse", judged_on="passRate", p_value=p_of_passes)
    if verdict == "inconclusive":
        return evidence.replace(cases_needed=cases_needed(_ratios(paired, metric)))
    return evidence


def verdict_on(pairs: Sequence[tuple[Ratio, Ratio]]) -> tuple[float, Significance]:
    """The p-value and the verdict, from each case's ratio before and after."""
    p_value = paired_p_value(pairs)
    delta = difference(Ratio.sum(old for old, _ in pairs).value, Ratio.sum(new for _, new in pairs).value)
    if p_value > SIGNIFICANCE or not delta:
        return p_value, "inconclusive"
    return p_value, "better" if delta > 0 else "worse"


def cases_needed(pairs: Sequence[tuple[Ratio, Ratio]]) -> int | None:
    """About how many such cases would get a verdict, if the difference seen is the true one. None without one."""
    pooled = Ratio.sum(ratio for pair in pairs for ratio in pair).value or 0
    moves = [new.hits - old.hits - pooled * (new.total - old.total) for old, new in pairs]
    if abs(sum(moves)) < ROUNDING:
        return None
    z_squared = sum(moves) ** 2 / sum(move**2 for move in moves)
    needed = max(len(pairs) * _Z_NEEDED**2 / z_squared, len(pairs) + 1, FEWEST_CASES)
    step: int = 10 ** int(math.log10(needed))  # one digit is all that such a guess is worth
    return math.ceil(needed / step) * step


def totals(paired: Paired, metric: str) -> tuple[float | None, float | None]:
    """A metric over all the cases, before and after."""
    old, new = (Ratio.sum(pair[side].ratios[metric] for pair in paired).value for side in (0, 1))
    return old, new


def counts_for(metric: str, old: CaseScore, new: CaseScore) -> bool:
    """A known failure that has not moved is no part of the pass rate, in a comparison as in a run."""
    return metric != "passRate" or new.worst.status != "known-failure" or old.ratios[metric] != new.ratios[metric]


def _ratios(paired: Paired, metric: str) -> list[tuple[Ratio, Ratio]]:
    return [(old.ratios[metric], new.ratios[metric]) for old, new in paired]
