"""The formats that CI systems read: JUnit XML, GitHub's workflow commands, and SARIF."""

import os
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Literal
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from riverceval import __version__
from riverceval.git.commits import current_root
from riverceval.model.finding import labels_of
from riverceval.model.record import Json, Record
from riverceval.model.results import Problem
from riverceval.reports.entries import Entry
from riverceval.reports.escaping import markup_without_commands, one_line, printable, printable_json
from riverceval.reports.report import Report
from riverceval.text import clip

Level = Literal["error", "warning", "note"]

_SKIPPED_IN_JUNIT = ("skipped", "known-failure")  # as pytest writes an expected failure
_LEVELS: dict[str | None, Level] = {"critical": "error", "high": "error", "low": "note", "info": "note"}
_MESSAGE_CHARACTERS = 4_000
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render_junit(report: Report) -> str:
    """JUnit XML for Jenkins and GitLab, with a test suite for each reviewer."""
    entries = list(report.entries)
    if not report.failures():  # a failed run must never look green
        entries += (
            Entry(name=gate.name, reviewer="gates", status="fail", problems=[Problem("gate", gate.message)])
            for gate in report.failed_gates
        )
    root = Element("testsuites", {"name": report.title, **_junit_totals(entries)})
    for reviewer, group in groupby(entries, key=lambda entry: entry.reviewer):
        cases, name = list(group), one_line(".".join(filter(None, (*report.title.split(), reviewer))))
        skipped = sum(entry.status in _SKIPPED_IN_JUNIT for entry in cases)
        suite = SubElement(root, "testsuite", {"name": name, "skipped": str(skipped), **_junit_totals(cases)})
        suite.extend(_junit_case(report, entry, name) for entry in cases)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + markup_without_commands(tostring(root, "unicode")) + "\n"


def _junit_totals(entries: list[Entry]) -> dict[str, str]:
    return {
        "tests": str(len(entries)),
        "failures": str(sum(entry.status == "fail" for entry in entries)),
        "errors": str(sum(entry.status == "error" for entry in entries)),
        "time": _seconds(sum(entry.duration_ms or 0 for entry in entries)),
    }


def _junit_case(report: Report, entry: Entry, suite: str) -> Element:
    case = Element("testcase", name=one_line(entry.title), classname=suite, time=_seconds(entry.duration_ms or 0))
    if entry.source:
        case.set("file", one_line(entry.source.file))
    if entry.status in _SKIPPED_IN_JUNIT:
        SubElement(case, "skipped", message=one_line("; ".join(map(str, report.details(entry))) or report.word(entry)))
    elif entry.status != "pass":
        problem, tag = entry.problems[0], "error" if entry.status == "error" else "failure"
        outcome = SubElement(case, tag, type=one_line(problem.code), message=one_line(problem.message))
        outcome.text = printable("\n".join(map(str, report.details(entry))))
    return case


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.3f}"


class _Annotation(Record):
    """A message at some lines of a file, which is what both GitHub and SARIF take."""

    level: Level
    file: str
    """From the repository's root, as a diff's paths are."""
    line: int | None
    end_line: int | None
    rule: str
    title: str
    message: str
    severity: str | None = None


def _annotations(report: Report) -> Iterator[_Annotation]:
    """One for each finding and each failed case. Where there are neither, one for each failed gate."""
    for each in report.findings:
        level, rule = _LEVELS.get(each.severity, "warning"), each.origin or "finding"
        title = clip(labels_of(each.message).get("Finding") or rule, 200)
        yield _Annotation(level, each.file, each.line, each.end_line, rule, title, each.message or title, each.severity)
    level = "warning" if report.status == "pass" else "error"  # a miss that trips no gate has not failed the step
    root, failures = _checkout_root(), report.failures_to_show()
    for entry in failures:
        file, line = (_path_from(root, entry.source.file), entry.source.line) if entry.source else ("", None)
        rule = entry.problems[0].code if entry.problems else entry.status
        details = "\n".join(map(str, report.details(entry)))
        yield _Annotation(level, file, line, line, rule, report.label(entry), details)
    if not (failures or report.findings):
        for gate in report.failed_gates:
            first_suite = _path_from(root, report.subject.partition(", ")[0])
            yield _Annotation("error", first_suite, None, None, "gate", gate.name, gate.message)


def _checkout_root() -> Path:
    """A checkout that came as an archive is no repository, but GitHub says where it starts."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    return current_root() or (workspace if Path.cwd().is_relative_to(workspace) else Path.cwd())


def _path_from(root: Path, file: str) -> str:
    return Path(os.path.relpath(file, root)).as_posix()


def render_github(report: Report) -> str:
    """Workflow commands, which GitHub shows as annotations."""
    return "".join(_workflow_command(each) + "\n" for each in _annotations(report))


def _workflow_command(annotation: _Annotation) -> str:
    properties = {
        "file": annotation.file,
        "line": annotation.line,
        "endLine": annotation.end_line if annotation.end_line != annotation.line else None,
        "title": one_line(annotation.title),
    }
    written = ",".join(
        f"{key}={printable(str(value)).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items() if value
    )
    command = "notice" if annotation.level == "note" else annotation.level
    message = printable(clip(annotation.message, _MESSAGE_CHARACTERS)).translate(_MESSAGE_ESCAPES)
    return f"::{command} {written}::{message}".replace("##[", "## [")


def render_sarif(report: Report) -> str:
    """SARIF 2.1.0, as GitHub code scanning takes it."""
    annotations = list(_annotations(report))
    # A result needs a place. A reviewer that failed has none, and is reported as a failed execution.
    results = [each for each in annotations if each.file]
    notices = [{"level": each.level, "message": _sarif_text(each.message)} for each in annotations if not each.file]
    first_uses = {each.rule: each for each in reversed(results)}
    rule_indexes = {rule: index for index, rule in enumerate(sorted(first_uses))}
    rules = [_sarif_rule(first_uses[rule]) for rule in rule_indexes]
    run = {
        "tool": {"driver": {"name": "riverceval", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": report.status != "error", "toolExecutionNotifications": notices}],
        "results": [_sarif_result(each, rule_indexes[each.rule]) for each in results],
    }
    return printable_json(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def _sarif_rule(example: _Annotation) -> Json:
    description = _sarif_text(example.title if example.severity else example.rule)
    return {
        "id": example.rule,
        "shortDescription": description,
        "fullDescription": description,
        "help": description,
        "defaultConfiguration": {"level": example.level},
    }


def _sarif_result(annotation: _Annotation, rule_index: int) -> Json:
    line = annotation.line or 1
    location = {
        "artifactLocation": {"uri": quote(annotation.file, errors="replace")},
        "region": {"startLine": line, "endLine": annotation.end_line or line},
    }
    return {
        "ruleId": annotation.rule,
        "ruleIndex": rule_index,
        "level": annotation.level,
        "message": _sarif_text(annotation.message),
        "locations": [{"physicalLocation": location}],
        "properties": {"riverceval": {"severity": annotation.severity}} if annotation.severity else {},
    }


def _sarif_text(text: str) -> Json:
    """Text that a viewer shows as it is: `{0}` would be a placeholder (§3.11.5), and `[a](b)` a link (§3.11.6)."""
    if "](" in text:  # other brackets stay bare, because not every viewer takes the backslashes out again
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}
