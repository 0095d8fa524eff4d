"""The report of `review`."""

from collections.abc import Sequence

from riverceval.model.finding import Finding, reaches
from riverceval.model.metrics import Counts
from riverceval.model.review_run import ReviewRun
from riverceval.reports.report import Entry, Report
from riverceval.reports.views.entries import case_entry
from riverceval.reports.views.spending import errors_in, ignored_in, spending, usage_tables
from riverceval.text import plural


def change_report(run: ReviewRun, folder: str) -> Report:
    """`folder` leads from the current folder to where the findings' paths start."""
    results = {reviewer.name: reviewer.results[0] for reviewer in run.reviewers}
    findings = [finding for result in results.values() for finding in result.findings]
    skills = {skill.id for result in results.values() for skill in result.skills}
    case = run.reviewers[0].results[0].case
    files = plural(len(case.diff.paths) if case.diff else 0, "changed file")
    entries: list[Entry] = []
    for name, result in results.items():
        entry, used = case_entry(name, [result]), ", ".join(skill.id for skill in result.skills)
        entries.append(entry.replace(source=None, said=tuple, notes=[*entry.notes, ("skills", used or "none")]))
    summary = f"{plural(len(findings), 'finding')} in {files}, from {plural(len(skills), 'skill')}"
    summary += ignored_in(run.reviewers) + errors_in(Counts.sum(reviewer.counts for reviewer in run.reviewers))
    gates = [gate.message for gate in run.gates if findings and (run.status == "pass" or not gate.passed)]
    return Report(
        run=run,
        title="riverceval review",
        subject=case.name,
        status=run.status,
        summary="; ".join([summary, *gates]),
        answer=_answer(findings, files, run),
        spending=spending(run),
        gates=run.gates,
        tables=usage_tables(run, run.reviewers),
        entries=entries,
        findings=findings,
        findings_folder="" if folder == "." else folder + "/",
        warnings=run.warnings,
    )


def _answer(findings: Sequence[Finding], files: str, run: ReviewRun) -> str:
    if run.status == "error":
        return "The review did not finish."
    if not findings:
        return f"Nothing was found in {files}."
    severe = sum(reaches(finding.severity, "high") for finding in findings)
    return f"{plural(len(findings), 'finding')} in {files}" + (
        f", {severe:,} of them high or critical." if severe else "."
    )
