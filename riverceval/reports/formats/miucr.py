"""The envelope that scripts around miucr read. Like our JSON, it is made from the run itself."""

import os

from riverceval.model.case import Expected
from riverceval.model.case_result import CaseResult
from riverceval.model.finding import Finding, labels_of
from riverceval.model.metrics import NEED_EVERY_LABEL, Counts
from riverceval.model.record import Json
from riverceval.model.review_run import ReviewerResult, ReviewRun
from riverceval.reports.formats.json import dump
from riverceval.reports.report import Report

_PER_TOOL = ("cases", "expected", "matched", "precision", "recall", "f1", "failed_cases")


def render(report: Report) -> str:
    assert isinstance(report.run, ReviewRun)
    return dump(_envelope(report.run))


def _envelope(run: ReviewRun) -> Json:
    command = "review" if run.command == "review" else "eval"
    summary, data = _review(run) if command == "review" else _eval(run)
    return {
        # A failed review must not read as a clean one. In an eval, `failed_cases` says so.
        "ok": command == "eval" or run.status != "error",
        "api_version": "miucr.cli/v1",
        "kind": f"{command}.result",
        "command": command,
        "request_id": f"req_{os.urandom(8).hex()}",
        "summary": summary,
        "data": data,
        "artifacts": [],
        "warnings": list(run.warnings),
    }


def _review(run: ReviewRun) -> tuple[Json, Json]:
    results = [result for reviewer in run.reviewers for result in reviewer.results]
    findings = [_finding(finding) for result in results for finding in result.findings]
    return {"findings": len(findings)}, {"findings": findings, "stats": dict(results[0].stats)}


def _eval(run: ReviewRun) -> tuple[Json, Json]:
    tools = list(map(_tool, run.reviewers))
    per_tool = [{"name": tool["name"], **{key: tool["summary"][key] for key in _PER_TOOL}} for tool in tools]
    only = tools[0]["summary"] if len(tools) == 1 else {}
    return {"tools": len(tools), "per_tool": per_tool, **only}, {"tools": tools}


def _tool(reviewer: ReviewerResult) -> Json:
    summary = _score(reviewer.counts, reviewer.duration_ms)
    return {"name": reviewer.name, "summary": summary, "cases": list(map(_case, reviewer.results))}


def _case(result: CaseResult) -> Json:
    failed = result.status == "error"
    return {
        "id": result.case.name,
        "exit_code": result.exit_code,
        "duration_ms": result.duration_ms,
        "error": result.problems[0].message if failed else "",
        "score": _score(result.counts, result.duration_ms),
        "findings": list(map(_finding, result.findings)),
        "missed": [
            _missed(each)
            for index, each in enumerate(result.case.expected or ())
            if index not in result.pairs and result.counts.missed
        ],
        "stats": dict(result.stats),
    }


def _score(counts: Counts, duration_ms: int) -> Json:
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
        **dict.fromkeys(NEED_EVERY_LABEL if counts.unlabelled else ()),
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


def _missed(expected: Expected) -> Json:
    return {
        "id": expected.id,
        "file": expected.file,
        "line": expected.line or 0,
        "end_line": expected.end_line or 0,
        "severity": expected.severity_label,
        "category": expected.category,
    }
