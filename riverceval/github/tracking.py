"""Follows findings from push to push: which are the same as before, which are new, and which are resolved."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence

from riverceval.diffs.paths import renames_in
from riverceval.digests import digest
from riverceval.github.state import Tracked
from riverceval.model.diff import Diff
from riverceval.model.finding import LABEL, Finding, weight_of

_FILLER = frozenset(
    ("and", "are", "but", "can", "for", "from", "has", "line", "may", "not", "that", "the", "this", "when", "with")
)
_MOST_COMPARED = 50
_NEAR_LINES = 3
_BLANK = digest("")[:3]

_Lines = Mapping[str, Mapping[int | None, str]]
"""For each file with a finding, the lines that the diff shows."""


# From the surest sign that two findings are the same to the weakest. Neighbouring lines tell like findings apart.
_SIGNS: tuple[Callable[[Tracked], Hashable], ...] = (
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
    """Today's findings in their order, and then the earlier ones that are gone."""
    # Two reviewers that say the very same thing make one finding.
    ordered = sorted(dict.fromkeys(findings), key=lambda each: (each.file, each.line or 0))
    lines = _lines_of({each.file for each in ordered}, diff)
    current, earlier = [_described(each, lines) for each in ordered], _after_renames(earlier, diff)
    pairs = _pairs(earlier, current, lines, set(diff.paths))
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


def _described(finding: Finding, lines: _Lines) -> Tracked:
    code, before, after = (_code_at(finding, offset, lines) for offset in (0, -1, 1))
    words = digest(_gist(finding.message))[:6]
    id = digest(ascii((finding.file, finding.origin, words, code)))[:10]
    return Tracked(id, finding, words, code, before[:3], after[:3])


def _code_at(finding: Finding, offset: int, lines: _Lines) -> str:
    """A digest of that line, or nothing if the diff does not show it."""
    line = lines[finding.file].get(finding.line + offset) if finding.line else None
    return "" if line is None else digest("".join(line[1:].split()))[:6]


def _gist(message: str) -> str:
    """Without line numbers and quoted code, which change while the finding stays."""
    return " ".join(re.sub(r"(?i)(\blines? |\bL|\w:)\d+(?:[-–:]\d+)?\b", r"\1", _own_words(message)).lower().split())


def _own_words(message: str) -> str:
    """Without the quoted code and the ratings, which any two findings on one line share."""
    opening, *parts = LABEL.split(message)
    said = (text for label, text in zip(parts[::2], parts[1::2], strict=True) if label in ("Finding", "Impact", "Fix"))
    return " ".join([opening, *said])


def _pairs(
    earlier: Sequence[Tracked], current: Sequence[Tracked], lines: _Lines, paths: Collection[str]
) -> dict[int, Tracked]:
    """For the index of each current finding that has been seen before, what it was then."""
    pairs: dict[int, Tracked] = {}
    left = {
        each.id: each for each in sorted(earlier, key=lambda old: (old.status == "resolved", old.finding.line or 0))
    }

    def pair_by(key: Callable[[Tracked], Hashable], fits: Callable[[Tracked, Tracked], bool]) -> None:
        alike: dict[Hashable, deque[Tracked]] = defaultdict(deque)
        for old in left.values():
            alike[key(old)].append(old)
        for index, new in enumerate(current):
            candidates = () if index in pairs else alike.get(key(new), ())
            for _, old in zip(range(_MOST_COMPARED), candidates, strict=False):
                if fits(old, new):
                    pairs[index] = left.pop(old.id)
                    alike[key(old)].remove(old)
                    break

    def is_beside_its_code(old: Tracked, new: Tracked) -> bool:
        offsets = range(-_NEAR_LINES, _NEAR_LINES + 1)
        return not (old.code and new.code) or any(_code_at(new.finding, each, lines) == old.code for each in offsets)

    for sign in _SIGNS:
        pair_by(_in_its_file(sign), lambda old, new: True)
    pair_by(_in_its_file(lambda each: each.words), is_beside_its_code)
    pair_by(_in_its_file(lambda each: each.code or each.finding.line), _is_reworded)
    # A diff shows no rename for a file that the pull request itself has added.
    pair_by(
        lambda each: (each.finding.origin, each.words, each.code),
        lambda old, new: bool(old.code) and old.finding.file not in paths,
    )
    return pairs


def _in_its_file(sign: Callable[[Tracked], Hashable]) -> Callable[[Tracked], Hashable]:
    return lambda each: (each.finding.file, each.finding.origin, sign(each))


def _is_reworded(old: Tracked, new: Tracked) -> bool:
    """On the same code. A model seldom says a thing twice in the same words."""
    if new.finding.rule:
        return True
    then, now = weight_of(old.finding), weight_of(new.finding)
    first, second = _terms(old.finding.message), _terms(new.finding.message)
    fewest = min(len(first), len(second))  # two short texts about one line share a large part of their terms anyway
    return now - then < 2 and len(first & second) >= max(3, min(0.6 * fewest, 4 + 0.25 * fewest))


def _terms(message: str) -> set[str]:
    text = _own_words(message).lower()
    words = {word[:4] for word in re.findall(r"[a-z_]{3,}", text) if word not in _FILLER}
    return words.union(re.findall(r"[^\W\x00-\x7f]{2}", text))  # Japanese has no spaces
