"""What the summary comment remembers between runs, and how that is hidden in its text."""

import base64
import json
import re
import zlib
from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec

from riverceval.errors import InputError
from riverceval.model.finding import Finding, weight_of
from riverceval.model.record import Record
from riverceval.text import clip, plural

_VERSION = 1
_HIDDEN = r"<!-- state (\d{1,4}) ([A-Za-z0-9+/=]+) -->"
_AUTHORSHIP = r"<!-- reviewers (\w+) setup (\w+) -->"
_MOST_CHARACTERS = 40_000  # the rest of a comment is for people
_MOST_UNPACKED = 2**23
_MOST_TRACKED = 3_000  # more never fit


class Tracked(Record):
    """A finding across pushes."""

    id: str
    finding: Finding
    words: str
    """Digests of its message, of its line, and of the lines before and after. A line outside the diff has none."""
    code: str
    before: str
    after: str
    status: str = "open"
    """`open`, `resolved`, or `unchecked` when the last review could not tell."""
    has_comment: bool = False


class State(Record):
    """What the summary comment remembers between runs."""

    head: str = ""
    base_branch: str = ""
    reviewers: str = ""
    is_complete: bool = False
    """No reviewer failed on this head, and each inline comment is posted or can be made from `findings`."""
    findings: tuple[Tracked, ...] = ()
    untracked: int = 0
    """Open findings for which there was no room."""
    forgotten: int = 0
    """Resolved ones, likewise."""


class Authorship(Record):
    """Who made a review, and with what. It is hidden beside the state."""

    team: str
    """A digest of the reviewers' names, their folders of skills and the phase. Each team keeps a summary of its own."""
    setup: str
    """A digest of all that bears on their findings. A posted review stands for another only if this is the same."""

    def encode(self) -> str:
        return f"<!-- reviewers {self.team} setup {self.setup} -->"

    @staticmethod
    def decode(text: str) -> "Authorship | None":
        found = re.search(_AUTHORSHIP, text)
        return Authorship(found[1], found[2]) if found else None


# The stored format: JSON arrays, in which the order of these fields is fixed by the comments already on GitHub.
class _StoredFinding(Record, array_like=True, forbid_unknown_fields=True):
    file: str
    line: int | None
    end_line: int | None
    severity: Literal["info", "low", "medium", "high", "critical"] | None
    confidence: str | None
    message: str
    skill: str | None
    rule: str | None


class _StoredTracked(Record, array_like=True, forbid_unknown_fields=True):
    id: Annotated[str, msgspec.Meta(pattern=r"^[\w-]+\Z")]
    finding: _StoredFinding
    words: str
    code: str
    before: str
    after: str
    status: Literal["open", "unchecked", "resolved"]
    has_comment: bool


class _StoredState(Record, array_like=True, forbid_unknown_fields=True):
    head: str
    base_branch: str
    reviewers: str
    is_complete: bool
    findings: tuple[_StoredTracked, ...]
    untracked: int
    forgotten: int


def by_urgency(tracked: Tracked) -> tuple[int, int]:
    """A sort key. The gate needs the worst open finding, so that one comes first, and is the last to be dropped."""
    return ("open", "unchecked", "resolved").index(tracked.status), -weight_of(tracked.finding)


def shrink_to_fit(state: State) -> State:
    """As much of the state as a comment has room for. Messages are shortened before any finding is dropped."""
    return next(each for each in _shrinking(state) if len(encode_state(each)) <= _MOST_CHARACTERS)


def lost(state: State) -> Iterator[str]:
    """A warning for each kind of finding that was dropped to make room."""
    if state.untracked:
        yield f"the summary has no room to track {plural(state.untracked, 'open finding')}, the least severe"
    if state.forgotten:
        yield f"the summary has dropped {plural(state.forgotten, 'resolved finding')} to make room"


def encode_state(state: State) -> str:
    stored = msgspec.to_builtins(msgspec.convert(state, _StoredState, from_attributes=True))
    packed = base64.b64encode(zlib.compress(json.dumps(stored, separators=(",", ":")).encode()))
    return f"<!-- state {_VERSION} {packed.decode()} -->"


def decode_state(text: str) -> State | None:
    """The state in a comment's text. None if it is missing or damaged."""
    found = re.search(_HIDDEN, text)
    if not found:
        return None
    if int(found[1]) > _VERSION:
        raise InputError("the summary on the pull request is from a later riverceval", hint="upgrade, or delete it")
    try:
        fields = json.loads(zlib.decompressobj().decompress(base64.b64decode(found[2]), _MOST_UNPACKED))
        return msgspec.convert(msgspec.convert(fields, _StoredState), State, from_attributes=True)
    except (ValueError, msgspec.ValidationError, zlib.error, RecursionError):
        return None


def _shrinking(state: State) -> Iterator[State]:
    ordered = sorted(state.findings, key=by_urgency)
    count = min(len(ordered), _MOST_TRACKED)
    for characters in 2_000, 400, 120:
        yield _truncate(state, ordered, count, characters)
    while True:
        yield _truncate(state, ordered, count, 40)
        count = count * 9 // 10


def _truncate(state: State, ordered: list[Tracked], count: int, characters: int) -> State:
    resolved = sum(each.status == "resolved" for each in ordered[count:])
    return state.replace(
        findings=tuple(
            each.replace(finding=each.finding.replace(message=clip(each.finding.message, characters)))
            for each in ordered[:count]
        ),
        untracked=state.untracked + len(ordered) - count - resolved,
        forgotten=state.forgotten + resolved,
    )
