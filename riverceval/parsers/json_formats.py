"""The JSON formats of a review, but for SARIF. Each reader returns None for a value that is not in its format."""

from collections.abc import Sequence
from typing import Any

from riverceval.model.finding import Finding
from riverceval.parsers.completion import check_finished, is_gate_failure, raise_if_failure
from riverceval.parsers.findings import file_and_lines, finding_texts, make_finding, read_finding, required_lines
from riverceval.parsers.reading import (
    Reading,
    Review,
    check_count,
    dig,
    failure,
    first_of,
    has_finding_list,
    quoted_names,
    require_objects,
    unreadable,
)
from riverceval.parsers.sarif import read_sarif
from riverceval.text import clip

_PLAIN_LISTS = ("findings", "issues", "comments")
_ONLY_IN_FINDINGS = ("file", "path", "code_location", "severity", "priority", "comment", "issue", "finding", "problem")

_GITHUB_KEYS = ("user", "side", "start_side", "original_line", "original_start_line", "commit_id", "subject_type")
_SHORTEST_COMMIT_ID = 7

# Protocol Buffers may write an enum as its number.
_RDJSON_SEVERITIES = ("UNKNOWN_SEVERITY", "ERROR", "WARNING", "INFO")

_ONLY_IN_LOGS = ("time", "ts", "timestamp", "@timestamp", "logger", "caller", "pid", "msg", "error")
_QUIET_LOG_LEVELS = ("trace", "debug", "info")


def read_json(values: Sequence[Any], reading: Reading) -> Review | None:
    """The findings in all the JSON values of a reply. Raises ReviewerError if one says that the review failed."""
    values = _join_pages(values)
    reviews = []
    for value in values:
        # A failed gate is no failed review, though miucr's and our own look like one.
        if not (is_gate_failure(value) or _is_own_run(value)):
            raise_if_failure(value)
            if has_finding_list(value) or not _is_finding(value):
                check_finished(value, reading, is_last=value is values[-1])
        if review := _read_value(value, reading):
            reviews.append(review)
    findings = tuple(finding for review in reviews for finding in review.findings)
    check_count(len(findings))
    return Review(findings, {key: value for each in reviews for key, value in each.stats.items()}) if reviews else None


def _read_value(value: Any, reading: Reading) -> Review | None:
    """Of the formats that fit, the one with the most findings, so that an empty list never hides a full one."""
    readers = (_read_own_run, read_sarif, _read_reviewdog, _read_plain)
    reviews = [review for read in readers if (review := read(value, reading))]
    return max(reviews, key=lambda review: len(review.findings), default=None)


def _read_plain(value: Any, reading: Reading) -> Review | None:
    """A flat list: plain JSON, miucr, CommitBrief, River Review, Codex, open-code-review or GitHub's comments."""
    if isinstance(value, list):
        items = require_objects(value, "the array")
        # An array may as well hold an API's errors, a chat's messages, or a linter's list of files.
        if items and not any(map(_is_surely_a_finding, items)):
            raise unreadable("no item of the array has a file or a severity")
        return Review(_plain_findings(items, reading))
    holders = [holder for holder in (value, value.get("data")) if isinstance(holder, dict)]
    lists = [(holder, key) for holder in holders for key in _PLAIN_LISTS if key in holder]
    if not lists:
        return None
    holder, key = next(((holder, key) for holder, key in lists if holder[key]), lists[0])
    # Go writes an empty list as null. Believe that only from a tool that says it succeeded.
    items = [] if holder[key] is None and _says_it_succeeded(value) else require_objects(holder[key], key)
    content = first_of(holder, "content") or value.get("content")
    if not items and isinstance(content, str) and content.strip():
        raise unreadable(f'its findings are empty, but it has text in "content": {clip(content, 160)}')
    stats = first_of(holder, "stats") or value.get("stats")
    return Review(_plain_findings(items, reading), stats if isinstance(stats, dict) else {})


