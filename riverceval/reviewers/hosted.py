"""`github:LOGIN`: a hosted bot, whose comments on each case's pull request are its findings."""

import json
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress

from riverceval.calls.recordings import STAGED
from riverceval.calls.responders import Kind
from riverceval.errors import InputError, ReviewerError, raise_all
from riverceval.github.client import Client, GitHubError, check_access
from riverceval.github.comments import author_of
from riverceval.github.pulls import path_of, read_change, revision_of
from riverceval.model.case import Repository, ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.record import Json, Record
from riverceval.model.reply import Reply
from riverceval.options import Options, values
from riverceval.options.values import PullRequest
from riverceval.parsers.bot_posts import Post, read_post
from riverceval.parsers.json_formats import read_comment
from riverceval.parsers.reading import Reading
from riverceval.reviewers.base import Request, Reviewer
from riverceval.scoring.labels import say_the_same
from riverceval.text import clip, plural

_NAME_ONE = 'give the case "repo": "OWNER/NAME" and "number", in a miucr suite; or for review, use --pr'
_COPILOT = {"copilot-pull-request-reviewer[bot]", "copilot"}
"""It signs its reviews with the first, and its inline comments with the second."""


class _Pass(Record, eq=False):
    """What a bot said at one time: in a review's body, in that review's inline comments, or in the conversation."""

    commit: str
    """Empty where that is not known."""
    findings: list[Finding]
    post: Post
    is_a_review: bool = True


