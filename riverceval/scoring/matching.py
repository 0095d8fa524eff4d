"""Pairs findings with expected findings, one to one, as many as can be.

Sets of findings are bit masks, so that a thousand against a thousand stays quick.
"""

import heapq
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import or_

from riverceval.model.case import Expected
from riverceval.model.finding import Finding, reaches
from riverceval.model.verdict import BY_PLACE, Verdict
from riverceval.scoring.phrases import says
from riverceval.text import clean_path

_NEARNESS = 0.1
"""What being on a defect's very line adds to a judge's closeness, which is at most 1."""
_DIGITS = bytes.maketrans(b"\0\1", b"01")
_BITS_OF = [[bit for bit in range(6) if mask >> bit & 1] for mask in range(2**6)]
"""Most reviews have only a few findings."""


class FindingSets:
    """The findings of one review. Bit n of a mask stands for `findings[n]`."""

    def __init__(self, findings: Sequence[Finding], max_span: int | None) -> None:
        # In an order of their own, so that the reviewer's order decides nothing. Each file's then lie together.
        order = sorted(
            [
                (
                    clean_path(each.file),
                    each.end_line or each.line or 0,
                    each.line or 0,
                    each.severity or "",
                    each.message,
                    index,
                )
                for index, each in enumerate(findings)
            ]
        )
        self.indexes = [key[-1] for key in order]
        self.findings = [findings[index] for index in self.indexes]
        self.ranges = [(key[2], key[1]) for key in order]
        self.all = (1 << len(findings)) - 1
        self.narrow = _mask([last - first < max_span for first, last in self.ranges]) if max_span else self.all
        self._spans: dict[str, tuple[int, int]] = {}
        for bit, key in enumerate(order):
            file = key[0]
            self._spans[file] = self._spans[file][0] if file in self._spans else bit, bit + 1
        self._by_floor: dict[str, int] = {}
        self._by_phrase: dict[str, int] = {}

    def in_file(self, file: str) -> int:
        start, end = self._spans.get(clean_path(file), (0, 0))
        return (1 << end) - (1 << start)

    def on_its_lines(self, expected: Expected) -> int:
        if expected.line is None:
            return self.in_file(expected.file)
        low = max(expected.line - expected.tolerance, 1)
        high = (expected.end_line or expected.line) + expected.tolerance
        start, end = self._spans.get(clean_path(expected.file), (0, 0))
        return _mask([first <= high and last >= low for first, last in self.ranges[start:end]]) << start

    def judged_the_same(self, closeness: Sequence[float]) -> int:
        return _mask([closeness[index] > 0 for index in self.indexes])

    def in_no_other_file(self, expected: Expected) -> int:
        return self.in_file(expected.file) | self.in_file("") if expected.file else self.all

    def good_enough(self, expected: Expected) -> int:
        """What holds under every judge."""
        mask = self.narrow & self.severe_enough(expected)
        for phrase in expected.must_include:
            mask &= self.saying(phrase)
        return mask

    def severe_enough(self, expected: Expected) -> int:
        floor = expected.min_severity
        if floor is None:
            return self.all
        if floor not in self._by_floor:
            self._by_floor[floor] = _mask([reaches(finding.severity, floor) for finding in self.findings])
        return self._by_floor[floor]

    def saying(self, phrase: str) -> int:
        if phrase not in self._by_phrase:
            self._by_phrase[phrase] = _mask(list(map(says(phrase), self.findings)))
        return self._by_phrase[phrase]

    def closest_first(self, expected: Expected, closeness: Sequence[float], mask: int) -> list[tuple[float, int]]:
        """The findings of the mask, each after how far it is from the defect. Lines settle what meaning leaves even."""
        distances = {bit: -closeness[self.indexes[bit]] for bit in bits(mask)}
        if expected.line:
            low, high = expected.line, expected.end_line or expected.line
            for bit in bits(mask & self.in_file(expected.file)):
                first, last = self.ranges[bit]
                gap = first - high if first > high else low - last if last < low else 0
                distances[bit] -= _NEARNESS / (1 + gap) if first else 0
        return [(distances[bit], bit) for bit in sorted(distances, key=distances.__getitem__)]


