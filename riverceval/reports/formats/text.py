"""The terminal: the answer, then what matters least to what matters most, and one closing line."""

from collections.abc import Iterator
from itertools import islice

from riverceval.model.finding import Finding, place_of, plain_labels, reaches, split_at_labels
from riverceval.reports.cases import examples
from riverceval.reports.escaping import one_line, without_commands
from riverceval.reports.report import Entry, Report, Section, Table
from riverceval.text import clip, plural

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
_MOST_LISTED = 20
_WITH_A_COMMAND = ("to record it", "unlabelled")
_EXAMPLE_DETAILS, _EXAMPLE_CHARACTERS = 6, 200


def render(report: Report, *, colour: bool = False, width: int = 0) -> str:
    """Given a terminal's `width`, long lines are wrapped, and a wide table goes on in a second block."""
    page = _Page(report, colour, width)
    blocks = ("\n".join(block) for block in page.blocks())
    return without_commands("\n\n".join(filter(None, blocks))) + "\n"


def failure_text(report: Report) -> str:
    page = _Page(report, colour=False)
    return without_commands("\n".join(line for entry in report.failures() for line in page.entry(entry)))


def closing_line(report: Report) -> str:
    return without_commands(f"{report.verdict} {one_line(report.closing)}")


def table_lines(table: Table, width: int = 0) -> list[str]:
    from tabulate import tabulate

    def lines_of(columns: list[int]) -> list[str]:
        header, *rows = ([one_line(str(row[at])) for at in (0, *columns)] for row in (table.header, *table.rows))
        rows = [row for row in rows if any(row[1:])] if columns[0] > 1 else rows
        return [line.rstrip() for line in tabulate(rows, header, disable_numparse=True).split("\n")]

    blocks = [[1]]
    for column in range(2, len(table.header)):
        if width and len(lines_of([*blocks[-1], column])[1]) > width:  # the rule under the header is the widest line
            blocks.append([])
        blocks[-1].append(column)
    return [line for block in blocks for line in ("", *lines_of(block))][1:]


class _Page:
    def __init__(self, report: Report, colour: bool, width: int = 0) -> None:
        self.report, self.colour, self.width, self.verbose = report, colour, width, report.verbose

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.colour else text

    def wrap(self, text: str, indent: str = "") -> str:
        """Between words, where a terminal would cut through one. Lines after the first get the indent."""
        if not self.width or len(text) <= self.width:
            return text
        import textwrap

        return textwrap.fill(text, self.width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)

    def blocks(self) -> Iterator[list[str]]:
        report = self.report
        yield [self.paint("bold", report.title) + self.paint("dim", f"  {one_line(report.heading)}")]
        body = list(filter(None, self.body()))
        if report.answer and (body or report.caveats):  # else the closing line is the answer
            yield [
                self.paint("bold", self.wrap(one_line(report.answer))),
                *map(self.wrap, map(one_line, report.caveats)),
            ]
        yield from body
        yield [f"{self.paint(report.verdict, report.verdict)} {one_line(report.closing)}"]

    def body(self) -> Iterator[list[str]]:
        report = self.report
        if self.verbose:
            yield [
                line for entry in report.entries if entry.status not in ("fail", "error") for line in self.entry(entry)
            ]
        width = max((len(label) for label, _ in report.facts), default=0)
        yield [f"{label:<{width}}  {one_line(value)}" for label, value in report.facts]
        if report.examples_of:
            yield from self.failures() if self.verbose else self.examples()
        yield from (self.table(table) for table in report.tables if self.verbose or not table.detail)
        yield from (self.section(section) for section in report.sections if self.verbose or not section.detail)
        yield from map(self.finding, report.findings)
        if not report.examples_of:
            yield from self.failures()
        if report.scorecard:
            yield self.table(report.scorecard)
        yield [one_line(step)] if (step := report.next_step) else []

    def failures(self) -> Iterator[list[str]]:
        return map(self.entry, sorted(self.report.failures_beside_findings(), key=lambda each: each.status == "error"))

    def examples(self) -> Iterator[list[str]]:
        title, entries = examples(self.report)
        yield (
            [self.paint("bold", title) + self.paint("dim", "  (--verbose or -o html=FILE shows more)")] if title else []
        )
        yield from (self.entry(entry, _EXAMPLE_DETAILS, _EXAMPLE_CHARACTERS) for entry in entries)

    def table(self, table: Table) -> list[str]:
        note = [self.paint("dim", self.wrap(one_line(table.note)))] if table.note else []
        return [self.paint("bold", one_line(table.title)), *table_lines(table, self.width), *note]

    def section(self, section: Section) -> list[str]:
        shown = section.lines if self.verbose else section.lines[:_MOST_LISTED]
        lines = [self.paint("bold", one_line(section.title)), *(f"  {one_line(line)}" for line in shown)]
        return lines + self.more(len(section.lines) - len(shown))

    def more(self, count: int) -> list[str]:
        return [self.paint("dim", f"  and {plural(count, 'more line')}, which --verbose shows")] if count else []

    def entry(self, entry: Entry, most_lines: int = _MOST_DETAILS, longest: int = _MOST_CHARACTERS) -> list[str]:
        report, word = self.report, entry.status.upper()
        outcome = one_line(report.word(entry)) if entry.outcome else ""
        if outcome and entry.status in ("known-failure", "skipped"):
            lines = [f"{self.paint(word, outcome.upper())} {one_line(report.label(entry))}"]
        else:
            lines = [f"{self.paint(word, word)} {one_line(report.label(entry))}" + (outcome and f" ({outcome})")]
        if entry.status != "pass" and entry.source:
            lines[0] += self.paint("dim", one_line(f"  {entry.source.file}:{entry.source.line}"))
        remaining = report.details(entry)
        for line in remaining if self.verbose else islice(remaining, most_lines):
            if line.startswith(_WITH_A_COMMAND):  # cut or wrapped, it could not be copied
                shown = one_line(line)
            else:
                shown = self.wrap("  " + one_line(line if self.verbose else clip(line, longest)), "    ")[2:]
            label, _, text = shown.partition(":")
            is_problem = any(label == problem.code for problem in entry.problems[:_MOST_DETAILS])
            lines.append(f"  {self.paint('warn' if is_problem else 'dim', label + ':')}{text}")
        if self.verbose and entry.status != "pass":
            lines += (f"  {self.paint('dim', 'left out:')} {one_line(f'{id}: {why}')}" for id, why in entry.left_out())
        return lines + self.more(sum(1 for _ in remaining))

    def finding(self, finding: Finding) -> list[str]:
        place = place_of(self.report.findings_folder + finding.file, finding.line, None)
        severity = self.paint("FAIL" if reaches(finding.severity, "high") else "warn", finding.severity or "unrated")
        head = f"{self.paint('bold', one_line(place))}: {severity}" + (
            self.paint("dim", f" [{one_line(finding.origin)}]") if finding.origin else ""
        )
        parts = split_at_labels(one_line(plain_labels(finding.message)))
        return [head, *(f"  {part}" for part in parts if part)]
