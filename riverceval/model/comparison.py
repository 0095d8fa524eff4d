"""How two runs, or two reviewers, differ."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from riverceval.model.record import Json, Record
from riverceval.model.run import Gate, Status, outcome_of
from riverceval.model.saved_run import CaseScore
from riverceval.text import plural

if TYPE_CHECKING:
    from riverceval.model.ranking import Ranking

LEFT_OUT = {
    "added": "added",
    "removed": "removed",
    "changed": "changed",
    "errored": "with errors",
    "notRun": "not run",
    "skipped": "skipped",
    "rejudged": "under another judge",
}
"""The reasons for which a case is not compared, each with its words in the closing line."""
CHANGES = ("regressed", "improved", *LEFT_OUT)
OUTCOMES = {"broke": "broke", "fixed": "fixed", "still failing": "stillFailing", "still passing": "stillPassing"}
"""What can become of a case that is compared, each with its key in JSON."""
NOT_COMPARED = "not compared"
SIGNIFICANCE = 0.05
FEWEST_CASES = 6
"""When fewer cases differ, even their all moving one way is likelier than SIGNIFICANCE."""
_VERDICTS_WORST_FIRST = ("worse", "inconclusive", "better")


class Delta(Record):
    before: float | None
    after: float | None
    delta: float | None
    low: float | None
    high: float | None


class Evidence(Record):
    judged_on: str
    p_value: float
    verdict: str
    """better, worse or inconclusive."""
    cases_needed: int | None = None
    """About how many cases would settle a difference that could be chance."""

    def to_json(self) -> Json:
        return {
            "verdict": self.verdict,
            "judgedOn": self.judged_on,
            "pValue": self.p_value,
            "casesNeeded": self.cases_needed,
        }


class Pair(Record):
    """One reviewer against another, or against its earlier self."""

    before_name: str
    after_name: str
    before: Mapping[str, CaseScore]
    after: Mapping[str, CaseScore]
    paired: int
    changes: Mapping[str, list[str]]
    """Case names, for each of CHANGES."""
    metrics: Mapping[str, Delta]
    usage: Mapping[str, Delta]
    evidence: Evidence

    def outcomes(self) -> dict[str, str]:
        """One of OUTCOMES for each case that is compared."""
        left_out = {name for change in LEFT_OUT for name in self.changes[change]}
        return {name: _outcome(self.before[name], new) for name, new in self.after.items() if name not in left_out}

    def to_json(self) -> Json:
        outcomes = self.outcomes()
        return {
            "before": self.before_name,
            "after": self.after_name,
            "paired": self.paired,
            **self.changes,
            **{key: [name for name in outcomes if outcomes[name] == outcome] for outcome, key in OUTCOMES.items()},
            **self.evidence.to_json(),
            "metrics": {name: asdict(delta) for name, delta in self.metrics.items()},
            "usage": {
                name: {"before": each.before, "after": each.after, "delta": each.delta}
                for name, each in self.usage.items()
            },
        }


def _outcome(old: CaseScore, new: CaseScore) -> str:
    if old.passes == new.passes:
        return "still passing" if new.passes else "still failing"
    return "fixed" if new.passes else "broke"


class Dispute(Record):
    """A defect that one judge took for found, and the other did not."""

    reviewer: str
    case: str
    expected: int
    summary: str
    before: bool
    after: bool


class Agreement(Record):
    """Between two judges, over the defects of the cases whose findings are the same."""

    judges: tuple[str, str]
    decisions: int
    kappa: float | None
    disputed: tuple[Dispute, ...]
    other_reviews: int
    """How many cases have other findings in the two runs."""

    def to_json(self) -> Json:
        return {
            "judges": list(self.judges),
            "decisions": self.decisions,
            "kappa": self.kappa,
            "disputed": [asdict(each) for each in self.disputed],
            "otherReviews": self.other_reviews,
        }


class Comparison(Record):
    baseline: str
    pairs: tuple[Pair, ...]
    warnings: tuple[str, ...]
    reviewers_gone: tuple[str, ...] = ()
    reviewers_new: tuple[str, ...] = ()
    agreement: Agreement | None = None
    """Only when the two runs had different judges."""
    ref: str = ""
    """Under `--against`."""
    of_rivals: bool = False
    """Its two sides are different reviewers, and not one before and after a change."""

    @property
    def worst(self) -> Pair:
        return min(self.pairs, key=lambda pair: _VERDICTS_WORST_FIRST.index(pair.evidence.verdict))

    def names(self, change: str) -> list[str]:
        return list(dict.fromkeys(name for pair in self.pairs for name in pair.changes[change]))

    @property
    def headline(self) -> str:
        if self.of_rivals:
            first = self.pairs[0]
            who = first.after_name if len(self.pairs) == 1 else "another reviewer"
            worse, better = len(self.names("regressed")), len(self.names("improved"))
            cases = f"on {plural(worse, 'case')} and better on {better:,}"
            return f"{who} does worse than {first.before_name} {cases}{self.left_out}"
        regressed = f"{plural(len(self.names('regressed')), 'case')} regressed"
        if self.ref:
            regressed = f"against {self.ref}, {regressed} and {len(self.names('improved')):,} improved"
        return regressed + self.left_out

    @property
    def left_out(self) -> str:
        """What was not compared, in brackets, or nothing."""
        parts = [f"{count:,} {words}" for change, words in LEFT_OUT.items() if (count := len(self.names(change)))]
        if reviewers := len(self.reviewers_gone) + len(self.reviewers_new):
            parts.append(f"{plural(reviewers, 'reviewer')} in only one run")
        return f" (not compared: {', '.join(parts)})" if parts else ""

    def to_json(self) -> Json:
        """The worst reviewer's verdict and metrics, with the changed cases of them all."""
        document = {**self.worst.to_json(), **{change: self.names(change) for change in CHANGES}}
        if len(self.pairs) > 1:
            document["reviewers"] = each_apart = [pair.to_json() for pair in self.pairs]
            for key in OUTCOMES.values():
                document[key] = list(dict.fromkeys(name for pair in each_apart for name in pair[key]))
        if self.ref:
            document["against"] = self.ref
        if self.agreement:
            document["agreement"] = self.agreement.to_json()
        left_out = [*self.reviewers_gone, *self.reviewers_new]
        return {**document, "reviewersNotCompared": left_out, "warnings": list(self.warnings)}


class CompareRun(Record, kw_only=True):
    """The result of `compare`."""

    subject: str
    comparison: Comparison
    gates: tuple[Gate, ...]
    ranking: "Ranking | None" = None
    """When the reviewers of one run are compared."""

    @property
    def status(self) -> Status:
        """`pass` or `fail`, for which the command exits with 0 or 1."""
        return outcome_of(self.gates, 0)

    def to_json(self) -> Json:
        document = self.comparison.to_json()
        return {**document, "ranking": self.ranking.to_json()} if self.ranking else document
