"""Which findings a label of triage speaks for, and which findings need none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from riverceval.model.case import LABEL_TOLERANCE, Label
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding, same_finding
from riverceval.scoring.matching import lines_between
from riverceval.secrets import could_be_same
from riverceval.terms import THRESHOLD, cosine, readings_of, terms_of

_OVERLAP_OF_THE_SAME = 0.8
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
        # Less will do for an accepted defect, since other words for it must not put it into the answer key twice.
        return next((each for each in nearby if each.adds_a_defect and _could_reword(each.finding, finding)), None)


def say_the_same(one: Finding, other: Finding) -> bool:
    """Whether they are near each other, and have nearly all their terms in common.

    A few terms are not enough: a right and a wrong finding on one line both name the code that is there.
    """
    if not _are_near(one, other):
        return False
    ours, theirs = terms_of(one.message), terms_of(other.message)
    overlap = 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)
    return overlap >= _OVERLAP_OF_THE_SAME or could_be_same(one.message, other.message)


def _could_reword(accepted: Finding, finding: Finding) -> bool:
    """Whether they are near each other, and as close in their terms as the `words` judge asks."""
    if not _are_near(accepted, finding):
        return False
    terms = terms_of(accepted.message)
    return any(cosine(len(terms & each), terms, each) >= THRESHOLD for each in readings_of(finding.message))


def _are_near(one: Finding, other: Finding) -> bool:
    gap = lines_between(one, other)
    return one.file == other.file and (one.line == other.line if gap is None else gap <= LABEL_TOLERANCE)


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
