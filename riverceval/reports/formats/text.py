"""The terminal: the answer, then the rest from least to most important, and one summary line."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice
from unicodedata import category, east_asian_width

from riverceval.colour import paint
from riverceval.model.finding import Finding, place_of, plain_labels, reaches, split_at_labels
from riverceval.reports.entries import Entry
from riverceval.reports.escaping import one_line, without_commands
from riverceval.reports.report import Line, Report, Section, Table
from riverceval.text import clip, plural

STYLES = {
    "PASS": "bold green",
    "DONE": "bold",
    "FAIL": "bold red",
    "ERROR": "bold magenta",
    "NOW PASSES": "bold yellow",
    "SKIPPED": "yellow",
    "KNOWN-FAILURE": "yellow",
}
_MOST_DETAILS, _MOST_CHARACTERS = 12, 1_000
_EXAMPLE_DETAILS, _EXAMPLE_CHARACTERS = 6, 200
_MOST_LISTED = 20


def render(report: Report, *, colour: bool = False, width: int = 0) -> str:
    """Given a terminal's `width`, long lines are wrapped, and a wide table goes on in a second block."""
    blocks = ("\n".join(block) for block in _Terminal(report, colour, width).blocks())
    return without_commands("\n\n".join(filter(None, blocks))) + "\n"


def failure_text(report: Report) -> str:
    """Only the failed entries, as the terminal shows them."""
    terminal = _Terminal(report)
    return without_commands("\n".join(line for entry in report.failures() for line in terminal.entry(entry)))


def verdict_line(report: Report) -> str:
    """Only the last line."""
    return without_commands(_Terminal(report).verdict_line())


def table_lines(table: Table, width: int = 0, *, ruled: bool = True) -> list[str]:
    """A table in aligned columns, with a rule under its header unless `ruled` is false.

    The columns that do not fit in `width` go on in further blocks, each of which repeats the first column.
    """
    header, *rows = ([one_line(str(cell)).strip() for cell in row] for row in (table.header, *table.rows))

    def block(columns: list[int]) -> list[str]:
        filled = rows if columns[0] == 1 else [row for row in rows if any(row[at] for at in columns)]
        return _aligned([[row[at] for row in (header, *filled)] for at in (0, *columns)], ruled)

    blocks = [[1]]
    for column in range(2, len(header)):
        if width and max(map(_display_width, block([*blocks[-1], column]))) > width:
            blocks.append([])
        blocks[-1].append(column)
    return [line for columns in blocks for line in ("", *block(columns))][1:]


def _aligned(columns: Sequence[Sequence[str]], ruled: bool) -> list[str]:
    """The lines of some columns, each of which starts with its title."""
    padded = []
    for title, *cells in columns:
        widest = max([_display_width(title) + (2 if ruled else 0), *map(_display_width, cells)])
        rule = ["-" * widest] if ruled else []
        padded.append([cell + " " * (widest - _display_width(cell)) for cell in (title, *rule, *cells)])
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _display_width(text: str) -> int:
    """East Asian characters take two cells of a terminal, and combining marks none."""
    if text.isascii():
        return len(text)
    return sum(
        0 if category(character) in ("Mn", "Me", "Cf") else 2 if east_asian_width(character) in "WF" else 1
        for character in text
    )


