"""The reports of `fixtures`, `eval` and `review`."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import attrgetter

from riverceval.core.case import Expected, Source
from riverceval.core.metrics import Counts, percent
from riverceval.core.review_run import CaseResult, ReviewerResult, ReviewRun
from riverceval.core.run import Problem
from riverceval.core.text import plural, relative
from riverceval.reports.report import Entry, Mark, Report, Section, Table
from riverceval.reports.views import scorecard


def fixtures_report(run: ReviewRun, *, show_held_out: bool) -> Report:
    def summary(reviewer: ReviewerResult) -> str:
        counts = reviewer.counts
        return (
            f"{counts.passed:,} of {plural(counts.cases, 'case')} passed ({percent(counts.passed / counts.cases)}), "
            f"{counts.guards_tripped:,} of {plural(counts.guards, 'guard case')} tripped"
        )

    return _suite_report(run, list(map(summary, run.reviewers)), scorecard.usage(run), show_held_out)


def eval_report(run: ReviewRun, *, show_held_out: bool) -> Report:
    def summary(counts: Counts) -> str:
        if not counts.labelled:
            return f"{plural(counts.found, 'finding')} in {plural(counts.cases, 'unlabelled case')}"
        f1, wrong = percent(counts.ratios()["f1"].value), plural(counts.false_positives, "false positive")
        return f"F1 {f1} ({counts.matched:,} of {counts.expected:,} found, {wrong})"

    return _suite_report(
        run, [summary(each.counts) for each in run.reviewers], list(scorecard.tables(run)), show_held_out
    )


def change_report(run: ReviewRun, folder: str, skills: Sequence[str]) -> Report:
    results = [(reviewer.name, result) for reviewer in run.reviewers for result in reviewer.results]
    findings = [finding for _, result in results for finding in result.findings]
    case = results[0][1].case
    notes = [("skills", ", ".join(skills) or "none")]
    entries = [_entry(name, [result])._replace(source=None, said=tuple, notes=notes) for name, result in results]
    files = plural(len(case.diff.paths) if case.diff else 0, "changed file")
    return Report(
        title="riverceval review",
        subject=case.name,
        status=run.status,
        summary=f"{plural(len(findings), 'finding')} in {files}, from {plural(len(skills), 'skill')}"
        + _errors(Counts.sum(reviewer.counts for reviewer in run.reviewers))
        + "".join(f"; {gate.message}" for gate in run.gates if findings),
        gates=run.gates,
        tables=scorecard.usage(run),
        entries=entries,
        findings=findings,
        findings_folder="" if folder == "." else folder + "/",
        warnings=run.warnings,
    )


def _suite_report(run: ReviewRun, summaries: list[str], tables: list[Table], show_held_out: bool) -> Report:
    several = len(run.reviewers) > 1
    sections: list[Section] = []
    if run.comparison:
        from riverceval.reports.views import comparison

        tables[1:1] = comparison.tables(run.comparison)
        sections += comparison.sections(run.comparison, show_held_out=show_held_out)
    sections += (section for reviewer in run.reviewers for section in _flaky(reviewer, show_held_out))
    return Report(
        title=f"riverceval {run.command}",
        subject=relative(run.suite),
        status=run.status,
        summary="; ".join(
            f"{reviewer.name}: " * several + summary + _errors(reviewer.counts)
            for reviewer, summary in zip(run.reviewers, summaries, strict=True)
        ),
        gates=run.gates,
        tables=tables,
        sections=sections,
        entries=[entry for reviewer in run.reviewers for entry in _entries(reviewer, run.suite, show_held_out)],
        warnings=run.warnings,
    )


def _errors(counts: Counts) -> str:
    return f", {plural(counts.errors, 'error')}" if counts.errors else ""


def _flaky(reviewer: ReviewerResult, show_held_out: bool) -> Iterator[Section]:
    names = reviewer.flaky() if reviewer.results[-1].repeat else []
    if names:
        by_case = reviewer.by_case()
        shown = [name for name in names if show_held_out or not by_case[name][0].case.held_out]
        lines = [f"{name}: {_passes(by_case[name])}" for name in shown]
        hidden = [plural(len(names) - len(shown), "held-out case")] if len(shown) < len(names) else []
        yield Section(f"Flaky under {reviewer.name}", lines + hidden)


def _passes(repeats: Sequence[CaseResult]) -> str:
    return f"passed {sum(result.status == 'pass' for result in repeats)} of {len(repeats)} repeats"


def _entries(reviewer: ReviewerResult, suite: str, show_held_out: bool) -> Iterator[Entry]:
    hidden = []
    for repeats in reviewer.by_case().values():
        entry = _entry(reviewer.name, repeats)
        if show_held_out or not repeats[0].case.held_out:
            yield entry
        elif entry.status == "error":  # its cause gives no answer away, and someone has to mend it
            yield Entry(
                name=entry.name, group=entry.group, status="error", source=entry.source, problems=entry.problems
            )
        else:
            hidden.append(entry)
    if hidden:
        failed = sum(entry.status == "fail" for entry in hidden)
        yield Entry(
            name=plural(len(hidden), "held-out case"),
            group=reviewer.name,
            source=Source(relative(suite)),
            status="fail" if failed else "pass",
            problems=[Problem("held-out", f"{failed} failed; --show-held-out names them")] if failed else [],
        )


def _entry(reviewer: str, repeats: Sequence[CaseResult]) -> Entry:
    """A case is shown by its worst repeat."""
    result = min(repeats, key=attrgetter("status"))  # error, fail, pass
    return Entry(
        name=result.case.name,
        group=reviewer,
        status=result.status,
        source=result.case.source,
        problems=result.problems,
        said=partial(_said, result),
        notes=list(_notes(result, repeats)),
        diff=result.case.diff,
        marks=partial(_marks, result),
        duration_ms=result.duration_ms,
        stats=result.stats,
    )


def _notes(result: CaseResult, repeats: Sequence[CaseResult]) -> Iterator[tuple[str, str]]:
    if len(repeats) > 1:
        yield "repeats", _passes(repeats)
    if result.problems and any(problem.code == "unexpected" for problem in result.problems):
        yield (
            "if it is right",
            'add its "file" and "line" to the expected findings; --recordings scores it again with no call',
        )


def _said(result: CaseResult) -> list[str]:
    if not result.findings:
        return ["nothing"] if result.status == "fail" else []
    # When a case has only missed or over-reported, the findings that matched are beside the point.
    only_matching = result.problems and len(result.problems) == result.counts.missed + result.counts.false_positives
    matched = set(result.pairs.values()) if only_matching else set()
    return [f"{each.place}: {each.message}" for index, each in enumerate(result.findings) if index not in matched]


def _marks(result: CaseResult) -> Iterator[Mark]:
    case = result.case
    for index, expected in enumerate(case.expected or ()):
        if index in result.pairs:
            finding = result.findings[result.pairs[index]]
            text = f"{_about(expected)} Said at {finding.place}: {finding.message}"
            yield Mark("matched", expected.file, expected.line, expected.end_line, text)
        else:
            yield Mark("missed", expected.file, expected.line, expected.end_line, _about(expected))
    paired, is_wrong = set(result.pairs.values()), case.expected is not None or case.is_guard
    for index, each in enumerate(result.findings):
        if index not in paired:
            yield Mark("wrong" if is_wrong else "finding", each.file, each.line, each.end_line, each.message)
    yield from (Mark("quiet", each.file, each.line, each.line, each.reason) for each in case.silent_on)


def _about(expected: Expected) -> str:
    text = ": ".join(filter(None, (expected.category, expected.summary or expected.id)))
    return text and text.rstrip(".") + "."
