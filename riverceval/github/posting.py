"""Puts results on a pull request: a review for `--post`, and a suite's latest report for `--comment`."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.commits import current_commit, current_root
from riverceval.github.client import Client, GitHubError, Revision, check_access, revision_of
from riverceval.github.comments import Comment, InlineComments, KeptComment, comments_for
from riverceval.github.markdown import Outcome, shortened, summary_text
from riverceval.github.state import Authorship, State, decode_state, lost, shrink_to_fit, track
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Json, Record
from riverceval.options import Options, values
from riverceval.options.groups import GitHubOptions
from riverceval.options.values import PullRequest
from riverceval.parsers.reading import dig
from riverceval.reports.formats import markdown
from riverceval.reports.report import Report
from riverceval.text import digest, plural

_DAMAGED = "the summary's hidden state was damaged, so its lists start again from this review"
_HOW_TO_ALLOW = "it needs `pull-requests: write`, which a workflow does not get for a fork"


class Posting:
    """Posts a review, in an order that can stop at any point and be run again."""

    def __init__(
        self, client: Client, pull: PullRequest, revision: Revision, diff: Diff, reviewers: str, authorship: Authorship
    ) -> None:
        self._client, self._pull, self._revision, self._diff = client, pull, revision, diff
        self._reviewers, self._authorship = reviewers, authorship
        self._summary = KeptComment(client, pull, "review")
        self._is_first_summary = True
        self.notes: list[tuple[str, str]] = []
        """Each is a `note` or a `warning`, and its text."""

    def earlier_review(self) -> State | None:
        """The review of this same head with this same setup, if one was posted completely."""
        known = self._find_summary()
        state = decode_state(known.text) if known and Authorship.decode(known.text) == self._authorship else None
        if not (known and state and state.is_complete and self._is_of_this_head(state)):
            return None
        self._summary.login = known.author  # an app learns it no other way
        self._summary.remove_duplicates()
        return state

    def post(self, findings: Sequence[Finding], outcome: Outcome) -> None:
        """The summary goes first, and calls its head reviewed only once the inline comments have been sent."""
        if not self._is_still_current("nothing is posted"):
            return
        known = self._find_summary()  # again, because another run may have written while the reviewers worked
        if outcome.failures and not (findings or known or self._is_first_summary):
            self.notes.append(("note", f"the review failed, so it gets no summary beside the others on {self._pull}"))
            return
        earlier = decode_state(known.text) if known else None
        if known and not earlier:
            self.notes.append(("warning", _DAMAGED))
            outcome = outcome.replace(remarks=[_DAMAGED, *outcome.remarks])
        state = self._next_state(earlier or State(), findings, outcome)
        comments = comments_for(state.findings, self._diff)
        text = self._text(state.replace(is_complete=state.is_complete and not comments), outcome)
        if rival := self._summary.write(text, known):
            if rival.text == text and not self._summary.was_there_before(rival):
                self.notes.append(("note", f"another run is posting the same review on {self._pull}"))
            else:
                self.post(findings, outcome)
            return
        self._summary.remove_duplicates()
        if self._is_still_current("the summary is out of date, and no inline comment is posted"):
            self._post_inline(state, outcome)

    def post_refused(self, earlier: State, outcome: Outcome) -> None:
        """Posts the inline comments that GitHub refused when this head was reviewed."""
        if comments_for(earlier.findings, self._diff) and self._is_still_current("nothing is posted"):
            self._post_inline(earlier, outcome)

    def _post_inline(self, state: State, outcome: Outcome) -> None:
        inline = InlineComments(self._client, self._pull, self._summary.login)
        if comments := comments_for(state.findings, self._diff):
            state = self._with_comments(state, inline, comments)
            latest = self._summary.find()
            # A later push may have taken over, or other reviewers that found the summary free at the same moment.
            if latest and self._may_write(latest) and self._is_of_this_head(decode_state(latest.text) or state):
                self._summary.write(self._text(state, outcome), latest)
        inline.remove_duplicates()
        resolved = sum(each.status == "resolved" for each in state.findings)
        new = plural(inline.created, "new inline comment")
        counts = f"{len(state.findings) - resolved:,} open, {resolved:,} resolved, {new}"
        self.notes += [
            *(("warning", line) for line in lost(shrink_to_fit(state))),
            ("note", f"posted on {self._pull}: {counts}"),
        ]

    def _find_summary(self) -> Comment | None:
        """The first reviewers on a pull request get the plain marker, and any others one with their team's digest."""
        if self._is_first_summary:
            first, further = self._summary.find(), self._summary.renamed(f"review-{self._authorship.team}")
            if not further.find() and (not first or self._may_write(first)):
                return first
            self._summary, self._is_first_summary = further, False
        return self._summary.find()

    def _may_write(self, summary: Comment) -> bool:
        """Whether it is these reviewers', or holds nothing but the news that a review failed."""
        authorship, state = Authorship.decode(summary.text), decode_state(summary.text)
        if state and not (state.is_complete or state.findings):
            return True
        if authorship:
            return authorship.team == self._authorship.team
        return not state or state.reviewers == self._reviewers

    def _text(self, state: State, outcome: Outcome) -> str:
        return f"{self._authorship.encode()}\n{summary_text(state, outcome)}"

    def _is_still_current(self, or_else: str) -> bool:
        now, head = revision_of(self._client, self._pull), self._revision.head
        if not now.is_same_change(self._revision):
            moved = f"its head moved from {head[:7]} to {now.head[:7]}" if now.head != head else "its base changed"
            self.notes.append(("warning", f"{or_else} on {self._pull}, because {moved} during the review"))
        return now.is_same_change(self._revision)

    def _next_state(self, earlier: State, findings: Sequence[Finding], outcome: Outcome) -> State:
        has_succeeded, paths = not outcome.failures, set(self._diff.paths)
        public = (shortened(finding, paths) for finding in findings)
        return State(
            head=self._revision.head,
            base_branch=self._revision.base_branch,
            reviewers=self._reviewers,
            is_complete=has_succeeded,
            findings=tuple(track(earlier.findings, public, self._diff, may_resolve=has_succeeded)),
            untracked=0 if has_succeeded else earlier.untracked,  # a successful review has found them again
            forgotten=earlier.forgotten,
        )

    def _with_comments(self, state: State, inline: InlineComments, comments: dict[str, Json]) -> State:
        posted = inline.post(comments, state.head)
        marked = (each.replace(has_comment=True) if each.id in posted else each for each in state.findings)
        state = state.replace(findings=tuple(marked))
        if not (refused := comments.keys() - posted):
            return state
        where = f"{plural(len(refused), 'finding')} in the summary only"
        self.notes.append(("warning", f"GitHub's refusal leaves {where}: {inline.refusal}; run it again to post them"))
        # The next run makes those comments from the summary. If that has no room for them, it has to review again.
        stored = comments_for(shrink_to_fit(state).findings, self._diff)
        is_stored = all(stored.get(id) == comments[id] for id in refused)
        return state.replace(is_complete=state.is_complete and is_stored)

    def _is_of_this_head(self, state: State) -> bool:
        return (state.head, state.base_branch) == (self._revision.head, self._revision.base_branch)


