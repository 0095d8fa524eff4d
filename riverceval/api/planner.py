"""`planner`: which skills are selected for the cases of some datasets."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from riverceval.api.finishing import Finished, check_report_paths, finish, origin_of
from riverceval.calls.caller import Caller, Progress
from riverceval.config import DEFAULT_DATASET, Config
from riverceval.core.case import PlannerCase
from riverceval.core.planner_run import PlanResult
from riverceval.core.run import Origin
from riverceval.errors import raise_all
from riverceval.loader.inputs import Inputs, load_inputs, or_default
from riverceval.loader.suites.reading import CaseFilter
from riverceval.loader.suites.river import load_dataset
from riverceval.pipeline.planner import Planner
from riverceval.reports.report import Report
from riverceval.reports.views.planner import planner_report


def perform(config: Config, progress: Progress) -> Finished:
    inputs, planner = _prepare(config)
    baseline = None
    if config.compare:
        from riverceval.api import baselines  # the statistics are slow to load

        baseline = baselines.load_baseline(config, inputs, "planner", ["planner"])
    check_report_paths(config, lambda: [*inputs.files(), *_files_of_command(config)], baseline.file if baseline else "")
    origin = origin_of(config, planner.catalogue.skills)
    run = planner.summarise(_plans(planner, inputs.cases, Caller(config, progress)), inputs.suite_names, origin)
    if not baseline:
        return finish(config, planner_report(run))
    run = baselines.with_comparison(run, baseline, inputs, config)
    why_keep = baselines.why_keep(baseline, run, config)
    return finish(config, planner_report(run), keep=baseline.file if why_keep else "", why=why_keep)


def single_checks(config: Config) -> Iterator[tuple[PlannerCase, Callable[[], Report]]]:
    """Each case with a function that runs it alone, for a test runner."""
    inputs, planner = _prepare(config)

    def check(case: PlannerCase) -> Report:
        return planner_report(planner.summarise(_plans(planner, [case], Caller(config)), inputs.suite_names, Origin()))

    return ((case, partial(check, case)) for case in inputs.cases)


def _prepare(config: Config) -> tuple[Inputs[PlannerCase], Planner]:
    paths = or_default(config.dataset, DEFAULT_DATASET)
    inputs = load_inputs(load_dataset, paths, [config.skills], CaseFilter(config.k, config.limit))
    raise_all(inputs.errors)
    return inputs, Planner(inputs.catalogues[config.skills], config)


def _plans(planner: Planner, cases: Sequence[PlannerCase], caller: Caller) -> list[PlanResult]:
    if not planner.config.planner_command:
        return list(map(planner.plan, cases))
    from riverceval.pipeline.planner_command import plan_by_command  # subprocess is slow to load

    return plan_by_command(planner, cases, caller)


def _files_of_command(config: Config) -> Iterator[Path]:
    from riverceval.reviewers.command_inputs import CommandInputs

    return CommandInputs(config.planner_command, Path.cwd(), None).files()
