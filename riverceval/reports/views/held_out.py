"""Keeps held-out cases out of reports, so that nobody can tune a skill on them.

`without_held_out` runs before any view, and `with_held_out_totals` sums up what is left of them afterwards.
"""

from collections.abc import Mapping, Sequence, Set
from itertools import groupby
from typing import Any, TypeVar

from msgspec import UNSET

from riverceval.model.comparison import CHANGES, OUTCOMES, Comparison, Pair
from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.model.results import WORST_FIRST, CaseResult, Location, PlanResult, Problem
from riverceval.model.run import PlannerRun, ReviewerResult, SuiteRun
from riverceval.reports.entries import Entry
from riverceval.reports.report import Report
from riverceval.scoring.cases import CaseScore
from riverceval.scoring.comparison import Cases, Sides
from riverceval.text import plural

_IT_FAILED = Problem("held-out", "it failed; --show-held-out says why")

AnyPair = TypeVar("AnyPair", bound=Pair)


class ViewInput(Record):
    """All that a view may read."""

    run: SuiteRun
    sides: Sequence[Sides] = ()
    """The cases behind each pair of the run's comparison."""
    diffs: Mapping[str, Diff] = {}
    held_out: Set[str] = frozenset()
    """The names of the cases that may only be counted."""


def without_held_out(given: ViewInput, *, in_either_run: bool = False) -> ViewInput:
    """Take the names, answers, findings and diffs of held-out cases out of a run and of what it was compared with.

    Their statuses and counts stay. So do the name and the cause of an error, which someone has to mend.
    The run's own marks overrule its baseline's, unless a case is to be hidden that is held out `in_either_run`.
    """
    run = given.run
    if not (aliases := _aliases(run, given.sides, in_either_run)):
        return given
    hide = _Hider(aliases)
    return given.replace(
        run=hide.in_run(run),
        sides=[
            each.replace(before=hide.in_cases(each.before), after=hide.in_cases(each.after)) for each in given.sides
        ],
        diffs={name: diff for name, diff in given.diffs.items() if name not in aliases},
        held_out=set(aliases.values()),
    )


def _aliases(run: SuiteRun, every_side: Sequence[Sides], in_either_run: bool) -> dict[str, str]:
    """For each held-out case, the name that it goes by in a view."""
    earlier = {name for sides in every_side for name, case in sides.before.items() if case.worst.held_out}
    marks = {result.name: result.held_out for results in run.results.values() for result in results}
    names = {name for name in marks if marks[name]} | (earlier if in_either_run else earlier - marks.keys())
    if not names:
        return {}
    every_result = (*run.results.values(), *(run.side.errors.values() if run.side else ()))
    errored = {result.name for results in every_result for result in results if result.status == "error"}
    return {name: name if name in errored else f"\0held out {number}" for number, name in enumerate(names)}


