"""`planner`: which skills are selected for the cases of some datasets."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from riverceval.calls.caller import Caller, Progress
from riverceval.commands.concluding import conclude
from riverceval.commands.finishing import Finished
from riverceval.commands.origin import origin_of
from riverceval.commands.report_paths import check_report_paths
from riverceval.errors import raise_all
from riverceval.loader.inputs import Inputs, load_inputs, or_default
from riverceval.loader.suites.reading import CaseFilter
from riverceval.loader.suites.river import load_dataset
from riverceval.model.case import PlannerCase
from riverceval.model.planner_run import PlanResult
from riverceval.model.run import Origin
from riverceval.options import DEFAULT_DATASET, Options
from riverceval.reports.report import Report
from riverceval.reports.views.planner import planner_report
from riverceval.runner.planner import Planner

if TYPE_CHECKING:
    from riverceval.commands.planner_against import OldPlanner
    from riverceval.runner.planner_model import ModelPlanner


def perform(options: Options, progress: Progress) -> Finished:
    inputs, planner = _prepare(options)
    if not options.comparison.against:
        return _run(inputs, planner, Caller(options, progress), None)
    from riverceval.commands.against import at_ref
    from riverceval.commands.planner_against import old_planner

    with at_ref(options, [planner.catalogue]) as old:
        return _run(inputs, planner, Caller(options, progress), old_planner(planner, inputs.cases, old))


def _run(inputs: Inputs[PlannerCase], planner: Planner, caller: Caller, old: "OldPlanner | None") -> Finished:
    options = caller.options
    baseline = None
    if options.comparison.baseline:
        from riverceval.commands import baselines

        baseline = baselines.load_baseline(options, inputs, "planner", ["planner"])
    check_report_paths(
        options, lambda: [*inputs.files(), *_files_of_planner(caller)], baseline.file if baseline else ""
    )
    if options.calls.dry_run:
        from riverceval.runner.planner_model import forecast

        sides = [(planner, inputs.cases), *([(old.planner, old.differing)] if old else [])]
        return Finished(forecast([(_model(each), cases) for each, cases in sides], caller))
    origin = origin_of(options, planner.catalogue.skills)
    run = planner.summarise(_plans(planner, inputs.cases, caller), inputs.suite_names, origin, caller.warnings)
    if old:
        run = old.compared_with(run, _plans(old.planner, old.differing, caller))
    return conclude(run, planner_report, baseline, inputs, caller)


def single_checks(options: Options) -> Iterator[tuple[PlannerCase, Callable[[], Report]]]:
    """Each case with a function that runs it alone, for a test runner."""
    inputs, planner = _prepare(options)

    def check(case: PlannerCase) -> Report:
        caller = Caller(options)
        run = planner.summarise(_plans(planner, [case], caller), inputs.suite_names, Origin(), caller.warnings)
        raise_all(caller.unwritten)
        return planner_report(run)

    return ((case, partial(check, case)) for case in inputs.cases)


def _prepare(options: Options) -> tuple[Inputs[PlannerCase], Planner]:
    paths = or_default(options.suite.dataset, DEFAULT_DATASET)
    inputs = load_inputs(
        load_dataset, paths, [options.skills.folders], CaseFilter(options.suite.k, options.suite.limit)
    )
    raise_all(inputs.errors)
    return inputs, Planner(inputs.catalogues[options.skills.folders], options)


def _plans(planner: Planner, cases: Sequence[PlannerCase], caller: Caller) -> list[PlanResult]:
    if planner.options.planner.ranker_is_a_model:
        return _model(planner).plan(cases, caller)
    if not planner.options.planner.command:
        return list(map(planner.plan, cases))
    from riverceval.runner.planner_command import plan_by_command

    return plan_by_command(planner, cases, caller)


def _model(planner: Planner) -> "ModelPlanner":
    from riverceval.runner.planner_model import ModelPlanner

    return ModelPlanner(planner)


def _files_of_planner(caller: Caller) -> Iterator[Path]:
    from riverceval.reviewers.command_inputs import CommandInputs

    yield from CommandInputs(caller.options.planner.command, Path.cwd(), None).files()
    if caller.options.calls.recordings:
        yield from caller.recordings.files()