def _plain_findings(items: list[dict[str, Any]], reading: Reading) -> tuple[Finding, ...]:
    return tuple(
        read_comment(item, reading) if _is_comment(item) else read_finding(item, reading)
        for item in _by_the_reviewer(items, reading)
    )


def _is_surely_a_finding(item: dict[str, Any]) -> bool:
    if first_of(item, *_ONLY_IN_FINDINGS):
        return True
    if item.keys() & {"file", "path"} and finding_texts(item):  # with null for its file
        return True
    file, lines = file_and_lines(item)
    return bool(file and (lines or finding_texts(item)))


def _says_it_succeeded(value: dict[str, Any]) -> bool:
    return str(value.get("ok")).strip().lower() == "true" or str(value.get("status")).strip().lower() == "success"


def _is_comment(value: Any) -> bool:
    return _looks_like_a_comment(value) and "end_line" not in value and not value.keys().isdisjoint(_GITHUB_KEYS)


def _join_pages(values: Sequence[Any]) -> list[Any]:
    """The values with their pages and single comments as one array, however `gh api` printed them."""
    joined: list[Any] = []
    comments: list[Any] = []
    for value in values:
        is_pages = isinstance(value, list) and all(isinstance(page, list) for page in value)
        items = [item for page in value for item in page] if is_pages else value
        if _looks_like_a_comment(items):
            items = [items]
        if isinstance(items, list) and any(map(_looks_like_a_comment, items)):
            if not comments:
                joined.append(comments)
            comments += items
        else:
            joined.append(items)
    return joined


def _by_the_reviewer(items: list[dict[str, Any]], reading: Reading) -> list[dict[str, Any]]:
    """The items without replies, and without the comments of anyone but `--author`."""
    items = [item for item in items if item.get("in_reply_to_id") is None]
    logins = [_login(item) for item in items]
    authors = {login for login in logins if login is not None}
    if not reading.author:
        if len(set(map(_normalize_login, authors))) > 1:
            reading.warn(f"comments by {quoted_names(authors)} all count as findings; choose one login with --author")
        return items
    wanted = _normalize_login(reading.author)
    if authors and wanted not in map(_normalize_login, authors):
        reading.warn(f'no comment is by --author "{reading.author}"; there are comments by {quoted_names(authors)}')
    return [
        item for item, login in zip(items, logins, strict=True) if login is None or _normalize_login(login) == wanted
    ]


def read_comment(comment: dict[str, Any], reading: Reading) -> Finding:
    """A review comment from GitHub's REST API.

    Its `line` is the last line, which follows the code through later pushes, and is null once the code is gone.
    """
    if comment.keys().isdisjoint(("line", "original_line", "start_line", "position", "commit_id")):
        return read_finding(comment, reading)  # a reviewer that borrows only some of GitHub's keys
    first, last = comment.get("start_line"), comment.get("line")
    if comment.get("subject_type") == "file":
        first = last = None
    elif comment.get("original_line") is not None and _was_made_on(comment, reading.head):
        first, last = comment.get("original_start_line"), comment["original_line"]
    elif last is None:
        first, last = first_of(comment, "original_start_line", "start_line"), comment.get("original_line")
    path = comment["path"]
    lines: list[Any] = []
    for line, side in (first, comment.get("start_side") or comment.get("side")), (last, comment.get("side")):
        if str(side).upper() == "LEFT":
            file = reading.resolve_path(str(path))
            lines.append([reading.new_line_numbers.get((file, old)) for old in required_lines(line)])
        else:
            lines.append(line)
    return make_finding(reading, path, lines, finding_texts(comment), severities=[comment.get("severity")])


def _looks_like_a_comment(value: Any) -> bool:
    return isinstance(value, dict) and "body" in value and "path" in value


