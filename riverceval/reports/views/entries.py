"""The reviews of a run's cases, as entries of a report."""

from collections.abc import Iterator, Sequence
from types import MethodType

from msgspec.structs import astuple

from riverceval.model.case import Source
from riverceval.model.case_result import CaseResult, worst_repeat
from riverceval.model.review_run import ReviewerResult, ReviewRun
from riverceval.model.run import WORST_FIRST, Problem
from riverceval.reports.report import Entry
from riverceval.reports.views.marks import marks_of
from riverceval.text import plural

_EXPLAINED = ("skipped", "known-failure")


def case_entry(reviewer: str, repeats: Sequence[CaseResult]) -> Entry:
    """A case is shown by its worst repeat."""
    result = worst_repeat(repeats)
    case, has_notes = result.case, len(repeats) > 1 or result.status in _EXPLAINED or result.rulings or result.ending
    return Entry(  # by position, which takes half the time
        case.name,
        result.status,
        reviewer,
        case.source,
        result.problems,
        MethodType(_said, result),  # as `partial` would, in a third of the memory
        list(_notes(result, repeats)) if has_notes else (),
        case.diff,
        MethodType(marks_of, result),
        len(result.unlabelled),
        result.duration_ms,
        result.stats,
    )


def entries_of(reviewer: ReviewerResult, run: ReviewRun) -> Iterator[Entry]:
    yield from [case_entry(reviewer.name, repeats) for repeats in reviewer.by_case().values()]
    for side in (each for each in run.side if each.name == reviewer.name):
        errors = {result.case.name: result for result in side.results if result.status == "error"}
        for name, result in errors.items():
            yield Entry(name, "error", reviewer.name, result.case.source, result.problems, side_label=run.side_label)


def how_many_failed(entries: Sequence[Entry]) -> str:
    """The answer of a run in which every case must pass."""
    checked = _checked(entries)
    errors = {entry.name for entry in entries if entry.status == "error"}
    failed = {entry.name for entry in entries if entry.status == "fail"} - errors
    cases = plural(checked, "case")
    if errors:
        return how_many_errors(entries).removesuffix(".") + (f", and {len(failed):,} failed." if failed else ".")
    if failed:
        return f"{len(failed):,} of {cases} failed."
    if not checked:
        return "No case was checked."
    others = len({entry.name for entry in entries}) - checked
    passed = "The one case passed" if checked == 1 else f"All {cases} passed"
    return f"{passed}, apart from {others:,} skipped or known to fail." if others else f"{passed}."


def how_many_errors(entries: Sequence[Entry]) -> str:
    errors = [entry for entry in entries if entry.status == "error"]
    lack_recordings = all(entry.problems[0].code == "no-recording" for entry in errors)
    what = "lacked a current recording" if lack_recordings else "ended in an error"
    return f"{len({entry.name for entry in errors}):,} of {plural(_checked(entries), 'case')} {what}."


def _checked(entries: Sequence[Entry]) -> int:
    return len({entry.name for entry in entries if entry.status not in ("skipped", "known-failure")})


def without_held_out(entries: Sequence[Entry], held_out: set[str], suite: str) -> list[Entry]:
    """Each reviewer's held-out cases become one entry, so that nobody can tune on them."""
    if not held_out:
        return list(entries)
    # The cause of an error gives no answer away, and someone has to mend it.
    named = {entry.name for entry in entries if entry.status == "error"}
    shown: dict[str, list[Entry]] = {entry.group: [] for entry in entries}
    hidden: dict[str, list[Entry]] = {group: [] for group in shown}
    for entry in entries:
        if entry.name not in held_out:
            shown[entry.group].append(entry)
        elif entry.name in named:
            shown[entry.group].append(_without_answers(entry).replace(name=entry.name, source=entry.source))
        else:
            hidden[entry.group].append(_without_answers(entry))
    for group, own in hidden.items():
        if own:
            shown[group].append(_total_of(own, Source(suite)))
    return [entry for own in shown.values() for entry in own]


def _without_answers(entry: Entry) -> Entry:
    failed = [Problem("held-out", "it failed; --show-held-out says why")] if entry.status == "fail" else []
    return Entry(
        name="",
        status=entry.status,
        group=entry.group,
        problems=entry.problems if entry.status == "error" else failed,
        unlabelled=entry.unlabelled,
        outcome=entry.outcome,
        drift=entry.drift,
        side_label=entry.side_label,
    )


def _total_of(hidden: Sequence[Entry], source: Source) -> Entry:
    failed = sum(entry.status == "fail" for entry in hidden)
    statuses = {entry.status for entry in hidden}
    return Entry(
        name=plural(len(hidden), "held-out case"),
        group=hidden[0].group,
        source=source,
        status="fail" if failed else "pass" if "pass" in statuses else min(statuses, key=WORST_FIRST.index),
        problems=[Problem("held-out", f"{failed:,} failed; --show-held-out names them")] if failed else [],
        unlabelled=sum(entry.unlabelled for entry in hidden),
        stands_for=hidden,
    )


def _notes(result: CaseResult, repeats: Sequence[CaseResult]) -> Iterator[tuple[str, str]]:
    if len(repeats) > 1:
        yield "repeats", passes(repeats)
    if result.status == "skipped":
        yield "skipped", "it has only a rubric" if result.case.is_skipped else "its skill has no rules to run"
    if result.status == "known-failure":
        yield "known failure", result.case.known_failure
    for sentence, (holds, why) in zip(result.case.rubric, map(astuple, result.rulings), strict=False):
        if holds:
            yield "rubric holds", f"{sentence} ({why})" if why else sentence
    if result.ending:
        yield "ended", result.ending


def _said(result: CaseResult) -> list[str]:
    if not result.findings:
        return ["nothing"] if result.status == "fail" and not result.case.rubric else []
    # When a case has only missed or over-reported, the findings that matched are beside the point.
    only_matching = result.problems and all(
        each.expected is not None or each.finding is not None for each in result.problems
    )
    matched = set(result.pairs.values()) if only_matching else set()
    return [each.in_full for index, each in enumerate(result.findings) if index not in matched]


def passes(repeats: Sequence[CaseResult]) -> str:
    return f"passed {sum(result.status == 'pass' for result in repeats)} of {len(repeats)} repeats"
