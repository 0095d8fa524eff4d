"""The HTML format: one page that needs nothing from outside. Its templates are in `page/`."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from riverceval.fences import prose_and_code
from riverceval.loader.project import without_climb
from riverceval.model.record import Json
from riverceval.model.results import KNOWN_FAILURE_PASSES, WORST_FIRST
from riverceval.reports.entries import HEALED, UNCOMPARED, Entry, defect_outcomes, passed_or_failed, remarks_of
from riverceval.reports.escaping import markup_without_commands, printable
from riverceval.reports.formats.html.listing import in_lines, listing_of
from riverceval.reports.formats.html.plot import Plot
from riverceval.reports.report import Cell, Report
from riverceval.reports.usage import STAT_NAMES, amount_with_unit
from riverceval.scoring.cases import CaseScore
from riverceval.text import clip, duration, plural

_TEMPLATES = Path(__file__).parent.with_name("page")
# Each state with its label. A case counts under the first of these that one of its reviews has.
_STATES = {
    "error": "Errors",
    "broke": "Broke",
    "fail": "Failed",
    "fixed": "Fixed",
    HEALED: "Known failures that now pass",
    "still failing": "Still failing",
    "known-failure": "Known failures",
    UNCOMPARED: "Not compared",
    "skipped": "Skipped",
    "still passing": "Still passing",
    "pass": "Passed",
}
_ORDER = {state: position for position, state in enumerate(_STATES)}
# The labels of the kinds of problem whose own names say too little.
_KINDS = {
    "missed": "missed",
    "missed-by-all": "missed by all",
    "not-found": "no finding comes close (not-found)",
    "unexpected": "false positive (unexpected)",
    "off-diff": "false positive outside the diff (off-diff)",
    "near-miss": "any near miss",
    "worse": "got worse",
    "better": "got better",
    "unlabelled": "unlabelled finding",
}
_SAID_BY_THE_STATE = ("regressed", "worse", "survived", KNOWN_FAILURE_PASSES)
_WEB_ADDRESS = r"https?://[a-zA-Z\d.-]+(:\d+)?/[a-zA-Z\d_./~-]+"
"""Only such an address becomes a link. It has no room for a script, a login or a query."""


def render(report: Report) -> str:
    cases = [Case(entries) for entries in sorted(report.named_cases(), key=_urgency)]
    held_out = report.held_out_cases()
    kinds = {kind for case in cases for entry in case.entries for kind, _ in case.problems_of(entry)}
    reviewers = list(dict.fromkeys(entry.reviewer for entry in report.entries))
    if len(reviewers) > 1 and any(case.missed for case in cases):
        kinds.add("missed-by-all")
    return render_template(
        "report.html",
        report=report.for_readers_elsewhere(),
        without_climb=without_climb,
        plot=Plot(report.points) if len(report.points) > 1 else None,
        cases=cases,
        # Sorted, so that the order does not tell which case is which.
        held_out=sorted([(entry.reviewer, entry.state) for entry in case] for case in held_out),
        states=list(states_of(report)),
        reviewers=reviewers,
        categories=sorted({category for case in cases for category in case.categories if category}),
        kinds=sorted(((kind, _KINDS.get(kind, kind)) for kind in kinds), key=_misses_first),
        listing_of=listing_of,
        tally_of=_tally_of,
        usage_of=_usage_of,
        summary_of=_summary_of,
        in_lines=in_lines,
        prose_and_code=prose_and_code,
    )


def render_template(name: str, **values: object) -> str:
    """Fill a template of `page/`. Every value is escaped, and its control codes are made visible."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined  # it is slow to load
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.tests["share"] = lambda cell: isinstance(cell, Cell) and cell.value is not None
    environment.filters.update(printable=printable, json=json.dumps)
    environment.globals.update(clip=clip, plural=plural, grade_of=_grade_of)
    return markup_without_commands(environment.get_template(name).render(values)) + "\n"


def _misses_first(choice: tuple[str, str]) -> tuple[bool, str]:
    return not choice[0].startswith("missed"), choice[1]


def _grade_of(cell: Cell) -> str:
    """Which third of its scale a share lies in, for the colour of its bar."""
    if cell.best is None or cell.value is None:
        return ""
    merit = cell.value if cell.best == "high" else 1 - cell.value
    return "good" if merit >= 2 / 3 else "fair" if merit >= 1 / 3 else "poor"


