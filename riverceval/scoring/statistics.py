"""Seeded intervals and a paired test. Both treat a case as the unit, because its findings and repeats go together."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import compress, product
from operator import itemgetter, mul
from typing import Any

from riverceval.model.metrics import Ratio

_SEED = 0
_RESAMPLES = 1_000
_MOST_DRAWN = 2_000
_SHUFFLES = 4_000
_MOST_ENUMERATED = 12
_MOST_ADDED = 200
_ALIKE_WORTH_COUNTING = 10
"""With more moves than those, and more than these of each kind, counting the swapped ones beats adding them."""

_Draw = Callable[[Sequence[Any]], Iterable[Any]]

Row = tuple[Ratio, ...]
"""One case's share of each of several ratios."""


def resample(rows: Sequence[Row]) -> list[list[float | None]]:
    """The bootstrap: for each column, its value in each of many suites drawn from these cases with replacement."""
    kinds = Counter(sorted(rows))  # in order, so that the order of the cases decides nothing
    if len(kinds) == 1:
        return [[Ratio.sum(column).value] for column in zip(*rows, strict=True)]
    if len(rows) <= _MOST_DRAWN:
        drawn_from, draws = list(kinds.elements()), _picks(len(rows))
    else:
        drawn_from, draws = list(kinds), _halves(kinds.values())
    columns = [tuple(zip(*column, strict=True)) for column in zip(*drawn_from, strict=True)]
    parts = list({part for column in columns for part in column})
    sums = dict(zip(parts, _sums(parts, draws, len(rows)), strict=True))
    return [
        [hit / total if total else None for hit, total in zip(sums[hits], sums[totals], strict=True)]
        for hits, totals in columns
    ]


def _sums(parts: Sequence[Sequence[float]], draws: Sequence[_Draw], most_cases: int) -> list[Sequence[float]]:
    """For each part, its sum in each draw."""
    numbers = set().union(*parts)
    if any(number < 0 or number % 1 for number in numbers):  # means of repeats
        return [[sum(draw(part)) for draw in draws] for part in parts]
    # A case's counts lie side by side in one integer, with room to grow, so that one sum adds up all the parts.
    width = (int(max(numbers)) * most_cases).bit_length()
    cases = list(zip(*parts, strict=True))
    packed = {case: sum(int(count) << width * at for at, count in enumerate(case)) for case in set(cases)}
    column = [packed[case] for case in cases]
    totals = [sum(draw(column)) for draw in draws]
    return [[(total >> width * at) % (1 << width) for total in totals] for at in range(len(parts))]


@lru_cache(maxsize=2)  # each reviewer and each pair of a run has the same number of cases
def _picks(cases: int) -> list[_Draw]:
    """For each resample, what picks its cases out of a column."""
    chance, positions = random.Random(_SEED), list(range(cases))
    return [itemgetter(*chance.choices(positions, k=cases)) for _ in range(_RESAMPLES)]


def _halves(alike: Collection[int]) -> list[_Draw]:
    """For a big suite, whose column has each kind of case once. A ratio varies as much over random halves."""
    chance = random.Random(_SEED)
    return [partial(map, mul, _heads(chance, alike)) for _ in range(_RESAMPLES)]


def _heads(chance: random.Random, alike: Collection[int]) -> list[int]:
    """Tosses a coin for each case, and counts the heads among those of each kind."""
    return list(map(int.bit_count, map(chance.getrandbits, alike)))


def interval(values: Iterable[float | None]) -> tuple[float, float] | None:
    """The middle 95%."""
    known = sorted(value for value in values if value is not None)
    cut = int(len(known) * 0.025)
    return (known[cut], known[-1 - cut]) if known else None


def share_intervals(rows: Sequence[Row]) -> Iterator[tuple[float, float] | None]:
    """An interval for each column of shares between 0 and 1."""
    for column, sample in zip(zip(*rows, strict=True), resample(rows), strict=True):
        share, cases = Ratio.sum(column).value, sum(ratio.total > 0 for ratio in column)
        if share in (0, 1):
            # Resampling cannot vary a perfect score. This is the exact bound for that many cases all agreeing.
            bound = 0.025 ** (1 / cases)
            yield (bound, 1) if share else (0, 1 - bound)
        else:
            yield interval(sample) if cases > 1 else None


def difference(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None else after - before


def paired_p_value(pairs: Sequence[tuple[Ratio, Ratio]]) -> float:
    """Two-sided: how often swapping before and after within cases moves the ratio as far as it moved."""
    before, after = Ratio.sum(pair[0] for pair in pairs), Ratio.sum(pair[1] for pair in pairs)
    moves = sorted((new.hits - old.hits, new.total - old.total) for old, new in pairs if new != old)

    def distance(hits: float, total: float) -> float:
        old_total, new_total = before.total + total, after.total - total
        return abs((after.hits - hits) / new_total - (before.hits + hits) / old_total) if old_total and new_total else 0

    observed = distance(0, 0)
    as_far = [distance(*swapped) >= observed - 1e-12 for swapped in _swapped_sums(moves)]
    return sum(as_far) / len(as_far)


def _swapped_sums(moves: Sequence[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    """For many ways of swapping cases, what the swapped ones add up to."""
    kinds = Counter(moves)
    if len(moves) <= max(_ALIKE_WORTH_COUNTING * len(kinds), _MOST_ADDED):
        hits, totals = [move[0] for move in moves], [move[1] for move in moves]
        for swapped in _swaps(len(moves)):
            yield sum(compress(hits, swapped)), sum(compress(totals, swapped))
        return
    yield 0, 0  # what was observed is one of the possible outcomes
    chance, hits, totals = random.Random(_SEED), [kind[0] for kind in kinds], [kind[1] for kind in kinds]
    for _ in range(_SHUFFLES - 1):
        counts = _heads(chance, kinds.values())
        yield sum(map(mul, counts, hits)), sum(map(mul, counts, totals))


def _swaps(count: int) -> Iterator[bytes]:
    """For each case, a 1 if it is swapped."""
    if count <= _MOST_ENUMERATED:
        yield from map(bytes, product((0, 1), repeat=count))
        return
    yield b""  # what was observed
    chance, to_bit = random.Random(_SEED), bytes(byte & 1 for byte in range(256))
    for _ in range(_SHUFFLES - 1):
        yield chance.randbytes(count).translate(to_bit)
