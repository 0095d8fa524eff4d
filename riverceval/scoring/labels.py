"""Which findings a label of triage speaks for, and which findings need none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from riverceval.model.case import LABEL_TOLERANCE, Label
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding, same_finding
from riverceval.terms import are_alike, say_the_same

_BLOCK_LINES = 16
_MOST_BLOCKS = 32
_MOST_PER_BLOCK = 32
"""Bounds the work for one finding. Whatever is overlooked for it is only asked about."""

Item = TypeVar("Item")


class Nearby(Generic[Item]):
    """Items filed under findings, so that a finding is compared only with its neighbours."""

    def __init__(self) -> None:
        self._identical: dict[tuple[str, str], list[Item]] = defaultdict(list)
        self._blocks: dict[tuple[str, int], list[Item]] = defaultdict(list)

    def add(self, finding: Finding, item: Item) -> None:
        self._identical[finding.place, finding.message].insert(0, item)
        for block in _blocks(finding, 0):
            self._blocks[block].append(item)

    def around(self, finding: Finding) -> Iterator[Item]:
        """Those of an identical finding come first, and of them the latest. An item may come twice."""
        yield from self._identical.get((finding.place, finding.message), ())
        for block in _blocks(finding, LABEL_TOLERANCE):
            yield from self._blocks.get(block, [])[:_MOST_PER_BLOCK]


class Labels:
    """The labels of one case."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._nearby = Nearby[Label]()
        for label in labels:
            self.add(label)

    def add(self, label: Label) -> None:
        self._nearby.add(label.finding, label)

    def covering(self, finding: Finding) -> Label | None:
        """The label that speaks for a finding: its own, or one on a finding that says the same."""
        nearby = list(self._nearby.around(finding))
        for fits in same_finding, say_the_same:
            if label := next((each for each in nearby if fits(each.finding, finding)), None):
                return label
        # Other words for an accepted defect must not put it into the answer key twice.
        return next((each for each in nearby if each.adds_a_defect and are_alike(each.finding, finding)), None)


def ruled_on(labels: tuple[Label, ...], findings: Sequence[Finding]) -> tuple[set[int], set[int]]:
    """The positions of the findings that are wrong if they match nothing, and of those that may match nothing."""
    settled, barred = set(), set()
    index = _indexed(labels)
    for position, finding in enumerate(findings if labels else ()):
        if label := index.covering(finding):
            settled.add(position)
            if bars(label, finding):
                barred.add(position)
    return settled, barred


def bars(label: Label, finding: Finding) -> bool:
    """Whether the label that covers a finding keeps it from matching a defect."""
    # An unmatched finding may have been rejected for repeating a right one, which must keep its credit.
    return not label.is_real and (label.on_a_match or same_finding(label.finding, finding))


def outside_the_change(diff: Diff | None, findings: Sequence[Finding]) -> set[int]:
    """The positions of the findings in files that the change did not touch."""
    touched = set(diff.paths) if diff and findings else set()
    return {position for position, each in enumerate(findings) if touched and each.file and each.file not in touched}


_indexed = lru_cache(maxsize=2**12)(Labels)  # every reviewer and repeat of a case has the same labels


def _blocks(finding: Finding, margin: int) -> list[tuple[str, int]]:
    if not finding.line:
        return [(finding.file, -1)]
    first = max(finding.line - margin, 0) // _BLOCK_LINES
    last = ((finding.end_line or finding.line) + margin) // _BLOCK_LINES
    return [(finding.file, block) for block in range(first, min(last + 1, first + _MOST_BLOCKS))]