class Posted(Record):
    """How an attempt to write on GitHub went."""

    notes: Sequence[tuple[str, str]] = ()
    """Each a `note` or a `warning`, and its text."""
    errors: Sequence[InputError] = ()
    refused: bool = False
    """The token lacks the permission."""


def prepare_comment(options: Options) -> Options:
    """Before the run: a missing token then costs no call, and a push during the run can be noticed."""
    pull = _pull_request(options.github)
    if not pull:
        return options
    check_access(pull)
    event, head = None, ""
    with suppress(InputError):  # it matters only if it has to name the pull request
        event = _event()
    if event and str(event.pull).lower() == str(pull).lower():
        head = event.head  # a job may wait in a queue, or be run again, long after its push
    if not head:
        with suppress(GitHubError), Client(options.calls.timeout) as client:  # posting will report the failure
            head = revision_of(client, pull).head
    return options.replace(github=options.github.replace(tested_head=head))


def post_report(report: Report, options: Options, suites: Sequence[str]) -> Posted:
    pull = _pull_request(options.github)
    if not pull:
        why = "there is no pull request event of GitHub Actions; --comment OWNER/NAME#N names a pull request"
        is_expected = "GITHUB_EVENT_PATH" in os.environ  # one workflow may serve pushes too
        return Posted([("note" if is_expected else "warning", f"no comment is posted, because {why}")])
    text, tested = _report_text(report, options), options.github.tested_head
    try:
        with Client(options.calls.timeout) as client:
            kept = KeptComment(client, pull, f"report-{_report_id(options, suites)}")
            known, newer = kept.find(), _newer_head(client, pull, tested)
            if not newer and (rival := kept.write(text, known)):
                newer = _newer_head(client, pull, tested)
                if not newer:
                    kept.write(text, rival)
            kept.remove_duplicates()
    except InputError as error:
        return not_posted(error, f"the report cannot be posted on {pull}")
    if newer:
        moved = f"its head moved from {tested[:7]} to {newer[:7]}"
        return Posted([("warning", f"the report is not posted on {pull}, because {moved}")])
    return Posted([("note", f"the report is posted on {pull}")])


