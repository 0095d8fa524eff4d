"""`fixtures` and `eval`: variants on the cases of some suites."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from riverceval.calls.caller import Caller, Progress
from riverceval.commands.concluding import conclude
from riverceval.commands.finishing import Finished
from riverceval.commands.origin import origin_of
from riverceval.commands.report_paths import check_report_paths
from riverceval.commands.reviewing import dry_run, files_read_by, run_plan
from riverceval.config import DEFAULT_CASES, Config
from riverceval.errors import InputError, raise_all
from riverceval.judges.base import Judge
from riverceval.judges.choosing import make_judge, undecidable, without_rubric
from riverceval.loader.inputs import Inputs
from riverceval.loader.review_inputs import load_review_inputs
from riverceval.loader.suites.reading import CaseFilter
from riverceval.model.case import ReviewCase
from riverceval.model.review_run import ReviewRun
from riverceval.model.run import Origin
from riverceval.reports.report import Report
from riverceval.reports.views.suite import eval_report, fixtures_report
from riverceval.reviewers.variants import make_variants, skills_of
from riverceval.runner.plan import Plan, has_only_a_prompt, plan


def perform(config: Config, progress: Progress) -> Finished:
    inputs, planned, judge = _prepare(config)
    if config.show_prompt:
        from riverceval.runner.prompts import shown_prompt

        return Finished(shown_prompt(planned.trials, config.show_prompt))
    if not (config.against or config.ablate):
        return _run(inputs, planned, judge, Caller(config, progress), lambda run: run)
    from riverceval.commands.sides import with_side

    with with_side(planned, inputs.catalogues.values(), config) as (planned, use_side):
        return _run(inputs, planned, judge, Caller(config, progress), use_side)


def _run(
    inputs: Inputs[ReviewCase], planned: Plan, judge: Judge, caller: Caller, use_side: Callable[[ReviewRun], ReviewRun]
) -> Finished:
    config = caller.config
    baseline = None
    if config.compare:
        from riverceval.commands import baselines

        baseline = baselines.load_baseline(config, inputs, "review", (each.name for each in planned.variants))
    check_report_paths(
        config,
        lambda: [
            *inputs.files(),
            *files_read_by(planned, inputs.cases, inputs.case_names, caller),
            *judge.files_read(),
        ],
        baseline.file if baseline else "",
    )
    if config.dry_run:
        return Finished(dry_run(planned, judge, caller))
    origin = origin_of(config, inputs.catalogues.get(config.skills, planned.variants[0].catalogue).skills)
    run = use_side(run_plan(planned, judge, caller, inputs.suite_names, origin))
    run = run.replace(skills_without_cases=inputs.skills_without_cases)
    return conclude(run, partial(_report, config=config), baseline, inputs, caller)


def single_checks(config: Config) -> Iterator[tuple[ReviewCase, Callable[[], Report]]]:
    """Each case with a function that runs it alone, for a test runner."""
    inputs, planned, judge = _prepare(config)
    trials = defaultdict(list)
    for trial in planned.trials:
        trials[trial.case.name].append(trial)

    def check(name: str) -> Report:
        caller = Caller(config)
        run = run_plan(planned.replace(trials=trials[name]), judge, caller, inputs.suite_names, Origin())
        raise_all(caller.unwritten)
        return _report(run, config)

    return ((case, partial(check, case.name)) for case in inputs.cases)


def _prepare(config: Config) -> tuple[Inputs[ReviewCase], Plan, Judge]:
    if config.scorecard and not config.cases:
        raise InputError(
            "eval needs --cases PATH", hint="name a suite with known defects, or make one with `riverceval mine`"
        )
    skill_sets = [skills_of(variant, config) for variant in config.variants]
    case_filter = CaseFilter(config.show_prompt or config.k, config.limit, may_clone=not _only_reads_comments(config))
    inputs = load_review_inputs(config.cases, DEFAULT_CASES, skill_sets or [config.skills], case_filter)
    cases = list(map(without_rubric, inputs.cases)) if config.skip_rubrics else inputs.cases
    variants = make_variants(config, inputs.catalogues, cases, inputs.case_names)
    judge = make_judge(config, some_defects_lack_a_file=any(suite.some_defects_lack_a_file for suite in inputs.suites))
    judged = [
        case for case in cases if not (case.own_skill and all(has_only_a_prompt(case, each) for each in variants))
    ]
    errors = [*inputs.errors, *undecidable([] if config.show_prompt else judged, judge, config)]
    if any(case.pull_request for case in cases) and any(each.reviewer.reads_the_change for each in variants):
        from riverceval.loader.changes import with_change  # git is slow to load

        raise_all(errors)
        cases = [with_change(case) if case.pull_request else case for case in cases]
    planned = plan(cases, variants, config, errors)
    warnings = [
        *inputs.warnings,
        *(warning for suite in inputs.suites for warning in suite.warnings),
        *planned.warnings,
    ]
    return inputs, planned.replace(warnings=warnings), judge


def _only_reads_comments(config: Config) -> bool:
    """Hosted bots are scored without a clone, and so is saved output beside them."""
    kinds = {variant.reviewer.partition(":")[0] for variant in config.variants}
    return kinds - {"saved"} == {"github"}


def _report(run: ReviewRun, config: Config) -> Report:
    view = eval_report if config.scorecard else fixtures_report
    return view(run, show_held_out=config.show_held_out)
