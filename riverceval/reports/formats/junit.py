"""JUnit XML for Jenkins and GitLab."""

from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from riverceval.model.run import Problem
from riverceval.reports.escaping import markup_without_commands, one_line, printable
from riverceval.reports.report import Entry, Report

_SKIPPED = ("skipped", "known-failure")  # as pytest writes an expected failure


def render(report: Report) -> str:
    entries = list(report.entries)
    if not report.failures():  # a failed run must never look green
        entries += (
            Entry(name=gate.name, group="gates", status="fail", problems=[Problem("gate", gate.message)])
            for gate in report.failed_gates
        )
    root = Element("testsuites", {"name": report.title, **_totals(entries)})
    for group, members in groupby(entries, key=lambda entry: entry.group):
        cases, name = list(members), one_line(".".join(filter(None, (*report.title.split(), group))))
        suite = SubElement(
            root,
            "testsuite",
            {"name": name, "skipped": str(sum(entry.status in _SKIPPED for entry in cases)), **_totals(cases)},
        )
        suite.extend(_case(report, entry, name) for entry in cases)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + markup_without_commands(tostring(root, "unicode")) + "\n"


def _totals(entries: list[Entry]) -> dict[str, str]:
    return {
        "tests": str(len(entries)),
        "failures": str(sum(entry.status == "fail" for entry in entries)),
        "errors": str(sum(entry.status == "error" for entry in entries)),
        "time": _seconds(sum(entry.duration_ms or 0 for entry in entries)),
    }


def _case(report: Report, entry: Entry, suite: str) -> Element:
    name = report.label(entry.replace(group=""))
    case = Element("testcase", name=one_line(name), classname=suite, time=_seconds(entry.duration_ms or 0))
    if entry.source:
        case.set("file", one_line(entry.source.file))
    if entry.status in _SKIPPED:
        SubElement(case, "skipped", message=one_line("; ".join(report.details(entry)) or report.word(entry)))
    elif entry.status != "pass":
        code, message = entry.problems[0].code, entry.problems[0].message
        outcome = SubElement(
            case, "error" if entry.status == "error" else "failure", type=one_line(code), message=one_line(message)
        )
        outcome.text = printable("\n".join(report.details(entry)))
    return case


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.3f}"
