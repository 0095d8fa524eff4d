"""Pairs findings with known defects, one to one, as many as can be."""

import heapq
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property

from riverceval.model.case import Expected
from riverceval.model.finding import Finding, reaches, says
from riverceval.model.record import Record
from riverceval.model.results import Ruling
from riverceval.text import clean_path

DEFAULT_SPAN = 30
"""Under the default judge, the most lines by which a finding may be wider than its defect."""
_NEARNESS = 0.1
"""What being on a defect's very line adds to a judge's closeness, which is at most 1."""


def _no_reason(defect: int, finding: int) -> str:
    return ""


class Verdict(Record):
    """What a judge says of one review. Defects and findings go by their positions."""

    closeness: Mapping[int, Mapping[int, float]] = {}
    """For each defect that it judged, the findings that say the same, and how closely. Any other goes by place."""
    reason: Callable[[int, int], str] = _no_reason
    """Why it takes a defect and a finding for the same."""
    rubric: Sequence[Ruling] = ()
    needs_place: bool = False
    """It has looked only at the findings on a defect's lines, and `reason` also says why one of those does not fit."""


BY_PLACE = Verdict()


class Findings:
    """The findings of one review, and the sets of their positions that have some property."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        self._first = [finding.line or 0 for finding in findings]
        self._last = [finding.end_line or finding.line or 0 for finding in findings]
        self.every = set(range(len(findings)))
        self._by_file: dict[str, set[int]] = {}
        for index, finding in enumerate(findings):
            self._by_file.setdefault(clean_path(finding.file), set()).add(index)
        self._by_severity: dict[str, set[int]] = {}
        self._by_phrase: dict[str, set[int]] = {}

    @cached_property
    def order(self) -> dict[int, int]:
        """Each finding's place in an order of our own. Ties go by it, so that the reviewer's order decides nothing."""
        keys = [
            (clean_path(each.file), self._last[index], self._first[index], each.severity or "", each.message, index)
            for index, each in enumerate(self._findings)
        ]
        return {key[-1]: place for place, key in enumerate(sorted(keys))}

    def __getitem__(self, index: int) -> Finding:
        return self._findings[index]

    def first(self, indexes: Set[int]) -> int:
        return min(indexes, key=self.order.__getitem__) if len(indexes) > 1 else min(indexes)

    def in_file(self, file: str | None) -> set[int]:
        return self._by_file.get(clean_path(file or ""), set())

    def in_no_other_file(self, defect: Expected, among: Iterable[int]) -> set[int]:
        own, in_none = self.in_file(defect.file) if defect.file else self.every, self.in_file(None)
        return {index for index in among if index in own or index in in_none}

    def on_lines_of(self, defect: Expected, margin: int = 0) -> set[int]:
        if defect.line is None:
            return self.in_file(defect.file)
        margin += defect.tolerance
        return self.touching(defect.file, max(defect.line - margin, 1), (defect.end_line or defect.line) + margin)

    def touching(self, file: str | None, low: int, high: int) -> set[int]:
        """Those on any of these lines. A finding without a line is on line 0."""
        ordered, widest = self._by_first_line.get(clean_path(file or ""), ([], 0))
        start, end = (bisect_left(ordered, line, key=self._first.__getitem__) for line in (low - widest, high + 1))
        return {index for index in ordered[start:end] if self._last[index] >= low}

    @cached_property
    def _by_first_line(self) -> dict[str, tuple[list[int], int]]:
        """For each file, its findings in that order, and how far the widest of them reaches."""
        return {
            file: (sorted(own, key=self._first.__getitem__), max(self._last[at] - self._first[at] for at in own))
            for file, own in self._by_file.items()
        }

    def severe_enough(self, defect: Expected) -> set[int]:
        floor = defect.min_severity
        if floor is None:
            return self.every
        if floor not in self._by_severity:
            self._by_severity[floor] = {index for index in self.every if reaches(self[index].severity, floor)}
        return self._by_severity[floor]

    def saying(self, phrase: str) -> set[int]:
        if phrase not in self._by_phrase:
            self._by_phrase[phrase] = {index for index in self.every if says(self[index], phrase)}
        return self._by_phrase[phrase]


class Matching:
    """Which finding has found which defect."""

    def __init__(
        self,
        defects: Sequence[Expected],
        findings: Sequence[Finding],
        max_span: int | None = None,
        verdict: Verdict = BY_PLACE,
        barred: Set[int] = frozenset(),
        last: Container[int] = (),
    ) -> None:
        """The defects in `last` get only findings that the others can spare."""
        self.barred = barred
        """The findings that triage has rejected, which match nothing."""
        self.defects, self.findings, self.verdict = defects, Findings(findings), verdict
        self._max_span = max_span
        self.about = [self._about(index, defect) - barred for index, defect in enumerate(defects)]
        """For each defect, the findings that are about it, by the judge's word or else by their lines."""
        fitting = list(map(self._meeting_demands, defects, self.about))
        first = [set() if index in last else own for index, own in enumerate(fitting)] if last else fitting
        defect_of = _maximum_matching(first, self._closest_pairs(first) if verdict.closeness else {}, self.findings)
        if last:
            defect_of = _maximum_matching(fitting, defect_of, self.findings)
        self.pairs = {defect: finding for finding, defect in defect_of.items()}
        """The finding of each matched defect."""
        self.unpaired = self.findings.every - defect_of.keys()
        self.duplicates: dict[int, int] = {}
        """Findings left over because another took their place, each with the first defect that it fits."""
        left = set(self.unpaired)
        for index, own in enumerate(fitting):
            self.duplicates |= dict.fromkeys(left & own, index)
            left -= own

    def pinpointed(self) -> int:
        """How many defects were found on their own lines."""
        with_lines = (pair for pair in self.pairs.items() if self.defects[pair[0]].line)
        return sum(
            defect not in self.verdict.closeness or finding in self.findings.on_lines_of(self.defects[defect])
            for defect, finding in with_lines
        )

    def max_span(self, defect: Expected) -> int | None:
        """How many lines a finding of this defect may have."""
        if self._max_span or not (self.verdict.needs_place and defect.line):
            return self._max_span
        return DEFAULT_SPAN + (defect.end_line or defect.line) - defect.line + 1

    def narrow_enough(self, defect: Expected, among: set[int]) -> set[int]:
        span = self.max_span(defect)
        return {index for index in among if self.findings[index].span <= span} if span else among

    def _about(self, index: int, defect: Expected) -> set[int]:
        if index in self.verdict.closeness:
            return self.findings.in_no_other_file(defect, self.verdict.closeness[index])
        return self.findings.on_lines_of(defect)

    def _meeting_demands(self, defect: Expected, about: set[int]) -> set[int]:
        findings = self.findings
        return about and self.narrow_enough(defect, about).intersection(
            findings.severe_enough(defect), *map(findings.saying, defect.must_include)
        )

    def _closest_pairs(self, fitting: Sequence[set[int]]) -> dict[int, int]:
        """Take the closest pair that is left, again and again. Returns the defect of each finding that is taken."""
        choices = {defect: iter(self._closest_first(defect, fitting[defect])) for defect in self.verdict.closeness}
        offers = sorted(next(own) for defect, own in choices.items() if fitting[defect])
        defect_of: dict[int, int] = {}
        while offers:
            *_, defect, finding = heapq.heappop(offers)
            if finding not in defect_of:
                defect_of[finding] = defect
            elif offer := next((each for each in choices[defect] if each[-1] not in defect_of), None):
                heapq.heappush(offers, offer)
        return defect_of

    def _closest_first(self, index: int, fitting: set[int]) -> list[tuple[float, int, int, int]]:
        """Offers of (distance, order, defect, finding). Lines settle what meaning leaves even."""
        defect, closeness, findings = self.defects[index], self.verdict.closeness[index], self.findings
        distances = {finding: -closeness[finding] for finding in fitting}
        for finding in fitting & findings.in_file(defect.file) if defect.line else ():
            if (gap := lines_between(defect, findings[finding])) is not None:
                distances[finding] -= _NEARNESS / (1 + gap)
        return sorted((distance, findings.order[finding], index, finding) for finding, distance in distances.items())


