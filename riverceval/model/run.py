"""A run, which is also its JSON. A live run, a saved one and one from the history are all of these types."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Generic, Literal, Self

import msgspec
from msgspec import UNSET, field

from riverceval.model.case import Fix
from riverceval.model.comparison import Comparison, Pair, Ranking, Significance
from riverceval.model.diff import Diff
from riverceval.model.metrics import Counts, Interval, PrecisionEstimate, Ratio, Scores, f1_or_recall
from riverceval.model.record import Record, Unset
from riverceval.model.reply import Usage
from riverceval.model.results import AnyResult, CaseResult, Gate, Location, PlanResult, Status, by_case, worst_repeat

FORMAT_VERSION = 1
_NOT_EMPTY = msgspec.Meta(min_length=1, description="save a run with --out")


DEFAULT_JUDGE = "place+words"
JUDGES_OF_PLACE = ("place", DEFAULT_JUDGE)
"""Under these a finding must be on a defect's lines. A run of one compares with a run of the other, by place."""
_ALWAYS_CLOSE, _NEVER_CLOSE = 0.8, 0.5
"""At or above the first share of the leader's score the floor is close, and below the second it is not."""


class Meta(Record, kw_only=True):
    """When a run was made, and from what."""

    suites: tuple[str, ...] = ()
    started_at: str = ""
    commit: str | None = None
    skills: Mapping[str, str] = {}
    """A digest of each skill, by its id."""
    skills_from: tuple[str, ...] = ()


