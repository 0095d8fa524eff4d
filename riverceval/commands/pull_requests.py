"""`review --pr`: reads the change from GitHub, and with `--post` puts the review there."""

from riverceval.calls.caller import Caller, Progress
from riverceval.commands.changes import Change, Review, load_skills, prepare
from riverceval.commands.commenting import after_failure
from riverceval.commands.finishing import Finished
from riverceval.errors import InputError
from riverceval.git.commits import has_commit, top_level
from riverceval.github.client import Client, Revision, read_change
from riverceval.github.markdown import Outcome
from riverceval.github.posting import Posting
from riverceval.github.state import State, lost
from riverceval.model.case import Repository
from riverceval.model.review_run import ReviewRun
from riverceval.options import Options
from riverceval.options.values import PullRequest
from riverceval.reviewers.earlier import Earlier
from riverceval.runner.plan import plan
from riverceval.text import clip, plural


def review_pull_request(pull: PullRequest, options: Options, progress: Progress) -> Finished:
    catalogues = load_skills(options)
    with Client(options.calls.timeout) as client:
        revision, diff = read_change(client, pull)
        if not (diff.files or options.change.empty_ok):
            raise InputError(f"{pull} changes nothing", hint="use --empty-ok if that should pass")
        review = prepare(
            Change(str(pull), _clone(pull, revision, options), diff), catalogues, Caller(options, progress)
        )
        if not options.github.post or options.calls.dry_run:
            return review.run()
        posting = Posting(client, pull, revision, diff)
        if earlier := None if options.github.force else posting.earlier_review():
            return _pass_over(review, earlier)
        finished = review.run()
        assert isinstance(finished.run, ReviewRun) and finished.report
        try:
            posting.post(_names(review), finished.report.findings, _outcome(finished.run, diff.unread))
        except InputError as error:
            return after_failure(finished.noting(posting.notes), error, f"the review cannot be posted on {pull}")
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


def _pass_over(review: Review, earlier: State) -> Finished:
    """The findings in the summary go through the gate and into the reports, and no reviewer is called."""
    options = review.caller.options
    options = options.replace(calls=options.calls.replace(recordings=None, replay=False, refresh=False))
    found = (each.finding for each in earlier.findings if each.status == "open")
    findings = tuple(sorted(found, key=lambda each: (each.file, each.line or 0)))
    variant = review.plan.variants[0].replace(name=earlier.reviewers, reviewer=Earlier(findings))
    planned = plan([review.case], [variant], options)
    planned.warnings.extend(lost(earlier.replace(forgotten=0)))
    if earlier.reviewers != _names(review):
        planned.warnings.append(f"{_names(review)} did not run: this head's review is by {earlier.reviewers}")
    note = f"{review.case.name} was already reviewed at {earlier.head[:7]}; --force reviews it again"
    return review.replace(plan=planned, caller=Caller(options)).run().noting([("note", note)])


def _names(review: Review) -> str:
    return clip(", ".join(variant.name for variant in review.plan.variants), 200)


def _outcome(run: ReviewRun, unread: list[str]) -> Outcome:
    """Without errors and most warnings, which may quote a command's log. A pull request has more readers."""
    remarks = [warning.partition(";")[0] for warning in run.warnings if warning.startswith("no skill ")]
    if unread:
        remarks.append(f"the diff does not show {plural(len(unread), 'file')}: {', '.join(unread)}")
    return Outcome(
        gates=[gate.message for gate in run.gates if not gate.passed],
        failures=[each.name for each in run.reviewers if each.counts.errors],
        remarks=remarks,
    )
