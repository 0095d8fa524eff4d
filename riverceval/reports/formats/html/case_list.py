"""The page's list of cases, with what its filters need to know of each."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from riverceval.model.record import Record
from riverceval.model.run import WORST_FIRST
from riverceval.reports.cases import by_case
from riverceval.reports.escaping import printable
from riverceval.reports.report import Entry, Report
from riverceval.reports.views.usage_words import STAT_NAMES, amount_used
from riverceval.text import clip, duration, plural

# A case goes by the first of these that one of its reviews has.
_STATES = {
    "error": "Errors",
    "broke": "Broke",
    "fail": "Failed",
    "fixed": "Fixed",
    "still failing": "Still failing",
    "known-failure": "Known failures",
    "not compared": "Not compared",
    "skipped": "Skipped",
    "still passing": "Still passing",
    "pass": "Passed",
}
_ORDER = {state: position for position, state in enumerate(_STATES)}
_KINDS = {
    "not-found": "missed (not-found)",
    "unexpected": "false positive (unexpected)",
    "off-diff": "false positive outside the diff (off-diff)",
    "near-miss": "any near miss",
    "worse": "got worse",
    "better": "got better",
    "unlabelled": "unlabelled finding",
}
_SAID_BY_THE_STATE = ("regressed", "worse", "survived")


class Case(Record):
    entries: Sequence[Entry]
    worst: Entry
    facts: str
    """JSON for the filters."""


class CaseList(Record):
    cases: list[Case]
    held_out: str
    """JSON: for each held-out case, the reviewer and state of each review."""
    held_out_counts: list[tuple[str, int]]
    states: list[tuple[str, str, int]]
    """Each with its label and its number of cases."""
    reviewers: list[str]
    categories: list[str]
    kinds: list[tuple[str, str]]


def case_list(report: Report) -> CaseList:
    labels = {**_STATES, **{state: words[0].upper() + words[1:] for state, words in report.words.items()}}
    cases, categories, kinds = [], set[str](), set[str]()
    for entries in sorted(by_case(each for each in report.entries if not each.stands_for), key=_urgency):
        own = [each.expected.category.lower() for each in entries[0].marks().defects]
        reviews = [(entry.group, state_of(entry), sorted(set(_problems(entry, own)))) for entry in entries]
        categories.update(own)
        kinds.update(kind for _, _, problems in reviews for kind, _ in problems)
        name = entries[0].name if entries[0].group else report.label(entries[0])
        facts = {
            "name": printable(name),
            "weight": entries[0].weight,
            "categories": sorted(set(own)),
            "reviews": reviews,
        }
        cases.append(Case(entries, min(entries, key=lambda entry: _urgency([entry])), json.dumps(facts)))
    totals = (entry.stands_for for entry in report.entries if entry.stands_for)
    # In an order that tells nothing of which case is which.
    hidden = sorted([(each.group, state_of(each)) for each in case] for case in zip(*totals, strict=False))
    hidden_counts = Counter(min((state for _, state in case), key=_ORDER.__getitem__) for case in hidden)
    counts = hidden_counts.copy()
    for case in cases:
        counts[min(map(state_of, case.entries), key=_ORDER.__getitem__)] += case.worst.weight
    present = {state_of(each) for entry in report.entries for each in entry.stands_for or [entry]}
    return CaseList(
        cases=cases,
        held_out=json.dumps(hidden),
        held_out_counts=[(labels[state], hidden_counts[state]) for state in _STATES if hidden_counts[state]],
        states=[(state, labels[state], counts[state]) for state in _STATES if state in present],
        reviewers=list(dict.fromkeys(entry.group for entry in report.entries)),
        categories=sorted(categories - {""}),
        kinds=sorted(((kind, _KINDS.get(kind, kind)) for kind in kinds), key=lambda pair: pair[1]),
    )


def state_of(entry: Entry) -> str:
    return entry.outcome or entry.status


def tally_of(entry: Entry) -> str:
    """A review in a few words."""
    marks = entry.marks()
    kinds = Counter[str](remark.kind for remark in marks.remarks)
    outcomes = Counter(defect.outcome for defect in marks.defects)
    parts = [f"found {outcomes['found']} of {len(marks.defects)}"] if outcomes.keys() - {"unjudged"} else []
    if kinds["near"]:
        parts.append(f"{kinds['near']} near {'miss' if kinds['near'] == 1 else 'misses'}")
    nouns = {"wrong": "false positive", "duplicate": "duplicate", "unlabelled": "unlabelled finding"}
    parts += (plural(kinds[kind], noun) for kind, noun in nouns.items() if kinds[kind])
    others = (
        each.code for each in entry.problems if not marks.defects or (each.expected, each.finding) == (None, None)
    )
    return ", ".join(
        [
            *parts,
            *(
                code
                for code in dict.fromkeys(others)
                if code not in _SAID_BY_THE_STATE and not (parts and code in _KINDS)
            ),
        ]
    )


def tally_of_all(entries: Sequence[Entry]) -> str:
    passed = f"{sum(entry.status == 'pass' for entry in entries)} of {len(entries)} reviewers pass"
    by_defect = list(zip(*filter(None, (entry.marks().defects for entry in entries)), strict=True))
    unseen = sum(all(each.outcome != "found" for each in outcomes) for outcomes in by_defect)
    return f"{passed}; {plural(unseen, 'defect')} missed by all" if unseen else passed


def usage_of(entry: Entry) -> str:
    parts = [duration(entry.duration_ms)] if entry.duration_ms else []
    for key, value in entry.stats.items():
        if isinstance(value, int | float) and key in STAT_NAMES:
            parts.append(amount_used(key, value))
        else:
            parts.append(f"{key} {clip(str(value), 100)}")
    return " · ".join(parts)


def _urgency(entries: Sequence[Entry]) -> tuple[bool, bool, bool, int, int]:
    return (
        all(entry.status != "error" for entry in entries),
        all(entry.drift != "worse" for entry in entries),
        all(entry.status != "fail" or entry.outcome == "still failing" for entry in entries),
        min(_ORDER[state_of(entry)] for entry in entries),
        min(WORST_FIRST.index(entry.status) for entry in entries),
    )


def _problems(entry: Entry, categories: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each kind of problem, with the category of the defect that it is about."""
    for problem in entry.problems:
        category = categories[problem.expected] if categories and problem.expected is not None else ""
        if problem.code != "regressed":
            yield problem.code, category
        if problem.expected is not None and problem.finding is not None:
            yield "near-miss", category
    if entry.drift:
        yield entry.drift, ""
    if entry.unlabelled:
        yield "unlabelled", ""
