"""Flat lists of findings: plain JSON, miucr, CommitBrief, River Review, Codex, open-code-review and GitHub."""

from typing import Any

from riverceval.core.finding import Finding
from riverceval.core.text import clip
from riverceval.errors import ReviewerError
from riverceval.parsers.fields import Review, dig, first_of, make_finding, objects, unreadable

_LISTS = ("findings", "issues", "comments")
_TEXTS = ("title", "message", "rationale", "description", "body", "content", "suggestion")


def parse(value: Any) -> Review | None:
    if isinstance(value, list):
        items = objects(value, "the array")
        if not all(first_of(item, "file", "path", "code_location") for item in items):
            raise unreadable("an item of the array has no file")
        return Review(
            tuple(_comment(item) if "body" in item else _finding(item) for item in items if not _is_reply(item))
        )
    holders = [holder for holder in (value, value.get("data")) if isinstance(holder, dict)]
    if lists := [(holder, key) for holder in holders for key in _LISTS if key in holder]:
        holder, key = next((each for each in lists if each[0][each[1]]), lists[0])
        # Go writes an empty list as null. Believe that only from a tool that says it succeeded.
        succeeded = _word(value.get("ok")) == "true" or _word(value.get("status")) == "success"
        items = [] if holder[key] is None and succeeded else objects(holder[key], key)
        content = first_of(holder, "content") or value.get("content")
        if not items and isinstance(content, str) and content.strip():
            raise unreadable(f'its findings are empty, but it has text in "content": {clip(content, 160)}')
        if not items and value.get("errors"):
            raise ReviewerError(f"the reviewer reported errors and no findings: {clip(str(value['errors']), 2000)}")
        stats = first_of(holder, "stats") or value.get("stats")
        return Review(tuple(map(_finding, items)), stats if isinstance(stats, dict) else {})
    return None


def is_log_record(value: Any) -> bool:
    return isinstance(value, dict) and "level" in value and not value.keys() & {*_LISTS, "location", "diagnostics"}


def is_gate_failure(value: Any) -> bool:
    return "review.gate_failed" in (dig(value, "error", "code"), dig(value, "kind"))


def raise_if_failure(value: Any) -> None:
    """These look like clean reviews."""
    if not isinstance(value, dict):
        return
    raise_if_failure(value.get("data"))
    ok, success, is_error = (_word(value.get(key)) for key in ("ok", "success", "is_error"))
    status = _word(value.get("status"))
    if "false" in (ok, success) or is_error == "true" or status.startswith(("fail", "error")) or value.get("error"):
        error = first_of(value, "error", "message", "result", "status") or "no details"
        if isinstance(error, dict):
            error = ": ".join(str(error[key]) for key in ("code", "message") if key in error) or error
        raise ReviewerError(f"the reviewer reported a failure: {clip(str(error), 2000)}")


def _word(value: Any) -> str:
    return str(value).strip().lower()


def _finding(item: dict[str, Any]) -> Finding:
    codex = item.get("code_location")
    priority = item.get("priority")
    return make_finding(
        first_of(item, "file", "path") or dig(codex, "absolute_file_path"),
        first_of(item, "start_line", "startLine", "line")
        or first_of(item, "line")
        or dig(codex, "line_range", "start"),
        first_of(item, "end_line", "line_end", "endLine", "lineEnd")
        or first_of(item, "line")
        or dig(codex, "line_range", "end"),
        [item.get(key) for key in _TEXTS],
        severity=item.get("severity") or (f"p{_word(priority)}" if _word(priority).isdigit() else priority),
        confidence=item.get("confidence"),
        rule=first_of(item, "rule", "ruleId"),
        skill=item.get("skill"),
    )


def _comment(item: dict[str, Any]) -> Finding:
    """In a GitHub comment `line` is the last line, and is null once the code has moved on."""
    if "path" not in item or "end_line" in item:
        return _finding(item)
    start, last = ("start_line", "line") if item.get("line") is not None else ("original_start_line", "original_line")
    first = first_of(item, start, "start_line")
    return make_finding(item["path"], first, item.get(last), [item["body"]], severity=item.get("severity"))


def _is_reply(item: dict[str, Any]) -> bool:
    return item.get("in_reply_to_id") is not None
