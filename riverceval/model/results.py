"""What became of one case, once: a review held against its answers, or a planner's selection.

These are the entries of `cases` in a run's JSON. Most fields have a default, because other runs than ours lack them.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

from msgspec import UNSET, Meta, field
from msgspec.structs import asdict

from riverceval.model.case import Anchor, Expected
from riverceval.model.finding import Finding
from riverceval.model.metrics import Counts
from riverceval.model.record import Record, Unset
from riverceval.model.reply import NO_STATS, CallInfo, Stats

Status = Literal["pass", "fail", "error"]
CaseStatus = Literal["pass", "fail", "error", "skipped", "known-failure"]
WORST_FIRST: tuple[CaseStatus, ...] = ("error", "fail", "known-failure", "skipped", "pass")
KNOWN_FAILURE_PASSES = "known-failure-passes"
SKILL_NOT_USED = "skill-not-used"
SKILL_NOT_LOADED = "skill-not-loaded"


class Problem(Record, omit_defaults=True):
    """One thing that is wrong with a result. Only people read its message: code goes by the other fields."""

    code: str
    message: str
    hint: str = ""
    """What to do about it. For a missing recording, the command that makes it."""
    expected: int | None = None
    finding: int | None = None
    """Which defect and which finding it is about, by position. A near miss has both."""
    subject: str = ""
    """The phrase, pattern, sentence of a rubric or skill that it is about. Several stand on a line each."""
    reason: str = ""
    """The end of the message, which says why, for a report that names the defect or the finding in its own way."""
    duplicate_of: int | None = None
    """The position of the defect that its finding repeats."""

    @property
    def hint_is_a_command(self) -> bool:
        return self.code.endswith("-recording")

    @property
    def hint_label(self) -> str:
        return "to record it" if self.hint_is_a_command else "hint"

    @property
    def advice(self) -> str:
        """The hint after its label."""
        return f"{self.hint_label}: {self.hint}" if self.hint else ""


class Gate(Record):
    """A condition that decides the exit code."""

    name: str
    passed: bool
    message: str


class Location(Record):
    file: str
    line: int = 1


class Result(Record, kw_only=True):
    name: str
    repeat: int = 0
    status: CaseStatus
    source: Location | Unset = UNSET
    """Where the case is written."""
    fingerprint: str | Unset = UNSET
    """Changes when the case's diff or answers do."""
    problems: tuple[Problem, ...] = ()

    @property
    def meets_its_checks(self) -> bool:
        """Also true of a known failure that now passes, although that fails the run."""
        return self.status == "pass" or any(problem.code == KNOWN_FAILURE_PASSES for problem in self.problems)


class Match(Record):
    """A known defect and the finding that found it, by their positions."""

    expected: int
    finding: int | None = None
    reason: str = ""


class Ruling(Record):
    """The judge's answer to one sentence of a rubric."""

    text: str
    holds: bool = field(name="pass")
    reason: str = ""


class Outcome(Record):
    """The part of a case's result that depends on the judge."""

    status: CaseStatus
    counts: Counts
    problems: tuple[Problem, ...] = ()
    matches: tuple[Match, ...] = ()
    unlabelled: tuple[int, ...] | Unset = UNSET
    outside_change: tuple[int, ...] | Unset = UNSET
    triaged: tuple[int, ...] | Unset = UNSET

    @property
    def found(self) -> set[int]:
        """The positions of the defects that were matched."""
        return {match.expected for match in self.matches}


