"""What became of each case between two runs: its label, and what was said before and after."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from riverceval.model.comparison import NOT_COMPARED, Comparison, Pair
from riverceval.model.flaws import name_of_defect
from riverceval.model.run import WORST_FIRST
from riverceval.model.saved_run import CaseScore
from riverceval.reports.marks import Remark, Side
from riverceval.reports.report import Entry
from riverceval.reports.views.marks import saved_remarks
from riverceval.reports.views.usage_words import STAT_NAMES, amount_used

_RANK = "1 - reciprocal rank"
WHY_NOT_COMPARED = {
    "added": "it is new",
    "removed": "it is gone",
    "changed": "its diff or its answers changed",
    "errored": "the other run has an error in it",
    "notRun": "it was not run this time",
    "skipped": "it was skipped",
    "rejudged": "the runs had different judges",
}


def labelled(entries: Sequence[Entry], comparison: Comparison) -> list[Entry]:
    labels = {
        pair.after_name: (pair, pair.outcomes(), {name: kind for kind, names in pair.changes.items() for name in names})
        for pair in comparison.pairs
    }
    return [
        _labelled(entry, comparison, *labels[group])
        if (group := entry.group or comparison.pairs[0].after_name) in labels and not entry.side_label
        else entry.replace(outcome=NOT_COMPARED)
        for entry in entries
    ]


def what_got_worse(pair: Pair, name: str) -> str:
    old, new = pair.before[name], pair.after[name]
    rises = {flaw: move for flaw, move in new.moves_since(old).items() if move[1] > move[0]}
    fails_more = rises.pop("share of failures", None)
    # What is lost, by name, says more than how much.
    if any(flaw.startswith("missed ") for flaw in rises):
        rises.pop("missed", None)
    if any(flaw.endswith('" not selected') for flaw in rises):
        rises = {flaw: move for flaw, move in rises.items() if flaw not in ("share of skills not selected", _RANK)}
    near = {flaw: code for flaw, code in _near_misses(new) if flaw in rises}
    before, after = rises.get("false positives", (0, 0))
    if after - before <= len(near):  # a near miss is one problem
        rises.pop("false positives", None)
    parts = [_in_words(flaw, *move) + (f" ({near[flaw]})" if flaw in near else "") for flaw, move in rises.items()]
    if fails_more and (not parts or len(new.repeats) > 1):
        parts.append(f"it {_result(old)}, and now {_result(new)}")
    return ", ".join(parts)


def _near_misses(record: CaseScore) -> Iterator[tuple[str, str]]:
    """Each as its flaw, with its code."""
    defects = dict(enumerate(record.repeats[0].get("expected", ())))
    for problem in record.problems:
        if problem.expected in defects and problem.finding is not None:
            yield f"missed {name_of_defect(defects[problem.expected])}", problem.code


def _in_words(flaw: str, before: float, after: float) -> str:
    if flaw == _RANK and after < 1:
        return f"the best expected skill fell from place {1 / (1 - before):.2g} to {1 / (1 - after):.2g}"
    is_new = (before, after) == (0, 1) and flaw.startswith(("missed ", "unmet", "wrong", '"'))
    return flaw if is_new else f"{flaw} {before:.3g} -> {after:.3g}"


def _labelled(
    entry: Entry, comparison: Comparison, pair: Pair, outcomes: Mapping[str, str], changes: Mapping[str, str]
) -> Entry:
    change = changes.get(entry.name, "")
    if entry.name not in outcomes:
        why = [(NOT_COMPARED, WHY_NOT_COMPARED[change])] if change and entry.status != "error" else []
        return entry.replace(outcome=NOT_COMPARED, notes=[*entry.notes, *why])
    titles = (pair.before_name, pair.after_name) if comparison.of_rivals else ("before", "after")
    return entry.replace(
        outcome=outcomes[entry.name],
        drift="worse" if change == "regressed" else "better" if change == "improved" else "",
        sides=partial(_sides, titles, pair.before[entry.name], pair.after[entry.name]),
    )


def _sides(titles: tuple[str, str], old: CaseScore, new: CaseScore) -> list[Side]:
    before, after = _side(titles[0], old), _side(titles[1], new)
    # A model words everything anew, which is news only when nothing else has changed.
    identity = _wording if set(map(_gist, before.remarks)) == set(map(_gist, after.remarks)) else _gist
    return [_against(before, after, identity), _against(after, before, identity)]


def _side(title: str, record: CaseScore) -> Side:
    worst = min(record.repeats, key=lambda case: WORST_FIRST.index(case.get("status", "pass")))
    side = Side(title, _result(record), ", ".join(_usage(record)))
    if "recall" in record.ratios:
        return side.replace(remarks=saved_remarks(worst))
    return side.replace(skills=worst.get("selectedIds", []))


def _against(side: Side, other: Side, identity: Callable[[Remark], object]) -> Side:
    theirs = set(map(identity, other.remarks))
    return side.replace(remarks=[each.replace(differs=identity(each) not in theirs) for each in side.remarks])


def _gist(remark: Remark) -> object:
    return remark.defect if remark.kind == "matched" else (remark.kind, remark.finding.title)


def _wording(remark: Remark) -> object:
    return remark.finding


def _result(record: CaseScore) -> str:
    if len(record.repeats) == 1:
        return "passed" if record.passes else "failed"
    passed = round((record.ratios["passRate"].value or 0) * len(record.repeats))
    return f"passed {passed} of {len(record.repeats)} repeats"


def _usage(record: CaseScore) -> Iterator[str]:
    return (amount_used(key, amount) for key in STAT_NAMES if (amount := record.used(key)) is not None)
