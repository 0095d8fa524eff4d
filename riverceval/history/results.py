"""A reviewer's results are stored once, in the run's JSON. This keeps the little that it lacks, and rebuilds them."""

from collections.abc import Sequence
from typing import Any

from riverceval.model.case_result import CaseResult
from riverceval.model.finding import Finding
from riverceval.model.metrics import COUNT_KEYS, Counts
from riverceval.model.record import Json
from riverceval.model.run import Problem
from riverceval.model.verdict import JudgeCall, Ruling

_FINDING_KEYS = tuple(Finding("").to_json())


def beyond_the_json(results: Sequence[CaseResult]) -> tuple[tuple[Any, ...], ...]:
    """A column for each such field."""
    return (
        tuple([result.case for result in results]),
        tuple([result.skills for result in results]),
        tuple([result.exit_code for result in results]),
        tuple([tuple(sorted(result.unlabelled)) for result in results]),
    )


def rebuilt(cases: Sequence[Json], columns: Sequence[Sequence[Any]]) -> tuple[CaseResult, ...]:
    return tuple(_result(*row) for row in zip(cases, *columns, strict=True))


def _result(saved: Json, case: Any, skills: Any, exit_code: int, unlabelled: Sequence[int]) -> CaseResult:
    call = saved.get("judge")
    return CaseResult(
        case=case,
        repeat=saved["repeat"],
        skills=skills,
        status=saved["status"],
        problems=tuple(map(Problem.from_json, saved["problems"])),
        findings=tuple(Finding(*map(each.get, _FINDING_KEYS)) for each in saved["findings"]),
        pairs={match["expected"]: match["finding"] for match in saved["matches"]},
        unlabelled=frozenset(unlabelled),
        counts=Counts(*(saved["counts"].get(key, 0) for key in COUNT_KEYS)),
        duration_ms=saved["durationMs"],
        exit_code=exit_code,
        ending=saved.get("ending", ""),
        stats=saved["stats"],
        replayed=saved["replayed"],
        reasons={match["expected"]: match["reason"] for match in saved["matches"]},
        rulings=tuple(Ruling(each["pass"], each["reason"]) for each in saved.get("rubric", ())),
        judge_call=JudgeCall(call["stats"], call["durationMs"], call["replayed"]) if call else None,
    )