class CaseResult(Result, kw_only=True):
    """One reviewer on one case, once."""

    held_out: bool = False
    labels: Mapping[str, Any] = {}
    url: str | Unset = UNSET
    """The address of its pull request, unless that is its name."""
    skills: tuple[str, ...] = ()
    skills_loaded: tuple[str, ...] | Unset = UNSET
    """Those that an agent was seen to load, in order, and then the rule files that it was sent."""
    replayed: bool = False
    duration_ms: int = 0
    stats: Stats = NO_STATS
    counts: Counts = Counts()
    expected: tuple[Expected, ...] = ()
    findings: tuple[Finding, ...] = ()
    matches: tuple[Match, ...] | None = None
    """None in a run that does not say which findings matched."""
    unlabelled: tuple[int, ...] | Unset = UNSET
    """The positions of the findings that a partial answer key neither confirms nor refutes."""
    outside_change: tuple[int, ...] | Unset = UNSET
    """Those of them in files that the change did not touch."""
    triaged: tuple[int, ...] | Unset = UNSET
    """The positions of the findings that would await a label, if it were not for triage."""
    change: str | Unset = UNSET
    """A digest of the change, for triage, when there are findings."""
    silent_on: tuple[Anchor, ...] | Unset = UNSET
    known_failure: str | Unset = UNSET
    own_skill: str | Unset = UNSET
    """The skill that the case lies beside."""
    skipped_for: Literal["only-a-rubric", "no-rules"] | Unset = UNSET
    skipped_rubrics: int | Unset = UNSET
    exit_code: int | Unset = UNSET
    """The exit code of a command, unless it is 0. It is -1 for a failure that has none."""
    ending: str | Unset = UNSET
    """How a command ended that gave findings and an exit code other than 0."""
    rubric: tuple[Ruling, ...] | Unset = UNSET
    judge: CallInfo | Unset = UNSET
    by_place: Outcome | Unset = UNSET
    """The outcome under the judge `place`, where it differs. It lets the run be compared with a run of that judge."""

    def as_by_place(self) -> "CaseResult":
        return self.replace(**asdict(self.by_place), by_place=UNSET) if self.by_place else self

    def passed_over(self, skill: str) -> bool:
        """Whether an agent reviewed, and did not load the skill."""
        return self.skills_loaded is not UNSET and skill not in self.skills_loaded

    @property
    def not_found(self) -> list[int]:
        """The positions of the defects that no finding matched."""
        found = {match.expected for match in self.matches or ()}
        return [index for index in range(len(self.expected)) if index not in found]

    @property
    def missed(self) -> list[int]:
        """Those of `not_found` that count against the reviewer. None do if it was skipped or its judge failed."""
        return self.not_found if self.counts.missed else []

    @property
    def matched_findings(self) -> set[int | None]:
        """The positions of the findings that matched a defect."""
        return {match.finding for match in self.matches or ()}

    @property
    def pending(self) -> list[int]:
        """The positions of the findings that await a label."""
        return sorted(set(self.unlabelled or ()).difference(self.outside_change or ()))

    @property
    def call(self) -> CallInfo | None:
        """None if the reviewer was not asked."""
        is_unasked = self.status == "skipped" or any(problem.code == SKILL_NOT_USED for problem in self.problems)
        return None if is_unasked else CallInfo(self.replayed, self.duration_ms, self.stats)


class SkippedSkill(Record):
    id: str
    reasons: tuple[str, ...] = ()


class PlanResult(Result, kw_only=True):
    """A planner on one case, once. The keys are River Review's, and a few more."""

    phase: str | None = None
    prompt: str | None = None
    changed_files: tuple[str, ...] = ()
    impact_tags: tuple[str, ...] = ()
    available_contexts: tuple[str, ...] = ()
    available_dependencies: tuple[str, ...] | None = None
    expected_any: tuple[str, ...] = ()
    expected_top1: tuple[str, ...] = ()
    """Both as the case has them, with aliases turned into ids."""
    expected_none: tuple[str, ...] = ()
    selected_ids: tuple[str, ...] = ()
    top1: str | None = None
    top1_reason: str | None = None
    rank_reasons: tuple[str, ...] | Unset = UNSET
    """What put each of the leading skills in its place."""
    coverage: Annotated[float, Meta(ge=0, le=1)]
    top1_match: Annotated[int, Meta(ge=0, le=1)] | None = None
    missing_expected: tuple[str, ...] = ()
    skipped: tuple[SkippedSkill, ...] = ()
    """Why each expected skill is missing."""
    stats: Stats | Unset = UNSET
    duration_ms: int | Unset = UNSET
    replayed: bool | Unset = UNSET
    held_out: bool | Unset = UNSET

    @property
    def call(self) -> CallInfo | None:
        """None unless a model or an agent was asked."""
        return None if self.stats is UNSET else CallInfo(self.replayed or False, self.duration_ms or 0, self.stats)

    @property
    def best_rank(self) -> int | None:
        """The place, from 1, of the first expected skill in the selection."""
        return next((rank for rank, id in enumerate(self.selected_ids, 1) if id in self.expected_any), None)


AnyResult = TypeVar("AnyResult", bound=Result)


def by_case(results: Iterable[AnyResult]) -> dict[str, list[AnyResult]]:
    """The repeats of each case, by its name."""
    repeats: dict[str, list[AnyResult]] = {}
    for result in results:
        repeats.setdefault(result.name, []).append(result)
    return repeats


def worst_repeat(repeats: Sequence[AnyResult]) -> AnyResult:
    """The repeat by which a case is shown and counted."""
    if len(repeats) == 1:
        return repeats[0]
    return min(repeats, key=lambda each: (WORST_FIRST.index(each.status), -len(each.problems)))