def _login(item: dict[str, Any]) -> str | None:
    """None for an item that says nothing of its author."""
    if not _looks_like_a_comment(item) or item.keys().isdisjoint(("user", "author")):
        return None
    user = first_of(item, "user", "author")
    login = dig(user, "login") or user
    return login if isinstance(login, str) else "ghost"  # GitHub's name for a deleted account


def _normalize_login(login: str) -> str:
    return login.strip().lower().removeprefix("@").removesuffix("[bot]")


def _was_made_on(comment: dict[str, Any], head: str) -> bool:
    commit = str(comment.get("original_commit_id")).lower()
    return len(commit) >= _SHORTEST_COMMIT_ID and bool(head) and (head.startswith(commit) or commit.startswith(head))


def _read_reviewdog(value: Any, reading: Reading) -> Review | None:
    """reviewdog's rdjson, or one line of its rdjsonl."""
    if not isinstance(value, dict):
        return None
    if _is_clean_rdjson(value):
        return Review(())
    if "diagnostics" in value:
        diagnostics = require_objects(value["diagnostics"], "diagnostics")
        return Review(tuple(_read_diagnostic(each, value.get("severity"), reading) for each in diagnostics))
    return Review((_read_diagnostic(value, None, reading),)) if dig(value, "location", "path") else None


def _is_clean_rdjson(result: dict[str, Any]) -> bool:
    """Protocol Buffers leave out an empty list, so a clean result may only name its tool."""
    return (
        isinstance(dig(result, "source", "name"), str)
        and result.keys() <= {"source", "severity", "diagnostics"}
        and result.get("diagnostics") is None
    )


def _read_diagnostic(diagnostic: dict[str, Any], default_severity: Any, reading: Reading) -> Finding:
    severity = _rdjson_severity(diagnostic.get("severity")) or _rdjson_severity(default_severity)
    return read_finding({**diagnostic, "severity": severity, "rule": dig(diagnostic, "code", "value")}, reading)


def _rdjson_severity(written: Any) -> Any:
    name = dig(list(_RDJSON_SEVERITIES), written) or written
    return None if name == "UNKNOWN_SEVERITY" else name


def _is_own_run(value: Any) -> bool:
    return dig(value, "kind") == "review" and "formatVersion" in value and "reviewers" in value


def _read_own_run(value: Any, reading: Reading) -> Review | None:
    """What `riverceval review --json` prints."""
    if not _is_own_run(value):
        return None
    reviewers = require_objects(value["reviewers"], "reviewers")
    cases = [case for reviewer in reviewers for case in require_objects(reviewer.get("cases"), "cases")]
    for case in cases:
        if case.get("status") == "error":
            raise failure(dig(case, "problems", 0, "message"))
    if value.get("status") not in ("pass", "fail"):
        raise failure(f"the run's status is {value.get('status')}")
    if len({str(case.get("name")) for case in cases}) != 1:
        raise unreadable("it is a riverceval run, but not of one change")
    items = [item for case in cases for item in require_objects(case.get("findings"), "findings")]
    stats = cases[0].get("stats") if len(cases) == 1 else None
    return Review(tuple(read_finding(item, reading) for item in items), stats if isinstance(stats, dict) else {})


def read_json_lines(values: Sequence[Any], reading: Reading) -> Review | None:
    """Findings that stand alone, one on each line, in a reply with no list of findings."""
    items = [value for value in values if _is_finding(value) and value.keys().isdisjoint(_ONLY_IN_LOGS)]
    if all(str(item.get("level")).lower() in _QUIET_LOG_LEVELS for item in items):
        return None
    return Review(tuple(read_finding(item, reading) for item in items))


def _is_finding(value: Any) -> bool:
    return isinstance(value, dict) and bool(finding_texts(value) and file_and_lines(value)[0])


def is_log_record(value: Any) -> bool:
    if not isinstance(value, dict) or "level" not in value:
        return False
    return not (has_finding_list(value) or has_finding_list(dig(value, "data")) or value.keys() & {"location", "body"})
