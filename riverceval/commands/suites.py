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
from riverceval.errors import InputError, raise_all
from riverceval.judges.base import Judge
from riverceval.judges.choosing import make_judge, undecidable, without_rubric
from riverceval.loader.inputs import Inputs, load_review_inputs
from riverceval.loader.suites.reading import CaseFilter
from riverceval.model.case import ReviewCase
from riverceval.model.review_run import ReviewRun
from riverceval.model.run import Origin
from riverceval.options import DEFAULT_CASES, Options
from riverceval.reports.report import Report
from riverceval.reports.views.suite import eval_report, fixtures_report
from riverceval.reviewers.variants import make_variants, skills_of
from riverceval.runner.plan import Plan, has_only_a_prompt, plan


def perform(options: Options, progress: Progress) -> Finished:
    inputs, planned, judge = _prepare(options)
    if options.output.show_prompt:
        from riverceval.runner.prompts import shown_prompt

        return Finished(shown_prompt(planned.trials, options.output.show_prompt))
    if not (options.comparison.against or options.comparison.ablate):
        return _run(inputs, planned, judge, Caller(options, progress), lambda run: run)
    from riverceval.commands.sides import with_side

    with with_side(planned, inputs.catalogues.values(), options) as (planned, use_side):
        return _run(inputs, planned, judge, Caller(options, progress), use_side)


def _run(
    inputs: Inputs[ReviewCase], planned: Plan, judge: Judge, caller: Caller, use_side: Callable[[ReviewRun], ReviewRun]
) -> Finished:
    options = caller.options
    baseline = None
    if options.comparison.baseline:
        from riverceval.commands import baselines

        baseline = baselines.load_baseline(options, inputs, "review", (each.name for each in planned.variants))
    check_report_paths(
        options,
        lambda: [
            *inputs.files(),
            *files_read_by(planned, inputs.cases, inputs.case_names, caller),
            *judge.files_read(),
        ],
        baseline.file if baseline else "",
    )
    if options.calls.dry_run:
        return Finished(dry_run(planned, judge, caller))
    origin = origin_of(options, inputs.catalogues.get(options.skills.folders, planned.variants[0].catalogue).skills)
    run = use_side(run_plan(planned, judge, caller, inputs.suite_names, origin))
    run = run.replace(skills_without_cases=inputs.skills_without_cases)
    return conclude(run, partial(_report, options=options), baseline, inputs, caller)


def single_checks(options: Options) -> Iterator[tuple[ReviewCase, Callable[[], Report]]]:
    """Each case with a function that runs it alone, for a test runner."""
    inputs, planned, judge = _prepare(options)
    trials = defaultdict(list)
    for trial in planned.trials:
        trials[trial.case.name].append(trial)

    def check(name: str) -> Report:
        caller = Caller(options)
        run = run_plan(planned.replace(trials=trials[name]), judge, caller, inputs.suite_names, Origin())
        raise_all(caller.unwritten)
        return _report(run, options)

    return ((case, partial(check, case.name)) for case in inputs.cases)


def _prepare(options: Options) -> tuple[Inputs[ReviewCase], Plan, Judge]:
    if options.output.scorecard and not options.suite.cases:
        raise InputError(
            "eval needs --cases PATH", hint="name a suite with known defects, or make one with `riverceval mine`"
        )
    skill_sets = [skills_of(variant, options) for variant in options.reviewers.variants]
    case_filter = CaseFilter(
        options.output.show_prompt or options.suite.k, options.suite.limit, may_clone=not _only_reads_comments(options)
    )
    inputs = load_review_inputs(options.suite.cases, DEFAULT_CASES, skill_sets or [options.skills.folders], case_filter)
    cases = list(map(without_rubric, inputs.cases)) if options.judge.skip_rubrics else inputs.cases
    variants = make_variants(options, inputs.catalogues, cases, inputs.case_names)
    judge = make_judge(options, some_defects_lack_a_file=any(suite.some_defects_lack_a_file for suite in inputs.suites))
    judged = [
        case for case in cases if not (case.own_skill and all(has_only_a_prompt(case, each) for each in variants))
    ]
    errors = [*inputs.errors, *undecidable([] if options.output.show_prompt else judged, judge, options)]
    if any(case.pull_request for case in cases) and any(each.reviewer.reads_the_change for each in variants):
        from riverceval.loader.changes import with_change  # git is slow to load

        raise_all(errors)
        cases = [with_change(case) if case.pull_request else case for case in cases]
    planned = plan(cases, variants, options, errors)
    warnings = [
        *inputs.warnings,
        *(warning for suite in inputs.suites for warning in suite.warnings),
        *planned.warnings,
    ]
    return inputs, planned.replace(warnings=warnings), judge


def _only_reads_comments(options: Options) -> bool:
    """Hosted bots are scored without a clone, and so is saved output beside them."""
    kinds = {variant.reviewer.partition(":")[0] for variant in options.reviewers.variants}
    return kinds - {"saved"} == {"github"}


def _report(run: ReviewRun, options: Options) -> Report:
    view = eval_report if options.output.scorecard else fixtures_report
    return view(run, show_held_out=options.output.show_held_out)
