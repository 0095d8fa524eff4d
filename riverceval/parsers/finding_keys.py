"""Reads one finding from a JSON object, under the keys that reviewers commonly use."""

import re
from functools import lru_cache
from typing import Any

from riverceval.model.finding import Finding
from riverceval.parsers.fields import dig, plain_word, quoted_names, unreadable
from riverceval.parsers.findings import make_finding
from riverceval.parsers.places import lines_in, required_lines, split_place
from riverceval.parsers.reading import Reading

# For each part of a finding, its keys, best first. Letter case, `_` and `-` do not matter.
KEYS = {
    "file": "file path file_path file_name relevant_file relative_path absolute_file_path source_file",
    "first": "start_line line_start start_line_number first_line from_line begin_line relevant_lines_start",
    "line": "line line_number line_no line_num new_line",
    "last": "end_line line_end end_line_number last_line to_line relevant_lines_end",
    # These may hold a file, lines or both, or something else such as quoted code.
    "place": "code_location location locations loc line_range lines line_numbers range region span relevant_line row",
    "start": "start begin",
    "end": "end",
    "text": "title issue_header summary one_sentence_summary issue finding problem message comment review_comment text "
    "msg note rationale reason description explanation details detail body content issue_content suggestion "
    "suggestion_content recommendation",
    "severity": "severity severity_level issue_severity priority level risk risk_level",
    "confidence": "confidence",
    "rule": "rule rule_id",
    "skill": "skill",
    "unused": "id category type kind tags cwe code source suggestions original_output column col start_column "
    "end_column confidence_score evidence impact fix",
}
# Beside a message, these tend to hold the line of code, or notes that are no part of the finding.
_ONLY_WITHOUT_A_MESSAGE = ("text", "msg", "note", "reason", "recommendation")

_PART_AND_RANK = {plain_word(key): (part, rank) for part in KEYS for rank, key in enumerate(KEYS[part].split())}
_PATH = re.compile(r"[^\s()]{0,1000}[./][^\s()]{1,200}")


class _Fields:
    """An object's values, by the part of a finding that they give."""

    def __init__(self, item: dict[str, Any]) -> None:
        self._item = item
        self._keys = _keys_by_part(tuple(item))

    def keys(self, part: str) -> list[str]:
        return [key for key in self._keys[part] if self._item[key] not in (None, "")] if part in self._keys else []

    def first(self, part: str) -> Any:
        for key in self._keys.get(part, ()):
            if self._item[key] not in (None, ""):
                return self._item[key]
        return None


def read_finding(item: dict[str, Any], reading: Reading) -> Finding:
    fields = _Fields(item)
    file, lines, not_understood = _place(item, fields)
    texts = texts_of(item)
    if not (file and lines and texts):
        not_understood += [key for key in fields.keys("text") if not _text(item[key])]
        _report_keys(not_understood, {"file": file, "line": lines, "text": texts}, reading)
    return make_finding(
        reading,
        file,
        lines[0] if lines else None,
        lines[-1] if lines else None,
        texts,
        severities=[_severity(key, item[key]) for key in fields.keys("severity")],
        confidence=fields.first("confidence"),
        rule=fields.first("rule"),
        skill=fields.first("skill"),
    )


def texts_of(item: dict[str, Any]) -> list[str]:
    keys = _keys_by_part(tuple(item)).get("text", ())
    if len(keys) > 1 and item.get("message"):
        keys = tuple(key for key in keys if key not in _ONLY_WITHOUT_A_MESSAGE)
    return [text for key in keys if (text := _text(item[key]))]


def place_in(item: dict[str, Any]) -> tuple[Any, list[int]]:
    """The file and lines that an object names. An object whose line cannot be read names neither."""
    fields = _Fields(item)
    if any(lines_in(fields.first(part)) is None for part in ("first", "line", "last")):
        return None, []
    file, lines, _ = _place(item, fields)
    return file, lines


@lru_cache(maxsize=256)  # the findings of a reply nearly always have the same keys
def _keys_by_part(keys: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    parts: dict[str, list[str]] = {}
    for (part, _), key in sorted((_PART_AND_RANK.get(plain_word(key), ("unknown", 0)), key) for key in keys):
        parts.setdefault(part, []).append(key)
    return {part: tuple(own) for part, own in parts.items()}


def _place(item: dict[str, Any], fields: _Fields) -> tuple[Any, list[int], list[str]]:
    """The file, the lines, and the keys that were not understood."""
    file, line = fields.first("file"), fields.first("line")
    lines = [*required_lines(fields.first("first") or line), *required_lines(fields.first("last") or line)]
    if isinstance(file, str) and (":" in file or "#" in file):
        file, lines_after_file = split_place(file)
        lines = lines or lines_after_file
    if file and lines:
        return file, lines, fields.keys("unknown")
    not_understood = fields.keys("unknown")
    for key in fields.keys("place"):
        inner_file, inner_lines = _inner_place(item[key])
        file, lines = file or inner_file, lines or inner_lines
        if not inner_file and not inner_lines and lines_in(item[key]) is None:
            not_understood.append(key)
        elif isinstance(item[key], dict):
            not_understood += _Fields(item[key]).keys("unknown")
    lines = lines or [*_inner_place(fields.first("start"))[1], *_inner_place(fields.first("end"))[1]]
    return file, lines, not_understood


def _inner_place(written: Any) -> tuple[str | None, list[int]]:
    if isinstance(written, list) and lines_in(written) is None:
        written = written[0]
    if isinstance(written, dict):
        file, numbers = place_in(written)
        return file if isinstance(file, str) else None, numbers
    if (lines := lines_in(written)) is not None:
        return None, lines
    if isinstance(written, str):
        file, lines = split_place(written)
        if lines or _PATH.fullmatch(file):
            return file, lines
    return None, []


def _text(written: Any) -> str:
    if isinstance(written, str):
        return written.strip()
    if isinstance(written, list):
        return "\n".join(part for part in written if isinstance(part, str)).strip()
    text = dig(written, "text") or written
    return text.strip() if isinstance(text, str) else ""


def _severity(key: str, written: Any) -> Any:
    """Codex writes P1 as the priority 1."""
    return f"P{written}" if key.lower() == "priority" and str(written).isdigit() else written


def _report_keys(keys: list[str], parts: dict[str, Any], reading: Reading) -> None:
    if not keys:
        return
    lacking = " and no ".join(part for part, value in parts.items() if not value)
    problem = f"a finding has no {lacking}, and these keys were not understood: {quoted_names(keys)}"
    if not (parts["file"] or parts["text"]):
        raise unreadable(problem)
    reading.warn(problem)
