"""`--post`: puts a review on a pull request, as a summary and inline comments."""

from collections.abc import Sequence

from riverceval.errors import InputError
from riverceval.github.client import Client, GitHubError
from riverceval.github.comments import Comment, InlineComments, KeptComment, comments_for
from riverceval.github.markdown import Outcome, shortened, summary_text
from riverceval.github.pulls import Revision, revision_of
from riverceval.github.state import Authorship, State, decode_state, lost, shrink_to_fit
from riverceval.github.tracking import track
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Json, Record
from riverceval.options.values import PullRequest
from riverceval.text import plural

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
        if now.is_same_change(self._revision):
            return True
        moved = f"its head moved from {head[:7]} to {now.head[:7]}" if now.head != head else "its base changed"
        self.notes.append(("warning", f"{or_else} on {self._pull}, because {moved} during the review"))
        return False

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


def not_posted(error: InputError, what: str) -> Posted:
    """A fork is not at fault for its token. Any other failure counts as a report that cannot be written."""
    if isinstance(error, GitHubError) and error.lacks_permission:
        return Posted([("warning", f"{what}, because the token lacks the permission; {_HOW_TO_ALLOW}")], refused=True)
    return Posted(errors=[InputError(f"{what}: {error.cause}", hint=error.hint)])
