"""Seeded intervals and a paired test. Both treat a case as the unit, because its findings and repeats go together.

A big suite has few kinds of result, so a resample is written as how many cases of each kind it holds.
"""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, compress, product, repeat
from operator import itemgetter, mul, sub
from typing import TYPE_CHECKING

from riverceval.model.metrics import Interval, Ratio

if TYPE_CHECKING:
    from random import Random

_SEED = 0
_RESAMPLES = 1_000
_MOST_CASES_DRAWN = 2_000
_SHUFFLES = 4_000
_MOST_MOVES_ENUMERATED = 12
_MOST_MOVES_TOSSED_SINGLY = 200
_MOVES_OF_A_KIND_TOSSED_SINGLY = 10
_LAST_BIT = bytes(byte % 2 for byte in range(256))

Row = tuple[Ratio, ...]
"""One case's share of each of several ratios."""


def resample(rows: Sequence[Row]) -> list[list[float | None]]:
    """The bootstrap: for each column, its value in each of many suites that are drawn from these cases."""
    kinds = Counter(sorted(rows))  # in order, so that the order of the cases decides nothing
    if len(kinds) == 1:
        return [[Ratio.sum(column).value] for column in zip(*rows, strict=True)]
    resamples = _resamples(kinds.values())
    columns = [tuple(zip(*column, strict=True)) for column in zip(*kinds, strict=True)]
    distinct = {numbers for column in columns for numbers in column}
    sums = {numbers: [_weighted_sum(weights, numbers) for weights in resamples] for numbers in distinct}
    return [[Ratio(*each).value for each in zip(sums[hits], sums[totals], strict=True)] for hits, totals in columns]


def interval(values: Iterable[float | None]) -> Interval | None:
    """The middle 95%."""
    known = sorted(value for value in values if value is not None)
    cut = int(len(known) * 0.025)
    return Interval(known[cut], known[-1 - cut]) if known else None


def share_intervals(rows: Sequence[Row]) -> Iterator[Interval | None]:
    """An interval for each column of shares between 0 and 1."""
    for column, sample in zip(zip(*rows, strict=True), resample(rows), strict=True):
        share, cases = Ratio.sum(column).value, sum(ratio.total > 0 for ratio in column)
        if share in (0, 1):
            # Resampling cannot vary a perfect score. This is the exact bound for that many cases all agreeing.
            bound = 0.025 ** (1 / cases)
            yield Interval(bound, 1.0) if share else Interval(0.0, 1 - bound)
        else:
            yield interval(sample) if cases > 1 else None


def population_bounds(population: int, sampled: int, hits: int) -> tuple[int, int]:
    """The exact 95% interval for the hits in a whole population, from a sample drawn without replacement."""

    def fewest(seen: int) -> int:
        """The least total under which seeing that many or more is not rare."""

        def is_plausible(total: int) -> bool:
            others, ways = population - total, _log_choose(population, sampled)
            counts = range(max(seen, sampled - others), min(sampled, total) + 1)
            logs = (_log_choose(total, count) + _log_choose(others, sampled - count) for count in counts)
            return sum(math.exp(each - ways) for each in logs) > 0.025

        return bisect_left(range(population + 1), True, key=is_plausible)

    return fewest(hits), population - fewest(sampled - hits)


def difference(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None else after - before


def paired_p_value(pairs: Sequence[tuple[Ratio, Ratio]]) -> float:
    """Two-sided: how often swapping before and after within cases moves the ratio as far as it moved."""
    before, after = Ratio.sum(old for old, _ in pairs), Ratio.sum(new for _, new in pairs)
    moves = sorted(Ratio(new.hits - old.hits, new.total - old.total) for old, new in pairs if new != old)

    def distance(swapped: Ratio) -> float:
        old = Ratio(before.hits + swapped.hits, before.total + swapped.total)
        new = Ratio(after.hits - swapped.hits, after.total - swapped.total)
        return abs(difference(old.value, new.value) or 0)

    observed = distance(Ratio(0, 0))
    as_far = [distance(swapped) >= observed - 1e-12 for swapped in _swapped_sums(moves)]
    return sum(as_far) / len(as_far)


def kappa(decisions: Sequence[tuple[bool, bool]]) -> float | None:
    """Cohen's: 1 is full agreement and 0 is chance. None when both sides always say the same one thing."""
    if not decisions:
        return None
    first, second = (sum(column) / len(decisions) for column in zip(*decisions, strict=True))
    observed = sum(one == other for one, other in decisions) / len(decisions)
    by_chance = first * second + (1 - first) * (1 - second)
    return (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None


def _log_choose(items: int, chosen: int) -> float:
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)


def _resamples(kind_sizes: Collection[int]) -> list[list[int]]:
    """For each resample, how many cases of each kind it holds."""
    if sum(kind_sizes) > _MOST_CASES_DRAWN:  # a ratio varies as much over random halves, which need no drawing
        chance = _seeded()
        return [_heads(chance, kind_sizes) for _ in range(_RESAMPLES)]
    at_kind_starts = itemgetter(*accumulate(kind_sizes, initial=0))
    return [list(map(sub, drawn[1:], drawn)) for drawn in map(at_kind_starts, _draws(sum(kind_sizes)))]


@lru_cache(maxsize=2)  # each reviewer and each pair of a run has the same number of cases
def _draws(cases: int) -> list[Sequence[int]]:
    """For each resample, how many of its cases, drawn with replacement, lie before each position."""
    chance, positions = _seeded(), range(cases)
    drawn = (Counter(chance.choices(positions, k=cases)) for _ in range(_RESAMPLES))
    return [array("H", accumulate(map(times.get, positions, repeat(0)), initial=0)) for times in drawn]


def _swapped_sums(moves: Sequence[Ratio]) -> Iterator[Ratio]:
    """For many ways of swapping cases, what the swapped ones add up to. The first swaps none, as was observed."""
    chance, kinds = _seeded(), Counter(moves)
    swaps: Iterable[Sequence[int]]
    if len(moves) <= _MOST_MOVES_ENUMERATED:
        swaps = product((0, 1), repeat=len(moves))
    elif len(moves) <= max(_MOST_MOVES_TOSSED_SINGLY, _MOVES_OF_A_KIND_TOSSED_SINGLY * len(kinds)):
        swaps = chain([()], (chance.randbytes(len(moves)).translate(_LAST_BIT) for _ in range(_SHUFFLES - 1)))
    else:
        hits, totals = zip(*kinds, strict=True)
        swaps = chain([()], (_heads(chance, kinds.values()) for _ in range(_SHUFFLES - 1)))
        return (Ratio(_weighted_sum(swapped, hits), _weighted_sum(swapped, totals)) for swapped in swaps)
    hits, totals = tuple(move.hits for move in moves), tuple(move.total for move in moves)
    return (Ratio(sum(compress(hits, swapped)), sum(compress(totals, swapped))) for swapped in swaps)


def _seeded() -> "Random":
    from random import Random  # slow to load, and only scorecards and comparisons draw

    return Random(_SEED)


def _heads(chance: "Random", kind_sizes: Iterable[int]) -> list[int]:
    """Toss a coin for each case, and count the heads among those of each kind."""
    return list(map(int.bit_count, map(chance.getrandbits, kind_sizes)))


def _weighted_sum(weights: Iterable[int], numbers: Iterable[float]) -> float:
    total: float = sum(map(mul, weights, numbers))
    return total
