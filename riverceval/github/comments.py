"""Comments on a pull request: one that is kept up to date, and one inline for each finding."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from riverceval.github.client import Client, GitHubError, unexpected_response
from riverceval.github.markdown import inline_text
from riverceval.github.pulls import path_of
from riverceval.github.state import Tracked
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Json, Record
from riverceval.options.values import PullRequest
from riverceval.text import plural

_ACTIONS = "github-actions[bot]"
_SUPERSEDED = "Two runs wrote at once. The report is in an earlier comment."

_FINDING_MARKER = r"<!-- riverceval:finding ([\w-]+) -->"
_UNPROCESSABLE = 422
_MOST_REVIEWS_TRIED = 48
_REFUSES_ANY_REVIEW = "too quickly|pending review"


class Comment(Record, order=True):
    id: int
    author: str
    text: str
    """What follows the marker."""


class KeptComment:
    """A comment that is kept up to date. It is found again by the marker that starts it, and by its author."""

    def __init__(self, client: Client, pull: PullRequest, name: str, login: str | None = None) -> None:
        self._client, self._pull, self._name = client, pull, name
        self._issues = f"/repos/{pull.repository}/issues"
        self._list = f"{self._issues}/{pull.number}/comments"
        self._marker = re.compile(rf"<!-- riverceval:{re.escape(name)}(?: by (\S+))? -->\s*")
        self._seen: set[object] = set()
        self._seen_before_writing: set[object] = set()
        self._duplicates: list[Comment] = []
        self.login = _own_login(client) if login is None else login
        """Empty for the token of an app or of Actions, until it has written."""

    def renamed(self, name: str) -> "KeptComment":
        """Another comment of the same account."""
        return KeptComment(self._client, self._pull, name, self.login)

    def find(self) -> Comment | None:
        """Our comment. If there are several, the oldest, so that all runs agree on it."""
        ours = self._ours()
        self._duplicates = [each for each in ours[1:] if each.author == ours[0].author]
        return next(iter(ours), None)

    def write(self, text: str, known: Comment | None) -> Comment | None:
        """Edits `known`, or creates the comment. If another run created it first, returns that one unwritten."""
        if known:
            try:
                self._edit(known, text)
                return None
            except GitHubError as error:
                # It was deleted meanwhile, or it is another app's.
                if error.status != 404 and not (error.status == 403 and not self.login):
                    raise
        return self._create(text)

    def was_there_before(self, rival: Comment) -> bool:
        """Whether the comment was left by an app's earlier run, which stopped before it could sign it."""
        return rival.id in self._seen_before_writing

    def remove_duplicates(self) -> None:
        """Removes the copies that the last `find` saw, which concurrent runs have left."""
        while self._duplicates:
            self._remove(self._duplicates.pop())

    def _ours(self) -> list[Comment]:
        comments = []
        for each in self._client.get_all(self._list):
            self._seen.add(each.get("id"))
            marker, author = self._marker.match(str(each.get("body"))), author_of(each)
            if marker and isinstance(each.get("id"), int) and self._is_own(author, signed=marker[1]):
                comments.append(Comment(each["id"], author, each["body"][marker.end() :].strip()))
        return sorted(comments)

    def _is_own(self, author: str, signed: str | None) -> bool:
        if self.login:
            return author == self.login
        # An app cannot ask for its name, so it signs the marker. In another bot's copy, the name does not fit.
        return author.endswith("[bot]") and author == (signed or _ACTIONS)

    def _body(self, text: str, author: str) -> Json:
        signature = f" by {author}" if author.endswith("[bot]") and author != _ACTIONS else ""
        return {"body": f"<!-- riverceval:{self._name}{signature} -->\n{text}"}

    def _edit(self, comment: Comment, text: str) -> None:
        edited = comment.replace(text=text.strip())
        path = f"{self._issues}/comments/{comment.id}"
        self._client.patch(path, self._body(text, comment.author), lambda: edited in self._ours())
        self.login = comment.author

    def _create(self, text: str) -> Comment | None:
        body, self._seen_before_writing = self._body(text, self.login), set(self._seen)

        def find_result() -> Json | None:
            new = (each for each in self._client.get_all(self._list) if each.get("id") not in self._seen)
            alike = (each for each in new if str(each.get("body")).strip() == body["body"].strip())
            return next((each for each in alike if self._may_be_own(author_of(each))), None)

        made = self._client.post(self._list, body, find_result)
        if not isinstance(made.get("id"), int):
            raise unexpected_response(self._list)
        self.login = author_of(made)
        created = Comment(made["id"], self.login, text)
        first = self.find() or created
        if first.id < created.id:
            self.remove_duplicates()
            return first
        if self._body(text, self.login) != body:  # an app has only now learnt its name
            self._edit(first, first.text)
        return None

    def _may_be_own(self, author: str) -> bool:
        return author == self.login if self.login else author.endswith("[bot]")

    def _remove(self, comment: Comment) -> None:
        path = f"{self._issues}/comments/{comment.id}"
        try:
            self._client.delete(path)
        except GitHubError:
            with suppress(GitHubError):  # the next run tries again
                self._client.patch(path, {"body": _SUPERSEDED}, lambda: False)


