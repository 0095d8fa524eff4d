"""Scores someone else's planner: a command that reads a change and prints skill ids, best first."""

import json
import os
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from riverceval.calls import processes
from riverceval.calls.attempts import Failure, failure
from riverceval.calls.execution import Task, execute
from riverceval.core.case import PlannerCase
from riverceval.core.planner_run import PlannerRun, PlanResult
from riverceval.core.reply import Reply
from riverceval.core.secrets import hide_in_log
from riverceval.core.skill import Catalogue
from riverceval.core.text import clip
from riverceval.errors import ReviewerError
from riverceval.loader.suites.reading import Suite
from riverceval.loader.text import decode
from riverceval.parsers.fields import unreadable
from riverceval.parsers.json_text import json_values
from riverceval.planning.impact import impact_tags
from riverceval.planning.selection import excluded_by
from riverceval.runners.planner import Planner


def run_command(
    planner: Planner, suite: Suite[PlannerCase], command: str, timeout: float, jobs: int | None
) -> PlannerRun:
    processes.require_process_groups()
    cases = suite.checked().cases
    offered = [
        each.metadata() for each in planner.catalogue.skills if not excluded_by(each, planner.options.excluded_tags)
    ]
    tasks = [Task(partial(_ask, command, case, offered, timeout)) for case in cases]
    with closing(execute(tasks, jobs=jobs)) as outcomes:
        results = {index: _result(planner, cases[index], outcome) for index, outcome in outcomes}
    return planner.summarise(suite, "command", [results[index] for index in range(len(cases))])


def _ask(command: str, case: PlannerCase, skills: list[dict[str, object]], timeout: float) -> Reply:
    question = {
        "phase": case.phase,
        "changedFiles": case.diff.paths,
        "diff": case.diff.text,
        "availableContexts": case.contexts,
        "availableDependencies": case.dependencies,
        "skills": skills,
    }
    with tempfile.TemporaryDirectory(prefix="riverceval-") as scratch:
        stdin = Path(scratch, "question.json")
        stdin.write_text(json.dumps(question), encoding="ascii")
        done = processes.run_shell(command, stdin=stdin, cwd=Path.cwd(), env=os.environ, timeout=timeout)
    if done.exit_code:
        raise ReviewerError(done.ending)
    return Reply(text=decode(done.stdout, lenient=True), ending=done.stderr_end)


def _result(planner: Planner, case: PlannerCase, outcome: Reply | Failure) -> PlanResult:
    impact = impact_tags(case.diff)
    if isinstance(outcome, Reply):
        try:
            return planner.judge(case, impact, _ids(outcome, planner.catalogue))
        except ReviewerError as error:
            outcome = failure(error)
    return planner.judge(case, impact, [])._replace(status="error", problems=(outcome.problem,), skipped={})


def _ids(reply: Reply, catalogue: Catalogue) -> list[str]:
    try:
        values = json_values(reply.text)
    except RecursionError:
        values = []
    if len(values) != 1 or not isinstance(values[0], list) or not all(isinstance(id, str) for id in values[0]):
        raise unreadable(f'it is not a JSON array of ids: "{clip(hide_in_log(reply.text.strip()), 160)}"{reply.ending}')
    for name in values[0]:
        if not catalogue.find(name):
            raise unreadable(f'it names the unknown skill "{clip(name, 100)}"; {catalogue.hint_for(name)}')
    return list(dict.fromkeys(map(catalogue.id_of, values[0])))
