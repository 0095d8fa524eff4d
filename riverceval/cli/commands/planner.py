from riverceval.cli import values
from riverceval.cli.arguments import Arguments, at_most_one_operand
from riverceval.cli.outputs import Outputs, files_of
from riverceval.core.case import PlannerCase
from riverceval.core.planner_run import PlannerRun
from riverceval.errors import InputError
from riverceval.loader.inputs import DEFAULT_DATASET, load_inputs
from riverceval.loader.suites.reading import Suite, Wanted
from riverceval.loader.suites.river import load_dataset
from riverceval.reports.views.planner import planner_report
from riverceval.runners.planner import Planner, PlannerOptions


def run(arguments: Arguments) -> int:
    planner, suite = prepare(arguments)
    baseline = None
    if arguments.compare:
        from riverceval.runners.baselines import baseline_for, with_comparison

        baseline = baseline_for(arguments.compare, suite, "planner", ["planner"])
    outputs = Outputs(
        arguments, files_of(suite, planner.catalogue.skills), baseline=baseline.file if baseline else None
    )
    result = plan(planner, suite, arguments)
    if baseline:
        result = with_comparison(result, baseline, significant=arguments.significant)
    return outputs.finish(planner_report(result), {"json": result.to_json})


def prepare(arguments: Arguments) -> tuple[Planner, Suite[PlannerCase]]:
    folder = at_most_one_operand(arguments)
    if folder is not None and "dataset" in arguments.flags:
        raise InputError("the dataset is named twice", hint="give DIR or --dataset DIR")
    path = arguments.dataset or DEFAULT_DATASET if folder is None else values.path(folder)
    suite, catalogue = load_inputs(load_dataset, path, arguments.skills, Wanted(arguments.k or "", arguments.limit))
    options = PlannerOptions(
        ranker=arguments.ranker,
        model_hint=arguments.model_hint,
        excluded_tags=arguments.excluded_tags,
        min_coverage=arguments.min_coverage,
        min_top1=arguments.min_top1,
    )
    return Planner(catalogue, options), suite.checked()


def plan(planner: Planner, suite: Suite[PlannerCase], arguments: Arguments) -> PlannerRun:
    if not arguments.planner_command:
        return planner.run(suite)
    from riverceval.runners.planner_command import run_command

    return run_command(planner, suite, arguments.planner_command, arguments.timeout, arguments.jobs)
