"""Counts, and the ratios that come from them. Counts are summed first and divided last."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, Self

from msgspec import Meta

from riverceval.model.record import Record

ROUNDING = 1e-9
"""Two figures that differ by less than this are equal."""
NEED_EVERY_LABEL = ("precision", "f1")
"""The metrics that are unknown while a finding awaits a label."""
_METRIC_NAMES = {"passRate": "pass rate", "f1": "F1", "falsePositiveRate": "silence anchors flagged"}

Count = Annotated[int, Meta(ge=0, le=10**12)]


class Ratio(NamedTuple):
    hits: float
    total: float

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @staticmethod
    def sum(ratios: Iterable["Ratio"]) -> "Ratio":
        return Ratio(*map(sum, zip((0, 0), *ratios, strict=True)))


class Interval(Record):
    low: float
    high: float


class PrecisionEstimate(Interval):
    """What a random sample says that precision will be once every finding is labelled, with its 95% interval."""

    value: float | None
    """None while some of the sample is unanswered."""
    sampled: int
    unanswered: int
    population: int
    """How many findings the sample was drawn from."""


class Counts(Record, omit_defaults=True):
    """Of one review, or summed over many."""

    cases: Count = 0
    passed: Count = 0
    failed: Count = 0
    errors: Count = 0
    labelled: Count = 0
    """The cases that have an answer key."""
    expected: Count = 0
    found: Count = 0
    matched: Count = 0
    missed: Count = 0
    false_positives: Count = 0
    silence_anchors: Count = 0
    silence_violations: Count = 0
    guards: Count = 0
    guards_tripped: Count = 0
    pinpointed: Count = 0
    """The matches whose lines fit too."""
    skipped: Count = 0
    known_failures: Count = 0
    """They have neither passed nor failed."""
    unlabelled: Count = 0
    """Findings that match nothing in a partial answer key, and so may be right or wrong."""
    outside_change: Count = 0
    """Those of them in files that the change did not touch. They are no part of precision."""
    sampled_defects: Count = 0
    """Those of `expected` that a sample of triage has added. They are no part of recall."""
    sampled_matched: Count = 0

    @property
    def checked(self) -> int:
        """How many cases could fail the run."""
        return self.cases - self.skipped - self.known_failures

    @property
    def pending(self) -> int:
        """How many findings await a label."""
        return self.unlabelled - self.outside_change

    @staticmethod
    def sum(counts: Iterable["Counts"]) -> "Counts":
        rows = list(map(_each_count, counts))
        return Counts(*rows[0]) if len(rows) == 1 else Counts(*map(sum, zip(*rows, strict=True)))

    def ratios(self) -> dict[str, Ratio]:
        """Each metric, by its key in the JSON."""
        ratios = {
            "passRate": Ratio(self.passed, self.checked),
            "precision": Ratio(self.matched, self.matched + self.false_positives),
            "recall": Ratio(self.matched - self.sampled_matched, self.expected - self.sampled_defects),
            "f1": Ratio(2 * self.matched, 2 * self.matched + self.false_positives + self.missed),
            "falsePositiveRate": Ratio(self.silence_violations, self.silence_anchors),
        }
        return ratios | dict.fromkeys(NEED_EVERY_LABEL, Ratio(0, 0)) if self.pending else ratios


_each_count = attrgetter(*Counts.__struct_fields__)


def f1_or_recall(compared: Iterable[Counts]) -> str:
    """The metric to compare these by: F1, or recall while a finding of any of them awaits a label."""
    return "recall" if any(counts.pending for counts in compared) else "f1"


class Scores(Counts, omit_defaults=False):
    """Counts together with the figures that follow from them."""

    pass_rate: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    false_positive_rate: float | None = None
    precision_range: Interval | None = None
    """Precision if every finding that awaits a label is wrong, and if every one is right."""
    findings_per_case: float | None = None

    @classmethod
    def of(cls, counts: Counts, **further_fields: Any) -> Self:
        ratios = counts.ratios()
        judged = counts.matched + counts.false_positives + counts.pending
        at_most_right = counts.matched + counts.pending
        return cls(
            **dict(zip(Counts.__struct_fields__, _each_count(counts), strict=True)),
            pass_rate=ratios["passRate"].value,
            precision=ratios["precision"].value,
            recall=ratios["recall"].value,
            f1=ratios["f1"].value,
            false_positive_rate=ratios["falsePositiveRate"].value,
            precision_range=Interval(counts.matched / judged, at_most_right / judged) if judged else None,
            findings_per_case=Ratio(counts.found, counts.cases - counts.skipped - counts.errors).value,
            **further_fields,
        )


def metric_name(key: str) -> str:
    return _METRIC_NAMES.get(key, key)


def percent(value: float | None) -> str:
    """Never rounds to 100% or 0%, which would claim too much."""
    if value is None:
        return "n/a"
    return f"{value:.0%}" if value in (0, 1) else f"{min(max(value, 0.001), 0.999):.1%}"
