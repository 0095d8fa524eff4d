"""Puts a review on its pull request, in an order that can stop at any point and be run again."""

from collections.abc import Sequence

from riverceval.github.client import Client, Revision, revision_of
from riverceval.github.comments import Comment, InlineComments, KeptComment, comments_for
from riverceval.github.markdown import Outcome, sanitize, summary_text
from riverceval.github.state import DamagedStateError, State, decode_state, lost, shrink_to_fit, track
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Json
from riverceval.options.values import PullRequest
from riverceval.text import plural

_DAMAGED = "the summary's hidden state was damaged, so its lists start again from this review"


class Posting:
    def __init__(self, client: Client, pull: PullRequest, revision: Revision, diff: Diff) -> None:
        self._client, self._pull, self._revision, self._diff = client, pull, revision, diff
        self._summary = KeptComment(client, pull, "review")
        self.notes: list[tuple[str, str]] = []
        """Each is a `note` or a `warning`, and its text."""

    def earlier_review(self) -> State | None:
        """The review of this same head, if one was posted completely."""
        state = _state_of(self._summary.find())
        if not (state and state.is_complete and self._is_of_this_head(state)):
            return None
        self._summary.remove_duplicates()
        return state

    def post(self, reviewers: str, findings: Sequence[Finding], outcome: Outcome) -> None:
        """The summary goes first, and calls its head reviewed only once the inline comments are there."""
        if not self._is_still_current("nothing is posted"):
            return
        known = self._summary.find()  # again, because another run may have written while the reviewers worked
        earlier = _state_of(known)
        if known and not earlier:
            self.notes.append(("warning", _DAMAGED))
            outcome = outcome.replace(remarks=[_DAMAGED, *outcome.remarks])
        state = self._next_state(earlier or State(), reviewers, findings, outcome)
        comments = comments_for(state.findings, self._diff)
        text = summary_text(state.replace(is_complete=state.is_complete and not comments), outcome)
        if rival := self._summary.write(text, known):
            if rival.text == text and not self._summary.was_there_before(rival):
                self.notes.append(("note", f"another run is posting the same review on {self._pull}"))
            else:
                self.post(reviewers, findings, outcome)
            return
        self._summary.remove_duplicates()
        if not self._is_still_current("the summary is out of date, and no inline comment is posted"):
            return
        inline = InlineComments(self._client, self._pull, self._summary.login)
        if comments:
            state = self._with_comments(state, inline, comments)
            latest = self._summary.find()
            if latest and self._is_of_this_head(_state_of(latest) or state):  # else a later push has taken over
                self._summary.write(summary_text(state, outcome), latest)
        inline.remove_duplicates()
        resolved = sum(each.status == "resolved" for each in state.findings)
        new = plural(inline.created, "new inline comment")
        counts = f"{len(state.findings) - resolved:,} open, {resolved:,} resolved, {new}"
        self.notes += [
            *(("warning", line) for line in lost(shrink_to_fit(state))),
            ("note", f"posted on {self._pull}: {counts}"),
        ]

    def _is_still_current(self, or_else: str) -> bool:
        now, head = revision_of(self._client, self._pull), self._revision.head
        if not now.is_same_change(self._revision):
            moved = f"its head moved from {head[:7]} to {now.head[:7]}" if now.head != head else "its base changed"
            self.notes.append(("warning", f"{or_else} on {self._pull}, because {moved} during the review"))
        return now.is_same_change(self._revision)

    def _next_state(self, earlier: State, reviewers: str, findings: Sequence[Finding], outcome: Outcome) -> State:
        has_succeeded, paths = not outcome.failures, set(self._diff.paths)
        public = (sanitize(finding, paths) for finding in findings)
        return State(
            head=self._revision.head,
            base_branch=self._revision.base_branch,
            reviewers=reviewers,
            is_complete=has_succeeded,
            findings=tuple(track(earlier.findings, public, self._diff, may_resolve=has_succeeded)),
            untracked=0 if has_succeeded else earlier.untracked,  # a successful review has found them again
            forgotten=earlier.forgotten,
        )

    def _with_comments(self, state: State, inline: InlineComments, comments: dict[str, Json]) -> State:
        posted = inline.post(comments, state.head)
        if refused := len(comments.keys() - posted):
            where = f"{plural(refused, 'finding')} in the summary only"
            again = "; run it again to post them" if inline.is_unfinished else ""
            self.notes.append(("warning", f"GitHub's refusal leaves {where}: {inline.refusal}{again}"))
        marked = (each.replace(has_comment=True) if each.id in posted else each for each in state.findings)
        return state.replace(findings=tuple(marked), is_complete=state.is_complete and not inline.is_unfinished)

    def _is_of_this_head(self, state: State) -> bool:
        return (state.head, state.base_branch) == (self._revision.head, self._revision.base_branch)


def _state_of(comment: Comment | None) -> State | None:
    try:
        return decode_state(comment.text) if comment else None
    except DamagedStateError:
        return None
