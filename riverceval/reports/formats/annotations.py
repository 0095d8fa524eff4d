"""A report as remarks on lines of files, which is what GitHub and SARIF take."""

import os
from collections.abc import Iterator
from pathlib import Path

from riverceval.git.commits import current_root
from riverceval.model.finding import labels_of
from riverceval.model.record import Record
from riverceval.reports.report import Report
from riverceval.text import clip


class Annotation(Record):
    level: str
    """error, warning or note."""
    file: str
    """From the repository's root, as a diff's paths are."""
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
    root = _root()
    failures = report.failures_beside_findings()
    for entry in failures:
        file, line = (_from(root, entry.source.file), entry.source.line) if entry.source else ("", None)
        rule = entry.problems[0].code if entry.problems else entry.status
        yield Annotation(level, file, line, line, rule, report.label(entry), "\n".join(report.details(entry)))
    if not (failures or report.findings):
        for gate in report.failed_gates:
            yield Annotation(
                "error", _from(root, report.subject.partition(", ")[0]), None, None, "gate", gate.name, gate.message
            )


def _root() -> Path:
    """A checkout that came as an archive is no repository, but GitHub knows where it starts."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    return current_root() or (workspace if Path.cwd().is_relative_to(workspace) else Path.cwd())


def _from(root: Path, file: str) -> str:
    return Path(os.path.relpath(file, root)).as_posix()
