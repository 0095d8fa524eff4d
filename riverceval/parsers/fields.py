"""What the parsers share: their result, their errors, and ways into loosely typed JSON."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from riverceval import limits
from riverceval.errors import ReviewerError
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.reply import NO_STATS, Stats
from riverceval.text import clip

FINDING_LISTS = ("findings", "issues", "comments", "diagnostics", "runs")
"""The keys under which the JSON formats list their findings."""

_MOST_NAMES_SHOWN = 8


class Review(Record):
    findings: tuple[Finding, ...]
    stats: Stats = NO_STATS
    warnings: tuple[str, ...] = ()
    """What was repaired or not understood. They name no case, so that a run can count each once."""
    answer: str = ""
    """The text without an agent's wrapping or a model's reasoning."""


def unreadable(why: str) -> ReviewerError:
    return ReviewerError(f"the output cannot be read: {why}", "unreadable")


def unfinished(sign: str) -> ReviewerError:
    return ReviewerError(f"the review did not finish: {sign}")


def failure(error: Any) -> ReviewerError:
    """The error that a reviewer reported, as text or as an object with a message."""
    if isinstance(error, dict):
        error = ": ".join(str(error[key]) for key in ("code", "message") if key in error) or error
    return ReviewerError(f"the reviewer reported a failure: {clip(str(error or 'no details'), 2000)}")


def quoted_names(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    shown = ", ".join(f'"{clip(name, 60)}"' for name in ordered[:_MOST_NAMES_SHOWN])
    return shown if len(ordered) <= _MOST_NAMES_SHOWN else f"{shown} and more"


def dig(value: Any, *path: Any) -> Any:
    """The value at a path of keys and indexes, or None where the path breaks off."""
    for step in path:
        if isinstance(value, dict) and isinstance(step, str):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def first_of(item: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if item.get(key) not in (None, ""):
            return item[key]
    return None


@lru_cache(maxsize=1024)
def plain_word(written: str) -> str:
    """One spelling for file_path, filePath and "File Path"."""
    return written.lower().replace("_", "").replace("-", "").replace(" ", "")


def has_finding_list(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(FINDING_LISTS)


def objects(items: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise unreadable(f'"{name}" is not a list of objects')
    check_count(len(items))
    return items


def check_count(findings: int) -> None:
    if findings > limits.FINDINGS:
        raise ReviewerError(f"its output is past the limit of {limits.FINDINGS:,} findings", "limit")
