"""From a Config to a finished run, with its report files written."""

from importlib import import_module

from riverceval.api.finishing import Finished
from riverceval.calls.caller import Progress, no_progress
from riverceval.config import Config

_MODULES = {
    "fixtures": "suites",
    "eval": "suites",
    "review": "changes",
    "planner": "planner",
    "audit": "audits",
    "compare": "comparisons",
}


def perform(config: Config, progress: Progress = no_progress) -> Finished:
    finished: Finished = import_module(f"riverceval.api.{_MODULES[config.command]}").perform(config, progress)
    return finished
