"""The reports of `fixtures` and `eval`."""

from collections.abc import Iterator

from riverceval.core.case import Source
from riverceval.core.metrics import Counts, percent
from riverceval.core.review_run import ReviewerResult, ReviewRun
from riverceval.core.run import Problem
from riverceval.core.text import plural
from riverceval.reports.report import Entry, Report, Section, Table
from riverceval.reports.views import scorecard
from riverceval.reports.views.ablation import ablation_table
from riverceval.reports.views.entries import case_entry, passes
from riverceval.reports.views.spending import errors_in, ignored_in, spending


def fixtures_report(run: ReviewRun, *, show_held_out: bool) -> Report:
    def summary(reviewer: ReviewerResult) -> str:
        counts = reviewer.counts
        if counts.known_failures:  # they are counted apart
            counts = Counts.sum(each.counts for each in reviewer.results if each.status != "known-failure")
        checked = counts.ratios()["passRate"]
        return (
            f"{counts.passed:,} of {plural(int(checked.total), 'case')} passed ({percent(checked.value)}), "
            f"{counts.guards_tripped:,} of {plural(counts.guards, 'guard case')} tripped"
        )

    return _suite_report(run, list(map(summary, run.reviewers)), scorecard.usage(run), show_held_out)


def eval_report(run: ReviewRun, *, show_held_out: bool) -> Report:
    def summary(counts: Counts) -> str:
        if not counts.labelled:
            found = f"{plural(counts.found, 'finding')} in {plural(counts.cases, 'unlabelled case')}"
            return f"{found}, {counts.false_positives:,} of them on guard cases" if counts.false_positives else found
        details = f"{counts.matched:,} of {counts.expected:,} found, {plural(counts.false_positives, 'false positive')}"
        if counts.unlabelled:
            return f"recall {percent(counts.ratios()['recall'].value)} ({details})"
        return f"F1 {percent(counts.ratios()['f1'].value)} ({details})"

    return _suite_report(
        run, [summary(each.counts) for each in run.reviewers], list(scorecard.tables(run)), show_held_out
    )


def _suite_report(run: ReviewRun, summaries: list[str], tables: list[Table], show_held_out: bool) -> Report:
    summaries = [
        summary + _counted_apart(each.counts) + ignored_in([each]) + errors_in(each.counts)
        for each, summary in zip(run.reviewers, summaries, strict=True)
    ]
    if len(summaries) > 1:
        summaries = [f"{each.name}: {summary}" for each, summary in zip(run.reviewers, summaries, strict=True)]
    sections: list[Section] = []
    if run.comparison:
        from riverceval.reports.views import comparison

        tables[1:1] = comparison.tables(run.comparison)
        sections += comparison.sections(run.comparison, show_held_out=show_held_out)
    if run.ablation is not None:
        tables.insert(0, ablation_table(run.ablation))
    sections += (section for reviewer in run.reviewers for section in _known(reviewer, show_held_out))
    sections += (section for reviewer in run.reviewers for section in _flaky(reviewer, show_held_out))
    return Report(
        run=run,
        title=f"riverceval {run.command}",
        subject=run.suite,
        status=run.status,
        summary="; ".join([*summaries, *_skipped(run), *_untested(run), *_side_summary(run)]),
        facts=[("judge", f"{run.judge.name} (because {run.judge.why})")] if run.judge.why else [],
        spending=spending(run),
        gates=run.gates,
        tables=tables,
        sections=sections,
        entries=[entry for reviewer in run.reviewers for entry in _entries(reviewer, run, show_held_out)],
        warnings=run.warnings,
    )


def _skipped(run: ReviewRun) -> list[str]:
    cases = {
        result.case.name: result.case for result in run.reviewers[0].results if result.case.skipped_rubrics
    }.values()
    whole = sum(case.is_skipped for case in cases)
    rubrics = f"{plural(sum(case.skipped_rubrics for case in cases), 'rubric')} skipped"
    return [f"{rubrics}, and with them {plural(whole, 'case')}" if whole else rubrics] if cases else []


def _untested(run: ReviewRun) -> Iterator[str]:
    results = [result for reviewer in run.reviewers for result in reviewer.results if result.case.own_skill]
    if names := {result.case.name for result in results if result.status == "skipped" and not result.case.is_skipped}:
        yield f"{plural(len(names), 'case')} of skills without rules skipped"
    if results and all(reviewer.setup.get("reviewer") == "heuristic" for reviewer in run.reviewers):
        yield "no prompt was tested"
    if run.skills_without_cases:
        yield f"{plural(len(run.skills_without_cases), 'skill')} without cases"


def _side_summary(run: ReviewRun) -> Iterator[str]:
    if run.ablation is not None:
        idle = {each.skill for each in run.ablation} - {
            each.skill for each in run.ablation if each.changed or not each.cases
        }
        yield f"{len(idle):,} of {plural(len({each.skill for each in run.ablation}), 'skill')} changed nothing"
    if errors := sum(reviewer.counts.errors for reviewer in run.side):
        yield f"{plural(errors, 'error')} {run.side_label}"


def _counted_apart(counts: Counts) -> str:
    parts = {"known failure": counts.known_failures, "unlabelled finding": counts.unlabelled}
    return "".join(f", {plural(count, noun)}" for noun, count in parts.items() if count)


def _known(reviewer: ReviewerResult, show_held_out: bool) -> Iterator[Section]:
    cases = (each.case for each in reviewer.results if each.status == "known-failure")
    lines = {f"{case.name}: {case.known_failure}": None for case in cases if show_held_out or not case.held_out}
    if lines:
        yield Section(f"Known failures under {reviewer.name}", list(lines))


def _flaky(reviewer: ReviewerResult, show_held_out: bool) -> Iterator[Section]:
    names = reviewer.flaky() if reviewer.results[-1].repeat else []
    if names:
        by_case = reviewer.by_case()
        shown = [name for name in names if show_held_out or not by_case[name][0].case.held_out]
        lines = [f"{name}: {passes(by_case[name])}" for name in shown]
        hidden = [plural(len(names) - len(shown), "held-out case")] if len(shown) < len(names) else []
        yield Section(f"Flaky under {reviewer.name}", lines + hidden)


def _entries(reviewer: ReviewerResult, run: ReviewRun, show_held_out: bool) -> Iterator[Entry]:
    hidden = []
    for repeats in reviewer.by_case().values():
        entry = case_entry(reviewer.name, repeats)
        if show_held_out or not repeats[0].case.held_out or entry.status == "skipped":
            yield entry
        elif entry.status == "error":  # its cause gives no answer away, and someone has to mend it
            yield Entry(
                name=entry.name, group=entry.group, status="error", source=entry.source, problems=entry.problems
            )
        else:
            hidden.append(entry)
    for side in (each for each in run.side if each.name == reviewer.name):
        errors = {result.case.name: result for result in side.results if result.status == "error"}
        for name, result in errors.items():
            source, problems = result.case.source, result.problems
            yield Entry(f"{name} ({run.side_label})", "error", reviewer.name, source, problems)
    if hidden:
        failed = sum(entry.status == "fail" for entry in hidden)
        yield Entry(
            name=plural(len(hidden), "held-out case"),
            group=reviewer.name,
            source=Source(run.suites[0]),
            status="fail" if failed else "pass",
            problems=[Problem("held-out", f"{failed} failed; --show-held-out names them")] if failed else [],
        )
