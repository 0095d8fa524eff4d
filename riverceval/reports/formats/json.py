"""The formats that hold the whole run: our own JSON, and the envelope that scripts around miucr read."""

import os

from riverceval.model.case import Expected
from riverceval.model.comparison import CompareRun
from riverceval.model.finding import Finding, labels_of
from riverceval.model.metrics import NEED_EVERY_LABEL, Counts
from riverceval.model.record import Json
from riverceval.model.results import CaseResult
from riverceval.model.run import ReviewerResult, ReviewRun
from riverceval.reports.escaping import printable_json
from riverceval.reports.report import Report

_PER_TOOL = ("cases", "expected", "matched", "precision", "recall", "f1", "failed_cases")


def render(report: Report) -> str:
    return printable_json(report.run.to_json() if isinstance(report.run, CompareRun) else report.run)


def render_miucr(report: Report) -> str:
    run = report.run
    assert isinstance(run, ReviewRun)
    command = "review" if run.meta.command == "review" else "eval"
    summary, data = _review(run) if command == "review" else _eval(run)
    envelope = {
        # A failed review must not read as a clean one. In an eval, `failed_cases` says so.
        "ok": command == "eval" or run.status != "error",
        "api_version": "miucr.cli/v1",
        "kind": f"{command}.result",
        "command": command,
        "request_id": f"req_{os.urandom(8).hex()}",
        "summary": summary,
        "data": data,
        "artifacts": [],
        "warnings": run.warnings,
    }
    return printable_json(envelope)


def _review(run: ReviewRun) -> tuple[Json, Json]:
    """The envelope's summary and data."""
    results = [result for reviewer in run.reviewers for result in reviewer.cases]
    findings = [_finding(finding) for result in results for finding in result.findings]
    return {"findings": len(findings)}, {"findings": findings, "stats": results[0].stats}


def _eval(run: ReviewRun) -> tuple[Json, Json]:
    """The envelope's summary and data."""
    tools = list(map(_tool, run.reviewers))
    per_tool = [{"name": tool["name"], **{key: tool["summary"][key] for key in _PER_TOOL}} for tool in tools]
    only = tools[0]["summary"] if len(tools) == 1 else {}
    return {"tools": len(tools), "per_tool": per_tool, **only}, {"tools": tools}


def _tool(reviewer: ReviewerResult) -> Json:
    summary = _score(reviewer.summary, reviewer.summary.duration_ms)
    return {"name": reviewer.name, "summary": summary, "cases": list(map(_case, reviewer.cases))}


def _case(result: CaseResult) -> Json:
    return {
        "id": result.name,
        "exit_code": result.exit_code or 0,
        "duration_ms": result.duration_ms,
        "error": result.problems[0].message if result.status == "error" else "",
        "score": _score(result.counts, result.duration_ms),
        "findings": list(map(_finding, result.findings)),
        "missed": [_defect(result.expected[index]) for index in result.missed],
        "stats": result.stats,
    }


def _score(counts: Counts, duration_ms: int) -> Json:
    """Where a ratio has no value, miucr writes 1 for a clean case that stayed clean, and else 0."""
    is_perfectly_clean = counts.labelled and not (counts.expected or counts.false_positives or counts.errors)
    ratios = counts.ratios()
    return {
        "cases": counts.cases,
        "labeled_cases": counts.labelled,
        "expected": counts.expected,
        "found": counts.found,
        "matched": counts.matched,
        "missed": counts.missed,
        "false_positives": counts.false_positives,
        **{name: 1 if is_perfectly_clean else ratios[name].value or 0 for name in ("precision", "recall", "f1")},
        **dict.fromkeys(NEED_EVERY_LABEL if counts.pending else ()),
        "duration_ms": duration_ms,
        "failed_cases": counts.errors,
    }


def _finding(finding: Finding) -> Json:
    return {
        "file": finding.file,
        "line": finding.line or 0,
        "end_line": finding.end_line or 0,
        "severity": finding.severity or "",
        "title": labels_of(finding.message).get("Finding") or finding.message.partition("\n")[0],
        "rationale": finding.message,
    }


def _defect(expected: Expected) -> Json:
    return {
        "id": expected.id or "",
        "file": expected.file or "",
        "line": expected.line or 0,
        "end_line": expected.end_line or 0,
        "severity": expected.severity or "",
        "category": expected.category or "",
    }
