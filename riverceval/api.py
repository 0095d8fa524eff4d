"""The commands as functions. They print nothing, raise InputError for bad input, and return the run."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from riverceval.commands.dispatch import perform
from riverceval.errors import InputError
from riverceval.model.comparison import CompareRun
from riverceval.model.improvement import ImproveRun
from riverceval.model.run import AuditRun, Forecast, PlannerRun, ReviewRun
from riverceval.options import OPTIONS
from riverceval.options.assembly import options_from
from riverceval.options.sources import keywords_of

if TYPE_CHECKING:
    import riverceval.options.keywords as keywords  # a stub, generated from the options

Paths = str | Path | Sequence[str | Path]
AnyRun = str | Path | ReviewRun | PlannerRun
"""A run that was just made, the path of a saved one, or an id from the history."""


@overload
def run_fixtures(cases: Paths = ..., **options: Unpack[keywords.Fixtures]) -> ReviewRun: ...
@overload
def run_fixtures(cases: Paths = ..., *, dry_run: Literal[True], **options: Unpack[keywords.Fixtures]) -> Forecast: ...
def run_fixtures(cases: Paths = (), **options: Any) -> Any:
    """Test skills on their cases, as `riverceval fixtures` does. Keywords mean what the flags do."""
    return _run("fixtures", cases=cases, **options)


@overload
def run_eval(cases: Paths = ..., **options: Unpack[keywords.Eval]) -> ReviewRun: ...
@overload
def run_eval(cases: Paths = ..., *, dry_run: Literal[True], **options: Unpack[keywords.Eval]) -> Forecast: ...
def run_eval(cases: Paths = (), **options: Any) -> Any:
    """Score reviewers against known answers, as `riverceval eval` does. `tools` maps names to shell commands."""
    return _run("eval", cases=cases, **options)


@overload
def run_review(**options: Unpack[keywords.Review]) -> ReviewRun: ...
@overload
def run_review(*, dry_run: Literal[True], **options: Unpack[keywords.Review]) -> Forecast: ...
def run_review(**options: Any) -> Any:
    """Run the skills on one change, as `riverceval review` does. `--from` is `from_`."""
    return _run("review", **options)


@overload
def run_planner(dataset: Paths = ..., **options: Unpack[keywords.Planner]) -> PlannerRun: ...
@overload
def run_planner(dataset: Paths = ..., *, dry_run: Literal[True], **options: Unpack[keywords.Planner]) -> Forecast: ...
def run_planner(dataset: Paths = (), **options: Any) -> Any:
    """Score skill selection, as `riverceval planner` does."""
    return _run("planner", dataset=dataset, **options)


def run_audit(cases: Paths = (), dataset: Paths = (), **options: Unpack[keywords.Audit]) -> AuditRun:
    """Test the suites themselves, as `riverceval audit` does."""
    run: AuditRun = _run("audit", cases=cases, dataset=dataset, **options)
    return run


@overload
def run_improve(
    skill: str | Path, cases: Paths = ..., dataset: Paths = ..., **options: Unpack[keywords.Improve]
) -> ImproveRun: ...
@overload
def run_improve(
    skill: str | Path,
    cases: Paths = ...,
    dataset: Paths = ...,
    *,
    dry_run: Literal[True],
    **options: Unpack[keywords.Improve],
) -> Forecast: ...
def run_improve(skill: str | Path, cases: Paths = (), dataset: Paths = (), **options: Any) -> Any:
    """Propose an edit to a skill, and test it on held-out cases, as `riverceval improve` does."""
    return _run("improve", [skill], cases=cases, dataset=dataset, **options)


def compare(before: AnyRun, after: AnyRun | None = None, **options: Unpack[keywords.Compare]) -> CompareRun:
    """Compare two runs, saved or just made, as `riverceval compare` does. Given one, compare its reviewers."""
    run: CompareRun = _run("compare", [before] if after is None else [before, after], **options)
    return run


def _run(command: str, operands: Sequence[AnyRun] = (), /, **options: Any) -> Any:
    try:
        finished = perform(options_from(command, options).replace(operands=tuple(operands)))
        finished.raise_if_unwritten()
    except InputError as error:
        error.respell({OPTIONS[name].flag: f"`{keyword}`" for keyword, name in keywords_of(command).items()})
        raise
    return finished.run