class _Terminal:
    """Writes the parts of a report, each as a block of lines."""

    def __init__(self, report: Report, colour: bool = False, width: int = 0) -> None:
        self.report, self.colour, self.width, self.verbose = report, colour, width, report.verbose

    def paint(self, text: str, style: str) -> str:
        return paint(text, style) if self.colour else text

    def wrap(self, text: str, indent: str = "") -> str:
        """Break between words, where a terminal would cut through one. Lines after the first get the indent."""
        if not self.width or len(text) <= self.width:
            return text
        return textwrap.fill(text, self.width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)

    def blocks(self) -> Iterator[list[str]]:
        report = self.report
        yield [self.paint(report.title, "bold") + self.paint(f"  {one_line(report.heading)}", "dim")]
        body = list(filter(None, self.body()))
        if report.answer and (body or report.caveats):  # else the last line is the answer
            answer, *caveats = (self.wrap(one_line(sentence)) for sentence in (report.answer, *report.caveats))
            yield [self.paint(answer, "bold"), *caveats]
        yield from body
        yield [self.verdict_line()]

    def verdict_line(self) -> str:
        report = self.report
        return f"{self.paint(report.verdict, STYLES[report.verdict])} {one_line(report.summary_line)}"

    def body(self) -> Iterator[list[str]]:
        report = self.report
        if self.verbose:
            others = (entry for entry in report.entries if entry.status not in ("fail", "error"))
            yield [line for entry in others for line in self.entry(entry)]
        width = max((len(label) for label, _ in report.facts), default=0)
        yield [f"{label:<{width}}  {one_line(str(value))}" for label, value in report.facts]
        if report.examples_of:
            yield from self.failures() if self.verbose else self.examples()
        yield from (self.table(table) for table in report.tables if self.verbose or not table.detail)
        yield from (self.section(section) for section in report.sections if self.verbose or not section.detail)
        yield from map(self.finding, report.findings)
        if not report.examples_of:
            yield from self.failures()
        yield from map(self.section, report.known_failures)
        if report.scorecard:
            yield self.table(report.scorecard)
        if step := report.next_step:
            yield [one_line(str(step))]

    def failures(self) -> Iterator[list[str]]:
        return map(self.entry, sorted(self.report.failures_to_show(), key=lambda each: each.status == "error"))

    def examples(self) -> Iterator[list[str]]:
        title, entries = self.report.examples()
        if title:
            yield [self.paint(title, "bold") + self.paint("  (--verbose or -o html=FILE shows more)", "dim")]
        yield from (self.entry(entry, _EXAMPLE_DETAILS, _EXAMPLE_CHARACTERS) for entry in entries)

    def table(self, table: Table) -> list[str]:
        note = [self.paint(self.wrap(one_line(table.note)), "dim")] if table.note else []
        return [self.paint(one_line(table.title), "bold"), *table_lines(table, self.width), *note]

    def section(self, section: Section) -> list[str]:
        shown = section.lines if self.verbose else section.lines[:_MOST_LISTED]
        lines = [self.paint(one_line(section.title), "bold"), *(f"  {one_line(str(line))}" for line in shown)]
        return lines + self.more(len(section.lines) - len(shown))

    def more(self, count: int) -> list[str]:
        return [self.paint(f"  and {plural(count, 'more line')}, which --verbose shows", "dim")] if count else []

    def entry(self, entry: Entry, most_lines: int = _MOST_DETAILS, longest: int = _MOST_CHARACTERS) -> list[str]:
        details = self.report.details(entry)
        shown = details if self.verbose else islice(details, most_lines)
        lines = [self.entry_heading(entry), *(self.detail(line, longest) for line in shown)]
        if self.verbose and entry.status != "pass":
            lines += (f"  {self.paint('left out:', 'dim')} {one_line(f'{id}: {why}')}" for id, why in entry.left_out())
        return lines + self.more(sum(1 for _ in details))

    def entry_heading(self, entry: Entry) -> str:
        status, label = entry.status_word, one_line(self.report.label(entry))
        outcome = one_line(self.report.word(entry)) if entry.outcome else ""
        if outcome and entry.status in ("known-failure", "skipped"):
            heading = f"{self.paint(outcome.upper(), STYLES[status])} {label}"
        else:
            heading = f"{self.paint(status, STYLES[status])} {label}" + (outcome and f" ({outcome})")
        if entry.status != "pass" and entry.source:
            heading += self.paint(one_line(f"  {entry.source.file}:{entry.source.line}"), "dim")
        return heading

    def detail(self, line: Line, longest: int) -> str:
        is_command = line.kind == "command"
        text = "  " + one_line(str(line) if is_command or self.verbose else clip(str(line), longest))
        label = one_line(line.label) + ":"
        painted = self.paint(label, "yellow" if line.kind == "problem" else "dim")
        return (text if is_command else self.wrap(text, "    ")).replace(label, painted, 1)

    def finding(self, finding: Finding) -> list[str]:
        place = self.paint(one_line(place_of(self.report.findings_folder + finding.file, finding.line, None)), "bold")
        severity = self.paint(
            finding.severity or "unrated", "bold red" if reaches(finding.severity, "high") else "yellow"
        )
        origin = self.paint(f" [{one_line(finding.origin)}]", "dim") if finding.origin else ""
        parts = split_at_labels(one_line(plain_labels(finding.message)))
        return [f"{place}: {severity}{origin}", *(f"  {part}" for part in parts if part)]
