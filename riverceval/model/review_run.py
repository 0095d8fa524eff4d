"""The result of the review runner, and its JSON."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING

from riverceval.model.ablation import Ablated
from riverceval.model.case_result import CaseResult, UnwrittenCase, worst_repeat
from riverceval.model.metrics import Counts, Ratio
from riverceval.model.record import Json, Record
from riverceval.model.run import Gate, Origin, Status, digests_of, outcome_of, run_json
from riverceval.model.skill import Skill
from riverceval.model.usage import USAGE_KEYS, usage_of

if TYPE_CHECKING:
    from riverceval.model.comparison import Comparison
    from riverceval.model.ranking import Ranking


class ReviewerResult(Record):
    """One variant on the whole suite."""

    name: str
    setup: Json
    """Its reviewer and model settings."""
    skills: Sequence[Skill]
    makes_calls: bool
    """False for saved output, whose cost was paid elsewhere."""
    results: tuple[CaseResult, ...]
    counts: Counts
    intervals: Mapping[str, tuple[float, float]] = MappingProxyType({})

    def slice(self, *, held_out: bool) -> Counts:
        return Counts.sum(result.counts for result in self.results if result.case.held_out == held_out)

    def by_case(self) -> dict[str, list[CaseResult]]:
        repeats = defaultdict(list)
        for result in self.results:
            repeats[result.case.name].append(result)
        return repeats

    @property
    def repeats(self) -> int:
        return self.results[-1].repeat + 1

    @property
    def case_count(self) -> int:
        return len(self.results) // self.repeats

    def counts_by_case(self) -> Counts:
        """Each case once, by its worst repeat."""
        if self.repeats == 1:
            return self.counts
        return Counts.sum(worst_repeat(repeats).counts for repeats in self.by_case().values())

    def flaky(self) -> list[str]:
        """The cases whose outcome differs between repeats."""
        if self.repeats == 1:
            return []
        return [
            name
            for name, repeats in self.by_case().items()
            if len({(result.status, result.counts.matched) for result in repeats}) > 1
        ]

    def recall_by_category(self) -> dict[str, Ratio]:
        outcomes = Counter(
            (expected.category, index in result.pairs)
            for result in self.results
            if result.counts.expected
            for index, expected in enumerate(result.case.expected or ())
        )
        found = defaultdict(list)
        spellings: dict[str, str] = {}
        for (category, is_found), count in outcomes.items():
            if category:
                found[spellings.setdefault(category.lower(), category)].append(Ratio(count * is_found, count))
        return {category: Ratio.sum(ratios) for category, ratios in sorted(found.items())}

    @property
    def duration_ms(self) -> int:
        return sum(result.duration_ms for result in self.results)

    def stat_totals(self) -> dict[str, float]:
        """The sum of each number that the reviewer reported."""
        totals: dict[str, float] = defaultdict(int)
        for stats in filter(None, map(attrgetter("stats"), self.results)):
            for key, value in stats.items():
                if isinstance(value, int | float) and not isinstance(value, bool):
                    totals[key] += value
        return dict(totals)

    @property
    def replayed(self) -> int:
        return sum(result.replayed for result in self.results)

    def cost(self, *, spent_now: bool) -> float | None:
        """What this run paid, or else what its recordings and saved output once cost. None when no cost is known."""
        costs = [
            cost if spent_now == (self.makes_calls and not result.replayed) else 0
            for result in self.results
            if result.stats and isinstance(cost := result.stats.get("costUsd"), int | float)
        ]
        return sum(costs) if costs else None

    def cost_per_defect(self) -> float | None:
        cost = self.stat_totals().get("costUsd")
        return cost / self.counts.matched if cost is not None and self.counts.matched else None

    def summary(self) -> Json:
        totals = self.stat_totals()
        return {
            **self.counts.summary(),
            "intervals": {name: {"low": low, "high": high} for name, (low, high) in self.intervals.items()},
            "byCategory": {
                category: {"expected": ratio.total, "matched": ratio.hits, "recall": ratio.value}
                for category, ratio in self.recall_by_category().items()
            },
            "dev": self.slice(held_out=False).summary(),
            "heldOut": self.slice(held_out=True).summary(),
            "flaky": self.flaky(),
            "durationMs": self.duration_ms,
            **{key: totals.get(key) for key in USAGE_KEYS},
            "replayed": self.replayed,
            "spentUsd": self.cost(spent_now=True),
            "recordedUsd": self.cost(spent_now=False),
            "costPerDefectUsd": self.cost_per_defect(),
            "repeats": self.repeats,
            "distinctCases": self.case_count,
        }


class JudgeInfo(Record):
    name: str = "place"
    digest: str = ""
    """Of a command and its inputs, so that two commands are two judges."""
    why: str = ""
    """Why it was taken, when none was named."""


class ReviewRun(Record, kw_only=True):
    """The result of `fixtures`, `eval` or `review`."""

    command: str
    suites: tuple[str, ...]
    origin: Origin
    reviewers: tuple[ReviewerResult, ...]
    side: tuple[ReviewerResult, ...] = ()
    """The further reviews that `--against` or `--ablate` needed."""
    side_label: str = ""
    ablation: Sequence[Ablated] | None = None
    skills_without_cases: Sequence[str] = ()
    has_recordings: bool = False
    judge: JudgeInfo = JudgeInfo()
    gates: tuple[Gate, ...] = ()
    warnings: tuple[str, ...] = ()
    floor: tuple[str, Counts] | None = None
    """The better blind reviewer, and its score."""
    comparison: "Comparison | None" = None
    """Against the baseline."""
    between: Sequence[Json] = ()
    """Each further reviewer against the first, for the JSON."""
    ranking: "Ranking | None" = None

    @property
    def suite(self) -> str:
        return ", ".join(self.suites)

    @property
    def everyone(self) -> tuple[ReviewerResult, ...]:
        return *self.reviewers, *self.side

    def judge_usage(self) -> Json:
        """The judge's calls and what they cost, apart from the reviewers'."""
        calls = [each.judge_call for reviewer in self.everyone for each in reviewer.results if each.judge_call]
        return {"verdicts": len(calls), "durationMs": sum(call.duration_ms for call in calls), **usage_of(calls)}

    @property
    def status(self) -> Status:
        """`pass`, `fail` or `error`, for which the command exits with 0, 1 or 3."""
        return outcome_of(self.gates, sum(reviewer.counts.errors for reviewer in self.everyone))

    def to_json(self) -> Json:
        """What `--json` prints and `--compare` reads."""
        document = self.outline()
        for reviewer in document["reviewers"]:
            reviewer["cases"] = [result.to_json() for result in reviewer["cases"]]
        return document

    def _outlines_of_reviewers(self) -> list[Json]:
        results = [result for reviewer in self.reviewers for result in reviewer.results]
        # Each digest reads the whole diff, so the reviewers share them.
        cases = {result.case.name: result.case for result in results}
        unmatched = {result.case.name for result in results if result.has_unmatched_findings}
        digests = {
            name: (case.fingerprint(), case.change_digest() if name in unmatched else "")
            for name, case in cases.items()
        }
        return [
            {
                "name": reviewer.name,
                "summary": reviewer.summary(),
                "cases": [UnwrittenCase(each.case.name, each, *digests[each.case.name]) for each in reviewer.results],
            }
            for reviewer in self.reviewers
        ]

    def outline(self) -> Json:
        """The JSON with each case still an UnwrittenCase, so that a big run can be written out a little at a time."""
        document = run_json(
            "review",
            self.status,
            self.gates,
            self.warnings,
            meta={
                "command": self.command,
                "suite": self.suite,
                "suites": list(self.suites),
                "judge": self.judge.name,
                **({"judgeDigest": self.judge.digest} if self.judge.digest else {}),
                **self.origin.to_json(),
                "reviewers": {each.name: {**each.setup, "skills": digests_of(each.skills)} for each in self.reviewers},
            },
            reviewers=self._outlines_of_reviewers(),
        )
        if (usage := self.judge_usage())["verdicts"]:
            document["judge"] = usage
        if self.skills_without_cases:
            document["skillsWithoutCases"] = list(self.skills_without_cases)
        if self.ablation is not None:
            document["ablation"] = [each.to_json() for each in self.ablation]
        if self.floor:
            document["floor"] = {"name": self.floor[0], "summary": self.floor[1].summary()}
        if self.comparison:
            document["comparison"] = self.comparison.to_json()
        if self.ranking:
            document["ranking"] = self.ranking.to_json()
        if self.between:
            document["between"] = list(self.between)
        return document
