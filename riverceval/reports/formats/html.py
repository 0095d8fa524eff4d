"""One page that needs nothing from outside."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from riverceval.core.diff import FileDiff
from riverceval.core.finding import labels_of, place_of
from riverceval.core.run import WORST_FIRST
from riverceval.core.secrets import HIDDEN, hide_in_code
from riverceval.core.text import clip
from riverceval.reports.escaping import markup_without_commands, printable
from riverceval.reports.report import Cell, Entry, Mark, Report, duration

_MOST_LINES = 200
"""Of one case's diff. Past that, only the lines around marks are shown."""
_AROUND_A_MARK = 4
_MOST_MARKS = 100
_LINE_CHARACTERS = 400
_MARK_ORDER = ("missed", "wrong", "matched", "finding", "quiet")


class Row(NamedTuple):
    kind: str
    """add, del, ctx, or gap for lines left out."""
    number: int | None
    text: str
    tint: str = ""
    marks: tuple[Mark, ...] = ()


class Listing(NamedTuple):
    files: list[tuple[str, list[Row]]]
    elsewhere: list[Mark]
    """Marks on lines that the diff does not show."""
    marks_left_out: int


def render(report: Report) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.tests["share"] = lambda cell: isinstance(cell, Cell) and cell.value is not None
    page = environment.get_template("report.html").render(
        report=report,
        entries=sorted(report.entries, key=lambda entry: WORST_FIRST.index(entry.status)),
        counts=Counter(entry.status for entry in report.entries),
        listing=_listing,
        duration=duration,
        place_of=place_of,
        clip=clip,
    )
    return markup_without_commands(page) + "\n"


def _listing(entry: Entry) -> Listing:
    every_mark = sorted(entry.marks(), key=lambda mark: _MARK_ORDER.index(mark.kind))
    marks = every_mark[:_MOST_MARKS]
    by_file = defaultdict(list)
    for mark in marks:
        if mark.line:
            by_file[mark.file].append(mark)
    # A rule may know a secret that the general patterns do not, and its evidence has the line without it.
    safe_lines = {
        (mark.file, mark.line): evidence
        for mark in every_mark
        if HIDDEN in mark.text and HIDDEN in (evidence := labels_of(mark.text).get("Evidence", ""))
    }
    files, room = [], _MOST_LINES
    for file in entry.diff.files if entry.diff else ():
        if room > 0 or file.path in by_file:
            rows = list(_rows(file, by_file.get(file.path, []), room, safe_lines))
            files.append((file.path, rows))
            room -= len(rows) + 1
    if entry.diff and (more := len(entry.diff.files) - len(files)):
        files.append((f"and {more:,} more files", []))
    placed = {mark for _, rows in files for row in rows for mark in row.marks}
    return Listing(files, [mark for mark in marks if mark not in placed], len(every_mark) - len(marks))


def _rows(file: FileDiff, marks: list[Mark], room: int, safe_lines: dict[tuple[str, int | None], str]) -> Iterator[Row]:
    near = {(mark.line or 0) + offset for mark in marks for offset in range(-_AROUND_A_MARK, _AROUND_A_MARK + 1)}
    waiting, skipped = list(marks), False
    for position, hunk in enumerate(file.hunks):
        skipped = skipped or position > 0
        for number, line in hunk.numbered():
            room -= 1
            if room < 0 and number not in near:
                skipped = True
                continue
            if skipped:
                yield Row("gap", None, "⋯")
                skipped = False
            covering = [
                each for each in marks if number and (each.line or 0) <= number <= (each.end_line or each.line or 0)
            ]
            starting = tuple(mark for mark in covering if mark in waiting)
            waiting = [mark for mark in waiting if mark not in starting]
            text = hide_in_code(line[1 : 10 * _LINE_CHARACTERS])
            if HIDDEN not in text:
                text = safe_lines.get((file.path, number), text)
            kind = {"+": "add", "-": "del"}.get(line[0], "ctx")
            yield Row(kind, number, clip(text, _LINE_CHARACTERS), covering[0].kind if covering else "", starting)
    if skipped:
        yield Row("gap", None, "⋯")
