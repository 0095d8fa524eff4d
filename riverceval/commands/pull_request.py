"""`review --pr`: reads the change from GitHub, and with `--post` puts the review there."""

from riverceval.calls.caller import Progress
from riverceval.commands.finishing import Finished
from riverceval.commands.review import case_of, load_skills, plan_review, require_one_change, run_review, why_idle
from riverceval.errors import InputError
from riverceval.git.commits import has_commit, top_level
from riverceval.github.client import Client
from riverceval.github.markdown import Outcome
from riverceval.github.posting import Posting, not_posted
from riverceval.github.pulls import Revision, read_change
from riverceval.github.state import Authorship, State, lost
from riverceval.judges.judge import Judge
from riverceval.model.case import Repository
from riverceval.model.run import ReviewerSetup, ReviewRun
from riverceval.options import Options
from riverceval.options.values import PullRequest
from riverceval.reviewers.saved import AlreadyPosted
from riverceval.reviewers.variants import Variant, skills_of
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.task import Plan, plan_trials
from riverceval.text import clip, digest, plural, relative


def perform(options: Options, progress: Progress) -> Finished:
    require_one_change(options.change)
    pull, catalogues = options.change.pr, load_skills(options)
    assert pull
    with Client(options.calls.timeout) as client:
        revision, diff = read_change(client, pull)
        if not (diff.files or options.change.empty_ok):
            raise InputError(f"{pull} changes nothing", hint="use --empty-ok if that should pass")
        case = case_of(str(pull), _clone(pull, revision, options), diff).replace(url=revision.url)
        plan = plan_review(case, catalogues, options)
        if not options.github.post or options.calls.dry_run:
            return run_review(plan, progress)
        posting = Posting(client, pull, revision, diff, _reviewer_names(plan), _authorship(plan))
        earlier = None if options.github.force else posting.earlier_review()
        finished = _report_earlier_review(plan, earlier) if earlier else run_review(plan, progress)
        assert isinstance(finished.run, ReviewRun) and finished.report
        outcome = _outcome(finished.run, plan, diff.unread)
        try:
            if earlier:
                posting.post_refused(earlier, outcome)
            else:
                posting.post(finished.report.findings, outcome)
        except InputError as error:
            return finished.noting(posting.notes).after_posting(
                not_posted(error, f"the review cannot be posted on {pull}")
            )
        return finished.noting(posting.notes)


def _clone(pull: PullRequest, revision: Revision, options: Options) -> Repository | None:
    """The folder that the user gave for commands to run in. Nothing is ever fetched into it."""
    if not options.change.repo:
        if options.reviewers.isolate:
            raise InputError("--isolate needs a clone to check the head out from", hint="name it with --repo DIR")
        return None
    folder = top_level(options.change.repo)
    if has_commit(folder, revision.head) and has_commit(folder, revision.base):
        return Repository(path=folder, base=revision.base, head=revision.head)
    if options.reviewers.isolate:
        hint = f"run: git fetch origin {revision.base} pull/{pull.number}/head"
        raise InputError(f"lacks the head or the base of {pull}", file=options.change.repo, hint=hint)
    return Repository(path=folder)


def _report_earlier_review(plan: Plan, earlier: State) -> Finished:
    """The findings in the summary go through the gate and into the reports, and no reviewer is called."""
    inputs, options = plan.task.inputs, plan.task.options
    options = options.replace(calls=options.calls.replace(recordings=None, replay=False, refresh=False))
    still_open = (each.finding for each in earlier.findings if each.status == "open")
    reviewer = AlreadyPosted(tuple(sorted(still_open, key=lambda each: (each.file, each.line or 0))))
    first = plan.task.variants[0]
    setup = ReviewerSetup(reviewer=reviewer.name, skills=first.setup.skills, skills_from=first.setup.skills_from)
    task = ReviewTask(options, inputs, [Variant(earlier.reviewers, reviewer, first.catalogue, setup=setup)], Judge())
    task.warnings += lost(earlier.replace(forgotten=0))
    note = f"{inputs.cases[0].name} was already reviewed at {earlier.head[:7]}; --force reviews it again"
    return run_review(plan_trials(task)).noting([("note", note)])


def _reviewer_names(plan: Plan) -> str:
    return clip(", ".join(variant.name for variant in plan.task.variants), 200)


def _authorship(plan: Plan) -> Authorship:
    """Summaries are found by the team's digest, so its recipe must stay. The setup is what a recording goes by."""
    options = plan.task.options
    names = sorted(variant.name for variant in plan.task.variants)
    folders = {relative(folder) for variant in options.reviewers.variants for folder in skills_of(variant, options)}
    inputs = [
        (each.variant.name, sorted(each.variant.responder.identity(each.question).items())) for each in plan.trials
    ]
    return Authorship(
        team=digest(ascii((names, sorted(folders), options.skills.phase or ""))),
        setup=digest(ascii((sorted(inputs), options.skills.disable, options.reviewers.author))),
    )


def _outcome(run: ReviewRun, plan: Plan, unread: list[str]) -> Outcome:
    """Without errors and warnings, which may quote a command's log. A pull request has more readers."""
    remarks = why_idle(plan)
    if unread:
        remarks.append(f"the diff does not show {plural(len(unread), 'file')}: {', '.join(unread)}")
    return Outcome(
        gates=[gate.message for gate in run.gates if not gate.passed],
        failures=[reviewer.name for reviewer in run.reviewers if reviewer.summary.errors],
        remarks=remarks,
    )
