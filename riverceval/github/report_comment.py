"""`--comment`: one comment on a pull request for each suite, with its latest report."""

import os
from collections.abc import Sequence
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.commits import current_root
from riverceval.github import access
from riverceval.github.client import Client, GitHubError
from riverceval.github.comments import KeptComment
from riverceval.github.markdown import without_secrets
from riverceval.model.record import Record
from riverceval.options import GitHubOptions, Options
from riverceval.options.values import PullRequest
from riverceval.reports.formats import markdown
from riverceval.reports.report import Report
from riverceval.text import digest

_HOW_TO_ALLOW = "it needs `pull-requests: write`, which a workflow does not get for a fork"


class Posted(Record):
    """How an attempt to write on GitHub went."""

    notes: Sequence[tuple[str, str]] = ()
    """Each a `note` or a `warning`, and its text."""
    errors: Sequence[InputError] = ()
    refused: bool = False
    """The token lacks the permission."""


def check_access(options: GitHubOptions) -> None:
    """Before the run, so that a missing token costs no call."""
    if pull := _pull_request(options):
        access.api().check_serves(pull)
        access.token()


def post_report(report: Report, options: Options, suites: Sequence[str]) -> Posted:
    pull = _pull_request(options.github)
    if not pull:
        why = "there is no pull request event of GitHub Actions; --comment OWNER/NAME#N names a pull request"
        is_expected = "GITHUB_EVENT_PATH" in os.environ  # one workflow may serve pushes too
        return Posted([("note" if is_expected else "warning", f"no comment is posted, because {why}")])
    text = _text(report, options)
    try:
        with Client(options.calls.timeout) as client:
            kept = KeptComment(client, pull, f"report-{_identity(options, suites)}")
            if rival := kept.write(text, kept.find()):
                kept.write(text, rival)
            kept.remove_duplicates()
    except InputError as error:
        return not_posted(error, f"the report cannot be posted on {pull}")
    return Posted([("note", f"the report is posted on {pull}")])


def not_posted(error: InputError, what: str) -> Posted:
    """A fork is not at fault for its token. Any other failure counts as a report that cannot be written."""
    if isinstance(error, GitHubError) and error.lacks_permission:
        return Posted([("warning", f"{what}, because the token lacks the permission; {_HOW_TO_ALLOW}")], refused=True)
    return Posted(errors=[InputError(f"{what}: {error.cause}", hint=error.hint)])


def _pull_request(options: GitHubOptions) -> PullRequest | None:
    return options.comment if isinstance(options.comment, PullRequest) else access.pull_of_the_event()


def _identity(options: Options, suites: Sequence[str]) -> str:
    """Comments are found by this, so its recipe must stay. A part of a suite never replaces the whole one's result."""
    root = (current_root() or Path(os.environ.get("GITHUB_WORKSPACE") or ".")).resolve()
    paths = sorted(_from(root, suite) for suite in suites)
    return digest(ascii((options.command, paths, options.history.label, options.suite.k, options.suite.limit)))


def _from(root: Path, suite: str) -> str:
    """The same from any folder of the repository, and different for two packages' suites of one name."""
    path = Path(suite).resolve()
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else suite


def _text(report: Report, options: Options) -> str:
    only = [f"-k {options.suite.k[:100]}"] if options.suite.k else []
    only += [f"--limit {options.suite.limit}"] if options.suite.limit else []
    titles = [options.history.label[:100], f"Only some cases: {' '.join(only)}" if only else ""]
    heading = "".join(f"**{markdown.escape(title)}**\n\n" for title in titles if title)
    room = markdown.COMMENT_BYTES
    while True:
        text = heading + without_secrets(markdown.render(report, room))
        if len(text.encode()) <= markdown.COMMENT_BYTES:
            return text
        room = room * 9 // 10  # the heading takes some, and so does hiding a short secret
