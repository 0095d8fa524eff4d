"""Counts, and the ratios that come from them. Counts are summed first and divided last."""

from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import astuple

from riverceval.model.record import Record

NEED_EVERY_LABEL = ("precision", "f1")


class Ratio(NamedTuple):
    hits: float
    total: float

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @staticmethod
    def sum(ratios: Iterable["Ratio"]) -> "Ratio":
        ratios = list(ratios)
        return Ratio(sum(map(itemgetter(0), ratios)), sum(map(itemgetter(1), ratios)))


class Counts(Record):
    cases: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    labelled: int = 0
    expected: int = 0
    found: int = 0
    matched: int = 0
    missed: int = 0
    false_positives: int = 0
    silence_anchors: int = 0
    silence_violations: int = 0
    guards: int = 0
    guards_tripped: int = 0
    pinpointed: int = 0
    """The matches whose lines fit too."""
    skipped: int = 0
    known_failures: int = 0
    """They have neither passed nor failed."""
    unlabelled: int = 0
    """Findings that match nothing in a partial answer key, and so may be right or wrong."""

    @staticmethod
    def sum(counts: Iterable["Counts"]) -> "Counts":
        counts = list(counts)
        return counts[0] if len(counts) == 1 else Counts(*map(sum, zip(*map(astuple, counts), strict=True)))

    def ratios(self) -> dict[str, Ratio]:
        ratios = {
            "passRate": Ratio(self.passed, self.cases - self.skipped),
            "precision": Ratio(self.matched, self.matched + self.false_positives),
            "recall": Ratio(self.matched, self.expected),
            "f1": Ratio(2 * self.matched, 2 * self.matched + self.false_positives + self.missed),
            "falsePositiveRate": Ratio(self.silence_violations, self.silence_anchors),
        }
        return ratios | dict.fromkeys(NEED_EVERY_LABEL, Ratio(0, 0)) if self.unlabelled else ratios

    def precision_range(self) -> tuple[float, float] | None:
        """If every unlabelled finding is wrong, and if every one is right."""
        total = self.matched + self.false_positives + self.unlabelled
        return (self.matched / total, (self.matched + self.unlabelled) / total) if total else None

    @property
    def findings_per_case(self) -> float | None:
        return Ratio(self.found, self.cases - self.skipped - self.errors).value

    def to_json(self) -> dict[str, int]:
        return dict(zip(COUNT_KEYS, astuple(self), strict=True))

    def summary(self) -> dict[str, object]:
        span = self.precision_range()
        return {
            **self.to_json(),
            **{name: ratio.value for name, ratio in self.ratios().items()},
            "precisionRange": span and {"low": span[0], "high": span[1]},
            "findingsPerCase": self.findings_per_case,
        }


COUNT_KEYS = Counts.__struct_encode_fields__
METRIC_NAMES = {
    "passRate": "pass rate",
    "f1": "F1",
    "falsePositiveRate": "false-positive rate",
}


def metric_name(key: str) -> str:
    return METRIC_NAMES.get(key, key)


def percent(value: float | None) -> str:
    """Never rounds to 100% or 0%, which would claim too much."""
    if value is None:
        return "n/a"
    return f"{value:.0%}" if value in (0, 1) else f"{min(max(value, 0.001), 0.999):.1%}"