def author_of(item: Json) -> str:
    """The login, in lower case. Empty for a deleted account."""
    user = item.get("user")
    return str(user.get("login") or "").lower() if isinstance(user, dict) else ""


def _own_login(client: Client) -> str:
    try:
        return author_of({"user": client.get("/user")})
    except GitHubError as error:
        if error.status not in (403, 404):
            raise
        return ""


def comments_for(findings: Sequence[Tracked], diff: Diff) -> dict[str, Json]:
    """By id, a comment for each open finding that is on a line of the diff and has none yet."""
    spans = diff.shown_lines()
    return {
        each.id: {**place, "body": f"<!-- riverceval:finding {each.id} -->\n{inline_text(each.finding)}"}
        for each in findings
        if each.status == "open" and not each.has_comment and (place := _place(each.finding, spans))
    }


class InlineComments:
    """Posts a comment for each finding on a line of the diff, in one review, and never a second for that finding."""

    def __init__(self, client: Client, pull: PullRequest, login: str) -> None:
        self._client, self._pull, self._login = client, pull, login
        self._list = f"{path_of(pull)}/comments"
        self.created = 0
        self.refusal = ""
        """Why GitHub did not take some."""

    def post(self, comments: dict[str, Json], head: str) -> set[str]:
        """Returns the ids of all findings that now have a comment."""
        posted = self._posted()
        batches = deque([[finding for finding in comments if finding not in posted]])
        if not batches[0]:
            return posted
        # GitHub refuses a whole review for one line, and does not say which. Halving finds it.
        for _ in range(_MOST_REVIEWS_TRIED):
            batch = batches.popleft()
            if self._review({finding: comments[finding] for finding in batch}, head):
                posted.update(batch)
                self.created += len(batch)
            elif re.search(_REFUSES_ANY_REVIEW, self.refusal):
                break
            elif len(batch) > 1:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            if not batches:
                break
        return posted

    def remove_duplicates(self) -> None:
        """Removes the copies that concurrent runs have left, unless somebody has answered them."""
        listed, seen = self._client.get_all(self._list), set()
        answered = {each.get("in_reply_to_id") for each in listed}
        for finding, comment in sorted(self._ours(listed), key=lambda pair: pair[1]):
            if finding in seen and comment not in answered:
                with suppress(GitHubError):  # the next run tries again
                    self._client.delete(f"/repos/{self._pull.repository}/pulls/comments/{comment}")
            seen.add(finding)

    def _review(self, comments: dict[str, Json], head: str) -> bool:
        def find_result() -> Json | None:
            posted = self._posted()
            review["comments"] = [comment for finding, comment in comments.items() if finding not in posted]
            return None if review["comments"] else {}

        text = f"riverceval has {plural(len(comments), 'new finding')}. Its summary comment lists all of them."
        review = {"commit_id": head, "event": "COMMENT", "body": text, "comments": list(comments.values())}
        try:
            self._client.post(f"{path_of(self._pull)}/reviews", review, find_result)
        except GitHubError as error:
            if error.status != _UNPROCESSABLE:
                raise
            self.refusal = error.cause
            return False
        return True

    def _posted(self) -> set[str]:
        return {finding for finding, _ in self._ours(self._client.get_all(self._list))}

    def _ours(self, listed: Sequence[Json]) -> Iterator[tuple[str, int]]:
        """The id of each finding, and that of its comment."""
        for each in listed:
            marker = re.match(_FINDING_MARKER, str(each.get("body")))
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
