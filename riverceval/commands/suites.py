"""`fixtures`, `eval` and `planner`: the commands that run suites, and compare them with a baseline."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from riverceval.calls.caller import Caller, Progress, Session
from riverceval.calls.journal import journal_for
from riverceval.calls.responders import NEEDS_A_DIFF, Kind
from riverceval.commands.finishing import (
    Finished,
    KeptBaseline,
    check_report_paths,
    settle_recordings,
    why_it_covers_less,
    write_reports,
)
from riverceval.errors import InputError, raise_all
from riverceval.loader.inputs import load_planner_inputs, names_in
from riverceval.loader.project import from_project
from riverceval.loader.review_inputs import SkillCache, load_review_inputs
from riverceval.loader.suites.reading import CaseFilter
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.record import Record
from riverceval.model.run import PLANNER, Attachments, SuiteRun
from riverceval.options import Options
from riverceval.redaction import hide_in_run
from riverceval.reports.report import Report
from riverceval.reports.views import report_of
from riverceval.reviewers.variants import make_variants, skills_of
from riverceval.runner.run import forecast, planned, run_plan, shown_prompt, to_prune
from riverceval.runner.task import AnyTask, AnyTrial, Plan, plan_trials
from riverceval.scoring.comparison import compare, no_case_in_common, pair_reviewers
from riverceval.scoring.gates import comparison_gate, with_comparison

if TYPE_CHECKING:
    from riverceval.runner.reviews import ReviewTask

_HOW_TO_ACCEPT = "--out alone accepts the new results (with --no-compare, if the settings compare)"


class _Baseline(Record):
    name: str
    """Its file, or its id in the history."""
    run: SuiteRun


def perform(options: Options, progress: Progress) -> Finished:
    task = _load_task(options)
    if options.output.show_prompt:
        return Finished(shown_prompt(plan_trials(task).trials, options.output.show_prompt))
    with planned(task) as plan, journal_for(options) as journal:
        baseline = _load_baseline(task, options.comparison.baseline) if options.comparison.baseline else None
        check_report_paths(options, task.files_read, baseline.name if baseline else "")
        caller = Caller(options.calls, journal, progress)
        if options.calls.dry_run:
            return Finished(forecast(plan, caller))
        run, attachments = run_plan(plan, caller)
        keep = None
        if baseline:
            run, attachments, keep = _compared(run, attachments, baseline, task)
        find_stale = partial(to_prune, task, caller) if options.calls.prune else None
        return settle_recordings(write_reports(run, attachments, options, keep), caller, find_stale, is_sound=not keep)


def single_checks(
    options: Options, skills: SkillCache, session: Session
) -> Iterator[tuple[ReviewCase | PlannerCase, Callable[[], Report]]]:
    """Each case with a function that runs it alone, for a test runner."""
    task = _load_task(options, skills)
    trials: dict[str, list[AnyTrial]] = {}
    for trial in plan_trials(task).trials:
        trials.setdefault(trial.case.name, []).append(trial)

    def check(name: str) -> Report:
        with journal_for(options, name) as journal:
            caller = Caller(options.calls, journal, session=session)
            run, attachments = run_plan(Plan(task, trials[name]), caller)
        raise_all(caller.unwritten)
        return report_of(run, attachments, show_held_out=options.output.show_held_out)

    return ((case, partial(check, case.name)) for case in task.inputs.cases)


def _load_task(options: Options, skills: SkillCache | None = None) -> AnyTask:
    return load_planner_task(options) if options.command == "planner" else load_review_task(options, skills)


def load_planner_task(options: Options) -> AnyTask:
    from riverceval.runner.planner import PlannerTask

    case_filter = CaseFilter(options.suite.k, options.suite.limit)
    return PlannerTask(options, load_planner_inputs(options.suite.dataset, options.skills.folders, case_filter))


def load_review_task(options: Options, skills: SkillCache | None = None) -> "ReviewTask":
    from riverceval.judges.judge import make_judge, without_rubric
    from riverceval.runner.assignment import has_only_prompts
    from riverceval.runner.reviews import ReviewTask

    if options.output.scorecard and not options.suite.cases:
        hint = "name a suite with known defects, or make one with `riverceval mine`"
        raise InputError("eval needs --cases PATH", hint=hint)
    skill_sets = [skills_of(variant, options) for variant in options.reviewers.variants] or [options.skills.folders]
    keyword = options.output.show_prompt or options.suite.k
    case_filter = CaseFilter(keyword, options.suite.limit, may_clone=not _only_reads_comments(options))
    inputs = load_review_inputs(options.suite.cases, skill_sets, case_filter, options.skills.standing, skills=skills)
    cases = list(map(without_rubric, inputs.cases)) if options.judge.skip_rubrics else inputs.cases
    variants = make_variants(options, inputs.catalogues, cases, inputs.case_names, inputs.suites)
    lack_a_file = any(suite.some_defects_lack_a_file for suite in inputs.suites)
    judge = make_judge(options.judge, options.calls, cases, some_defects_lack_a_file=lack_a_file)
    judged = [each for each in cases if not has_only_prompts(each, variants)]
    errors = [*inputs.errors, *judge.undecidable([] if options.output.show_prompt else judged)]
    reads_diffs = any(variant.responder.kind in (*NEEDS_A_DIFF, Kind.COMMAND) for variant in variants)
    if reads_diffs and any(case.pull_request for case in cases):
        from riverceval.loader.repositories import with_change

        raise_all(errors)  # before any change is fetched
        cases = [with_change(case) if case.pull_request else case for case in cases]
    return ReviewTask(options, inputs.replace(cases=cases, errors=errors), variants, judge)


def _only_reads_comments(options: Options) -> bool:
    """Hosted bots are scored without a clone, and so is saved output beside them."""
    kinds = {variant.reviewer.partition(":")[0] for variant in options.reviewers.variants}
    return kinds - {"saved"} == {"github"}


def _load_baseline(task: AnyTask, path: Path) -> _Baseline:
    """Read before the run, so that a baseline which cannot be compared costs no call. It may lie beside a suite."""
    from riverceval.commands.history import load_file_or_id

    folders = [suite.path if suite.path.is_dir() else suite.path.parent for suite in task.inputs.suites]
    name, run = load_file_or_id(next(filter(Path.exists, (path, *(folder / path for folder in folders))), path))
    command, is_planner = task.options.command, task.options.command == "planner"
    if (run.kind == "planner") != is_planner:
        cause = "is a run of fixtures, eval or review" if is_planner else "is a planner run"
        hint = f"save a baseline with `riverceval {command} --out FILE`"
        raise InputError(f"{cause}, not one of {command}", file=name, hint=hint)
    sources, suite_name = (case.source for case in task.inputs.cases), cache(from_project)
    spellings = {spelling for each in sources for spelling in (each.name, f"{each.name} ({suite_name(each.suite)})")}
    spellings.update(case.name for case in task.inputs.cases)
    reviewers = [PLANNER] if is_planner else [variant.name for variant in task.variants]
    for reviewer, _ in pair_reviewers(list(run.results), reviewers, name):
        if spellings.isdisjoint(result.name for result in run.results[reviewer]):
            raise no_case_in_common(name)
    return _Baseline(name, run)


def _compared(
    run: SuiteRun, attachments: Attachments, baseline: _Baseline, task: AnyTask
) -> tuple[SuiteRun, Attachments, KeptBaseline | None]:
    options, in_the_suites = task.options, {name for _, _, name in names_in(task.inputs.suites)}
    baseline = baseline.replace(run=hide_in_run(baseline.run, task.secrets, attachments))
    comparison = compare(baseline.run, run, baseline.name, in_the_suites)
    run = with_comparison(run, comparison, significant=options.comparison.significant)
    reason = _why_keep_the_baseline(run, baseline.run)
    if reason and options.calls.refresh:
        run = run.with_warnings(["--refresh has replaced the recordings that the baseline came from"])
    return run, attachments.replace(baseline=baseline.run), KeptBaseline(baseline.name, reason) if reason else None


def _why_keep_the_baseline(run: SuiteRun, baseline: SuiteRun) -> str:
    """Empty when the run may replace it."""
    comparison = run.comparison
    assert comparison
    if run.status == "error":
        return "this run has errors"
    if comparison.regressed or not comparison_gate(comparison, significant=False).passed:
        return f"the comparison does not hold; {_HOW_TO_ACCEPT}"
    return why_it_covers_less(run, baseline)
