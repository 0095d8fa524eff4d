"""The commands as functions. They print nothing, raise InputError for bad input, and return the run.

This package is the only place that puts a run together: the command line and the pytest plugin call it too.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from riverceval.errors import InputError

if TYPE_CHECKING:
    from riverceval.commands import keywords as takes
    from riverceval.model.audit_run import AuditRun
    from riverceval.model.comparison import CompareRun
    from riverceval.model.forecast import Forecast
    from riverceval.model.planner_run import PlannerRun
    from riverceval.model.review_run import ReviewRun

__all__ = [
    "AuditRun",
    "CompareRun",
    "Forecast",
    "InputError",
    "PlannerRun",
    "ReviewRun",
    "compare",
    "run_audit",
    "run_eval",
    "run_fixtures",
    "run_planner",
    "run_review",
]
_RESULT_MODULES = {
    "AuditRun": "audit_run",
    "CompareRun": "comparison",
    "Forecast": "forecast",
    "PlannerRun": "planner_run",
    "ReviewRun": "review_run",
}


@overload
def run_fixtures(cases: takes.Paths = ..., **options: Unpack[takes.Fixtures]) -> ReviewRun: ...
@overload
def run_fixtures(
    cases: takes.Paths = ..., *, dry_run: Literal[True], **options: Unpack[takes.Fixtures]
) -> Forecast: ...
def run_fixtures(cases: takes.Paths = (), **options: Any) -> Any:
    """Check review output case by case, as `riverceval fixtures` does. Keywords mean what the flags do."""
    return _run("fixtures", cases=cases, **options)


@overload
def run_eval(cases: takes.Paths = ..., **options: Unpack[takes.Eval]) -> ReviewRun: ...
@overload
def run_eval(cases: takes.Paths = ..., *, dry_run: Literal[True], **options: Unpack[takes.Eval]) -> Forecast: ...
def run_eval(cases: takes.Paths = (), **options: Any) -> Any:
    """Score reviewers against known answers, as `riverceval eval` does. `tools` maps names to shell commands."""
    return _run("eval", cases=cases, **options)


@overload
def run_review(**options: Unpack[takes.Review]) -> ReviewRun: ...
@overload
def run_review(*, dry_run: Literal[True], **options: Unpack[takes.Review]) -> Forecast: ...
def run_review(**options: Any) -> Any:
    """Run the skills on one change, as `riverceval review` does. `--from` is `from_`."""
    return _run("review", **options)


@overload
def run_planner(dataset: takes.Paths = ..., **options: Unpack[takes.Planner]) -> PlannerRun: ...
@overload
def run_planner(
    dataset: takes.Paths = ..., *, dry_run: Literal[True], **options: Unpack[takes.Planner]
) -> Forecast: ...
def run_planner(dataset: takes.Paths = (), **options: Any) -> Any:
    """Score skill selection, as `riverceval planner` does."""
    return _run("planner", dataset=dataset, **options)


def run_audit(cases: takes.Paths = (), dataset: takes.Paths = (), **options: Unpack[takes.Audit]) -> AuditRun:
    """Test the suites themselves, as `riverceval audit` does."""
    run: AuditRun = _run("audit", cases=cases, dataset=dataset, **options)
    return run


def compare(before: takes.Run, after: takes.Run | None = None, **options: Unpack[takes.Compare]) -> CompareRun:
    """Compare two runs, saved or just made, as `riverceval compare` does. Given one, compare its reviewers."""
    run: CompareRun = _run("compare", [before] if after is None else [before, after], **options)
    return run


def _run(command: str, runs: list[takes.Run] | None = None, /, **options: Any) -> Any:
    from riverceval.commands.commands import perform
    from riverceval.commands.keywords import options_from

    finished = perform(options_from(command, options).replace(runs=tuple(runs or ())))
    finished.raise_if_unwritten()
    return finished.run


def __getattr__(name: str) -> object:
    # Loaded on first use, like the commands themselves, so that each command pays only for its own.
    if name in _RESULT_MODULES:
        return getattr(import_module(f"riverceval.model.{_RESULT_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
