"""Saved runs, reduced to what a comparison needs, and the comparison itself."""

from collections.abc import Mapping
from typing import NamedTuple

from riverceval.core.case import Source
from riverceval.core.metrics import Ratio
from riverceval.core.run import Json, Problem
from riverceval.core.text import plural

CHANGES = ("regressed", "improved", "added", "removed", "changed")


class Record(NamedTuple):
    """One case of a saved run, averaged over its repeats."""

    ratios: Mapping[str, Ratio]
    watched: Mapping[str, float | None]
    """The case has regressed when one of these falls."""
    fingerprint: str | None
    """Of the case's diff and answers. River Review's files have none."""
    held_out: bool
    error: bool
    source: Source | None
    problems: tuple[Problem, ...]


class SavedRun(NamedTuple):
    file: str
    kind: str
    reviewers: Mapping[str, Mapping[str, Record]]
    """Records by reviewer and case. A planner run has one "reviewer"."""


class Delta(NamedTuple):
    before: float | None
    after: float | None
    delta: float | None
    low: float | None
    high: float | None


class Pair(NamedTuple):
    """One reviewer against another, or against its earlier self."""

    before_name: str
    after_name: str
    before: Mapping[str, Record]
    after: Mapping[str, Record]
    paired: int
    changes: Mapping[str, list[str]]
    """Case names, for each of CHANGES."""
    metrics: Mapping[str, Delta]
    judged_on: str
    p_value: float
    verdict: str

    def to_json(self) -> Json:
        return {
            "before": self.before_name,
            "after": self.after_name,
            "paired": self.paired,
            **self.changes,
            "verdict": self.verdict,
            "judgedOn": self.judged_on,
            "pValue": self.p_value,
            "metrics": {name: delta._asdict() for name, delta in self.metrics.items()},
        }


class Comparison(NamedTuple):
    baseline: str
    pairs: tuple[Pair, ...]
    warnings: tuple[str, ...]

    @property
    def worst(self) -> Pair:
        return min(self.pairs, key=lambda pair: ("worse", "inconclusive", "better").index(pair.verdict))

    def names(self, change: str) -> list[str]:
        return list(dict.fromkeys(name for pair in self.pairs for name in pair.changes[change]))

    @property
    def headline(self) -> str:
        regressed, changed = len(self.names("regressed")), len(self.names("changed"))
        return f"{plural(regressed, 'case')} regressed" + f" ({changed:,} changed and not compared)" * bool(changed)

    def to_json(self) -> Json:
        """The worst reviewer's verdict and metrics, with the changed cases of them all."""
        document = {**self.worst.to_json(), **{change: self.names(change) for change in CHANGES}}
        if len(self.pairs) > 1:
            document["reviewers"] = [pair.to_json() for pair in self.pairs]
        return {**document, "warnings": list(self.warnings)}
