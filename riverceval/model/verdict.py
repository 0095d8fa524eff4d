"""What a judge says of one review."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from riverceval.model.record import Record
from riverceval.model.reply import NO_STATS, Stats
from riverceval.model.run import Problem


class Ruling(Record):
    """On one sentence of a rubric."""

    holds: bool
    reason: str


class JudgeCall(Record):
    stats: Stats = NO_STATS
    duration_ms: int = 0
    replayed: bool = False


class Verdict(Record):
    closeness: Mapping[int, Sequence[float]] = MappingProxyType({})
    """For each defect that it judged, a number for each finding: above 0 if they are the same, and higher if closer.

    Any other defect goes by place.
    """
    reasons: Mapping[tuple[int, int], str] = MappingProxyType({})
    """By defect and finding."""
    rubric: Sequence[Ruling] = ()
    failure: Problem | None = None
    call: JudgeCall | None = None
    settled: frozenset[int] = frozenset()
    """The findings that a label makes wrong if they match nothing, even in a partial case."""


BY_PLACE = Verdict()
