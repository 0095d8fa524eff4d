"""Scores someone else's planner: a command that reads a change and prints skill ids, best first."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from riverceval.calls import processes
from riverceval.calls.call import Call
from riverceval.calls.caller import Caller
from riverceval.errors import ReviewerError
from riverceval.model.case import PlannerCase
from riverceval.model.planner_run import PlanResult
from riverceval.model.reply import Failure, Outcome, Reply
from riverceval.planning.selection import excluded_by
from riverceval.runner.planner import Planner
from riverceval.runner.planner_replies import ids_in


def plan_by_command(planner: Planner, cases: Sequence[PlannerCase], caller: Caller) -> list[PlanResult]:
    options = planner.options
    offered = [
        each.metadata() for each in planner.catalogue.skills if not excluded_by(each, options.skills.excluded_tags)
    ]
    calls = [
        Call(
            partial(_ask, options.planner.command, case, offered, options.calls.timeout),
            processes.require_process_groups,
        )
        for case in cases
    ]
    return [_result(planner, case, outcome) for case, outcome in zip(cases, caller.answer(calls), strict=True)]


def _ask(command: str, case: PlannerCase, skills: list[dict[str, object]], timeout: float) -> Reply:
    question = {
        "phase": case.phase,
        "prompt": case.prompt or None,
        "changedFiles": case.diff.paths,
        "diff": case.diff.text,
        "availableContexts": case.contexts,
        "availableDependencies": case.dependencies,
        "skills": skills,
    }
    return processes.ask_command(command, json.dumps(question), timeout, Path.cwd())


def _result(planner: Planner, case: PlannerCase, outcome: Outcome) -> PlanResult:
    if isinstance(outcome, Reply):
        try:
            return planner.judge(case, ids_in(outcome, planner.catalogue))
        except ReviewerError as error:
            outcome = Failure.of(error)
    return planner.failed(case, outcome.problem)
