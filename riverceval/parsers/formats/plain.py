"""Flat lists of findings: plain JSON, miucr, CommitBrief, River Review, Codex, open-code-review and GitHub."""

from typing import Any

from riverceval.model.finding import Finding
from riverceval.parsers.fields import Review, first_of, objects, unreadable
from riverceval.parsers.finding_keys import place_in, read_finding, texts_of
from riverceval.parsers.formats import github
from riverceval.parsers.reading import Reading
from riverceval.text import clip

_LISTS = ("findings", "issues", "comments")
_ONLY_IN_FINDINGS = ("file", "path", "code_location", "severity", "priority", "comment", "issue", "finding", "problem")


def read(value: Any, reading: Reading) -> Review | None:
    if isinstance(value, list):
        items = objects(value, "the array")
        # An array may as well hold an API's errors, a chat's messages, or a linter's list of files.
        if items and not any(map(_is_plainly_a_finding, items)):
            raise unreadable("no item of the array has a file or a severity")
        return Review(_findings(items, reading))
    holders = [holder for holder in (value, value.get("data")) if isinstance(holder, dict)]
    lists = [(holder, key) for holder in holders for key in _LISTS if key in holder]
    if not lists:
        return None
    holder, key = next(((holder, key) for holder, key in lists if holder[key]), lists[0])
    # Go writes an empty list as null. Believe that only from a tool that says it succeeded.
    items = [] if holder[key] is None and _says_it_succeeded(value) else objects(holder[key], key)
    content = first_of(holder, "content") or value.get("content")
    if not items and isinstance(content, str) and content.strip():
        raise unreadable(f'its findings are empty, but it has text in "content": {clip(content, 160)}')
    stats = first_of(holder, "stats") or value.get("stats")
    return Review(_findings(items, reading), stats if isinstance(stats, dict) else {})


def _findings(items: list[dict[str, Any]], reading: Reading) -> tuple[Finding, ...]:
    return tuple(
        github.read_comment(item, reading) if github.is_comment(item) else read_finding(item, reading)
        for item in github.by_the_reviewer(items, reading)
    )


def _is_plainly_a_finding(item: dict[str, Any]) -> bool:
    if first_of(item, *_ONLY_IN_FINDINGS):
        return True
    if item.keys() & {"file", "path"} and texts_of(item):  # with null for its file
        return True
    file, lines = place_in(item)
    return bool(file and (lines or texts_of(item)))


def _says_it_succeeded(value: dict[str, Any]) -> bool:
    return str(value.get("ok")).strip().lower() == "true" or str(value.get("status")).strip().lower() == "success"
