"""From a Config to a finished run, with its report files written and its place in the history."""

import os
import time
from importlib import import_module

from riverceval.calls.caller import Progress, no_progress
from riverceval.commands.finishing import Finished
from riverceval.config import Config
from riverceval.config.variants import model_of

_MODULES = {
    "fixtures": "suites",
    "eval": "suites",
    "review": "changes",
    "planner": "planner",
    "audit": "audits",
    "compare": "comparisons",
}


def perform(config: Config, progress: Progress = no_progress) -> Finished:
    if _is_kept(config):  # named before it runs, because its reports give commands with the id
        config = config.replace(run_id=os.urandom(4).hex())
    started = time.monotonic()
    finished: Finished = import_module(f"riverceval.commands.{_MODULES[config.command]}").perform(config, progress)
    if not config.run_id:
        return finished
    from riverceval.commands.history_saving import keep

    return keep(finished, config, time.monotonic() - started)


def _is_kept(config: Config) -> bool:
    if config.dry_run or config.show_prompt:
        return False
    if config.save is not None:
        return config.save
    is_from_python = config.stdout is None
    return bool(config.label) or (
        not is_from_python and (config.command in ("review", "eval") or _asks_a_model(config))
    )


def _asks_a_model(config: Config) -> bool:
    return not config.replay and (
        config.ranker_is_a_model or ":" in config.judge or any(map(model_of, config.variants))
    )
