"""From a Options to a finished run, with its report files written and its place in the history."""

import os
import time
from importlib import import_module

from riverceval.calls.caller import Progress, no_progress
from riverceval.commands.finishing import Finished
from riverceval.options import Options, model_of

_MODULES = {
    "fixtures": "suites",
    "eval": "suites",
    "review": "changes",
    "planner": "planner",
    "audit": "audits",
    "compare": "comparisons",
}


def perform(options: Options, progress: Progress = no_progress) -> Finished:
    if _is_kept(options):  # named before it runs, because its reports give commands with the id
        options = options.replace(history=options.history.replace(run_id=os.urandom(4).hex()))
    started = time.monotonic()
    finished: Finished = import_module(f"riverceval.commands.{_MODULES[options.command]}").perform(options, progress)
    if not options.history.run_id:
        return finished
    from riverceval.commands.history_saving import keep

    return keep(finished, options, time.monotonic() - started)


def _is_kept(options: Options) -> bool:
    if options.calls.dry_run or options.output.show_prompt:
        return False
    if options.history.save is not None:
        return options.history.save
    is_from_python = options.output.stdout is None
    return bool(options.history.label) or (
        not is_from_python and (options.command in ("review", "eval") or _asks_a_model(options))
    )


def _asks_a_model(options: Options) -> bool:
    return not options.calls.replay and (
        options.planner.ranker_is_a_model or ":" in options.judge.spec or any(map(model_of, options.reviewers.variants))
    )
