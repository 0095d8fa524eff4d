"""Follows findings from push to push, in a state that is hidden in the summary comment."""

import base64
import json
import re
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Annotated, Literal

import msgspec

from riverceval.diffs.parser import renames_in
from riverceval.errors import InputError
from riverceval.model.diff import Diff
from riverceval.model.finding import LABEL, REPORTED_SEVERITIES, Finding, weight_of
from riverceval.model.record import Record
from riverceval.scoring.explanations import NEAR_LINES
from riverceval.terms import terms_of
from riverceval.text import clip, digest, plural

_VERSION = 1
_HIDDEN = r"<!-- state (\d{1,4}) ([A-Za-z0-9+/=]+) -->"
_AUTHORSHIP = r"<!-- reviewers (\w+) setup (\w+) -->"
_MOST_CHARACTERS = 40_000  # the rest of a comment is for people
_MOST_UNPACKED = 2**23
_MOST_TRACKED = 3_000  # more never fit

_LEADING_SEVERITY = rf"(?i)\A\W*(?:{'|'.join(REPORTED_SEVERITIES)})\b\W*"
_MOST_COMPARED = 50
_BLANK = digest("")[:3]

_Lines = Mapping[str, Mapping[int | None, str]]
"""For each file with a finding, the lines that the diff shows."""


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


# Two findings with an equal key are the same. The surest key comes first, and id(each) is equal to nothing.
_MATCH_KEYS: tuple[Callable[[Tracked], Hashable], ...] = (
    lambda each: (each.words, each.code, each.before, each.after),
    lambda each: (each.words, each.code, each.before),
    lambda each: (each.words, each.code, each.after),
    lambda each: (each.words, each.code),
    lambda each: (each.words, each.before, each.after) if each.code else id(each),  # its line was edited
    lambda each: (each.words, each.finding.line),
    lambda each: (each.words, each.before) if each.before not in ("", _BLANK) else id(each),  # and so was a neighbour
    lambda each: (each.words, each.after) if each.after not in ("", _BLANK) else id(each),
)


def track(earlier: Sequence[Tracked], findings: Iterable[Finding], diff: Diff, *, may_resolve: bool) -> list[Tracked]:
    """The current findings, with their ids from `earlier` if they have one, and then the earlier ones that are gone."""
    ordered = sorted(_without_repeats(findings), key=lambda each: (each.file, each.line or 0))
    lines = _lines_of({each.file for each in ordered}, diff)
    current, earlier = [_fingerprint(each, lines) for each in ordered], _after_renames(earlier, diff)
    pairs = _pair_up(earlier, current, lines, set(diff.paths))
    taken, uses = {each.id for each in earlier}, Counter[str]()
    tracked = []
    for index, each in enumerate(current):
        if old := pairs.get(index):
            tracked.append(each.replace(id=old.id, has_comment=old.has_comment))
            continue
        # The id comes from the finding itself, so that its inline comment is found even if the state is lost.
        while (new_id := f"{each.id}-{uses[each.id]}") in taken:
            uses[each.id] += 1
        taken.add(new_id)
        tracked.append(each.replace(id=new_id))
    seen, paired = {"", *diff.paths}.difference(diff.unread), {each.id for each in pairs.values()}
    for each in earlier:
        if each.id not in paired:
            is_resolved = each.status == "resolved" or (may_resolve and each.finding.file in seen)
            tracked.append(each.replace(status="resolved" if is_resolved else "unchecked"))
    return tracked


def _without_repeats(findings: Iterable[Finding]) -> Iterable[Finding]:
    """The same words on one line make one finding, however each is rated. The most severe stands for them."""
    worst: dict[Hashable, Finding] = {}
    for each in findings:
        words = _stable_words(each.message) if each.line else each.message  # which may be all that says where it is
        key = each.file, each.line, each.origin, re.sub(_LEADING_SEVERITY, "", words)
        worst[key] = max(worst.get(key, each), each, key=weight_of)
    return worst.values()


def _lines_of(files: Collection[str], diff: Diff) -> _Lines:
    lines: dict[str, dict[int | None, str]] = {file: {} for file in files}
    for file in diff.files:
        if file.path in lines:
            lines[file.path].update(pair for hunk in file.hunks for pair in hunk.numbered())
    return lines


