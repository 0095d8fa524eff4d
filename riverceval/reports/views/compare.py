"""The report of `compare`."""

from collections.abc import Iterator

from msgspec.structs import astuple

from riverceval.model.comparison import CompareRun, Comparison, Pair
from riverceval.model.ranking import Ranking, Rival
from riverceval.model.run import CaseStatus, Problem
from riverceval.reports.report import Entry, Report
from riverceval.reports.views.agreement import agreement_in_words
from riverceval.reports.views.answers import lead_of, ranking_caveats, what_it_would_take
from riverceval.reports.views.change_answers import is_unchanged, nothing_changed
from riverceval.reports.views.changes import what_got_worse
from riverceval.reports.views.comparison import with_comparison
from riverceval.reports.views.entries import without_held_out
from riverceval.reports.views.scorecard import ranking_table


def compare_report(run: CompareRun, *, show_held_out: bool) -> Report:
    comparison = run.comparison
    report = Report(
        run=run,
        title="riverceval compare",
        subject=run.subject,
        status=run.status,
        summary=_summary(comparison, with_verdict=all(gate.name != "--significant" for gate in run.gates)),
        gates=run.gates,
        entries=[
            entry
            for pair in comparison.pairs
            for entry in _entries(pair, "worse" if comparison.of_rivals else "regressed")
            if entry.problems or not comparison.agreement
        ],
        examples_of="did worse or had an error" if comparison.names("errored") else "did worse",
        warnings=comparison.warnings,
    )
    report = with_comparison(report, comparison, show_held_out=show_held_out)
    records = (each for pair in comparison.pairs for each in (*pair.before.items(), *pair.after.items()))
    held_out = set() if show_held_out else {name for name, record in records if record.held_out}
    report = report.replace(entries=without_held_out(report.entries, held_out, run.subject))
    return _as_rivals(report, run) if comparison.of_rivals and not comparison.agreement else report


def _summary(comparison: Comparison, *, with_verdict: bool) -> str:
    if comparison.agreement:
        return agreement_in_words(comparison.agreement)
    if comparison.of_rivals:
        return comparison.headline
    if all(pair.paired and is_unchanged(pair) for pair in comparison.pairs):
        return nothing_changed(comparison)
    verdict = f"; the verdict is {comparison.worst.evidence.verdict}" if with_verdict else ""
    improved = f", {len(names):,} improved" if (names := comparison.names("improved")) else ""
    return f"{comparison.headline}{improved}{verdict}"


def _as_rivals(report: Report, run: CompareRun) -> Report:
    """Neither of two reviewers is the earlier one, so nothing is fixed or broken."""
    pairs = run.comparison.pairs
    other = pairs[0].after_name if len(pairs) == 1 else "the other"
    words = {
        "broke": f"only {pairs[0].before_name} passes",
        "fixed": f"only {other} passes",
        "still failing": "both fail",
        "still passing": "both pass",
    }
    if run.ranking and len(pairs) > 1:
        report = report.replace(
            scorecard=ranking_table(run.ranking),
            tables=[table.replace(detail=True) for table in report.tables],
            sections=[section.replace(detail=True) for section in report.sections],
        )
    if run.ranking:
        answer, caveats = lead_of(run.ranking), list(ranking_caveats(run.ranking))
    else:
        answer, caveats = lead_of(_ranking_of(pairs[0])), [what_it_would_take(pairs[0].evidence, pairs[0].paired)]
    if run.ranking and run.status == "fail":
        caveats.append(f"The exit code holds every other reviewer against the one named first, {pairs[0].before_name}.")
    summary = f"{answer}; {report.summary}"
    return report.replace(answer=f"{answer}.", summary=summary, caveats=list(filter(None, caveats)), words=words)


def _ranking_of(pair: Pair) -> Ranking:
    """For two runs with a reviewer each."""
    metric, (before, after, delta, _, _) = pair.evidence.judged_on, astuple(pair.metrics[pair.evidence.judged_on])
    lead = None if delta is None else abs(delta)
    if delta and delta > 0:
        return Ranking(metric, pair.after_name, after, (Rival(pair.before_name, lead, pair.paired, pair.evidence),))
    return Ranking(metric, pair.before_name, before, (Rival(pair.after_name, lead, pair.paired, pair.evidence),))


def _entries(pair: Pair, code: str) -> Iterator[Entry]:
    """Only what got worse fails. What still fails is a known failure, so that no format gives it a green tick."""
    regressed, compared = set(pair.changes["regressed"]), pair.outcomes()
    for name, new in pair.after.items():
        problems = list(new.problems)
        status: CaseStatus = "pass" if new.passes else "known-failure"
        if new.error:
            status, problems = "error", problems or [Problem("reviewer-failed", "the reviewer failed on this case")]
        elif name in regressed:
            status, problems = "fail", [Problem(code, what_got_worse(pair, name)), *problems]
        elif name not in compared:
            status = "skipped"
        yield Entry(name, status, pair.after_name, new.source, problems)
    for name in pair.changes["removed"]:
        yield Entry(name, "skipped", pair.after_name, pair.before[name].source)
