"""The page's list of cases, with what its filters need to know of each."""

from collections import Counter
from collections.abc import Iterator, Sequence

from riverceval.model.record import Record
from riverceval.model.results import WORST_FIRST
from riverceval.reports.escaping import printable
from riverceval.reports.report import Entry, Report, entries_by_case
from riverceval.reports.views.usage import STAT_NAMES, amount_with_unit
from riverceval.text import clip, duration, plural

# Each state with its label. A case counts under the first of these that one of its reviews has.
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
# The labels of the kinds of problem whose own names say too little.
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


class _Review(Record, array_like=True):
    reviewer: str
    state: str
    problems: list[tuple[str, str]]


class _Facts(Record):
    """What the page's script filters a case by."""

    name: str
    weight: int
    categories: list[str]
    reviews: list[_Review]


class ListedCase(Record):
    entries: Sequence[Entry]
    worst: Entry
    facts: _Facts


class CaseList(Record):
    cases: list[ListedCase]
    held_out: list[list[tuple[str, str]]]
    """For each held-out case, the reviewer and state of each review."""
    held_out_counts: list[tuple[str, int]]
    states: list[tuple[str, str, int]]
    """Each with its label and its number of cases."""
    reviewers: list[str]
    categories: list[str]
    kinds: list[tuple[str, str]]
    """The kinds of problem, each with its label."""


def case_list(report: Report) -> CaseList:
    """The cases, most urgent first, and the choices of each filter."""
    labels = _STATES | {state: words[0].upper() + words[1:] for state, words in report.words.items()}
    listed = entries_by_case(entry for entry in report.entries if not entry.stands_for)
    cases = [_listed_case(report, entries) for entries in sorted(listed, key=_urgency)]
    held_out = report.held_out_cases()
    held_out_counts = Counter(map(_state_of_case, held_out))
    counts = held_out_counts.copy()
    for case in cases:
        counts[_state_of_case(case.entries)] += case.worst.weight
    present = {each.state for entry in report.entries for each in entry.stands_for or [entry]}
    kinds = {kind for case in cases for review in case.facts.reviews for kind, _ in review.problems}
    return CaseList(
        cases=cases,
        # Sorted, so that the order does not tell which case is which.
        held_out=sorted([(entry.reviewer, entry.state) for entry in case] for case in held_out),
        held_out_counts=[(labels[state], held_out_counts[state]) for state in _STATES if held_out_counts[state]],
        states=[(state, labels[state], counts[state]) for state in _STATES if state in present],
        reviewers=list(dict.fromkeys(entry.reviewer for entry in report.entries)),
        categories=sorted({category for case in cases for category in case.facts.categories if category}),
        kinds=sorted(((kind, _KINDS.get(kind, kind)) for kind in kinds), key=lambda pair: pair[1]),
    )


def _listed_case(report: Report, entries: Sequence[Entry]) -> ListedCase:
    first = entries[0]
    categories = [(defect.expected.category or "").lower() for defect in first.marks().defects]
    facts = _Facts(
        name=printable(first.name if first.reviewer else report.label(first)),
        weight=first.weight,
        categories=sorted(set(categories)),
        reviews=[_Review(entry.reviewer, entry.state, sorted(set(_problems(entry, categories)))) for entry in entries],
    )
    return ListedCase(entries, min(entries, key=lambda entry: _urgency([entry])), facts)


def _state_of_case(entries: Sequence[Entry]) -> str:
    return min((entry.state for entry in entries), key=_ORDER.__getitem__)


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
    others = (each for each in entry.problems if not marks.defects or (each.expected, each.finding) == (None, None))
    already_said = (*_SAID_BY_THE_STATE, *(_KINDS if parts else ()))
    parts += dict.fromkeys(problem.code for problem in others if problem.code not in already_said)
    return ", ".join(parts)


def tally_of_all(entries: Sequence[Entry]) -> str:
    """Many reviews of one case in a few words."""
    passed = f"{sum(entry.status == 'pass' for entry in entries)} of {len(entries)} reviewers pass"
    by_defect = list(zip(*filter(None, (entry.marks().defects for entry in entries)), strict=True))
    unseen = sum(all(each.outcome != "found" for each in outcomes) for outcomes in by_defect)
    return f"{passed}; {plural(unseen, 'defect')} missed by all" if unseen else passed


def usage_of(entry: Entry) -> str:
    """A review's time, and whatever it reported about itself."""
    parts = [duration(entry.duration_ms)] if entry.duration_ms else []
    for key, value in entry.stats.items():
        if isinstance(value, int | float) and key in STAT_NAMES:
            parts.append(amount_with_unit(key, value))
        else:
            parts.append(f"{key} {clip(str(value), 100)}")
    return " · ".join(parts)


def _urgency(entries: Sequence[Entry]) -> tuple[bool, bool, bool, int, int]:
    """A sort key: errors, then what got worse, then new failures, and then by state."""
    return (
        all(entry.status != "error" for entry in entries),
        all(entry.drift != "worse" for entry in entries),
        all(entry.status != "fail" or entry.outcome == "still failing" for entry in entries),
        _ORDER[_state_of_case(entries)],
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
