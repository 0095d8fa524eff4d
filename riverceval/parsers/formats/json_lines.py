"""Findings that stand alone, one on each line, and the log records that look much like them."""

from collections.abc import Sequence
from typing import Any

from riverceval.parsers.fields import Review, dig, has_finding_list
from riverceval.parsers.finding_keys import place_in, read_finding, texts_of
from riverceval.parsers.reading import Reading

_ONLY_IN_LOGS = ("time", "ts", "timestamp", "@timestamp", "logger", "caller", "pid", "msg", "error")
_CHATTER = ("trace", "debug", "info")


def read(values: Sequence[Any], reading: Reading) -> Review | None:
    """For a reply with no list of findings."""
    items = [value for value in values if is_finding(value) and value.keys().isdisjoint(_ONLY_IN_LOGS)]
    if all(str(item.get("level")).lower() in _CHATTER for item in items):
        return None
    return Review(tuple(read_finding(item, reading) for item in items))


def is_finding(value: Any) -> bool:
    return isinstance(value, dict) and bool(texts_of(value) and place_in(value)[0])


def is_log_record(value: Any) -> bool:
    if not isinstance(value, dict) or "level" not in value:
        return False
    return not (has_finding_list(value) or has_finding_list(dig(value, "data")) or value.keys() & {"location", "body"})
