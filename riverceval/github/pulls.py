"""Reads a pull request: its head, its base and its whole diff."""

import re

from riverceval.diffs.parser import parse_diff
from riverceval.files import decode_text
from riverceval.github.client import Client, GitHubError, check_access, unexpected_response
from riverceval.model.case import NO_CHANGE
from riverceval.model.diff import Diff
from riverceval.model.record import Json, Record
from riverceval.options.values import PullRequest
from riverceval.text import clip, plural

_WHY_NO_DIFF = {406: "is too large for", 422: "is not available from"}
_READS = 3
_USE_A_CLONE = "review it in a clone, with --from BASE --to HEAD"


class Revision(Record):
    """What a pull request is at one moment."""

    head: str
    base: str
    base_branch: str
    changed_files: int
    url: str = ""

    def is_same_change(self, other: "Revision") -> bool:
        return (self.head, self.base_branch) == (other.head, other.base_branch)


def path_of(pull: PullRequest) -> str:
    return f"/repos/{pull.repository}/pulls/{pull.number}"


def revision_of(client: Client, pull: PullRequest) -> Revision:
    document = client.get(path_of(pull))
    try:
        head, base = document["head"], document["base"]
        if not re.fullmatch(r"\w{1,64}", head["sha"]):
            raise ValueError
        files, url = int(document.get("changed_files") or 0), str(document.get("html_url") or "")
        return Revision(head["sha"], str(base["sha"]), str(base.get("ref")), files, url)
    except (KeyError, TypeError, ValueError):
        raise unexpected_response(path_of(pull)) from None


def read_change(client: Client, pull: PullRequest) -> tuple[Revision, Diff]:
    """The pull request and its whole diff. A diff does not name its head, so the head is read before and after."""
    check_access(pull)
    after = revision_of(client, pull)
    for _ in range(_READS):
        before, text = after, _diff_text(client, pull, after)
        after = revision_of(client, pull)
        if after.is_same_change(before):
            return after, (parse_diff(text, str(pull)) if text.strip() else NO_CHANGE).replace(head=after.head)
    raise GitHubError(f"the head of {pull} moved each time that its diff was read", hint="try again")


def _diff_text(client: Client, pull: PullRequest, revision: Revision) -> str:
    try:
        return decode_text(client.get_as("application/vnd.github.diff", path_of(pull)), lenient=True)
    except GitHubError as error:
        if error.status not in _WHY_NO_DIFF:
            raise
        no_diff = f"the diff of {pull} {_WHY_NO_DIFF[error.status]} GitHub's API"
    files = client.get_all(f"{path_of(pull)}/files")
    if not files or len(files) < revision.changed_files:
        cause = f"{no_diff}, which lists {len(files):,} of its {plural(revision.changed_files, 'file')}"
        raise GitHubError(cause, hint=_USE_A_CLONE)
    if cut := [str(file.get("filename")) for file in files if not _has_whole_patch(file)]:
        raise GitHubError(f"{no_diff}, which leaves out lines of {clip(', '.join(cut), 300)}", hint=_USE_A_CLONE)
    return "".join(map(_file_diff, files))


def _has_whole_patch(file: Json) -> bool:
    patch = file.get("patch")
    if not (patch and isinstance(patch, str)):
        return not any(map(file.get, ("changes", "additions", "deletions")))
    shown = patch.count("\n+"), patch.count("\n-")
    return shown == (file.get("additions", shown[0]), file.get("deletions", shown[1]))


def _file_diff(file: Json) -> str:
    status, name = file.get("status"), str(file.get("filename"))
    former = str(file.get("previous_filename") or name)
    old, new = _quote_path(f"a/{former}"), _quote_path(f"b/{name}")
    lines = [f"diff --git {old} {new}"]
    if status == "renamed":
        lines += [f"rename from {_quote_path(former)}", f"rename to {_quote_path(name)}"]
    elif status in ("added", "removed"):
        lines.append(f"{'new' if status == 'added' else 'deleted'} file mode 100644")
        old, new = ("/dev/null", new) if status == "added" else (old, "/dev/null")
    if file.get("patch"):
        lines += [f"--- {old}", f"+++ {new}", str(file["patch"]).replace("\r\n", "\n").removesuffix("\n")]
    elif status != "renamed":  # the run then warns that it has not read this file
        lines.append(f"Binary files {old} and {new} differ")
    return "\n".join(lines) + "\n"


def _quote_path(path: str) -> str:
    """As git writes a path, so that no name can pass for a line of the diff."""
    escaped = re.sub(r'[\x00-\x1f"\\\x7f]', lambda sign: f"\\{ord(sign[0]):03o}", path)
    return path if escaped == path else f'"{escaped}"'
