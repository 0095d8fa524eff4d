"""Pairs findings with expected findings, one to one, as many as can be.

Sets of findings are bit masks, so that a thousand against a thousand stays quick.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from riverceval.core.case import Expected
from riverceval.core.finding import Finding, reaches
from riverceval.core.text import clean_path
from riverceval.scoring.phrases import says


class FileFindings:
    """The findings in one file. Bit n of a mask stands for `findings[n]`."""

    def __init__(self, indexed: Iterable[tuple[int, Finding]], max_span: int | None) -> None:
        # In an order of their own, so that the reviewer's order decides nothing.
        ordered = sorted(indexed, key=lambda each: _own_order(each[1]))
        self.indexes = [index for index, _ in ordered]
        self.findings = [finding for _, finding in ordered]
        self.ranges = [(each.line or 0, each.end_line or each.line or 0) for each in self.findings]
        self.all = (1 << len(ordered)) - 1
        self.narrow = _mask([last - first < max_span for first, last in self.ranges]) if max_span else self.all
        self._by_floor: dict[str, int] = {}
        self._by_phrase: dict[str, int] = {}

    def fitting(self, expected: Expected) -> int:
        mask = self.on_its_lines(expected) & self.narrow & self.severe_enough(expected)
        for phrase in expected.must_include:
            mask &= self.saying(phrase)
        return mask

    def on_its_lines(self, expected: Expected) -> int:
        if expected.line is None:
            return self.all
        low = max(expected.line - expected.tolerance, 1)
        high = (expected.end_line or expected.line) + expected.tolerance
        return _mask([first <= high and last >= low for first, last in self.ranges])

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


class Matching:
    def __init__(self, expected: Sequence[Expected], findings: Sequence[Finding], max_span: int | None = None) -> None:
        wanted, found = defaultdict(list), defaultdict(list)
        for index, each in enumerate(expected):
            wanted[clean_path(each.file)].append(index)
        for index, finding in enumerate(findings):
            found[clean_path(finding.file)].append((index, finding))
        self.files = {file: FileFindings(found[file], max_span) for file in wanted}
        self.pairs: dict[int, int] = {}
        """The index of each matched expected finding, to that of its finding."""
        self.unpaired: dict[str, int] = {}
        self.duplicates: set[int] = set()
        """Findings left over although they fit, because another took their place."""
        for file, indexes in wanted.items():
            here = self.files[file]
            fits = {index: here.fitting(expected[index]) for index in indexes}
            owners = _maximum_matching(fits)
            self.pairs.update((index, here.indexes[bit]) for bit, index in owners.items())
            self.unpaired[file] = here.all & ~sum(1 << bit for bit in owners)
            fit_any = 0
            for mask in fits.values():
                fit_any |= mask
            self.duplicates.update(here.indexes[bit] for bit in bits(fit_any & self.unpaired[file]))


def bits(mask: int) -> Iterator[int]:
    digits, bit = f"{mask:b}"[::-1], -1
    while (bit := digits.find("1", bit + 1)) >= 0:
        yield bit


def _maximum_matching(fits: dict[int, int]) -> dict[int, int]:
    """Augmenting paths, breadth first. Returns the owner of each finding that is taken."""
    owners: dict[int, int] = {}
    held: dict[int, int] = {}
    taken = 0
    dead_ends = 0  # findings from which no free one can be reached, now or later
    for start in fits:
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
    return int(bytes(flags[::-1]).translate(bytes.maketrans(b"\0\1", b"01")) or b"0", 2)


def _own_order(finding: Finding) -> tuple[int, int, str, str]:
    return finding.end_line or finding.line or 0, finding.line or 0, finding.severity or "", finding.message
