"""Inline comments: one for each finding on a line of the diff, in one review, and never a second."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from riverceval.github.client import Client, GitHubError
from riverceval.github.comments import author_of
from riverceval.github.pulls import path_of
from riverceval.github.state import Tracked
from riverceval.github.texts import inline_text
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Json
from riverceval.options.values import PullRequest
from riverceval.text import plural

_MARKER = r"<!-- riverceval:finding ([\w-]+) -->"
_UNPROCESSABLE = 422
_MOST_REVIEWS_TRIED = 48


def comments_for(findings: Sequence[Tracked], diff: Diff) -> dict[str, Json]:
    """By id, for each open finding that has had no comment and can have one."""
    spans = diff.shown_lines()
    return {
        each.id: {**place, "body": f"<!-- riverceval:finding {each.id} -->\n{inline_text(each.finding)}"}
        for each in findings
        if each.status == "open" and not each.has_comment and (place := _place(each.finding, spans))
    }


class InlineComments:
    def __init__(self, client: Client, pull: PullRequest, login: str) -> None:
        self._client, self._pull, self._login = client, pull, login
        self.created = 0
        self.refusal = ""
        """Why GitHub did not take some."""
        self.is_unfinished = False
        """Some were not refused for their own sake, and are worth another try."""

    def post(self, comments: dict[str, Json], head: str) -> set[str]:
        """Returns the ids of all findings that now have a comment."""
        posted = {finding for finding, _ in self._ours(self._listed())}
        batches = deque([[finding for finding in comments if finding not in posted]])
        if not batches[0]:
            return posted
        # GitHub refuses a whole review for one line, and does not say which. Halving finds it.
        for _ in range(_MOST_REVIEWS_TRIED):
            batch = batches.popleft()
            if self._review({finding: comments[finding] for finding in batch}, head):
                posted.update(batch)
                self.created += len(batch)
            elif "too quickly" in self.refusal:
                batches.append(batch)
                break
            elif len(batch) > 1:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            if not batches:
                break
        self.is_unfinished = bool(batches)
        return posted

    def remove_doubles(self) -> None:
        """What two runs at once have left. One that somebody has answered stays."""
        listed, seen = self._listed(), set()
        answered = {each.get("in_reply_to_id") for each in listed}
        for finding, comment in sorted(self._ours(listed), key=lambda pair: pair[1]):
            if finding in seen and comment not in answered:
                with suppress(GitHubError):  # the next run tries again
                    self._client.delete(f"/repos/{self._pull.repository}/pulls/comments/{comment}")
            seen.add(finding)

    def _review(self, comments: dict[str, Json], head: str) -> bool:
        def look() -> Json | None:
            posted = {finding for finding, _ in self._ours(self._listed())}
            review["comments"] = [comment for finding, comment in comments.items() if finding not in posted]
            return None if review["comments"] else {}

        text = f"riverceval has {plural(len(comments), 'new finding')}. Its summary comment lists all of them."
        review = {"commit_id": head, "event": "COMMENT", "body": text, "comments": list(comments.values())}
        try:
            self._client.post(f"{path_of(self._pull)}/reviews", review, look)
        except GitHubError as error:
            if error.status != _UNPROCESSABLE:
                raise
            self.refusal = error.cause
            return False
        return True

    def _listed(self) -> list[Json]:
        return self._client.get_all(f"{path_of(self._pull)}/comments")

    def _ours(self, listed: Sequence[Json]) -> Iterator[tuple[str, int]]:
        """The id of each finding, and that of its comment."""
        for each in listed:
            marker = re.match(_MARKER, str(each.get("body")))
            if marker and author_of(each) == self._login and isinstance(each.get("id"), int):
                yield marker[1], each["id"]


def _place(finding: Finding, spans: dict[str, list[tuple[int, int]]]) -> Json | None:
    """GitHub takes only lines of one hunk, so a range is cut to the first that it touches."""
    if not finding.line:
        return None
    for start, end in spans.get(finding.file, ()):
        first, last = max(finding.line, start), min(finding.end_line or finding.line, end)
        if first <= last:
            place = {"path": finding.file, "line": last, "side": "RIGHT"}
            return place if first == last else {**place, "start_line": first, "start_side": "RIGHT"}
    return None