class _Hider:
    """Makes copies in which the cases that have an alias go by it, and have nothing left but their figures."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases

    def in_run(self, run: SuiteRun) -> SuiteRun:
        side = run.side
        if side:
            side = side.replace(
                errors=self._by_reviewer(side.errors), cases=side.cases and self._by_reviewer(side.cases)
            )
        run = run.replace(side=side, comparison=run.comparison and self._in_comparison(run.comparison))
        if isinstance(run, PlannerRun):
            return run.replace(cases=self._in_results(run.cases))
        return run.replace(
            reviewers=tuple(map(self._in_reviewer, run.reviewers)),
            between=run.between and tuple(map(self._in_pair, run.between)),
        )

    def in_cases(self, cases: Cases) -> Cases:
        hidden = {}
        for name, case in cases.items():
            if alias := self._aliases.get(name):
                case = CaseScore([_only_figures(each, alias) for each in case.repeats], by_meaning=False)
            hidden[alias or name] = case
        return hidden

    def _in_reviewer(self, reviewer: ReviewerResult) -> ReviewerResult:
        summary = reviewer.summary.replace(flaky=self._in_names(reviewer.summary.flaky))
        return reviewer.replace(summary=summary, cases=self._in_results(reviewer.cases))

    def _by_reviewer(self, results: Mapping[str, Sequence[Any]]) -> dict[str, tuple[Any, ...]]:
        return {reviewer: self._in_results(own) for reviewer, own in results.items()}

    def _in_results(self, results: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(
            _only_figures(result, alias) if (alias := self._aliases.get(result.name)) else result for result in results
        )

    def _in_comparison(self, comparison: Comparison) -> Comparison:
        agreement = comparison.agreement
        if agreement:
            disputed = (
                each.replace(case=alias, summary="") if (alias := self._aliases.get(each.case)) else each
                for each in agreement.disputed
            )
            agreement = agreement.replace(disputed=tuple(disputed))
        pairs = comparison.reviewers and tuple(map(self._in_pair, comparison.reviewers))
        return self._in_pair(comparison).replace(reviewers=pairs, agreement=agreement)

    def _in_pair(self, pair: AnyPair) -> AnyPair:
        return pair.replace(**{field: self._in_names(pair.names(field)) for field in (*CHANGES, *OUTCOMES)})

    def _in_names(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(self._aliases.get(name, name) for name in names)


def _only_figures(result: CaseResult | PlanResult, alias: str) -> CaseResult | PlanResult:
    """It names the fields that stay, so that a new field is hidden until it is added here."""
    why_it_failed = (_IT_FAILED,) if result.problems else ()
    is_told = result.status == "error" or result.meets_its_checks  # neither gives an answer away
    common: dict[str, Any] = {
        "name": alias,
        "repeat": result.repeat,
        "status": result.status,
        "source": result.source if alias == result.name else UNSET,
        "problems": result.problems if is_told else why_it_failed,
        "held_out": True,
    }
    if isinstance(result, PlanResult):  # its totals are worked out from the skills
        figures = ("coverage", "top1_match", "top1", "selected_ids", "expected_any")
        return PlanResult(**common, **{field: getattr(result, field) for field in figures})
    return CaseResult(
        **common,
        replayed=result.replayed,
        duration_ms=result.duration_ms,
        stats=result.stats,
        counts=result.counts,
        own_skill=result.own_skill,
        skipped_for=result.skipped_for,
        skipped_rubrics=result.skipped_rubrics,
    )


def with_held_out_totals(report: Report, held_out: Set[str], suite: str) -> Report:
    """Each reviewer's held-out cases become one entry after its others. A case with an error keeps its own."""
    if not held_out:
        return report
    unnamed = held_out - {entry.name for entry in report.entries if entry.status == "error"}
    entries: list[Entry] = []
    for _, group in groupby(report.entries, key=lambda entry: entry.reviewer):
        own = [_only_outcome(entry) if entry.name in held_out else entry for entry in group]
        entries += (entry for entry in own if entry.name not in unnamed)
        if counted := [entry for entry in own if entry.name in unnamed]:
            entries.append(_total(counted, Location(suite)))
    return report.replace(entries=entries)


def _only_outcome(entry: Entry) -> Entry:
    is_told = entry.status == "error" or entry.is_healed
    problems = entry.problems if is_told else [_IT_FAILED] if entry.status == "fail" else ()
    return Entry(
        name=entry.name,
        status=entry.status,
        reviewer=entry.reviewer,
        source=entry.source,
        problems=problems,
        unlabelled=entry.unlabelled,
        outcome=entry.outcome,
        drift=entry.drift,
        side_label=entry.side_label,
    )


def _total(entries: Sequence[Entry], source: Location) -> Entry:
    failed = sum(entry.status == "fail" for entry in entries)
    what = 'passed in spite of "knownFailure"' if failed == sum(entry.is_healed for entry in entries) else "failed"
    statuses = {entry.status for entry in entries}
    return Entry(
        name=plural(len(entries), "held-out case"),
        status="fail" if failed else "pass" if "pass" in statuses else min(statuses, key=WORST_FIRST.index),
        reviewer=entries[0].reviewer,
        source=source,
        problems=[Problem("held-out", f"{failed:,} {what}; --show-held-out names them")] if failed else [],
        unlabelled=sum(entry.unlabelled for entry in entries),
        stands_for=entries,
    )


def held_out_line(count: int) -> list[str]:
    """The last line of a list of cases, which counts those that it does not name."""
    return [plural(count, "held-out case")] if count else []
