"""`--comment`: keeps a suite's latest report in one comment on a pull request."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.commits import current_commit, current_root
from riverceval.github.client import Client, GitHubError, check_access
from riverceval.github.comments import KeptComment
from riverceval.github.posting import Posted, not_posted
from riverceval.github.pulls import revision_of
from riverceval.model.record import Record
from riverceval.options import Options, values
from riverceval.options.groups import GitHubOptions
from riverceval.options.values import PullRequest
from riverceval.parsers.reading import dig
from riverceval.reports.formats import markdown
from riverceval.reports.report import Report
from riverceval.text import digest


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
