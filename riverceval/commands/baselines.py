"""Holds a run against a baseline, and says when it must not replace that baseline."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from riverceval.commands.history_lookup import load_file_or_id
from riverceval.errors import InputError
from riverceval.loader.inputs import Inputs, names_in
from riverceval.loader.runs import reduce_run
from riverceval.loader.suites.reading import Case
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.comparison import Comparison
from riverceval.model.planner_run import PlannerRun
from riverceval.model.review_run import ReviewRun
from riverceval.model.saved_run import SavedRun
from riverceval.options import Options
from riverceval.scoring.comparison import compare_runs, comparison_gate, paired_reviewers

Run = TypeVar("Run", PlannerRun, ReviewRun)

_HOW_TO_ACCEPT = "--out alone accepts the new results (with --no-compare, if the settings compare)"


def load_baseline(options: Options, inputs: Inputs[Case], kind: str, reviewers: Iterable[str]) -> SavedRun:
    """Read before the run, so that a baseline which cannot be compared costs no call."""
    path: Path = options.comparison.baseline or Path()
    folders: list[Path] = [suite.path if suite.path.is_dir() else suite.path.parent for suite in inputs.suites]
    places = [path, *(folder / path for folder in folders)]
    baseline = load_file_or_id(next((place for place in places if place.exists()), path))
    if baseline.kind != kind:
        cause = "is a planner run" if baseline.kind == "planner" else "is a run of fixtures, eval or review"
        hint = f"save a baseline with `riverceval {options.command} --out FILE`"
        raise InputError(f"{cause}, not one of {options.command}", file=baseline.file, hint=hint)
    paired_reviewers(
        baseline, dict.fromkeys(reviewers, tuple(name for case in inputs.cases for name in _spellings(case)))
    )
    return baseline


def _spellings(case: PlannerCase | ReviewCase) -> tuple[str, str]:
    return case.source.name, f"{case.source.name} ({case.source.suite})"


def with_comparison(run: Run, baseline: SavedRun, inputs: Inputs[Case], options: Options) -> Run:
    in_the_suites = {name for _, _, name in names_in(inputs.suites)}
    # Through its JSON, so that a live run is compared exactly as a saved one would be.
    return with_gate(run, compare_runs(baseline, reduce_run(run.to_json(), run.suite), in_the_suites), options)


def with_gate(run: Run, comparison: Comparison, options: Options) -> Run:
    return run.replace(
        comparison=comparison,
        gates=(*run.gates, comparison_gate(comparison, significant=options.comparison.significant)),
        warnings=(*run.warnings, *comparison.warnings),
    )


def why_keep(baseline: SavedRun, run: Run, options: Options) -> str:
    """Why the run must not replace the baseline that it was compared with, or nothing."""
    assert run.comparison
    if run.status == "error":
        return "this run has errors"
    if run.comparison.names("regressed") or not comparison_gate(run.comparison, significant=False).passed:
        return f"the comparison does not hold; {_HOW_TO_ACCEPT}"
    lacks_a_suite = run.comparison.names("removed") and not set(baseline.suites) <= set(run.suites)
    if options.suite.is_partial or run.comparison.reviewers_gone or lacks_a_suite:
        return f"this run covers only a part of it; {_HOW_TO_ACCEPT}"
    return ""
