"""Flat lists of findings: plain JSON, miucr, CommitBrief, River Review, Codex, open-code-review and GitHub."""

from typing import Any

from riverceval.core.finding import Finding
from riverceval.core.text import clip
from riverceval.errors import ReviewerError
from riverceval.reviewers.parsers.fields import Review, dig, first_of, make_finding, objects, unreadable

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
    for holder in value, value.get("data"):
        for key in _LISTS if isinstance(holder, dict) else ():
            if key in holder:
                # Go writes an empty list as null. Believe that only from a tool that says it succeeded.
                succeeded = value.get("ok") is True or value.get("status") == "success"
                items = [] if holder[key] is None and succeeded else objects(holder[key], key)
                if not items and isinstance(value.get("content"), str) and value["content"].strip():
                    raise unreadable(
                        f'its findings are empty, but it has text in "content": {clip(value["content"], 160)}'
                    )
                stats = first_of(holder, "stats") or value.get("stats")
                return Review(tuple(map(_finding, items)), stats if isinstance(stats, dict) else {})
    return Review((_finding(value),)) if first_of(value, "file", "path") and "line" in value else None


def is_gate_failure(value: Any) -> bool:
    return "review.gate_failed" in (dig(value, "error", "code"), dig(value, "kind"))


def raise_if_failure(value: Any) -> None:
    """These look like clean reviews."""
    if not isinstance(value, dict):
        return
    status = str(value.get("status") or dig(value, "data", "status")).strip().lower()
    if value.get("ok") is False or value.get("is_error") is True or status in ("failed", "error") or value.get("error"):
        error = first_of(value, "error", "message", "result") or f"status {status}" * (status != "none") or "no details"
        details = (
            ": ".join(str(error[key]) for key in ("code", "message") if key in error) if isinstance(error, dict) else ""
        )
        raise ReviewerError(f"the reviewer reported a failure: {clip(details or str(error), 2000)}")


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
        severity=item.get("severity") or (f"p{priority}" if str(priority).isdigit() else priority),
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
