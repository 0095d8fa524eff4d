"""Which planner a run has, and the options that only a model as the planner can use."""

from collections.abc import Mapping
from typing import Any

from riverceval.errors import InputError
from riverceval.options import MODEL_PREFIXES
from riverceval.text import suggest_or_list

_FOR_A_MODEL = ("repeat", "max-tokens", "temperature", "price", "recordings", "replay", "refresh", "dry-run", "prune")


def planner_options(merged: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that this planner cannot use are dropped, since they may be meant for another. Flags are refused."""
    options = dict(merged)
    if _names_a_model(options) and options.get("planner-command"):
        if ("ranker" in given) == ("planner-command" in given):
            cause = f"--ranker {options['ranker']} and --planner-command name two planners"
            raise InputError(cause, hint="keep one, or run twice and compare the runs")
        del options["planner-command" if "ranker" in given else "ranker"]
    if _names_a_model(options):
        model = options["ranker"].partition(":")[2]
        for name, _ in given.get("price", ()):
            if name != model:
                cause = f'--price names "{name}", which is not in this run'
                raise InputError(cause, hint=suggest_or_list(name, [model]))
        return options
    for name in _FOR_A_MODEL:
        if given.get(name, False) is not False:  # a switch that is turned off asks for nothing
            who = "--planner-command" if options.get("planner-command") else "a built-in ranker"
            hint = "leave it out, or plan with --ranker openai:MODEL or anthropic:MODEL"
            raise InputError(f"--{name} is for a model, and does nothing for {who}", hint=hint)
    return {name: value for name, value in options.items() if name not in _FOR_A_MODEL}


def _names_a_model(options: Mapping[str, Any]) -> bool:
    return str(options.get("ranker")).startswith(MODEL_PREFIXES)