def _newer_head(client: Client, pull: PullRequest, tested: str) -> str:
    """The head that somebody has pushed since, if any. The job itself may have pushed the commit that it tests."""
    head = revision_of(client, pull).head if tested else ""
    return "" if head == tested or head == current_commit() else head


def not_posted(error: InputError, what: str) -> Posted:
    """A fork is not at fault for its token. Any other failure counts as a report that cannot be written."""
    if isinstance(error, GitHubError) and error.lacks_permission:
        return Posted([("warning", f"{what}, because the token lacks the permission; {_HOW_TO_ALLOW}")], refused=True)
    return Posted(errors=[InputError(f"{what}: {error.cause}", hint=error.hint)])


def _pull_request(options: GitHubOptions) -> PullRequest | None:
    """The one that `--comment` names, or else that of the workflow's event."""
    if isinstance(options.comment, PullRequest):
        return options.comment
    return event.pull if (event := _event()) else None


class _Event(Record):
    pull: PullRequest
    head: str
    """Empty for an event that does not say, such as a comment."""


def _event() -> _Event | None:
    """What started the workflow, if it is about a pull request. A push is not."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    try:
        event = json.loads(Path(path).read_bytes())
        issue = event.get("issue") or {}
        pull = event.get("pull_request") or (issue if "pull_request" in issue else None)
        if not pull:
            return None
        repository = (event.get("repository") or {}).get("full_name") or os.environ["GITHUB_REPOSITORY"]
        named = values.pull_request(f"{repository}#{pull.get('number') or event['number']}")
        return _Event(named, str(dig(pull, "head", "sha") or ""))
    except (OSError, ValueError, AttributeError, KeyError, TypeError, InputError):
        hint = "name the pull request, as in --comment octo/app#12"
        raise InputError("is not an event of GitHub Actions (GITHUB_EVENT_PATH)", file=path, hint=hint) from None


def _report_id(options: Options, suites: Sequence[str]) -> str:
    """Comments are found by this, so its recipe must stay. A part of a suite never replaces the whole one's result."""
    root = (current_root() or Path(os.environ.get("GITHUB_WORKSPACE") or ".")).resolve()
    paths = sorted(_from(root, suite) for suite in suites)
    return digest(ascii((options.command, paths, options.history.label, options.suite.k, options.suite.limit)))


def _from(root: Path, suite: str) -> str:
    """The same from any folder of the repository, and different for two packages' suites of one name."""
    path = Path(suite).resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else suite


def _report_text(report: Report, options: Options) -> str:
    only = [f"-k {options.suite.k[:100]}"] if options.suite.k else []
    only += [f"--limit {options.suite.limit}"] if options.suite.limit else []
    titles = [options.history.label[:100], f"Only some cases: {' '.join(only)}" if only else ""]
    heading = "".join(f"**{markdown.escape(title)}**\n\n" for title in titles if title)
    room = markdown.COMMENT_BYTES
    while True:
        text = heading + markdown.render(report, room)
        if len(text.encode()) <= markdown.COMMENT_BYTES:
            return text
        room = room * 9 // 10  # the heading takes some
