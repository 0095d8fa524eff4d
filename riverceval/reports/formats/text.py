"""The terminal: tables first, failures last, and one closing line."""

import re
from collections.abc import Iterator
from itertools import islice

from riverceval.core.finding import Finding, place_of, plain_labels, reaches
from riverceval.core.text import clip
from riverceval.reports.escaping import one_line, without_commands
from riverceval.reports.report import Entry, Report, Table, details

_CODES = {
    "PASS": "1;32",
    "DONE": "1",
    "FAIL": "1;31",
    "ERROR": "1;35",
    "SKIPPED": "33",
    "KNOWN-FAILURE": "33",
    "bold": "1",
    "dim": "2",
    "warn": "33",
}
_MOST_DETAILS = 12
_MOST_CHARACTERS = 1_000


def render(report: Report, *, colour: bool = False) -> str:
    page = _Page(report, colour)
    blocks = ("\n".join(block) for block in page.blocks())
    return without_commands("\n\n".join(filter(None, blocks))) + "\n"


def failure_text(report: Report) -> str:
    page = _Page(report, colour=False)
    return without_commands("\n".join(line for entry in report.failures() for line in page.entry(entry)))


def closing_line(report: Report) -> str:
    return without_commands(f"{report.verdict} {one_line(report.closing)}")


def table_lines(table: Table) -> list[str]:
    from tabulate import tabulate

    rows = [[one_line(str(cell)) for cell in row] for row in table.rows]
    text = tabulate(rows, list(map(one_line, table.header)), disable_numparse=True)
    return [line.rstrip() for line in text.split("\n")]


class _Page:
    def __init__(self, report: Report, colour: bool) -> None:
        self.report, self.colour, self.verbose = report, colour, report.verbose

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.colour else text

    def blocks(self) -> Iterator[list[str]]:
        report = self.report
        yield [self.paint("bold", report.title) + self.paint("dim", f"  {one_line(report.heading)}")]
        if self.verbose:
            yield [
                line for entry in report.entries if entry.status not in ("fail", "error") for line in self.entry(entry)
            ]
        width = max((len(label) for label, _ in report.facts), default=0)
        yield [f"{label:<{width}}  {one_line(value)}" for label, value in report.facts]
        for table in report.tables:
            if self.verbose or not table.detail:
                note = [self.paint("dim", one_line(table.note))] if table.note else []
                yield [self.paint("bold", one_line(table.title)), *table_lines(table), *note]
        for section in report.sections:
            yield [self.paint("bold", one_line(section.title)), *(f"  {one_line(line)}" for line in section.lines)]
        yield from map(self.finding, report.findings)
        yield from map(self.entry, sorted(report.failures_beside_findings(), key=lambda entry: entry.status == "error"))
        yield [f"{self.paint(report.verdict, report.verdict)} {one_line(report.closing)}"]

    def entry(self, entry: Entry) -> list[str]:
        word = entry.status.upper()
        lines = [f"{self.paint(word, word)} {one_line(self.report.label(entry))}"]
        if entry.status != "pass" and entry.source:
            lines[0] += self.paint("dim", one_line(f"  {entry.source.file}:{entry.source.line}"))
        remaining = details(entry)
        for line in remaining if self.verbose else islice(remaining, _MOST_DETAILS):
            label, _, text = one_line(line if self.verbose else clip(line, _MOST_CHARACTERS)).partition(": ")
            is_problem = any(label == problem.code for problem in entry.problems[:_MOST_DETAILS])
            lines.append(f"  {self.paint('warn' if is_problem else 'dim', label + ':')} {text}")
        if more := sum(1 for _ in remaining):
            lines.append(self.paint("dim", f"  and {more:,} more lines, which --verbose shows"))
        return lines

    def finding(self, finding: Finding) -> list[str]:
        place = place_of(self.report.findings_folder + finding.file, finding.line, None)
        severity = self.paint("FAIL" if reaches(finding.severity, "high") else "warn", finding.severity or "unrated")
        head = f"{self.paint('bold', one_line(place))}: {severity}" + (
            self.paint("dim", f" [{one_line(finding.origin)}]") if finding.origin else ""
        )
        parts = re.split(r" (?=(?:Evidence|Impact|Fix|Severity):)", one_line(plain_labels(finding.message)))
        return [head, *(f"  {part}" for part in parts if part)]
