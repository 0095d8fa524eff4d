"""How two runs differ, and how the reviewers of one run rank."""

from collections.abc import Mapping, Set
from typing import Literal

from msgspec import UNSET

from riverceval.model.record import Json, Record, Unset
from riverceval.model.results import Gate, Status
from riverceval.text import plural

SIGNIFICANCE = 0.05
FEWEST_CASES = 6
"""When fewer cases differ, even their all moving one way is likelier than SIGNIFICANCE."""

NOT_COMPARED = {
    "added": "added",
    "removed": "removed",
    "changed": "changed",
    "errored": "with errors",
    "not_run": "not run",
    "skipped": "skipped",
    "rejudged": "under another judge",
    "accepted": "accepted by --allow-uncompared",
}
"""The fields of a Pair that list cases which were not compared, each with its words in the closing line."""
CHANGES = ("regressed", "improved", *NOT_COMPARED)
"""A case is in at most one of these lists."""
OUTCOMES = ("broke", "fixed", "still_failing", "still_passing")
"""A case that was compared is in exactly one of these lists."""

Names = tuple[str, ...]
Significance = Literal["better", "worse", "inconclusive"]


class Delta(Record):
    before: float | None = None
    after: float | None = None
    delta: float | None = None


class MetricDelta(Delta):
    """The change in a metric, with the 95% interval of the difference."""

    low: float | None = None
    high: float | None = None


class Evidence(Record, kw_only=True):
    """What a paired test says of a difference."""

    paired: int = 0
    """How many cases it rests on."""
    verdict: Significance = "inconclusive"
    judged_on: str = ""
    p_value: float = 1.0
    cases_needed: int | None = None
    """About how many cases would settle a difference that could be chance."""


class Pair(Evidence, kw_only=True):
    """One reviewer against its earlier self, or against another."""

    before: str = ""
    after: str = ""
    """The two reviewers' names."""
    regressed: Names = ()
    improved: Names = ()
    added: Names = ()
    removed: Names = ()
    changed: Names = ()
    errored: Names = ()
    not_run: Names = ()
    skipped: Names = ()
    rejudged: Names = ()
    accepted: Names = ()
    broke: Names = ()
    fixed: Names = ()
    still_failing: Names = ()
    still_passing: Names = ()
    metrics: Mapping[str, MetricDelta] = {}
    usage: Mapping[str, Delta] = {}

    def names(self, field: str) -> Names:
        """The cases under one of CHANGES or OUTCOMES."""
        names: Names = getattr(self, field)
        return names

    def fields_by_case(self, fields: tuple[str, ...]) -> dict[str, str]:
        """Which of CHANGES, or which of OUTCOMES, each case is under."""
        return {name: field for field in fields for name in self.names(field)}


class Dispute(Record):
    """A defect that one judge took for found, and the other did not."""

    reviewer: str
    case: str
    expected: int
    summary: str
    before: bool
    after: bool


class Agreement(Record):
    """How far two judges agree, over the defects of the cases whose findings are the same."""

    judges: tuple[str, str]
    decisions: int
    kappa: float | None
    disputed: tuple[Dispute, ...]
    other_reviews: int
    """How many cases have other findings in the two runs."""


class Edits(Record):
    """What has become of a git ref's cases."""

    changed: Set[str]
    """The names of both versions of each case that was changed."""
    former: Set[str]
    """The names under which the ref's own versions of deleted and changed cases run."""
    are_accepted: bool

    def label(self, case: str, change: str | None) -> str | None:
        """Which of CHANGES a case is under, given what its results alone would say."""
        if case in self.former:
            if self.are_accepted and change in ("regressed", "errored"):
                return "accepted"
            return "changed" if change == "improved" and case in self.changed else change
        return "changed" if change in ("improved", None) and case in self.changed else change


class Comparison(Pair, kw_only=True):
    """With several reviewers, the lists hold the cases of them all, and the rest is that of the worst verdict."""

    baseline: str = ""
    """The file, history id or git ref that was compared with."""
    reviewers: tuple[Pair, ...] | Unset = UNSET
    against: str | Unset = UNSET
    """The ref, under `--against`."""
    untested_skills: Names | Unset = UNSET
    """Under `--against`, the edited skills that no compared case exercises."""
    agreement: Agreement | Unset = UNSET
    """Only when the two runs had different judges."""
    of_rivals: bool | Unset = UNSET
    """Its two sides are different reviewers, and not one before and after a change."""
    reviewers_not_compared: Names = ()
    reviewers_gone: Names | Unset = UNSET
    """Those of them that only the baseline has."""
    warnings: tuple[str, ...] = ()

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.reviewers or (self,)

    @property
    def headline(self) -> str:
        if self.of_rivals:
            who = self.after if len(self.pairs) == 1 else "another reviewer"
            cases = f"on {plural(len(self.regressed), 'case')} and better on {len(self.improved):,}"
            return f"{who} does worse than {self.pairs[0].before} {cases}{self.not_compared_note}"
        regressed = f"{plural(len(self.regressed), 'case')} regressed"
        if self.against:
            regressed = f"against {self.against}, {regressed} and {len(self.improved):,} improved"
        return regressed + self.not_compared_note

    @property
    def not_compared_note(self) -> str:
        """What was not compared, in brackets, or nothing."""
        parts = [f"{count:,} {words}" for field, words in NOT_COMPARED.items() if (count := len(self.names(field)))]
        if self.reviewers_not_compared:
            parts.append(f"{plural(len(self.reviewers_not_compared), 'reviewer')} in only one run")
        return f" (not compared: {', '.join(parts)})" if parts else ""


class Rival(Evidence, kw_only=True):
    """The leader against one other reviewer, on the cases that both finished. `better` means that its lead is real."""

    name: str
    lead: float | None
    """The leader's score less its own."""
    paired_lead: float | None = None


class Ranking(Record, kw_only=True):
    metric: str
    order: Names
    leader: str
    runner_up: str
    score: float | None = None
    """The leader's."""
    close_blind_reviewer: str | Unset = UNSET
    """A blind reviewer that scores about as well as the leader, or better. No lead is then real."""
    leads: tuple[Rival, ...]
    """Best first."""


ERRORS_GATE = "errors"


class CompareRun(Record):
    """The result of `compare`."""

    subject: str
    comparison: Comparison
    gates: tuple[Gate, ...]
    ranking: Ranking | None = None
    """When the reviewers of one run are compared."""

    @property
    def status(self) -> Status:
        failed = {gate.name for gate in self.gates if not gate.passed}
        return "error" if ERRORS_GATE in failed else "fail" if failed else "pass"

    def to_json(self) -> Json:
        """The comparison alone, as it stands in a run."""
        return self.comparison.replace(of_rivals=UNSET).to_json() | (
            {"ranking": self.ranking.to_json()} if self.ranking else {}
        )
