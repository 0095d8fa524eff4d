"""From the options of a command that makes a run to that run, with its reports written and its place in the history."""

import os
import time
from importlib import import_module

from riverceval.calls.caller import Progress, no_progress
from riverceval.commands.finishing import Finished
from riverceval.options import Options
from riverceval.options.values import asks_a_model

_MODULES = {"fixtures": "suites", "eval": "suites", "planner": "suites"}
"""Each other command has a module of its name. Only the one in use is imported."""


def perform(options: Options, progress: Progress = no_progress) -> Finished:
    if _is_kept(options):  # named before it runs, because its reports give commands with the id
        options = options.replace(history=options.history.replace(run_id=os.urandom(4).hex()))
    if options.github.comment and not options.calls.dry_run:
        from riverceval.github.commenting import prepare_comment

        options = prepare_comment(options)
    module = "pull_request" if options.change.pr else _MODULES.get(options.command, options.command)
    started = time.monotonic()
    finished: Finished = import_module(f"riverceval.commands.{module}").perform(options, progress)
    if not options.history.run_id:
        return finished
    from riverceval.commands.history import save_to_history

    return save_to_history(finished, options, time.monotonic() - started)


def _is_kept(options: Options) -> bool:
    """Whether the run goes into the history."""
    if options.calls.dry_run or options.output.show_prompt:
        return False
    if options.history.save is not None:
        return options.history.save
    if options.history.label:
        return True
    is_from_python = options.output.stdout is None
    # The page's commands for triage need the run.
    offers_triage = options.command == "fixtures" and "html" in options.output.formats
    return not is_from_python and (options.command in ("review", "eval") or offers_triage or _asks_a_model(options))


def _asks_a_model(options: Options) -> bool:
    specs = (options.planner.ranker, options.judge.spec, *(variant.reviewer for variant in options.reviewers.variants))
    return any(map(asks_a_model, specs)) and not options.calls.replay
