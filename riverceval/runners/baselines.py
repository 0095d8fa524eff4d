"""Holds a run against a baseline."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from riverceval.core.comparison import Comparison, SavedRun
from riverceval.core.planner_run import PlannerRun
from riverceval.core.review_run import ReviewRun
from riverceval.errors import InputError
from riverceval.loader.runs import load_run, reduce_run
from riverceval.loader.suites.reading import Case, Suite
from riverceval.scoring.comparison import compare_runs, comparison_gate, paired_reviewers

Run = TypeVar("Run", PlannerRun, ReviewRun)


def baseline_for(path: Path, suite: Suite[Case], kind: str, reviewers: Iterable[str]) -> SavedRun:
    """Read before the run, so that a baseline which cannot be compared costs no call."""
    nearby = (suite.path if suite.path.is_dir() else suite.path.parent) / path
    baseline = load_run(nearby if not path.exists() and nearby.exists() else path)
    if baseline.kind != kind:
        raise InputError(f"is a {baseline.kind} run, not a {kind} run", file=baseline.file, hint="save one with --out")
    paired_reviewers(baseline, dict.fromkeys(reviewers, tuple(case.name for case in suite.cases)))
    return baseline


def with_comparison(run: Run, baseline: SavedRun, *, significant: bool = False) -> Run:
    # Through its JSON, so that a live run is compared exactly as a saved one would be.
    comparison: Comparison = compare_runs(baseline, reduce_run(run.to_json(), run.suite))
    return run._replace(
        comparison=comparison,
        gates=(*run.gates, comparison_gate(comparison, significant=significant)),
        warnings=(*run.warnings, *comparison.warnings),
    )
