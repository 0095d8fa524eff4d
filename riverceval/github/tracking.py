"""Follows findings from push to push: which are new, which are still there, and which are resolved."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from itertools import islice

from riverceval.diffs.parser import renames_in
from riverceval.github.state import Tracked
from riverceval.model.diff import Diff
from riverceval.model.finding import LABEL, REPORTED_SEVERITIES, Finding, weight_of
from riverceval.scoring.explanations import NEAR_LINES
from riverceval.terms import terms_of
from riverceval.text import digest

_LEADING_SEVERITY = rf"(?i)\A\W*(?:{'|'.join(REPORTED_SEVERITIES)})\b\W*"
_MOST_COMPARED = 50
_BLANK = digest("")[:3]

_Lines = Mapping[str, Mapping[int | None, str]]
"""For each file with a finding, the lines that the diff shows."""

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
