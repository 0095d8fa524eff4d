"""The report of `planner`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from riverceval.model.metrics import percent
from riverceval.model.planner_run import PlannerRun, PlanResult
from riverceval.model.record import Json
from riverceval.model.reply import NO_STATS
from riverceval.model.run import WORST_FIRST
from riverceval.reports.report import Cell, Entry, Report, Table
from riverceval.reports.views.usage_words import costs_in_words, replays
from riverceval.text import clip, plural


def planner_report(run: PlannerRun) -> Report:
    ratios, usage = run.ratios, run.usage()
    cases = plural(run.case_count, "case") + (f" with {run.repeats} repeats" if run.repeats > 1 else "")
    top1, strict, reciprocal = ratios["top1Match"], ratios["strictTop1"], ratios["meanReciprocalRank"].value
    facts = [
        ("coverage", f"{percent(ratios['coverage'].value)} (of the expected skills are selected, in {cases})"),
        ("top1Match", f"{percent(top1.value)} ({top1.hits} of {top1.total} that say which skill must come first)"),
        (
            "strictTop1",
            f"{percent(strict.value)} ({strict.hits} of {strict.total} in which an expected skill comes first)",
        ),
        (
            "meanReciprocalRank",
            "n/a" if reciprocal is None else f"{reciprocal:.2f} (1 when an expected skill always leads)",
        ),
        ("meanSelected", f"{ratios['meanSelected'].value:.1f} (skills for each case)"),
    ]
    if usage["inputTokens"] is not None:
        facts.append(("tokens", f"{usage['inputTokens']:,} in, {usage['outputTokens'] or 0:,} out"))
    by_case = defaultdict(list)
    for result in run.results:
        by_case[result.case.name].append(result)
    summary = f"{cases}, coverage {percent(ratios['coverage'].value)}, top1Match {percent(top1.value)}"
    at_ref = f"at {run.comparison.ref}" if run.comparison else ""
    failed_then = {result.case.name: result for result in run.side if result.status == "error"}
    summary += f", {plural(len(failed_then), 'error')} {at_ref}" if failed_then else ""
    entries = list(map(_entry, by_case.values()))
    entries += (_entry([result]).replace(side_label=at_ref) for result in failed_then.values())
    report = Report(
        run=run,
        title="riverceval planner",
        subject=run.suite,
        status=run.status,
        summary=summary + (f", {plural(run.errors, 'error')}" if run.errors else ""),
        answer=_answer(entries),
        spending=", ".join(_spending(run, usage)),
        gates=run.gates,
        facts=facts,
        tables=[_leaders(run)],
        entries=entries,
        warnings=run.warnings,
    )
    if run.comparison:
        from riverceval.reports.views.comparison import with_comparison

        return with_comparison(report, run.comparison, show_held_out=True)
    return report


def _answer(entries: Sequence[Entry]) -> str:
    if errors := {entry.name for entry in entries if entry.status == "error"}:
        return f"The planner gave no usable answer in {plural(len(errors), 'case')}."
    passed = sum(entry.status == "pass" for entry in entries)
    share = "all" if passed == len(entries) > 1 else f"{passed:,} of"
    return f"The right skills are selected in {share} {plural(len(entries), 'case')}."


def _spending(run: PlannerRun, usage: Json) -> Iterator[str]:
    if run.has_recordings:
        yield replays(usage["replayed"], usage["replies"], "reply", "replies")
    yield from costs_in_words(usage["spentUsd"], usage["recordedUsd"])


def _leaders(run: PlannerRun) -> Table:
    firsts = Counter(result.selected[0] if result.selected else "(no skill)" for result in run.results)
    rows: list[list[str | Cell]] = [
        [id, Cell(f"{count} ({percent(count / len(run.results))})", count / len(run.results))]
        for id, count in firsts.most_common()
    ]
    return Table("Top-1 distribution", ["first skill", "cases" if run.repeats == 1 else "repeats"], rows, detail=True)


def _entry(repeats: Sequence[PlanResult]) -> Entry:
    """A case is shown by its worst repeat."""
    result = min(repeats, key=lambda each: WORST_FIRST.index(each.status))
    notes = [("prompt", clip(result.case.prompt, 200))] if result.case.prompt else []
    if len(repeats) > 1:
        notes.append(("repeats", f"passed {sum(each.status == 'pass' for each in repeats)} of {len(repeats)} repeats"))
    if result.selected:
        notes.append(("first", result.selected[0] + (f" ({result.why[0]})" if result.why else "")))
        if result.expected_any and result.selected[0] not in result.expected_any:
            ranks = (f"{id} is #{result.selected.index(id) + 1}" for id in result.expected_any if id in result.selected)
            notes.append(("mismatch", "; ".join(["the first skill is not in expectedAny", *ranks])))
    elif result.status != "error":
        notes.append(("selected", "no skill"))
    notes += (
        ("skipped", f"{id}: {'; '.join(why)}") for id, why in result.skipped.items() if id not in result.expected_any
    )
    return Entry(
        name=result.case.name,
        status=result.status,
        source=result.case.source,
        problems=result.problems,
        notes=notes,
        ranking=[
            (id, (f"expected; {why}" if why else "expected") if id in result.expected_any else why)
            for id, why in zip_longest(result.selected, result.why, fillvalue="")
        ],
        left_out=result.left_out,
        diff=result.case.diff if result.case.diff.files else None,
        duration_ms=result.call.duration_ms if result.call else None,
        stats=result.call.stats if result.call else NO_STATS,
    )
