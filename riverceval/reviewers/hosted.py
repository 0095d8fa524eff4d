"""`github:LOGIN`: a hosted bot, whose comments on each case's pull request are its findings."""

import json
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress

from riverceval.calls.responders import Kind
from riverceval.errors import InputError, ReviewerError, raise_all
from riverceval.github.client import Client, check_access, path_of, read_change
from riverceval.github.comments import author_of
from riverceval.model.case import Repository, ReviewCase
from riverceval.model.record import Json
from riverceval.model.reply import Reply
from riverceval.options import Options, values
from riverceval.options.values import PullRequest
from riverceval.parsers.json_formats import read_comment
from riverceval.parsers.reading import Reading
from riverceval.reviewers.base import Request, Reviewer
from riverceval.text import clip

_NAME_ONE = 'give the case "repo": "OWNER/NAME" and "number", in a miucr suite; or for review, use --pr'


class Hosted(Reviewer):
    kind = Kind.HOSTED

    def __init__(self, login: str, options: Options, cases: Sequence[ReviewCase]) -> None:
        if not re.fullmatch(r"(?ai)@?[\w-]+(\[bot\])?", login):
            raise InputError(
                f'"{login}" is not a login on GitHub', hint="write github:LOGIN, as in 'github:helper[bot]'"
            )
        self.name, self._login = f"github:{login}", login.lower().removeprefix("@")
        self._timeout, self._allow_empty = options.calls.timeout, options.reviewers.allow_empty
        self._pulls: set[PullRequest] = set()
        errors = []
        for case in cases:
            if pull := _pull_of(case.source.name, case.repository):
                self._pulls.add(pull)
            else:
                cause = f"it has no pull request for {self.name} to read"
                place = case.place if case.source.suite else ""
                errors.append(InputError(cause, file=case.source.file, place=place, hint=_NAME_ONE))
        raise_all(errors)
        if options.calls.repeat > 1:
            self.warnings = [f"each repeat of {self.name} reads the same comments, so they say nothing of its variance"]

    def identity(self, request: Request) -> dict[str, str]:
        pull = str(_pull_of(request.name, request.repository))
        own = {"the login": self._login, "the pull request": pull, "--allow-empty": str(self._allow_empty)}
        return super().identity(request) | own

    def prepare(self) -> None:
        for pull in self._pulls:
            check_access(pull)

    def lock(self, request: Request) -> Hashable:
        return "GitHub"  # which asks for one request at a time

    def ask(self, request: Request) -> Reply:
        pull = _pull_of(request.name, request.repository)
        assert pull
        try:
            with Client(self._timeout) as client:
                return self._read(client, pull, request)
        except InputError as error:
            raise ReviewerError(error.headline, hint=error.hint) from None

    def _read(self, client: Client, pull: PullRequest, request: Request) -> Reply:
        listed = client.get_all(f"{path_of(pull)}/comments")
        comments = [each for each in self._own(listed) if each.get("in_reply_to_id") is None]
        if not comments:
            return self._silence(client, pull, listed)
        diff = request.diff
        if not diff and any("LEFT" in (each.get("side"), each.get("start_side")) for each in comments):
            diff = read_change(client, pull)[1]  # to turn old lines into new ones
        reading = Reading(diff)
        reading.head = request.diff.head if request.diff else _pinned_head(request.repository)
        findings = [read_comment({"path": "", "line": None, **each}, reading).to_json() for each in comments]
        if any(each.get("line") is None and each.get("original_line") for each in comments) and not reading.head:
            reading.warn("an outdated comment is placed on the line that it was made on, in an earlier push")
        return Reply(text=json.dumps({"findings": findings}, ensure_ascii=False), warnings=tuple(reading.warnings))

    def _silence(self, client: Client, pull: PullRequest, listed: list[Json]) -> Reply:
        """Clean only with a sign that the bot has looked."""
        if self._allow_empty:
            return Reply(text="NO_ISSUES")
        reviews = [each for each in client.get_all(f"{path_of(pull)}/reviews") if each.get("state") != "PENDING"]
        replies = {each.get("pull_request_review_id") for each in listed} - {None}  # each comes in a review of its own
        if any(each.get("id") not in replies for each in self._own(reviews)):
            return Reply(text="NO_ISSUES")
        remarks = client.get_all(f"/repos/{pull.repository}/issues/{pull.number}/comments")
        if self._own(remarks):
            warning = "it left no review but only a comment in the conversation, which is taken as a clean review"
            return Reply(text="NO_ISSUES", warnings=(warning,))
        others = sorted({author_of(each) for each in (*listed, *reviews, *remarks)} - {"", self._login})
        who = f"there are comments by {clip(', '.join(others), 200)}; " if others else ""
        hint = f"{who}check the login, or use --allow-empty if its silence means clean"
        raise ReviewerError(f"{self._login} has not reviewed {pull}", hint=hint)

    def _own(self, items: list[Json]) -> list[Json]:
        """`[bot]` may be left out. A person of the same name is another account, so the two are never mixed."""
        exact, as_a_bot = ([each for each in items if author_of(each) == self._login + end] for end in ("", "[bot]"))
        return as_a_bot or exact


def _pull_of(name: str, repository: Repository | None) -> PullRequest | None:
    """A benchmark's case, and that of `review --pr`, has it as its name."""
    with suppress(InputError):
        if not (repository and repository.url and repository.pull):
            return values.pull_request(name)
        place = re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/?$", "", repository.url)
        pull = values.pull_request(f"{re.sub(r':(?![0-9]+/)', '/', place)}/pull/{repository.pull}")
        # A bare OWNER/NAME is read as one on github.com, but it is meant for whichever server is in use.
        return pull.replace(host="") if pull.host == "github.com" else pull
    return None


def _pinned_head(repository: Repository | None) -> str:
    head = (repository.commit or repository.head).lower() if repository else ""
    return head if re.fullmatch(r"[0-9a-f]{40,64}", head) else ""
