"""The review comments of a pull request, as GitHub's REST API lists them."""

from collections.abc import Sequence
from typing import Any

from riverceval.model.finding import Finding
from riverceval.parsers.fields import dig, first_of, quoted_names
from riverceval.parsers.finding_keys import read_finding, texts_of
from riverceval.parsers.findings import make_finding
from riverceval.parsers.places import required_lines
from riverceval.parsers.reading import Reading

_OWN_KEYS = ("user", "side", "start_side", "original_line", "original_start_line", "commit_id", "subject_type")
_SHORTEST_COMMIT_ID = 7


def is_comment(value: Any) -> bool:
    return _has_a_comments_shape(value) and "end_line" not in value and not value.keys().isdisjoint(_OWN_KEYS)


def join_pages(values: Sequence[Any]) -> list[Any]:
    """The values with their pages and single comments as one array, however `gh api` printed them."""
    joined: list[Any] = []
    comments: list[Any] = []
    for value in values:
        is_pages = isinstance(value, list) and all(isinstance(page, list) for page in value)
        items = [item for page in value for item in page] if is_pages else value
        if _has_a_comments_shape(items):
            items = [items]
        if isinstance(items, list) and any(map(_has_a_comments_shape, items)):
            if not comments:
                joined.append(comments)
            comments += items
        else:
            joined.append(items)
    return joined


def by_the_reviewer(items: list[dict[str, Any]], reading: Reading) -> list[dict[str, Any]]:
    """The items without replies, and without the comments of anyone but `--author`."""
    items = [item for item in items if item.get("in_reply_to_id") is None]
    logins = [_login(item) for item in items]
    authors = {login for login in logins if login is not None}
    if not reading.author:
        if len(set(map(_account, authors))) > 1:
            reading.warn(f"comments by {quoted_names(authors)} all count as findings; choose one login with --author")
        return items
    wanted = _account(reading.author)
    if authors and wanted not in map(_account, authors):
        reading.warn(f'no comment is by --author "{reading.author}"; there are comments by {quoted_names(authors)}')
    return [item for item, login in zip(items, logins, strict=True) if login is None or _account(login) == wanted]


def read_comment(comment: dict[str, Any], reading: Reading) -> Finding:
    """`line` is the last line. It follows the code through later pushes, and is null once the code is gone."""
    if comment.keys().isdisjoint(("line", "original_line", "start_line", "position", "commit_id")):
        return read_finding(comment, reading)  # a reviewer that borrows only some of GitHub's keys
    first, last = comment.get("start_line"), comment.get("line")
    if comment.get("subject_type") == "file":
        first = last = None
    elif comment.get("original_line") is not None and _was_made_on(comment, reading.head):
        first, last = comment.get("original_start_line"), comment["original_line"]
    elif last is None:
        first, last = first_of(comment, "original_start_line", "start_line"), comment.get("original_line")
    path, side = comment["path"], comment.get("side")
    return make_finding(
        reading,
        path,
        _on_the_new_side(path, first, comment.get("start_side") or side, reading),
        _on_the_new_side(path, last, side, reading),
        texts_of(comment),
        severities=[comment.get("severity")],
    )


def _has_a_comments_shape(value: Any) -> bool:
    return isinstance(value, dict) and "body" in value and "path" in value


def _login(item: dict[str, Any]) -> str | None:
    """None for an item that says nothing of its author."""
    if not _has_a_comments_shape(item) or item.keys().isdisjoint(("user", "author")):
        return None
    user = first_of(item, "user", "author")
    login = dig(user, "login") or user
    return login if isinstance(login, str) else "ghost"  # GitHub's name for a deleted account


def _account(login: str) -> str:
    return login.strip().lower().removeprefix("@").removesuffix("[bot]")


def _was_made_on(comment: dict[str, Any], head: str) -> bool:
    commit = str(comment.get("original_commit_id")).lower()
    return len(commit) >= _SHORTEST_COMMIT_ID and head.startswith(commit)


def _on_the_new_side(path: Any, line: Any, side: Any, reading: Reading) -> Any:
    if str(side).upper() != "LEFT":
        return line
    file = reading.paths.resolve(str(path))
    return [reading.old_lines.new_line(file, number) for number in required_lines(line)]
