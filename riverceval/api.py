"""The commands as functions. They print nothing, raise InputError for bad input, and return the run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from riverceval.core.planner_run import PlannerRun
from riverceval.core.review_run import ReviewRun
from riverceval.core.skill import LANGUAGES, PHASES
from riverceval.core.text import suggest_or_list
from riverceval.errors import InputError
from riverceval.loader.inputs import DEFAULT_CASES, DEFAULT_DATASET, load_inputs
from riverceval.loader.suites import load_suite
from riverceval.loader.suites.river import load_dataset
from riverceval.planning.rankers import RANKERS
from riverceval.reviewers.choices import Choices
from riverceval.runners.baselines import baseline_for, with_comparison
from riverceval.runners.planner import Planner, PlannerOptions
from riverceval.runners.review import ReviewJob, ReviewOptions
from riverceval.scoring.checks import Standard

__all__ = ["InputError", "PlannerRun", "ReviewRun", "run_eval", "run_fixtures", "run_planner"]

Folders = str | Path | Sequence[str | Path]


def run_fixtures(
    cases: str | Path = DEFAULT_CASES,
    *,
    skills: Folders = (),
    phase: str | None = None,
    lang: str = "en",
    compare: str | Path | None = None,
) -> ReviewRun:
    """Check the skills' rules case by case, as `riverceval fixtures` does. Arguments mean what the flags do."""
    options = ReviewOptions(
        command="fixtures",
        reviewers=Choices(lang=_one_of(lang, LANGUAGES)),
        standard=Standard(format_check=True),
        phase=phase and _one_of(phase, PHASES),
    )
    return _review(cases, skills, options, compare)


def run_eval(
    cases: str | Path,
    *,
    reviewers: Sequence[str] = (),
    tools: Mapping[str, str] | None = None,
    skills: Folders = (),
    compare: str | Path | None = None,
) -> ReviewRun:
    """Score reviewers against known answers, as `riverceval eval` does. `tools` maps names to shell commands."""
    specs = [*([reviewers] if isinstance(reviewers, str) else reviewers), *(tools or ())]
    return _review(
        cases, skills, ReviewOptions(command="eval", reviewers=Choices(specs=specs, tools=tools or {})), compare
    )


def run_planner(
    dataset: str | Path = DEFAULT_DATASET,
    *,
    skills: Folders = (),
    ranker: str = "tags",
    min_coverage: float = 1.0,
    min_top1: float | None = None,
    compare: str | Path | None = None,
) -> PlannerRun:
    """Score skill selection, as `riverceval planner` does. Arguments mean what the flags do."""
    suite, catalogue = load_inputs(load_dataset, Path(dataset), _listed(skills))
    options = PlannerOptions(ranker=_one_of(ranker, RANKERS), min_coverage=min_coverage, min_top1=min_top1)
    run = Planner(catalogue, options).run(suite)
    return with_comparison(run, baseline_for(Path(compare), suite, "planner", ["planner"])) if compare else run


def _review(cases: str | Path, skills: Folders, options: ReviewOptions, compare: str | Path | None) -> ReviewRun:
    job = ReviewJob(*load_inputs(load_suite, Path(cases), _listed(skills)), options)
    baseline = (
        baseline_for(Path(compare), job.suite, "review", (each.name for each in job.reviewers)) if compare else None
    )
    return with_comparison(job.run(), baseline) if baseline else job.run()


def _listed(folders: Folders) -> Sequence[str | Path]:
    return [folders] if isinstance(folders, str | Path) else folders


def _one_of(word: str, known: Sequence[str]) -> str:
    if word not in known:
        raise InputError(f'unknown value "{word}"', hint=suggest_or_list(word, known))
    return word
