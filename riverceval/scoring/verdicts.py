"""What the same cases, scored twice, say about which side is better."""

import math
from collections.abc import Iterable, Sequence

from riverceval.model.comparison import FEWEST_CASES, SIGNIFICANCE, Evidence
from riverceval.model.metrics import Ratio
from riverceval.model.saved_run import CaseScore
from riverceval.scoring.statistics import difference, paired_p_value

_Z_NEEDED = 1.96 + 0.84
"""A difference this many standard errors wide gets a verdict four times in five."""

Records = Sequence[tuple[CaseScore, CaseScore]]


def metric_for(sides: Iterable[Sequence[CaseScore]]) -> str:
    """The one that a verdict on these records goes by."""
    metric = "f1"
    for records in sides:
        if not any(record.ratios.get("recall", Ratio(0, 0)).total for record in records):
            return "passRate"
        if any(record.has_unlabelled for record in records):
            metric = "recall"
    return metric


def weigh(records: Records, metric: str) -> Evidence:
    p_value, verdict = verdict_on(_ratios(records, metric))
    if verdict != "worse" and metric != "passRate" and (difference(*values(records, "passRate")) or 0) < 0:
        # F1 sees no phrase or count, and rises from silence when everything is flagged.
        p_of_passes, by_passes = verdict_on(_ratios(records, "passRate"))
        if by_passes == "worse" and verdict == "better":
            return Evidence(metric, p_value, "inconclusive")
        if by_passes == "worse":
            return Evidence("passRate", p_of_passes, "worse")
    needed = cases_needed(_ratios(records, metric)) if verdict == "inconclusive" else None
    return Evidence(metric, p_value, verdict, needed)


def verdict_on(pairs: Sequence[tuple[Ratio, Ratio]]) -> tuple[float, str]:
    """The p-value and the verdict, from each case's ratio before and after."""
    p_value = paired_p_value(pairs)
    delta = difference(Ratio.sum(old for old, _ in pairs).value, Ratio.sum(new for _, new in pairs).value)
    return p_value, "inconclusive" if p_value > SIGNIFICANCE or not delta else "better" if delta > 0 else "worse"


def cases_needed(pairs: Sequence[tuple[Ratio, Ratio]]) -> int | None:
    """About how many such cases would get a verdict, if the difference seen is the true one. None without one."""
    pooled = Ratio.sum(ratio for pair in pairs for ratio in pair).value or 0
    moves = [new.hits - old.hits - pooled * (new.total - old.total) for old, new in pairs]
    if abs(sum(moves)) < 1e-9:
        return None
    z_squared = sum(moves) ** 2 / sum(move**2 for move in moves)
    needed = max(len(pairs) * _Z_NEEDED**2 / z_squared, len(pairs) + 1, FEWEST_CASES)
    step: int = 10 ** int(math.log10(needed))  # one digit is all that such a guess is worth
    return math.ceil(needed / step) * step


def values(records: Records, metric: str) -> tuple[float | None, float | None]:
    old, new = (Ratio.sum(pair[side].ratios[metric] for pair in records).value for side in (0, 1))
    return old, new


def _ratios(records: Records, metric: str) -> list[tuple[Ratio, Ratio]]:
    return [(old.ratios[metric], new.ratios[metric]) for old, new in records]
