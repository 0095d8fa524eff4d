"""`review`: the reviewers on one change."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from riverceval.calls.caller import Caller, Progress, no_progress
from riverceval.calls.journal import journal_for
from riverceval.calls.responders import Kind
from riverceval.commands.finishing import Finished, check_report_paths, settle_recordings, write_reports
from riverceval.errors import EmptyChangeError, InputError
from riverceval.git.commits import top_level
from riverceval.judges.judge import Judge
from riverceval.loader.changes import diff_from
from riverceval.loader.inputs import Inputs, load_catalogues
from riverceval.loader.repositories import diff_of, staged_diff
from riverceval.model.case import NO_CHANGE, Repository, ReviewCase, Source
from riverceval.model.diff import Diff
from riverceval.model.run import ReviewRun
from riverceval.model.skill import Catalogue, SkillFolders
from riverceval.options import Options
from riverceval.options.groups import ChangeOptions
from riverceval.reviewers.built_in import Blind
from riverceval.reviewers.variants import make_variants, skills_of
from riverceval.rules.engine import refuse_unknown_rules, without_rules
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.run import forecast, run_plan
from riverceval.runner.task import Plan, plan_trials
from riverceval.text import relative

Catalogues = Mapping[SkillFolders, Catalogue]


def perform(options: Options, progress: Progress) -> Finished:
    require_one_change(options.change)
    catalogues = load_skills(options)
    name, repository, read_diff = _local_change(options)
    try:
        diff = read_diff()
    except EmptyChangeError:
        if not options.change.empty_ok:
            raise
        diff = NO_CHANGE
    return run_review(plan_review(case_of(name, repository, diff), catalogues, options), progress)


def require_one_change(change: ChangeOptions) -> None:
    named = (change.staged, change.commit, change.from_, change.diff, change.pr)
    if sum(map(bool, named)) != 1 or (change.to and not change.from_):
        hint = "use --staged, --commit REF, --from A --to B, --diff FILE or --pr OWNER/NAME#N"
        raise InputError("name one change to review", hint=hint)


def load_skills(options: Options) -> Catalogues:
    catalogues = load_catalogues(skills_of(variant, options) for variant in options.reviewers.variants)
    if disabled := [name for names in options.skills.disable for name in names]:
        refuse_unknown_rules(disabled, catalogues.values())
        return {folders: without_rules(each, disabled) for folders, each in catalogues.items()}
    return catalogues


def case_of(name: str, repository: Repository | None, diff: Diff) -> ReviewCase:
    """A change as a case without answers, to which the skills of every phase apply."""
    return ReviewCase(name=name, source=Source(name, name=name), diff=diff, repository=repository, phase=None)


def plan_review(case: ReviewCase, catalogues: Catalogues, options: Options) -> Plan:
    """Raises whatever would spoil the review or its reports."""
    assert case.diff
    if case.repository and not (case.repository.commit or case.repository.head or case.repository.staged):
        # It is only the folder that --repo names for commands to run in, and git does not hold the change.
        options = options.replace(reviewers=options.reviewers.replace(isolate=False))
    inputs = Inputs[ReviewCase]([], [case], catalogues, [], named=(case.name,))
    task = ReviewTask(options, inputs, make_variants(options, catalogues, [case], [case.name]), Judge())
    plan = plan_trials(task)
    task.warnings += (f"{why}; `riverceval skills check PATH` says why" for why in why_idle(plan))
    if not case.diff.files:  # nobody is called, or paid, to review nothing
        silenced = [trial.replace(variant=trial.variant.replace(responder=Blind("silent"))) for trial in plan.trials]
        plan = plan.replace(trials=silenced)
    check_report_paths(options, partial(_files_read, task, case))
    return plan


def run_review(plan: Plan, progress: Progress = no_progress) -> Finished:
    options, (case,) = plan.task.options, plan.task.inputs.cases
    with journal_for(options, case.name) as journal:
        caller = Caller(options.calls, journal, progress)
        if options.calls.dry_run:
            return Finished(forecast(plan, caller))
        run, attachments = run_plan(plan, caller)
        assert isinstance(run, ReviewRun)
        folder = relative(case.repository.path if case.repository else ".")
        meta = run.meta.replace(changed_files=len(case.diff.paths), findings_folder=folder)
        return settle_recordings(write_reports(run.replace(meta=meta), attachments, options), caller)


def check_reviewers(options: Options, name: str) -> list[str]:
    """Raise what a review of that name would, whatever its change: bad skills, a missing key. Returns the warnings."""
    task = plan_review(case_of(name, None, NO_CHANGE), load_skills(options), options).task
    for variant in task.variants:
        variant.responder.prepare()
    return task.warnings


def why_idle(plan: Plan) -> list[str]:
    """Why reviewers have nothing to look for in a change."""
    reasons = []
    for trial in (trial for trial in plan.trials if trial.case.diff.files):
        if not trial.question.skills:
            reasons.append("no skill applies")
        elif trial.variant.responder.kind is Kind.BUILT_IN and not any(each.rules for each in trial.question.skills):
            reasons.append("no skill with rules applies")
    return list(dict.fromkeys(reasons))


def _files_read(task: ReviewTask, case: ReviewCase) -> Iterator[str | Path]:
    yield from task.files_read()
    yield from filter(None, [task.options.change.diff])
    folder = case.repository.path if case.repository else Path()
    yield from (folder / path for path in (case.diff.paths if case.diff else ()))


def _local_change(options: Options) -> tuple[str, Repository | None, Callable[[], Diff]]:
    """Its name, its repository, and how to read it."""
    change = options.change
    if options.reviewers.isolate and not (change.commit or change.from_ or change.staged):
        raise InputError("--isolate needs a commit to check out", hint="use --commit, --from and --to, or --staged")
    if change.diff:
        name = "stdin" if str(change.diff) == "-" else relative(change.diff)
        return name, Repository(top_level(change.repo)) if change.repo else None, partial(diff_from, change.diff)
    folder = top_level(change.repo or Path())
    if change.staged:
        return "the staged change", Repository(folder, staged=True), partial(staged_diff, folder)
    if change.commit:
        name, repository = change.commit, Repository(folder, commit=change.commit)
    else:
        repository = Repository(folder, base=change.from_, head=change.to or "HEAD")
        name = f"{repository.base}...{repository.head}"
    return name, repository, partial(diff_of, repository)
