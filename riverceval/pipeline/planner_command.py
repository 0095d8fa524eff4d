"""Scores someone else's planner: a command that reads a change and prints skill ids, best first."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from riverceval.calls import processes
from riverceval.calls.call import Call
from riverceval.calls.caller import Caller
from riverceval.core.case import PlannerCase
from riverceval.core.planner_run import PlanResult
from riverceval.core.reply import Failure, Outcome, Reply
from riverceval.core.secrets import hide_in_log
from riverceval.core.skill import Catalogue
from riverceval.core.text import clip
from riverceval.errors import ReviewerError
from riverceval.parsers.fields import unreadable
from riverceval.parsers.json_text import json_values
from riverceval.pipeline.planner import Planner
from riverceval.planning.impact import impact_tags
from riverceval.planning.selection import excluded_by


def plan_by_command(planner: Planner, cases: Sequence[PlannerCase], caller: Caller) -> list[PlanResult]:
    config = planner.config
    offered = [each.metadata() for each in planner.catalogue.skills if not excluded_by(each, config.excluded_tags)]
    calls = [
        Call(partial(_ask, config.planner_command, case, offered, config.timeout), processes.require_process_groups)
        for case in cases
    ]
    return [_result(planner, case, outcome) for case, outcome in zip(cases, caller.answer(calls), strict=True)]


def _ask(command: str, case: PlannerCase, skills: list[dict[str, object]], timeout: float) -> Reply:
    question = {
        "phase": case.phase,
        "changedFiles": case.diff.paths,
        "diff": case.diff.text,
        "availableContexts": case.contexts,
        "availableDependencies": case.dependencies,
        "skills": skills,
    }
    return processes.ask_command(command, json.dumps(question), timeout, Path.cwd())


def _result(planner: Planner, case: PlannerCase, outcome: Outcome) -> PlanResult:
    impact = impact_tags(case.diff)
    if isinstance(outcome, Reply):
        try:
            return planner.judge(case, impact, _ids(outcome, planner.catalogue))
        except ReviewerError as error:
            outcome = Failure.of(error)
    return planner.judge(case, impact, [])._replace(status="error", problems=(outcome.problem,), skipped={})


def _ids(reply: Reply, catalogue: Catalogue) -> list[str]:
    try:
        values = json_values(reply.text)
    except RecursionError:
        values = []
    if len(values) != 1 or not isinstance(values[0], list) or not all(isinstance(id, str) for id in values[0]):
        cause = f'it is not a JSON array of ids: "{clip(hide_in_log(reply.text.strip()), 160)}"'
        raise unreadable(f"{cause}; {reply.ending}" if reply.ending else cause)
    for name in values[0]:
        if not catalogue.find(name):
            raise unreadable(f'it names the unknown skill "{clip(name, 100)}"; {catalogue.hint_for(name)}')
    return list(dict.fromkeys(map(catalogue.id_of, values[0])))
