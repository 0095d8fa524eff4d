"""A report as remarks on lines of files, which is what GitHub and SARIF take."""

from collections.abc import Iterator
from typing import NamedTuple

from riverceval.core.finding import labels_of
from riverceval.core.text import clip, relative
from riverceval.reports.report import Report, details


class Annotation(NamedTuple):
    level: str
    """error, warning or note."""
    file: str
    line: int | None
    end_line: int | None
    rule: str
    title: str
    message: str
    severity: str | None = None


def annotations(report: Report) -> Iterator[Annotation]:
    for each in report.findings:
        level = {"critical": "error", "high": "error", "low": "note", "info": "note"}.get(
            each.severity or "", "warning"
        )
        rule = each.origin or "finding"
        title = clip(labels_of(each.message).get("Finding") or rule, 200)
        yield Annotation(level, each.file, each.line, each.end_line, rule, title, each.message or title, each.severity)
    level = "warning" if report.status == "pass" else "error"  # a miss that trips no gate has not failed the step
    failures = report.failures()
    for entry in failures:
        file, line = (entry.source.file, entry.source.line) if entry.source else ("", None)
        rule = entry.problems[0].code if entry.problems else entry.status
        yield Annotation(level, file, line, line, rule, report.label(entry), "\n".join(details(entry)))
    if not (failures or report.findings):
        for gate in report.failed_gates:
            yield Annotation("error", relative(report.subject), None, None, "gate", gate.name, gate.message)
