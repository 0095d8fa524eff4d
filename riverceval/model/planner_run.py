"""The result of the planner runner, and its JSON."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from riverceval.model.case import PlannerCase
from riverceval.model.metrics import Ratio
from riverceval.model.record import Json, Record
from riverceval.model.reply import Outcome
from riverceval.model.run import Gate, Origin, Problem, Status, outcome_of, run_json
from riverceval.model.usage import usage_of

if TYPE_CHECKING:
    from riverceval.model.comparison import Comparison


def plan_ratios(
    selected: Sequence[str], expected_any: Sequence[str], expected_top1: Sequence[str], *, error: bool = False
) -> dict[str, Ratio]:
    """One case's share of each planner metric. A total of 0 leaves the case out of that mean."""
    ranks = [selected.index(id) + 1 for id in expected_any if id in selected]
    return {
        "coverage": Ratio(len(ranks) / len(expected_any) if expected_any else int(not error), 1),
        "top1Match": Ratio(int(bool(selected) and selected[0] in expected_top1), int(bool(expected_top1))),
        "strictTop1": Ratio(int(1 in ranks), int(bool(expected_any))),
        "meanReciprocalRank": Ratio(1 / min(ranks) if ranks else 0, int(bool(expected_any))),
        "meanSelected": Ratio(len(selected), 1),
    }


class PlanResult(Record):
    case: PlannerCase
    status: Status
    expected_any: tuple[str, ...]
    expected_top1: tuple[str, ...]
    """Both as the case has them, with aliases turned into ids."""
    impact_tags: tuple[str, ...]
    selected: tuple[str, ...]
    why: tuple[str, ...]
    """What put each of the leading skills in its place."""
    skipped: Mapping[str, Sequence[str]]
    """Why each expected skill is missing."""
    problems: tuple[Problem, ...]
    repeat: int = 0
    call: Outcome | None = None
    """What a model answered, with its tokens and cost. None when no model was asked."""
    left_out: Callable[[], Sequence[tuple[str, str]]] = tuple
    """Each skill of the catalogue that is not selected, and why. It is made on demand, because few reports show it."""

    def ratios(self) -> dict[str, Ratio]:
        return plan_ratios(self.selected, self.expected_any, self.expected_top1, error=self.status == "error")

    def to_json(self) -> Json:
        case, ratios = self.case, self.ratios()
        document: Json = {
            "name": case.name,
            "repeat": self.repeat,
            "status": self.status,
            "source": {"file": case.source.file, "line": case.source.line},
            "fingerprint": case.fingerprint(),
            "phase": case.phase,
            "prompt": case.prompt or None,
            "changedFiles": case.diff.paths,
            "impactTags": list(self.impact_tags),
            "availableContexts": list(case.contexts),
            "availableDependencies": None if case.dependencies is None else list(case.dependencies),
            "expectedAny": list(self.expected_any),
            "expectedTop1": list(self.expected_top1),
            "expectedNone": list(case.expected_none),
            "selectedIds": list(self.selected),
            "top1": self.selected[0] if self.selected else None,
            "top1Reason": self.why[0] if self.why else None,
            "coverage": ratios["coverage"].value,
            "top1Match": ratios["top1Match"].hits if self.expected_top1 else None,
            "missingExpected": [id for id in self.expected_any if id not in self.selected],
            "skipped": [{"id": id, "reasons": list(reasons)} for id, reasons in self.skipped.items()],
            "problems": [problem.to_json() for problem in self.problems],
        }
        if self.call:
            document.update(stats=dict(self.call.stats), durationMs=self.call.duration_ms, replayed=self.call.replayed)
        return document


class PlannerRun(Record, kw_only=True):
    """The result of `planner`."""

    suites: tuple[str, ...]
    origin: Origin
    ranker: str
    results: tuple[PlanResult, ...]
    """One for each case and repeat."""
    ratios: Mapping[str, Ratio]
    repeats: int = 1
    side: tuple[PlanResult, ...] = ()
    """The further plans that `--against` needed."""
    has_recordings: bool = False
    gates: tuple[Gate, ...] = ()
    warnings: tuple[str, ...] = ()
    comparison: "Comparison | None" = None

    @property
    def suite(self) -> str:
        return ", ".join(self.suites)

    @property
    def status(self) -> Status:
        """`pass`, `fail` or `error`, for which the command exits with 0, 1 or 3."""
        return outcome_of(self.gates, self.errors + sum(result.status == "error" for result in self.side))

    @property
    def errors(self) -> int:
        return sum(result.status == "error" for result in self.results)

    @property
    def case_count(self) -> int:
        return len(self.results) // self.repeats

    def usage(self) -> Json:
        """The model's replies and what they cost."""
        calls = [result.call for result in (*self.results, *self.side) if result.call]
        return {"replies": len(calls), **usage_of(calls)}

    def to_json(self) -> Json:
        """What `--json` prints and `--compare` reads."""
        document = run_json(
            "planner",
            self.status,
            self.gates,
            self.warnings,
            meta={
                "suite": self.suite,
                "suites": list(self.suites),
                "ranker": self.ranker,
                "repeats": self.repeats,
                **self.origin.to_json(),
            },
            summary={
                "cases": self.case_count,
                "errors": self.errors,
                "top1MatchCases": self.ratios["top1Match"].total // self.repeats,
                **{name: ratio.value for name, ratio in self.ratios.items()},
            },
            cases=[result.to_json() for result in self.results],
        )
        if any(result.call for result in self.results):
            document["usage"] = self.usage()
        if self.comparison:
            document["comparison"] = self.comparison.to_json()
        return document
