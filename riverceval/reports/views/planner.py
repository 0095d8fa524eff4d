"""The report of `planner`."""

from collections import Counter
from itertools import zip_longest

from riverceval.core.metrics import percent
from riverceval.core.planner_run import PlannerRun, PlanResult
from riverceval.core.text import plural
from riverceval.reports.report import Cell, Entry, Report, Section, Table


def planner_report(run: PlannerRun) -> Report:
    ratios, cases = run.ratios, len(run.results)
    top1, strict, reciprocal = ratios["top1Match"], ratios["strictTop1"], ratios["meanReciprocalRank"].value
    facts = [
        ("coverage", f"{percent(ratios['coverage'].value)} ({plural(cases, 'case')})"),
        ("top1Match", f"{percent(top1.value)} ({top1.hits} of {top1.total} that fix a top 1)"),
        ("strictTop1", f"{percent(strict.value)} ({strict.hits} of {strict.total} led by an expected skill)"),
        ("meanReciprocalRank", "n/a" if reciprocal is None else f"{reciprocal:.2f}"),
        ("meanSelected", f"{ratios['meanSelected'].value:.1f}"),
    ]
    tables = [_leaders(run)]
    sections: list[Section] = []
    if run.comparison:
        from riverceval.reports.views import comparison

        tables += comparison.tables(run.comparison)
        sections += comparison.sections(run.comparison, show_held_out=True)
    summary = f"{plural(cases, 'case')}, coverage {percent(ratios['coverage'].value)}, top1Match {percent(top1.value)}"
    return Report(
        run=run,
        title="riverceval planner",
        subject=run.suite,
        status=run.status,
        summary=summary + (f", {plural(run.errors, 'error')}" if run.errors else ""),
        gates=run.gates,
        facts=facts,
        tables=tables,
        sections=sections,
        entries=list(map(_entry, run.results)),
        warnings=run.warnings,
    )


def _leaders(run: PlannerRun) -> Table:
    firsts = Counter(result.selected[0] if result.selected else "(no skill)" for result in run.results)
    rows: list[list[str | Cell]] = [
        [id, Cell(f"{count} ({percent(count / len(run.results))})", count / len(run.results))]
        for id, count in firsts.most_common()
    ]
    return Table("Top-1 distribution", ["first skill", "cases"], rows, detail=True)


def _entry(result: PlanResult) -> Entry:
    notes = []
    if result.selected:
        notes.append(("first", result.selected[0] + (f" ({result.why[0]})" if result.why else "")))
        if result.expected_any and result.selected[0] not in result.expected_any:
            ranks = (f"{id} is #{result.selected.index(id) + 1}" for id in result.expected_any if id in result.selected)
            notes.append(("mismatch", "; ".join(["the first skill is not in expectedAny", *ranks])))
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
        diff=result.case.diff,
    )
