"""The report of `audit`."""

from riverceval.core.audit_run import AuditRun, MutantResult
from riverceval.core.metrics import percent
from riverceval.core.run import Problem
from riverceval.core.text import plural
from riverceval.reports.report import Cell, Entry, Report, Section, Table
from riverceval.reports.views.scorecard import share


def audit_report(run: AuditRun) -> Report:
    rows: list[list[str | Cell]] = [
        [
            blind.name,
            *(share(blind.counts.ratios()[name]) for name in ("precision", "recall", "f1")),
            f"{len(blind.passes):,} of {blind.counts.cases:,}",
        ]
        for blind in run.blind
    ]
    header = ["reviewer", "precision", "recall", "F1", "cases passed"]
    note = "These never read the code. Silence should pass the guard cases, and nothing else."
    sections = [
        Section(f"Passed by {each.name}: {each.remedy}", each.undeserved) for each in run.blind if each.undeserved
    ]
    if run.warnings:
        sections.append(Section("Suite warnings", run.warnings))
    killed, total = map(int, run.score)
    return Report(
        title="riverceval audit",
        subject=", ".join(run.suites),
        status=run.status,
        summary=f"{killed:,} of {plural(total, 'mutant')} killed ({percent(run.score.value)}), "
        + plural(len(run.warnings), "suite warning"),
        gates=run.gates,
        tables=[Table("Blind reviewers", header, rows, note)] if rows else [],
        sections=sections,
        entries=list(map(_entry, run.mutants)),
        entry_noun="Mutants",
    )


def _entry(mutant: MutantResult) -> Entry:
    return Entry(
        name=f"{'/'.join(filter(None, (mutant.skill, mutant.rule)))}: {mutant.change}",
        status="pass" if mutant.killed_by else "fail",
        source=mutant.source,
        problems=[] if mutant.killed_by else [Problem("survived", mutant.remedy)],
        notes=[("killed by", mutant.killed_by)] if mutant.killed_by else [],
    )
