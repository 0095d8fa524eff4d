"""`review`: variants on one change."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from msgspec.structs import astuple

from riverceval import git
from riverceval.calls.caller import Caller, Progress
from riverceval.commands.concluding import settle_recordings
from riverceval.commands.finishing import Finished, finish
from riverceval.commands.origin import origin_of
from riverceval.commands.report_paths import check_report_paths
from riverceval.commands.reviewing import dry_run, files_read_by, run_plan
from riverceval.config import Config
from riverceval.errors import InputError
from riverceval.judges.base import Judge
from riverceval.loader.changes import EmptyChangeError, diff_from, diff_of, staged_diff
from riverceval.loader.inputs import files_of_skills, load_catalogues
from riverceval.model.case import NO_CHANGE, Repository, ReviewCase, Source
from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.model.skill import Catalogue, SkillFolders
from riverceval.reports.views.change import change_report
from riverceval.reviewers.blind import Blind
from riverceval.reviewers.variants import make_variants, skills_of
from riverceval.rules.disabling import refuse_unknown_rules, without_rules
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
        config, repository = self.caller.config, self.case.repository
        if config.dry_run:
            return Finished(dry_run(self.plan, Judge(), self.caller))
        origin = origin_of(config, self.plan.variants[0].catalogue.skills)
        run = run_plan(self.plan, Judge(), self.caller, (self.case.name,), origin)
        finished = finish(config, change_report(run, relative(repository.path if repository else ".")))
        return settle_recordings(finished, self.caller, is_sound=run.status != "error")


def perform(config: Config, progress: Progress) -> Finished:
    named = (config.staged, config.commit, config.from_, config.diff, config.pr)
    if sum(map(bool, named)) != 1 or (config.to and not config.from_):
        hint = "use --staged, --commit REF, --from A --to B, --diff FILE or --pr OWNER/NAME#N"
        raise InputError("name one change to review", hint=hint)
    if config.pr:
        from riverceval.commands.pull_requests import review_pull_request

        return review_pull_request(config.pr, config, progress)
    catalogues = load_skills(config)
    name, repository, read_diff = _local_change(config)
    try:
        diff = read_diff()
    except EmptyChangeError:
        if not config.empty_ok:
            raise
        diff = NO_CHANGE
    return prepare(Change(name, repository, diff), catalogues, Caller(config, progress)).run()


def load_skills(config: Config) -> Catalogues:
    catalogues = load_catalogues(skills_of(variant, config) for variant in config.variants)
    if disabled := [name for names in config.disable for name in names]:
        refuse_unknown_rules(disabled, catalogues.values())
        return {folders: without_rules(each, disabled) for folders, each in catalogues.items()}
    return catalogues


def prepare(change: Change, catalogues: Catalogues, caller: Caller) -> Review:
    (name, repository, diff), config, case = astuple(change), caller.config, change.as_case()
    planned = plan([case], make_variants(config, catalogues, [case], [name]), config)
    if diff.files:
        planned.warnings.extend(filter(None, map(_why_idle, planned.trials)))
    else:  # nobody is called, or paid, to review nothing
        silent = [variant.replace(reviewer=Blind("silent")) for variant in planned.variants]
        planned = planned.replace(trials=plan([case], silent, config).trials)
    check_report_paths(
        config,
        lambda: [
            *filter(None, [config.diff]),
            *((repository.path if repository else Path()) / path for path in diff.paths),
            *files_of_skills(catalogues.values()),
            *files_read_by(planned, [case], [name], caller),
        ],
    )
    return Review(case, planned, caller)


def check_reviewers(config: Config, name: str) -> list[str]:
    """Raises what a review of that name would, whatever its change: bad skills, a missing key. Returns the warnings."""
    planned = prepare(Change(name, None, NO_CHANGE), load_skills(config), Caller(config)).plan
    for variant in planned.variants:
        variant.reviewer.prepare()
    return planned.warnings


def _why_idle(trial: Trial) -> str:
    skills = trial.assignment.skills
    if skills and (any(skill.rules for skill in skills) or not trial.variant.reviewer.runs_rules):
        return ""
    return f"no skill {'with rules ' if skills else ''}applies; `riverceval skills check PATH` says why"


def _local_change(config: Config) -> tuple[str, Repository | None, Callable[[], Diff]]:
    """Its name, its repository, and how to read it."""
    base, head, commit = config.from_, config.to, config.commit
    if config.isolate and not (commit or base):
        raise InputError("--isolate needs a commit to check out", hint="use --commit, or --from and --to")
    if config.diff:
        repository = Repository(path=git.top_level(config.repo)) if config.repo else None
        name = "stdin" if str(config.diff) == "-" else relative(config.diff)
        return name, repository, partial(diff_from, config.diff)
    folder = git.top_level(config.repo or Path())
    if config.staged:
        return "the staged change", Repository(path=folder), partial(staged_diff, folder)
    repository = (
        Repository(path=folder, commit=commit) if commit else Repository(path=folder, base=base, head=head or "HEAD")
    )
    return commit or f"{base}...{repository.head}", repository, partial(diff_of, repository)
