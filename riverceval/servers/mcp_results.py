"""A run in few words, because an agent pays for each one. Held-out cases stay unnamed, as in any report."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from riverceval.history.summary import figures_of
from riverceval.model.finding import Finding, weight_of
from riverceval.model.record import Json
from riverceval.reports.escaping import printable
from riverceval.reports.report import Entry, Report
from riverceval.text import clip

MOST_ITEMS = 25
_MOST_REASONS = 5
_MOST_CHARACTERS = 1_000


def short_result(report: Report, id: str, notes: Sequence[tuple[str, str]] = (), offset: int = 0) -> Json:
    document = report.run.to_json()
    result: Json = {"id": id or None, "status": report.status, "summary": report.closing}
    if report.answer:
        result["answer"] = " ".join([report.answer, *report.caveats])
    findings = sorted(report.findings, key=weight_of, reverse=True)
    failures = sorted(report.failures_beside_findings(), key=lambda entry: entry.status != "error")
    page = slice(offset, offset + MOST_ITEMS)
    if document["meta"].get("command") == "review":
        result["findings"] = [_finding(each, report.findings_folder) for each in findings[page]]
    result["failures"] = [_failure(entry, report) for entry in failures[page]]
    if (more := max(len(findings), len(failures)) - page.stop) > 0:
        how = f"review_get with offset {page.stop} gives the next" if id else "narrow the run to see them"
        result["more"] = f"{more:,} more; {how}"
    if comparison := getattr(report.run, "comparison", None):
        held_out = {name for pair in comparison.pairs for name, record in pair.after.items() if record.held_out}
        for change in ("regressed", "improved"):
            result[change] = [name for name in comparison.names(change) if name not in held_out][:MOST_ITEMS]
    result["stats"] = {each.pop("name"): _known(each) for each in figures_of(document)}
    if warnings := [*(text for kind, text in notes if kind == "warning"), *report.warnings]:
        result["warnings"] = warnings[:MOST_ITEMS]
    return dict(_tidy(result))


def _finding(finding: Finding, folder: str) -> Json:
    return _known({**finding.to_json(), "file": finding.file and folder + finding.file})


def _failure(entry: Entry, report: Report) -> Json:
    where = entry.source and f"{entry.source.file}:{entry.source.line}"
    reasons = list(islice(report.details(entry), _MOST_REASONS))
    return _known({"case": report.label(entry), "status": entry.status, "source": where, "why": reasons})


def _known(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {_tidy(key): _tidy(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_tidy, value))
    if isinstance(value, float):
        return float(f"{value:.4g}") if value < 1 - 1e-4 else value  # never up to 1, which would claim too much
    return printable(clip(value, _MOST_CHARACTERS)) if isinstance(value, str) else value