def _after_renames(earlier: Sequence[Tracked], diff: Diff) -> list[Tracked]:
    paths = set(diff.paths)
    renames = {old: new for old, new in renames_in(diff.text) if old not in paths}
    return [
        each.replace(finding=each.finding.replace(file=renames.get(each.finding.file, each.finding.file)))
        for each in earlier
    ]


def _fingerprint(finding: Finding, lines: _Lines) -> Tracked:
    """Ids and digests are stored on GitHub, so this recipe must not change."""
    code, before, after = (_code_at(finding, offset, lines) for offset in (0, -1, 1))
    words = digest(_stable_words(finding.message))[:6]
    id = digest(ascii((finding.file, finding.origin, words, code)))[:10]
    return Tracked(id, finding, words, code, before[:3], after[:3])


def _code_at(finding: Finding, offset: int, lines: _Lines) -> str:
    """A digest of that line, or nothing if the diff does not show it."""
    line = lines[finding.file].get(finding.line + offset) if finding.line else None
    return "" if line is None else digest("".join(line[1:].split()))[:6]


def _stable_words(message: str) -> str:
    """Without line numbers and quoted code, which change while the finding stays. Stored ids depend on this."""
    return " ".join(re.sub(r"(?i)(\blines? |\bL|\w:)\d+(?:[-–:]\d+)?\b", r"\1", _own_words(message)).lower().split())


def _own_words(message: str) -> str:
    """Without the quoted code and the ratings, which any two findings on one line share."""
    opening, *parts = LABEL.split(message)
    said = (text for label, text in zip(parts[::2], parts[1::2], strict=True) if label in ("Finding", "Impact", "Fix"))
    return " ".join([opening, *said])


def _pair_up(
    earlier: Sequence[Tracked], current: Sequence[Tracked], lines: _Lines, paths: Collection[str]
) -> dict[int, Tracked]:
    """For the index of each current finding that has been seen before, what it was then."""
    pairs: dict[int, Tracked] = {}
    left = {
        each.id: each for each in sorted(earlier, key=lambda old: (old.status == "resolved", old.finding.line or 0))
    }

    def pair_by(key: Callable[[Tracked], Hashable], fits: Callable[[Tracked, Tracked], bool]) -> None:
        alike: dict[Hashable, deque[Tracked]] = defaultdict(deque)
        for each in left.values():
            alike[key(each)].append(each)
        for index, new in enumerate(current):
            candidates = () if index in pairs else islice(alike[key(new)], _MOST_COMPARED)
            if old := next((each for each in candidates if fits(each, new)), None):
                pairs[index] = left.pop(old.id)
                alike[key(new)].remove(old)

    def is_beside_its_code(old: Tracked, new: Tracked) -> bool:
        offsets = range(-NEAR_LINES, NEAR_LINES + 1)
        return not (old.code and new.code) or any(_code_at(new.finding, each, lines) == old.code for each in offsets)

    for key in _MATCH_KEYS:
        pair_by(_within_file(key), lambda old, new: True)
    pair_by(_within_file(lambda each: each.words), is_beside_its_code)
    pair_by(_within_file(lambda each: each.code or each.finding.line), _is_reworded)
    # A diff shows no rename for a file that the pull request itself has added.
    pair_by(
        lambda each: (each.finding.origin, each.words, each.code),
        lambda old, new: bool(old.code) and old.finding.file not in paths,
    )
    return pairs


def _within_file(key: Callable[[Tracked], Hashable]) -> Callable[[Tracked], Hashable]:
    return lambda each: (each.finding.file, each.finding.origin, key(each))


def _is_reworded(old: Tracked, new: Tracked) -> bool:
    """Whether two findings on the same code make one point. A model seldom says a thing twice in the same words.

    It asks for several shared terms, because a wrong match would keep a new finding from getting its comment.
    """
    if new.finding.rule:
        return True
    then, now = weight_of(old.finding), weight_of(new.finding)
    first, second = terms_of(_own_words(old.finding.message)), terms_of(_own_words(new.finding.message))
    fewest = min(len(first), len(second))  # two short texts about one line share a large part of their terms anyway
    return now - then < 2 and len(first & second) >= max(3, min(0.65 * fewest, 5 + 0.25 * fewest))