class Run(Record, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: str
    status: Status = "pass"
    """`pass`, `fail` or `error`, for which the command exits with 0, 1 or 3."""
    gates: tuple[Gate, ...] = ()
    warnings: tuple[str, ...] = ()
    meta: Meta = Meta()

    def with_gates(self, gates: Iterable[Gate]) -> Self:
        """Add gates. One that does not hold turns a pass into a fail."""
        every_gate = (*self.gates, *gates)
        fails = self.status == "pass" and not all(gate.passed for gate in every_gate)
        return self.replace(gates=every_gate, status="fail" if fails else self.status)

    def with_warnings(self, warnings: Iterable[str]) -> Self:
        return self.replace(warnings=tuple(dict.fromkeys((*self.warnings, *warnings))))


class SuiteMeta(Meta, kw_only=True):
    suite: str = ""
    """The suites in one text."""
    has_recordings: bool | Unset = UNSET
    partial: bool | Unset = UNSET
    """Its cases were chosen with `-k` or `--limit`."""


class Side(Record, Generic[AnyResult]):
    """The further calls that `--against` or `--ablate` needed."""

    label: str
    """Such as "at main"."""
    errors: Mapping[str, tuple[AnyResult, ...]]
    """By reviewer. They make the run an error too."""
    usage: Usage
    cases: Mapping[str, tuple[AnyResult, ...]] | Unset = UNSET
    """By reviewer, today's results on the ref's own version of each case that was deleted or changed."""


# Runs of `fixtures`, `eval` and `review`


class ReviewerSetup(Record, kw_only=True):
    reviewer: str = ""
    """Its spec. A command is only called `command`, because its words may hold a credential."""
    prompt: str | Unset = UNSET
    """A digest of a model's template."""
    max_tokens: int | Unset = UNSET
    temperature: float | Unset | None = UNSET
    reasoning_effort: str | Unset = UNSET
    skills: Mapping[str, str] = {}
    skills_from: tuple[str, ...] = ()


class ReviewMeta(SuiteMeta, kw_only=True):
    command: str = ""
    judge: str = "place"
    judge_digest: str | Unset = UNSET
    """A digest of a command judge and its inputs, so that two commands are two judges."""
    judge_reason: str | Unset = UNSET
    """Why this judge was chosen, when none was named."""
    reviewers: Mapping[str, ReviewerSetup] = {}
    changed_files: int | Unset = UNSET
    findings_folder: str | Unset = UNSET
    """Under `review`: how many files changed, and the way from the current folder to where their paths start."""


class CategoryRecall(Record):
    expected: int
    matched: int
    recall: float | None


class Summary(Scores):
    """One reviewer's figures, summed over its cases and their repeats."""

    intervals: Mapping[str, Interval] = {}
    precision_estimate: PrecisionEstimate | None = None
    by_category: Mapping[str, CategoryRecall] = {}
    dev: Scores = Scores()
    held_out: Scores = Scores()
    flaky: tuple[str, ...] = ()
    """The cases whose outcome differs between repeats."""
    duration_ms: int = 0
    input_tokens: int | float | None = None
    output_tokens: int | float | None = None
    cost_usd: float | None = None
    replayed: int = 0
    spent_usd: float | None = None
    recorded_usd: float | None = None
    cost_per_defect_usd: float | None = None
    repeats: int = 1
    distinct_cases: int = 0

    @property
    def usage(self) -> Usage:
        amounts = {name: getattr(self, name) for name in Usage.__struct_fields__ if name != "replies"}
        return Usage(replies=self.cases - self.skipped, **amounts)


class ReviewerResult(Record, kw_only=True):
    """One reviewer on the whole suite."""

    name: str
    summary: Summary = Summary()
    cases: Annotated[tuple[CaseResult, ...], _NOT_EMPTY]
    """One for each case and repeat."""

    def counts_by_case(self) -> Counts:
        """The counts with each case once, by its worst repeat."""
        if self.summary.repeats == 1:
            return self.summary
        return Counts.sum(worst_repeat(repeats).counts for repeats in by_case(self.cases).values())


class JudgeUsage(Usage):
    replies: int = field(default=0, name="verdicts")


class Floor(Record):
    """The best of the blind reviewers."""

    name: str
    summary: Scores


class Ablated(Record):
    """What one skill adds, as `--ablate` measures it."""

    skill: str
    reviewer: str
    cases: int
    changed: int
    """How many of them come out otherwise without it."""
    with_it: float | None = field(name="with")
    without_it: float | None = field(name="without")
    """The pass rates with the skill and without it."""
    verdict: Significance
    """`better` means that the skill helps."""
    p_value: float
    tokens: int
    """What it adds to each prompt, estimated."""


class ReviewRun(Run, kw_only=True):
    """The result of `fixtures`, `eval` or `review`."""

    kind: Literal["review"] = "review"
    meta: ReviewMeta = ReviewMeta()
    reviewers: Annotated[tuple[ReviewerResult, ...], _NOT_EMPTY]
    judge: JudgeUsage | Unset = UNSET
    """The judge's calls, apart from the reviewers'."""
    skills_without_cases: tuple[str, ...] | Unset = UNSET
    cases_left_out: int | Unset = UNSET
    """Those beside skills, in other tools' formats, that did not run with the default suite."""
    side: Side[CaseResult] | Unset = UNSET
    ablation: tuple[Ablated, ...] | Unset = UNSET
    floor: Floor | Unset = UNSET
    comparison: Comparison | Unset = UNSET
    ranking: Ranking | Unset = UNSET
    between: tuple[Pair, ...] | Unset = UNSET
    """Each further reviewer against the first."""

    @property
    def results(self) -> dict[str, tuple[CaseResult, ...]]:
        """By reviewer."""
        return {reviewer.name: reviewer.cases for reviewer in self.reviewers}

    @property
    def former_results(self) -> Mapping[str, tuple[CaseResult, ...]]:
        """Under `--against`, those on the ref's own version of each case that was deleted or changed."""
        return (self.side and self.side.cases) or {}

    @property
    def close_floor(self) -> Floor | None:
        """The floor, if its score reaches four fifths of the leader's, or half of it and the leader's interval."""
        leader = next(each for each in self.reviewers if not self.ranking or each.name == self.ranking.leader).summary
        if not self.floor:
            return None
        metric = f1_or_recall([leader, self.floor.summary])
        own, guessed = leader.ratios()[metric].value, self.floor.summary.ratios()[metric].value
        if own is None or not guessed or guessed < own * _NEVER_CLOSE:
            return None
        lowest = interval.low if (interval := leader.intervals.get(metric)) else own
        return self.floor if guessed >= min(lowest, own * _ALWAYS_CLOSE) else None

    def by_place(self) -> Self:
        """The cases of a run of the default judge as `place` scores them. The summaries stay as they are."""
        reviewers = (each.replace(cases=tuple(map(CaseResult.as_by_place, each.cases))) for each in self.reviewers)
        return self.replace(reviewers=tuple(reviewers), meta=self.meta.replace(judge="place"))

    @property
    def judge_id(self) -> str:
        """Scores compare only between runs that have the same one."""
        return f"{self.meta.judge} {(self.meta.judge_digest or '')[:8]}".strip()


# Runs of `planner`

PLANNER = "planner"
"""What the one "reviewer" of a planner run is called in a comparison."""


class PlannerMeta(SuiteMeta, kw_only=True):
    ranker: str = ""
    repeats: int = 1


class PlannerSummary(Record):
    cases: int = 0
    errors: int = 0
    top1_match_cases: int = 0
    coverage: float | None = None
    top1_match: float | None = None
    strict_top1: float | None = None
    mean_reciprocal_rank: float | None = None
    mean_selected: float | None = None


class PlannerRun(Run, kw_only=True):
    """The result of `planner`."""

    kind: Literal["planner"] = "planner"
    meta: PlannerMeta = PlannerMeta()
    summary: PlannerSummary = PlannerSummary()
    cases: Annotated[tuple[PlanResult, ...], _NOT_EMPTY]
    """One for each case and repeat."""
    usage: Usage | Unset = UNSET
    """What a model used as the ranker, including the further calls of `--against`."""
    side: Side[PlanResult] | Unset = UNSET
    comparison: Comparison | Unset = UNSET

    @property
    def results(self) -> dict[str, tuple[PlanResult, ...]]:
        return {PLANNER: self.cases}

    @property
    def former_results(self) -> Mapping[str, tuple[PlanResult, ...]]:
        return {PLANNER: self.side.cases[self.meta.ranker]} if self.side and self.side.cases else {}

    @property
    def judge_id(self) -> str:
        return "place"


def planner_ratios(results: Sequence[PlanResult]) -> dict[str, Ratio]:
    """Each planner metric, over those of the results that expect what it measures."""
    top1_matches = [result.top1_match for result in results if result.top1_match is not None]
    ranks = [result.best_rank for result in results if result.expected_any]
    return {
        "coverage": Ratio(sum(result.coverage for result in results), len(results)),
        "top1Match": Ratio(sum(top1_matches), len(top1_matches)),
        "strictTop1": Ratio(ranks.count(1), len(ranks)),
        "meanReciprocalRank": Ratio(sum(1 / rank for rank in ranks if rank), len(ranks)),
        "meanSelected": Ratio(sum(len(result.selected_ids) for result in results), len(results)),
    }


SuiteRun = ReviewRun | PlannerRun
"""The runs that can be saved and compared."""


def _none_left_out(case: str) -> Sequence[tuple[str, str]]:
    return ()


class Attachments(Record):
    """What belongs to a run but would swell its JSON. The history keeps it beside the run."""

    diffs: Mapping[str, Diff] = {}
    """By the name of their case."""
    fixes: Mapping[str, Fix] = {}
    """By the `fixed_by` of their defects."""
    diffs_cut: int = 0
    """How many of them were too large to keep whole."""
    secrets: Mapping[str, Mapping[str, str]] = {}
    """For each case, what was hidden in its change and context, so that it can be in a baseline too. Never stored."""
    contexts: Mapping[str, str] = {}
    """What else a case's reviewer could see and quote: its context, its prompt, and its repository's address."""
    answers: Mapping[tuple[str, int], str] = {}
    """By case and repeat, a reviewer's whole text where a check reads that. It may hold secrets. Never stored."""
    baseline: SuiteRun | None = None
    """The run that it was compared with."""
    left_out: Callable[[str], Sequence[tuple[str, str]]] = _none_left_out
    """For a planner's case, each skill that is not selected, and why. Few reports show it, so it is made on demand."""
    skill_files: Sequence[Path] = ()
    """The files of the skills, which no report may overwrite."""


# Runs of `audit`

REMOVE_THE_RULE = "remove the rule"
"""The `change` of a rule's first mutant. When it survives, no case tests the rule."""
REMOVE_THE_SKILL = "remove the skill"
WIDEN_THE_SKILL = "widen applyTo to every file"


class Mutant(Record, kw_only=True):
    """A deliberate fault in a skill."""

    skill: str
    rule: str | None
    """None for a mutant of the skill's selection."""
    change: str
    killed: bool
    killed_by: str | None
    remedy: str | None
    """The case that would kill it, in words."""
    source: Location


class BlindResult(Scores, kw_only=True):
    name: str
    passes: tuple[str, ...]
    undeserved: tuple[str, ...]
    """The cases among `passes` that expect a finding."""
    remedy: str


class MutationTarget(Record):
    skill: str
    rule: str | None
    """None for the skill's selection."""


class AuditRun(Run, kw_only=True):
    """The result of `audit`."""

    kind: Literal["audit"] = "audit"
    score: float | None
    """The share of the mutants that were killed."""
    mutants: tuple[Mutant, ...]
    blind_reviewers: tuple[BlindResult, ...]
    left_out: tuple[MutationTarget, ...]
    """The built-in skills and rules that have nothing to do with the suites."""
    prompt_only: tuple[str, ...]
    """The skills that have no rule to mutate."""


# What stands in for a run under `--dry-run` and `--show-prompt`


class ReviewerForecast(Record):
    name: str
    reviews: int
    recorded: int
    calls: int
    input_tokens: int | None = None
    output_tokens: int | None = None
    """Estimates for all its calls. None for a command, whose prompt is unknown."""
    cost_usd: float | None = None
    max_cost_usd: float | None = None
    """If every reply runs to `--max-tokens`."""


class Forecast(Record, kw_only=True):
    """What a run would call, cost and prune. Nothing was checked, so it has no status."""

    format_version: int = FORMAT_VERSION
    kind: Literal["dry-run"] = "dry-run"
    reviewers: tuple[ReviewerForecast, ...]
    judge: ReviewerForecast | None = None
    """Its calls are the most that it could need."""
    editor: ReviewerForecast | Unset = UNSET
    """Under `improve`, where all the calls are the most that it could need."""
    prune: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class ShownPrompt(Record, kw_only=True):
    kind: Literal["prompt"] = "prompt"
    case: str
    prompt: str
