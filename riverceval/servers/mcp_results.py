"""A run in few words, because an agent pays for each one. Held-out cases stay unnamed, as in any report."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from msgspec import UNSET

from riverceval.history.rows import figures_of
from riverceval.model.finding import Finding, weight_of
from riverceval.model.record import Json
from riverceval.model.run import PlannerRun, ReviewRun
from riverceval.reports.escaping import printable
from riverceval.reports.report import Entry, Report
from riverceval.text import clip

MOST_ITEMS = 25
_MOST_REASONS = 5
_MOST_CHARACTERS = 1_000


def short_result(report: Report, id: str, notes: Sequence[tuple[str, str]] = (), offset: int = 0) -> Json:
    """One page of a run's result, whose findings and failures start at `offset`."""
    run = report.run
    assert isinstance(run, ReviewRun | PlannerRun)
    result: Json = {"id": id or None, "status": report.status, "summary": report.summary_line}
    if report.answer:
        result["answer"] = " ".join([report.answer, *report.caveats])
    findings = sorted(report.findings, key=weight_of, reverse=True)
    failures = sorted(report.failures_to_show(), key=lambda entry: entry.status != "error")
    page = slice(offset, offset + MOST_ITEMS)
    if isinstance(run, ReviewRun) and run.meta.command == "review":
        result["findings"] = [_finding(each, report.findings_folder) for each in findings[page]]
    result["failures"] = [_failure(entry, report) for entry in failures[page]]
    if (more := max(len(findings), len(failures)) - page.stop) > 0:
        how = f"review_get with offset {page.stop} gives the next" if id else "narrow the run to see them"
        result["more"] = f"{more:,} more; {how}"
    if run.comparison:
        held_out = {each.name for results in run.results.values() for each in results if each.held_out}
        for change in ("regressed", "improved"):
            result[change] = [name for name in run.comparison.names(change) if name not in held_out][:MOST_ITEMS]
    result["stats"] = {each.pop("name"): _without_nulls(each) for each in figures_of(run)}
    if warnings := [*(text for kind, text in notes if kind == "warning"), *report.warnings]:
        result["warnings"] = warnings[:MOST_ITEMS]
    return dict(_shortened(result))


def _finding(finding: Finding, folder: str) -> Json:
    return _without_nulls(finding.replace(file=finding.file and folder + finding.file, id=UNSET).to_json())


def _failure(entry: Entry, report: Report) -> Json:
    where = entry.source and f"{entry.source.file}:{entry.source.line}"
    reasons = list(islice(report.details(entry), _MOST_REASONS))
    return _without_nulls({"case": report.label(entry), "status": entry.status, "source": where, "why": reasons})


def _without_nulls(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def _shortened(value: Any) -> Any:
    """JSON with its texts clipped and made printable, and its shares rounded."""
    if isinstance(value, dict):
        return {_shortened(key): _shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_shortened, value))
    if isinstance(value, float):
        return float(f"{value:.4g}") if value < 1 - 1e-4 else value  # never up to 1, which would claim too much
    return printable(clip(value, _MOST_CHARACTERS)) if isinstance(value, str) else value
