"""SARIF 2.1.0, as GitHub code scanning takes it."""

import re
from urllib.parse import quote

from riverceval import __version__
from riverceval.model.record import Json
from riverceval.reports.formats.annotations import Annotation, annotations
from riverceval.reports.formats.json import dump
from riverceval.reports.report import Report


def render(report: Report) -> str:
    remarks = list(annotations(report))
    # A result needs a place. A reviewer that failed has none, and is reported as a failed execution.
    results = [each for each in remarks if each.file]
    notices = [{"level": each.level, "message": _message(each.message)} for each in remarks if not each.file]
    first_uses = {each.rule: each for each in reversed(results)}
    rules = sorted(first_uses)
    run = {
        "tool": {
            "driver": {"name": "riverceval", "version": __version__, "rules": [_rule(first_uses[id]) for id in rules]}
        },
        "invocations": [{"executionSuccessful": report.status != "error", "toolExecutionNotifications": notices}],
        "results": [_result(each, rules.index(each.rule)) for each in results],
    }
    return dump({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _rule(example: Annotation) -> Json:
    description = _message(example.title if example.severity else example.rule)
    return {
        "id": example.rule,
        "shortDescription": description,
        "fullDescription": description,
        "help": description,
        "defaultConfiguration": {"level": example.level},
    }


def _result(annotation: Annotation, rule_index: int) -> Json:
    line = annotation.line or 1
    location = {
        "artifactLocation": {"uri": quote(annotation.file, errors="replace")},
        "region": {"startLine": line, "endLine": annotation.end_line or line},
    }
    return {
        "ruleId": annotation.rule,
        "ruleIndex": rule_index,
        "level": annotation.level,
        "message": _message(annotation.message),
        "locations": [{"physicalLocation": location}],
        "properties": {"riverceval": {"severity": annotation.severity}} if annotation.severity else {},
    }


def _message(text: str) -> Json:
    """Text that a viewer shows as it is: `{0}` would be a placeholder (§3.11.5), and `[a](b)` a link (§3.11.6)."""
    if "](" in text:  # other brackets stay bare, because not every viewer takes the backslashes out again
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}