class Case:
    """One case in the page's list, with the entry of each reviewer."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.worst_first = sorted(entries, key=lambda entry: _urgency([entry]))
        self.worst = self.worst_first[0]
        self.categories = [(defect.category or "").lower() for defect in entries[0].review.expected]
        self.missed = {each.reviewer: each.review.missed for each in entries if each.review.expected}
        """By reviewer, the positions of the defects."""
        address = entries[0].latest_review.url or entries[0].name
        self.url = address if re.fullmatch(_WEB_ADDRESS, address) else ""

    def facts(self) -> Json:
        """What the page's script filters it by."""
        first = self.entries[0]
        return {
            "name": printable(first.name if first.reviewer else first.title),
            "weight": first.weight,
            "categories": self.categories,
            "missed": list(self.missed.items()),
            "reviews": [(each.reviewer, each.state, sorted(set(self.problems_of(each)))) for each in self.entries],
        }

    def problems_of(self, entry: Entry) -> Iterator[tuple[str, str]]:
        """Each kind of problem, with the category of the defect that it is about."""
        for problem in entry.problems:
            category = self.categories[problem.expected] if self.categories and problem.expected is not None else ""
            if problem.code != "regressed":
                yield problem.code, category
            if problem.expected is not None:
                yield "missed", category
            if problem.expected is not None and problem.finding is not None:
                yield "near-miss", category
        yield from (("missed", self.categories[index]) for index in entry.review.missed)  # by an error too
        if entry.drift:
            yield entry.drift, ""
        if entry.unlabelled:
            yield "unlabelled", ""

    def hints(self) -> list[str]:
        """What to try about plain misses, once for all reviewers."""
        advised = (problem for entry in self.entries for problem in entry.advised())
        return list(dict.fromkeys(each.hint for each in advised if each.code == "not-found" and each.hint))

    def tally(self) -> str:
        """All its reviews in a few words."""
        passed = f"{sum(entry.status == 'pass' for entry in self.entries)} of {len(self.entries)} reviewers pass"
        unseen = len(set.intersection(*map(set, self.missed.values()))) if self.missed else 0
        return f"{passed}; {plural(unseen, 'defect')} missed by all" if unseen else passed


def states_of(report: Report) -> Iterator[tuple[str, str, int, int]]:
    """Each state that a review has, with its label, its number of cases, and how many of those are held out."""
    held_out = Counter(map(_state_of_case, report.held_out_cases()))
    counts = held_out.copy()
    for case in report.named_cases():
        counts[_state_of_case(case)] += case[0].weight
    present = {each.state for entry in report.entries for each in entry.stands_for or [entry]}
    for state, label in _STATES.items():
        if state in present:
            label = report.words.get(state, label)
            yield state, label[0].upper() + label[1:], counts[state], held_out[state]


def _state_of_case(entries: Sequence[Entry]) -> str:
    return min((entry.state for entry in entries), key=_ORDER.__getitem__)


def _urgency(entries: Sequence[Entry]) -> tuple[bool, bool, bool, int, int, bool]:
    """A sort key: errors, then what got worse, then real failures, and then by state, with known failures last."""
    return (
        all(entry.status != "error" for entry in entries),
        all(entry.drift != "worse" for entry in entries),
        all(entry.status != "fail" or entry.is_healed for entry in entries),
        _ORDER[_state_of_case(entries)],
        min(WORST_FIRST.index(entry.status) for entry in entries),
        all(entry.latest_review.known_failure for entry in entries),
    )


def _tally_of(entry: Entry) -> str:
    """A review in a few words."""
    kinds = Counter[str](remark.kind for remark in remarks_of(entry.review))
    outcomes = Counter(outcome for outcome, _ in defect_outcomes(entry.review))
    parts = [f"found {outcomes['found']} of {outcomes.total()}"] if outcomes.keys() - {"unjudged"} else []
    if kinds["near"]:
        parts.append(f"{kinds['near']} near {'miss' if kinds['near'] == 1 else 'misses'}")
    nouns = {"wrong": "false positive", "duplicate": "duplicate", "unlabelled": "unlabelled finding"}
    parts += (plural(kinds[kind], noun) for kind, noun in nouns.items() if kinds[kind])
    others = (each for each in entry.problems if not outcomes or (each.expected, each.finding) == (None, None))
    already_said = (*_SAID_BY_THE_STATE, *(_KINDS if parts else ()))
    parts += dict.fromkeys(problem.code for problem in others if problem.code not in already_said)
    if reason := entry.latest_review.known_failure:
        passes = entry.is_healed or entry.status == "pass"
        parts.append("still marked as a known failure" if passes else f"known failure: {clip(reason, 100)}")
    return ", ".join(parts)


def _usage_of(entry: Entry) -> str:
    """A review's time, and whatever it reported about itself."""
    parts = [duration(entry.duration_ms)] if entry.duration_ms else []
    for key, value in entry.stats.items():
        if isinstance(value, int | float) and key in STAT_NAMES:
            parts.append(amount_with_unit(key, value))
        else:
            parts.append(f"{key} {clip(str(value), 100)}")
    return " · ".join(parts)


def _summary_of(case: CaseScore) -> str:
    """One side of a comparison in a few words."""
    usage = (amount_with_unit(key, amount) for key in STAT_NAMES if (amount := case.mean_stat(key)) is not None)
    return " · ".join(filter(None, [passed_or_failed(case), ", ".join(usage)]))
