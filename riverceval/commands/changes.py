"""`review`: variants on one change."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from msgspec.structs import astuple

from riverceval.calls.caller import Caller, Progress
from riverceval.commands.concluding import settle_recordings
from riverceval.commands.finishing import Finished, finish
from riverceval.commands.origin import origin_of
from riverceval.commands.report_paths import check_report_paths
from riverceval.commands.reviewing import dry_run, files_read_by, run_plan
from riverceval.errors import InputError
from riverceval.git.commits import top_level
from riverceval.judges.base import Judge
from riverceval.loader.changes import EmptyChangeError, diff_from, diff_of, staged_diff
from riverceval.loader.inputs import files_of_skills, load_catalogues
from riverceval.model.case import NO_CHANGE, Repository, ReviewCase, Source
from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.model.skill import Catalogue, SkillFolders
from riverceval.options import Options
from riverceval.reports.views.change import change_report
from riverceval.reviewers.blind import Blind
from riverceval.reviewers.variants import make_variants, skills_of
from riverceval.rules.pruning import refuse_unknown_rules, without_rules
from riverceval.runner.plan import Plan, Trial, plan
from riverceval.text import relative

Catalogues = Mapping[SkillFolders, Catalogue]


class Change(Record):
    name: str
    repository: Repository | None
    diff: Diff

    def as_case(self) -> ReviewCase:
        source = Source(self.name, name=self.name)
        return ReviewCase(name=self.name, source=source, diff=self.diff, repository=self.repository, phase=None)


class Review(Record):
    """Checked, and ready to run."""

    case: ReviewCase
    plan: Plan
    caller: Caller

    def run(self) -> Finished:
        options, repository = self.caller.options, self.case.repository
        if options.calls.dry_run:
            return Finished(dry_run(self.plan, Judge(), self.caller))
        origin = origin_of(options, self.plan.variants[0].catalogue.skills)
        run = run_plan(self.plan, Judge(), self.caller, (self.case.name,), origin)
        finished = finish(options, change_report(run, relative(repository.path if repository else ".")))
        return settle_recordings(finished, self.caller, is_sound=run.status != "error")


def perform(options: Options, progress: Progress) -> Finished:
    named = (options.change.staged, options.change.commit, options.change.from_, options.change.diff, options.change.pr)
    if sum(map(bool, named)) != 1 or (options.change.to and not options.change.from_):
        hint = "use --staged, --commit REF, --from A --to B, --diff FILE or --pr OWNER/NAME#N"
        raise InputError("name one change to review", hint=hint)
    if options.change.pr:
        from riverceval.commands.pull_requests import review_pull_request

        return review_pull_request(options.change.pr, options, progress)
    catalogues = load_skills(options)
    name, repository, read_diff = _local_change(options)
    try:
        diff = read_diff()
    except EmptyChangeError:
        if not options.change.empty_ok:
            raise
        diff = NO_CHANGE
    return prepare(Change(name, repository, diff), catalogues, Caller(options, progress)).run()


def load_skills(options: Options) -> Catalogues:
    catalogues = load_catalogues(skills_of(variant, options) for variant in options.reviewers.variants)
    if disabled := [name for names in options.skills.disable for name in names]:
        refuse_unknown_rules(disabled, catalogues.values())
        return {folders: without_rules(each, disabled) for folders, each in catalogues.items()}
    return catalogues


def prepare(change: Change, catalogues: Catalogues, caller: Caller) -> Review:
    (name, repository, diff), options, case = astuple(change), caller.options, change.as_case()
    planned = plan([case], make_variants(options, catalogues, [case], [name]), options)
    if diff.files:
        planned.warnings.extend(filter(None, map(_why_idle, planned.trials)))
    else:  # nobody is called, or paid, to review nothing
        silent = [variant.replace(reviewer=Blind("silent")) for variant in planned.variants]
        planned = planned.replace(trials=plan([case], silent, options).trials)
    check_report_paths(
        options,
        lambda: [
            *filter(None, [options.change.diff]),
            *((repository.path if repository else Path()) / path for path in diff.paths),
            *files_of_skills(catalogues.values()),
            *files_read_by(planned, [case], [name], caller),
        ],
    )
    return Review(case, planned, caller)


def check_reviewers(options: Options, name: str) -> list[str]:
    """Raises what a review of that name would, whatever its change: bad skills, a missing key. Returns the warnings."""
    planned = prepare(Change(name, None, NO_CHANGE), load_skills(options), Caller(options)).plan
    for variant in planned.variants:
        variant.reviewer.prepare()
    return planned.warnings


def _why_idle(trial: Trial) -> str:
    skills = trial.assignment.skills
    if skills and (any(skill.rules for skill in skills) or not trial.variant.reviewer.runs_rules):
        return ""
    return f"no skill {'with rules ' if skills else ''}applies; `riverceval skills check PATH` says why"


def _local_change(options: Options) -> tuple[str, Repository | None, Callable[[], Diff]]:
    """Its name, its repository, and how to read it."""
    base, head, commit = options.change.from_, options.change.to, options.change.commit
    if options.reviewers.isolate and not (commit or base):
        raise InputError("--isolate needs a commit to check out", hint="use --commit, or --from and --to")
    if options.change.diff:
        repository = Repository(path=top_level(options.change.repo)) if options.change.repo else None
        name = "stdin" if str(options.change.diff) == "-" else relative(options.change.diff)
        return name, repository, partial(diff_from, options.change.diff)
    folder = top_level(options.change.repo or Path())
    if options.change.staged:
        return "the staged change", Repository(path=folder), partial(staged_diff, folder)
    repository = (
        Repository(path=folder, commit=commit) if commit else Repository(path=folder, base=base, head=head or "HEAD")
    )
    return commit or f"{base}...{repository.head}", repository, partial(diff_of, repository)
