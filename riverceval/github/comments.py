"""A comment that is kept up to date. It is found again by the marker that starts it, and by its author."""

import re
from contextlib import suppress

from riverceval.github.client import Client, GitHubError, unexpected
from riverceval.model.record import Json, Record
from riverceval.options.values import PullRequest

_ACTIONS = "github-actions[bot]"
_SUPERSEDED = "Two runs wrote at once. The report is in an earlier comment."


class Comment(Record, order=True):
    id: int
    author: str
    text: str
    """What follows the marker."""


class KeptComment:
    def __init__(self, client: Client, pull: PullRequest, name: str) -> None:
        self._client, self._name = client, name
        self._issues = f"/repos/{pull.repository}/issues"
        self._list = f"{self._issues}/{pull.number}/comments"
        self._marker = re.compile(rf"<!-- riverceval:{re.escape(name)}(?: by (\S+))? -->\s*")
        self._seen: set[object] = set()
        self._seen_before_writing: set[object] = set()
        self._doubles: list[Comment] = []
        self.login = _own_login(client)
        """Empty for the token of an app or of Actions, until it has written."""

    def find(self) -> Comment | None:
        """The oldest, on which all runs agree."""
        ours = self._ours()
        self._doubles = [each for each in ours[1:] if each.author == ours[0].author]
        return next(iter(ours), None)

    def write(self, text: str, known: Comment | None) -> Comment | None:
        """If another run was quicker to create the comment, the text is not written, and that comment is returned."""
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
        """Then it is no rival's, but was left by a run of an app that stopped before it could sign it."""
        return rival.id in self._seen_before_writing

    def remove_doubles(self) -> None:
        """Those that the last `find` saw, which two runs at once have left."""
        while self._doubles:
            self._remove(self._doubles.pop())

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

        def look() -> Json | None:
            new = (each for each in self._client.get_all(self._list) if each.get("id") not in self._seen)
            alike = (each for each in new if str(each.get("body")).strip() == body["body"].strip())
            return next((each for each in alike if self._may_be_own(author_of(each))), None)

        made = self._client.post(self._list, body, look)
        if not isinstance(made.get("id"), int):
            raise unexpected(self._list)
        self.login = author_of(made)
        created = Comment(made["id"], self.login, text)
        first = self.find() or created
        if self._body(text, self.login) != body:  # an app has only now learnt its name
            self._edit(first, first.text)
        if first.id >= created.id:
            return None
        self.remove_doubles()
        return first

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
    """In lower case. A deleted account has none."""
    user = item.get("user")
    return str(user.get("login") or "").lower() if isinstance(user, dict) else ""


def _own_login(client: Client) -> str:
    try:
        return author_of({"user": client.get("/user")})
    except GitHubError as error:
        if error.status not in (403, 404):
            raise
        return ""