class Matching:
    def __init__(
        self,
        expected: Sequence[Expected],
        findings: Sequence[Finding],
        max_span: int | None = None,
        verdict: Verdict = BY_PLACE,
    ) -> None:
        self.sets = sets = FindingSets(findings, max_span)
        self.by_meaning = {index: sets.judged_the_same(row) for index, row in verdict.closeness.items()}
        """For each defect that a judge of meaning saw, the findings that it took for the same."""
        fits = {}
        for index, each in enumerate(expected):
            same = self.by_meaning.get(index)
            about_it = sets.on_its_lines(each) if same is None else same & sets.in_no_other_file(each)
            fits[index] = about_it and about_it & sets.good_enough(each)
        choices = {
            index: sets.closest_first(expected[index], row, fits[index]) for index, row in verdict.closeness.items()
        }
        owners = _maximum_matching(fits, _closest_pairs(choices) if choices else {})
        self.pairs = {index: sets.indexes[bit] for bit, index in owners.items()}
        """The index of each matched expected finding, to that of its finding."""
        self.unpaired = sets.all & ~sum(1 << bit for bit in owners)
        self.duplicates = {sets.indexes[bit] for bit in bits(reduce(or_, fits.values(), 0) & self.unpaired)}
        """Findings left over although they fit, because another took their place."""
        self.pinpointed = sum(
            index not in self.by_meaning or sets.on_its_lines(expected[index]) >> bit & 1
            for bit, index in owners.items()
            if expected[index].line
        )


def bits(mask: int) -> Iterator[int]:
    if mask < len(_BITS_OF):
        return iter(_BITS_OF[mask])
    return (one.start() for one in re.finditer("1", f"{mask:b}"[::-1]))


def _closest_pairs(choices: Mapping[int, list[tuple[float, int]]]) -> dict[int, int]:
    """Takes the closest pair that is left, again and again. Returns the owner of each finding that is taken."""
    owners: dict[int, int] = {}
    remaining = {index: iter(own) for index, own in choices.items()}
    offers = sorted((*next(remaining[index]), index) for index, own in choices.items() if own)
    while offers:
        _, bit, index = heapq.heappop(offers)
        if bit not in owners:
            owners[bit] = index
        elif choice := next((each for each in remaining[index] if each[1] not in owners), None):
            heapq.heappush(offers, (*choice, index))
    return owners


def _maximum_matching(fits: dict[int, int], owners: dict[int, int]) -> dict[int, int]:
    """Adds to the owners by augmenting paths, breadth first, until no more findings can be taken."""
    held = {index: bit for bit, index in owners.items()}
    taken = sum(1 << bit for bit in owners)
    dead_ends = 0  # findings from which no free one can be reached, now or later
    for start in [index for index in fits if index not in held]:
        if not fits[start]:
            continue
        came_from: dict[int, int] = {}
        seen, queue = dead_ends, deque([start])
        while queue:
            seeker = queue.popleft()
            if free := fits[seeker] & ~taken:
                bit = next(bits(free))
                taken |= 1 << bit
                while seeker != start:  # each on the path takes the next one's finding
                    owners[bit], held[seeker], bit = seeker, bit, held[seeker]
                    seeker = came_from[bit]
                owners[bit], held[start] = start, bit
                break
            if fresh := fits[seeker] & ~seen:
                seen |= fresh
                for bit in bits(fresh):
                    came_from[bit] = seeker
                    queue.append(owners[bit])
        else:
            dead_ends = seen
    return owners


def _mask(flags: list[bool]) -> int:
    return int(bytes(flags[::-1]).translate(_DIGITS) or b"0", 2)
