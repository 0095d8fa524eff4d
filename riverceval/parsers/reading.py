"""What all formats share: the result, the errors, the context of a reply, and helpers for loosely typed JSON."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

from riverceval import limits
from riverceval.errors import ReviewerError
from riverceval.model.diff import Diff, Hunk
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.reply import NO_STATS, Stats
from riverceval.text import clean_path, clip, nfc

FINDING_LISTS = ("findings", "issues", "comments", "diagnostics", "runs")
"""The keys under which the JSON formats list their findings."""

_MOST_NAMES_SHOWN = 8
_MOST_WARNINGS = 20
_MOST_COPIED_TEXT = 2 * limits.OUTPUT_BYTES

_BEFORE_THE_PATH = r"\A(?:file://(?:localhost)?)?(?:/(?=[A-Za-z]:[/\\]))?"
_ABSOLUTE = r"/|[A-Za-z]:/"
_MOST_SEGMENTS = 64


class Review(Record):
    """A parsed reply."""

    findings: tuple[Finding, ...]
    stats: Stats = NO_STATS
    warnings: tuple[str, ...] = ()
    """What was repaired or not understood. They name no case, so that a run can count each once."""
    answer: str = ""
    """The text without an agent's wrapping or a model's reasoning."""


def unreadable(why: str) -> ReviewerError:
    return ReviewerError(f"the output cannot be read: {why}", "unreadable", cause=why)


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
    """The first value under these keys that is neither null nor an empty text."""
    for key in keys:
        if item.get(key) not in (None, ""):
            return item[key]
    return None


def if_text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


@lru_cache(maxsize=1024)
def normalize_key(written: str) -> str:
    """One spelling for file_path, filePath and "File Path"."""
    return written.lower().replace("_", "").replace("-", "").replace(" ", "")


def has_finding_list(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(FINDING_LISTS)


def require_objects(items: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise unreadable(f'"{name}" is not a list of objects')
    check_count(len(items))
    return items


def check_count(findings: int) -> None:
    """Raises ReviewerError past the limit on findings."""
    if findings > limits.FINDINGS:
        raise ReviewerError(f"its output is past the limit of {limits.FINDINGS:,} findings", "limit")


class Reading:
    """The context in which one reply is read, and the warnings, errors and usage that are noted on the way."""

    def __init__(
        self,
        diff: Diff | None,
        author: str = "",
        folders: Sequence[str] = (),
        *,
        accepts_prose: bool = False,
        skills: Collection[str] = (),
    ) -> None:
        self.author, self.accepts_prose, self.skills = author, accepts_prose, skills
        self.head = diff.head if diff else ""
        self._files = diff.files if diff else ()
        self._changed = {file.path for file in self._files}
        self._folders = [nfc(clean_path(folder)).rstrip("/") + "/" for folder in folders]
        self.answer = ""
        self.warnings: list[str] = []
        self.reported_error = ""
        self.usage: dict[str, float] = {}
        """An agent's tokens and cost, which count even if its answer is of no use."""
        self._copied_text = 0

    def warn(self, warning: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS and warning not in self.warnings:
            self.warnings.append(warning)

    def note_error(self, error: str) -> None:
        """Part of the review went wrong. That is an error if there are no findings, and else a warning."""
        self.reported_error = self.reported_error or clip(error, 2000)

    def note_usage(self, tokens_in: Sequence[object], tokens_out: Sequence[object], cost: object = None) -> None:
        """Each figure is the sum of those of its parts that are numbers. The outermost agent's figures stand."""
        for key, parts in (("inputTokens", tokens_in), ("outputTokens", tokens_out), ("costUsd", [cost])):
            if numbers := [part for part in parts if isinstance(part, int | float) and abs(part) < 1e15]:
                self.usage.setdefault(key, sum(numbers))

    def count_copied_text(self, characters: int) -> None:
        """A format that refers to shared text can make a short reply stand for gigabytes."""
        self._copied_text += characters
        if self._copied_text > _MOST_COPIED_TEXT:
            raise ReviewerError(f"its findings are past the limit of {_MOST_COPIED_TEXT // limits.MIB} MiB", "limit")

    def resolve_path(self, written: str) -> str:
        """The path from the repository's root: inside the reviewer's folder, or the one changed file it can mean."""
        if written in self._changed:
            return written
        path = clean_path(re.sub(_BEFORE_THE_PATH, "", written))
        if path in self._changed:
            return path
        inside = self._inside_folders(path)
        if inside != path:
            # The folder may lie below the root. A shorter tail would be another file of the same name.
            tail = self._changed_tail(path)
            return tail if inside not in self._changed and len(tail) > len(inside) else inside
        if re.match(_ABSOLUTE, path):
            return self._changed_tail(path) or path
        if path.startswith(("a/", "b/")) and path[2:] in self._changed:
            return path[2:]
        return self._by_tail.get(path) or path

    def is_changed(self, written: str) -> bool:
        return self.resolve_path(written) in self._changed

    def is_known_path(self, absolute: str, tail: str) -> bool:
        """Whether the path lies in the reviewer's folder, or ends in a changed file that is no shorter than `tail`."""
        path = clean_path(re.sub(_BEFORE_THE_PATH, "", absolute))
        return self._inside_folders(path) != path or len(self._changed_tail(path)) >= len(clean_path(tail))

    def _inside_folders(self, path: str) -> str:
        for folder in self._folders:
            path = path.removeprefix(folder)
        return path

    def _changed_tail(self, path: str) -> str:
        return next((tail for tail in _tails(path) if tail in self._changed), "")

    @cached_property
    def _by_tail(self) -> dict[str, str | None]:
        """The changed file that ends in each tail, or None where several do."""
        files: dict[str, str | None] = {}
        for path in self._changed:
            for tail in _tails(path):
                files[tail] = None if tail in files else path
        return files

    @cached_property
    def new_line_numbers(self) -> dict[tuple[str, int], int]:
        """By file and old line, the new line that takes its place. Only for lines that the diff shows."""
        return {
            (file.path, old): new
            for file in self._files
            if file.fate != "deleted"
            for hunk in file.hunks
            for old, new in _old_and_new_lines(hunk)
        }


def _tails(path: str) -> list[str]:
    """For a/b/c, that is b/c and c."""
    segments = path.rsplit("/", _MOST_SEGMENTS)
    return ["/".join(segments[start:]) for start in range(1, len(segments))]


def _old_and_new_lines(hunk: Hunk) -> Iterator[tuple[int, int]]:
    """Removed lines pair off with the lines added in their place. If there are none, the next line moves up."""
    old, new = hunk.old_start, hunk.new_start
    last_new = max(hunk.new_start, hunk.new_end)
    for is_context, lines in groupby(hunk.body.split("\n"), key=lambda line: line[0] == " "):
        signs = [line[0] for line in lines]
        old_count, new_count = (len(signs), len(signs)) if is_context else (signs.count("-"), signs.count("+"))
        for offset in range(old_count):
            yield old + offset, min(new + min(offset, max(new_count - 1, 0)), last_new)
        old, new = old + old_count, new + new_count