class Hosted(Reviewer):
    kind = Kind.HOSTED

    def __init__(self, login: str, options: Options, cases: Sequence[ReviewCase]) -> None:
        if not re.fullmatch(r"(?ai)@?[\w-]+(\[bot\])?", login):
            raise InputError(
                f'"{login}" is not a login on GitHub', hint="write github:LOGIN, as in 'github:helper[bot]'"
            )
        self.name, self._login = f"github:{login}", login.lower().removeprefix("@")
        self._timeout, self._allow_empty = options.calls.timeout, options.reviewers.allow_empty
        self._pinned: dict[tuple[str, PullRequest], str] = {}
        errors = []
        for case in cases:
            if pull := _pull_of(case.source.name, case.repository):
                self._pinned[case.source.name, pull] = _pinned_head(case)
            else:
                cause = f"it has no pull request for {self.name} to read"
                place = case.place if case.source.suite else ""
                errors.append(InputError(cause, file=case.source.file, place=place, hint=_NAME_ONE))
        raise_all(errors)
        if options.calls.repeat > 1:
            self.warnings = [f"each repeat of {self.name} reads the same comments, so they say nothing of its variance"]

    def identity(self, request: Request) -> dict[str, str]:
        pull = _pull_of(request.name, request.repository)
        own = {"the login": self._login, "the pull request": str(pull), "--allow-empty": str(self._allow_empty)}
        if pull and (commit := self._pinned.get((request.name, pull))):
            own[f"{STAGED} the pull request"] = commit
        return super().identity(request) | own

    def prepare(self) -> None:
        for _, pull in self._pinned:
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
        comments = client.get_all(f"{path_of(pull)}/comments")
        reviews = [each for each in client.get_all(f"{path_of(pull)}/reviews") if each.get("state") != "PENDING"]
        remarks = client.get_all(f"{_conversation_of(pull)}/comments")
        everything = [*comments, *reviews, *remarks]
        logins = self._logins_among(everything)

        def by_the_bot(items: list[Json]) -> list[Json]:
            return [each for each in items if author_of(each) in logins]

        pinned, diff = self._pinned.get((request.name, pull), ""), request.diff
        if not diff and any(map(_needs_the_diff, by_the_bot(everything))):
            diff = read_change(client, pull)[1]
        reading = Reading(diff)
        reading.head = request.diff.head if request.diff else pinned
        paths = diff.paths if diff else []
        passes = _passes(by_the_bot(comments), by_the_bot(reviews), by_the_bot(remarks), reading, paths, pinned)
        own = [each for each in passes if _may_be_the_same(each.commit, pinned)]
        if any(each.findings for each in passes if each not in own):
            reading.warn("findings on other commits than the case's own are left out")
        if findings := self._findings_in(own, pull, reading):
            text = json.dumps({"findings": [each.to_json() for each in findings]}, ensure_ascii=False)
            return Reply(text=text, warnings=tuple(reading.warnings))
        elsewhere = sorted({each.commit[:7] for each in passes if each not in own and not each.post.notice})
        # What names no commit may be about a later push, if the bot has followed the pull request through several.
        is_datable = not elsewhere or revision_of(client, pull).head.startswith(pinned)
        if not self._has_looked(client, pull, own, reading, trusts_undated=is_datable):
            others = sorted(set(map(author_of, everything)) - logins - {""})
            who = f"there are comments by {clip(', '.join(others), 200)}; " if others else ""
            hint = f"it reviewed {clip(', '.join(elsewhere), 200)}" if elsewhere else f"{who}check the login"
            cause = f"{self._login} has not reviewed {pull}" + (f" at {pinned[:7]}" if elsewhere else "")
            raise ReviewerError(cause, hint=f"{hint}; use --allow-empty if its silence means clean")
        return Reply(text="NO_ISSUES", warnings=tuple(reading.warnings))

    def _findings_in(self, passes: Sequence[_Pass], pull: PullRequest, reading: Reading) -> list[Finding]:
        """Raises ReviewerError if the bot says that it has findings, and none can be read."""
        findings = _without_repeats(passes)
        announced = max((each.post.announced for each in passes), default=0)
        if announced and not findings:
            cause = f"{self._login} announces {plural(announced, 'finding')} on {pull}, in a form that cannot be read"
            raise ReviewerError(cause, "unreadable", hint="write them to a file, and score it with saved:PATH")
        if announced > sum(len(each.findings) for each in passes):
            reading.warn("it announces more findings than could be read")
        return findings

    def _has_looked(
        self, client: Client, pull: PullRequest, passes: Sequence[_Pass], reading: Reading, *, trusts_undated: bool
    ) -> bool:
        """For a bot without findings: whether that means a clean review. Raises ReviewerError if it says otherwise."""
        signs = [each for each in passes if not each.post.notice and (each.commit or trusts_undated)]
        if any(each.is_a_review or each.post.says_clean for each in signs):
            return True
        if trusts_undated and self._gave_a_thumbs_up(client, pull):
            return True
        if notices := [each.post.notice for each in passes if each.post.notice]:
            cause = f'{self._login} did not review {pull}, and says: "{notices[-1]}"'
            raise ReviewerError(cause, hint="have it review the pull request again")
        if self._allow_empty:
            return True
        if commented := any(not each.post.is_only_a_summary for each in signs):
            reading.warn("it left no review but only a comment in the conversation, which is taken as a clean review")
        return commented

    def _gave_a_thumbs_up(self, client: Client, pull: PullRequest) -> bool:
        try:
            reactions = client.get_all(f"{_conversation_of(pull)}/reactions")
        except GitHubError as error:
            if error.status in (403, 404):  # the token may read pull requests, but not issues
                return False
            raise
        logins = self._logins_among(reactions)
        return any(each.get("content") == "+1" and author_of(each) in logins for each in reactions)

    def _logins_among(self, items: Sequence[Json]) -> set[str]:
        """`[bot]` may be left out. A person of the same name is another account, so the two are never mixed."""
        as_a_bot = f"{self._login}[bot]"
        if not _COPILOT.isdisjoint((self._login, as_a_bot)):
            return _COPILOT
        return {as_a_bot if any(author_of(each) == as_a_bot for each in items) else self._login}


