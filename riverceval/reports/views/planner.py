"""The view of `planner`."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest

from riverceval.model.diff import Diff
from riverceval.model.metrics import percent
from riverceval.model.reply import NO_STATS, Usage
from riverceval.model.results import PlanResult, by_case, worst_repeat
from riverceval.model.run import PlannerRun, planner_ratios
from riverceval.reports.entries import Entry, repeats_passed
from riverceval.reports.report import Cell, Report, Table
from riverceval.reports.usage import spending
from riverceval.reports.views.answers import some_or_all
from riverceval.text import clip, plural


def planner_view(
    run: PlannerRun, diffs: Mapping[str, Diff], left_out: Callable[[str], Sequence[tuple[str, str]]]
) -> Report:
    """`left_out` gives the skills that a case did not select, and why."""
    figures = run.summary
    cases = plural(figures.cases, "case") + (f" with {run.meta.repeats} repeats" if run.meta.repeats > 1 else "")
    summary = [cases, f"coverage {percent(figures.coverage)}", f"top1Match {percent(figures.top1_match)}"]
    entries = [
        _entry(repeats, diffs).replace(left_out=partial(left_out, name)) for name, repeats in by_case(run.cases).items()
    ]
    if run.side and (errors := by_case(run.side.errors.get(run.meta.ranker, ()))):
        summary.append(f"{plural(len(errors), 'error')} {run.side.label}")
        entries += (_entry(repeats[-1:], diffs).replace(side_label=run.side.label) for repeats in errors.values())
    if failed := {case.name for case in run.cases if case.status == "error"}:
        summary.append(plural(len(failed), "error"))
    return Report(
        run=run,
        title="riverceval planner",
        subject=run.meta.suite,
        summary=", ".join(summary),
        answer=_answer(entries),
        spending=", ".join(spending(run.usage or Usage(), run.meta)),
        facts=list(_facts(run, cases)),
        tables=[_first_skills(run)],
        entries=entries,
        warnings=run.warnings,
    )


def _answer(entries: Sequence[Entry]) -> str:
    if errors := {entry.name for entry in entries if entry.status == "error"}:
        return f"The planner gave no usable answer in {plural(len(errors), 'case')}."
    passed = sum(entry.status == "pass" for entry in entries)
    return f"The right skills are selected in {some_or_all(passed, len(entries), 'case')}."


def _facts(run: PlannerRun, cases: str) -> Iterator[tuple[str, str | Cell]]:
    ratios = planner_ratios(run.cases)
    top1, strict, rank = ratios["top1Match"], ratios["strictTop1"], ratios["meanReciprocalRank"].value
    yield "coverage", Cell(percent(ratios["coverage"].value), aside=f"of the expected skills are selected, in {cases}")
    yield (
        "top1Match",
        Cell(percent(top1.value), aside=f"{top1.hits} of {top1.total} that say which skill must come first"),
    )
    leads = f"{strict.hits} of {strict.total} in which an expected skill comes first"
    yield "strictTop1", Cell(percent(strict.value), aside=leads)
    scale = "1 when an expected skill always leads"
    yield "meanReciprocalRank", "n/a" if rank is None else Cell(f"{rank:.2f}", aside=scale)
    yield "meanSelected", Cell(f"{ratios['meanSelected'].value:.1f}", aside="skills for each case")
    if run.usage and run.usage.input_tokens is not None:
        yield "tokens", f"{run.usage.input_tokens:,} in, {run.usage.output_tokens or 0:,} out"


def _first_skills(run: PlannerRun) -> Table:
    firsts, total = Counter(result.top1 or "(no skill)" for result in run.cases), len(run.cases)
    rows: list[list[str | Cell]] = [
        [id, Cell(str(count), count / total, aside=percent(count / total))] for id, count in firsts.most_common()
    ]
    header = ["first skill", "cases" if run.meta.repeats == 1 else "repeats"]
    return Table("Top-1 distribution", header, rows, detail=True)


def _entry(repeats: Sequence[PlanResult], diffs: Mapping[str, Diff]) -> Entry:
    """A case is shown by its worst repeat."""
    result = worst_repeat(repeats)
    diff, call = diffs.get(result.name), result.call
    return Entry(
        name=result.name,
        status=result.status,
        source=result.source or None,
        problems=result.problems,
        notes=list(_notes(result, repeats)),
        ranking=[
            (id, (f"expected; {why}" if why else "expected") if id in result.expected_any else why)
            for id, why in zip_longest(result.selected_ids, result.rank_reasons or (), fillvalue="")
        ],
        diff=diff if diff and diff.files else None,
        duration_ms=call.duration_ms if call else None,
        stats=call.stats if call else NO_STATS,
    )


def _notes(result: PlanResult, repeats: Sequence[PlanResult]) -> Iterator[tuple[str, str]]:
    selected, expected = result.selected_ids, result.expected_any
    if result.prompt:
        yield "prompt", clip(result.prompt, 200)
    if len(repeats) > 1:
        yield "repeats", repeats_passed(repeats)
    if selected:
        yield "first", selected[0] + ("" if result.top1_reason is None else f" ({result.top1_reason})")
        if expected and selected[0] not in expected:
            ranks = (f"{id} is #{selected.index(id) + 1}" for id in expected if id in selected)
            yield "mismatch", "; ".join(["the first skill is not in expectedAny", *ranks])
    elif result.status != "error":
        yield "selected", "no skill"
    for skill in result.skipped:
        if skill.id not in expected:  # an expected one has a problem that says why
            yield "skipped", f"{skill.id}: {'; '.join(skill.reasons)}"