def lines_between(one: Expected | Finding, other: Finding) -> int | None:
    """0 where their lines overlap, and None if either has no line."""
    if not (one.line and other.line):
        return None
    return max(other.line - (one.end_line or one.line), one.line - (other.end_line or other.line), 0)


def _maximum_matching(fitting: Sequence[set[int]], defect_of: dict[int, int], findings: Findings) -> dict[int, int]:
    """Add to `defect_of` by augmenting paths, breadth first, until no more findings can be taken."""
    finding_of = {defect: finding for finding, defect in defect_of.items()}
    free = findings.every - defect_of.keys()
    dead_ends: set[int] = set()  # findings from which no free one can be reached, now or later
    crowded_out: set[int] = set()  # defects that no free finding fits, now or later

    def breadth_first(start: int, reached_from: dict[int, int]) -> Iterator[int]:
        """The start, and then each defect that could make way for an earlier one, as soon as it is reached."""
        yield start
        queue = deque([start])
        while queue:
            defect = queue.popleft()
            for finding in sorted(fitting[defect].difference(reached_from) - dead_ends, key=findings.order.__getitem__):
                reached_from[finding] = defect
                queue.append(defect_of[finding])
                yield defect_of[finding]

    for start in [defect for defect, own in enumerate(fitting) if own and defect not in finding_of]:
        reached_from: dict[int, int] = {}
        for defect in breadth_first(start, reached_from):
            if defect in crowded_out:
                continue
            if available := fitting[defect] & free:
                finding = findings.first(available)
                free.remove(finding)
                while defect != start:  # each defect on the path hands its finding to the one before it
                    defect_of[finding], finding_of[defect], finding = defect, finding, finding_of[defect]
                    defect = reached_from[finding]
                defect_of[finding], finding_of[start] = start, finding
                break
            crowded_out.add(defect)
        else:
            dead_ends.update(reached_from)
    return defect_of