def _passes(
    comments: list[Json], reviews: list[Json], remarks: list[Json], reading: Reading, paths: list[str], pinned: str
) -> list[_Pass]:
    """A bot's inline comments, reviews and remarks in the conversation. A review comes with its own comments."""
    inline: dict[tuple[object, str], list[Finding]] = {}
    by_id = {review.get("id"): review for review in reviews}
    for each in comments:
        if each.get("in_reply_to_id") is None:
            review_id = each.get("pull_request_review_id")
            # Unlike `commit_id`, which follows a comment through later pushes, these stay as they were.
            commit = each.get("original_commit_id") or by_id.get(review_id, {}).get("commit_id") or ""
            finding = read_comment({"path": "", "line": None, **each}, reading)
            inline.setdefault((review_id, str(commit).lower()), []).append(finding)
            if each.get("line") is None and each.get("original_line") and not reading.head:
                reading.warn("an outdated comment is placed on the line that it was made on, in an earlier push")
    passes = []
    for remark in remarks:
        post = read_post(str(remark.get("body") or ""), reading, paths)
        passes.append(_Pass(post.commit, list(post.findings), post, is_a_review=False))
    with_comments = {each.get("pull_request_review_id") for each in comments} - {None}
    has_inline = any(_may_be_the_same(commit, pinned) for _, commit in inline)
    for review in reviews:
        body, commit = str(review.get("body") or "").strip(), str(review.get("commit_id") or "").lower()
        if not body and review.get("id") in with_comments:  # each reply comes in a review of its own
            continue
        post = read_post(body, reading, paths)
        findings = list(post.findings)
        if review.get("state") == "CHANGES_REQUESTED" and not (findings or has_inline or post.notice or post.announced):
            findings = [Finding("", message=body or "It requests changes.")]
        passes.append(_Pass(commit or post.commit, findings, post))
    return passes + [_Pass(commit, findings, Post()) for (_, commit), findings in inline.items()]


def _may_be_the_same(commit: str, other: str) -> bool:
    """Either id may be shortened, or empty where it is not known."""
    return commit.startswith(other) or other.startswith(commit)


def _without_repeats(passes: Sequence[_Pass]) -> list[Finding]:
    """Without those that a later pass repeats, as a bot does after a push, or inline after its summary."""
    kept: list[tuple[Finding, _Pass]] = []
    for later in passes:
        new = list(dict.fromkeys(later.findings))
        kept = [
            (old, earlier)
            for old, earlier in kept
            if not any(_repeats(each, old, later.commit != earlier.commit) for each in new)
        ]
        kept += ((each, later) for each in new)
    return [finding for finding, _ in kept]


def _repeats(new: Finding, old: Finding, may_have_moved: bool) -> bool:
    return say_the_same(old, new) or (may_have_moved and (old.file, old.message) == (new.file, new.message))


def _needs_the_diff(item: Json) -> bool:
    """To turn old lines into new ones, or the digest of a path into that path."""
    return "LEFT" in (item.get("side"), item.get("start_side")) or "#diff-" in str(item.get("body"))


def _conversation_of(pull: PullRequest) -> str:
    return f"/repos/{pull.repository}/issues/{pull.number}"


def _pull_of(name: str, repository: Repository | None) -> PullRequest | None:
    """A benchmark's case, and that of `review --pr`, has it as its name."""
    with suppress(InputError):
        if not (repository and repository.url and repository.pull):
            return values.pull_request(name)
        pull = values.pull_request(repository.pull_url)
        # A bare OWNER/NAME is read as one on github.com, but it is meant for whichever server is in use.
        return pull.replace(host="") if pull.host == "github.com" else pull
    return None


def _pinned_head(case: ReviewCase) -> str:
    """The commit that a suite gives for the case. Without one, the case is the whole pull request, with every push."""
    head = (case.repository.commit or case.repository.head).lower() if case.repository and case.source.suite else ""
    return head if re.fullmatch(r"[0-9a-f]{7,64}", head) else ""
