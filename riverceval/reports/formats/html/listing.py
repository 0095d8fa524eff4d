"""One case's diff, with its defects and every reviewer's findings at their lines."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import field

from riverceval.model.case import Anchor, Expected
from riverceval.model.diff import Diff, FileDiff
from riverceval.model.finding import Finding, plain_labels, split_at_labels
from riverceval.model.record import Record
from riverceval.reports.entries import Entry, Remark, defect_outcomes, remarks_of
from riverceval.text import clean_path, clip

_MOST_LINES = 200
"""Of one case's diff. Past that, only the lines around defects and findings are shown."""
_LINES_AROUND = 4
_MOST_FINDINGS = 100
"""Of one review, beside those that matched a defect or nearly did."""
_LINE_CHARACTERS = 400


class ShownFinding(Record):
    who: str
    remark: Remark


class ShownDefect(Record):
    expected: Expected
    outcomes: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """What became of it and why, each with the reviewers of whom that is true."""
    findings: list[ShownFinding] = field(default_factory=list)
    """All those about it, whichever line they name."""


class LineNotes(Record):
    """The defects, findings and silence anchors that are shown under one line."""

    defects: list[ShownDefect] = field(default_factory=list)
    findings: list[ShownFinding] = field(default_factory=list)
    anchors: list[Anchor] = field(default_factory=list)


class DiffRow(Record):
    kind: str
    """add, del, ctx, or gap for lines left out."""
    number: int | None
    text: str
    in_a_defect: bool = False
    notes: LineNotes | None = None


class Listing(Record):
    files: list[tuple[str, list[DiffRow]]]
    files_left_out: int
    elsewhere: LineNotes
    """What has no line in the diff."""
    findings_left_out: int
    words_left_out: list[str]
    """Those of the diff that no row shows, for the search."""


_Place = tuple[str, int] | None
"""A file and a line, or None for what has no line in the diff."""


def listing_of(entries: Sequence[Entry]) -> Listing:
    """The listing of one case, from the entries of all its reviewers."""
    reviews = {entry.reviewer: entry.review for entry in entries if not entry.side_label}
    diff = next((entry.diff for entry in entries if entry.diff), None)
    hunks = {path: sorted(spans) for path, spans in diff.shown_lines().items()} if diff else {}
    notes: dict[_Place, LineNotes] = defaultdict(LineNotes)
    expected = next((review.expected for review in reviews.values() if review.expected), ())
    defects = [ShownDefect(each) for each in expected]
    for defect in defects:
        notes[_first_shown_line(hunks, defect.expected)].defects.append(defect)
    findings_left_out = 0
    for who, review in reviews.items():
        for defect, outcome in zip(defects, defect_outcomes(review), strict=False):
            defect.outcomes.setdefault(outcome, []).append(who)
        remarks = _remarks_to_show(list(remarks_of(review)))
        findings_left_out += len(review.findings) - len(remarks)
        for remark in remarks:
            home = notes[_first_shown_line(hunks, remark.finding)] if remark.defect is None else defects[remark.defect]
            home.findings.append(ShownFinding(who, remark))
    for anchor in entries[0].review.silent_on or ():
        notes[_first_shown_line(hunks, Expected(anchor.file, anchor.line))].anchors.append(anchor)
    files = list(_files(diff, notes))
    files_left_out = len(diff.files) - len(files) if diff else 0
    shown = {word for path, rows in files for text in (path, *(row.text for row in rows)) for word in text.split()}
    words_left_out = sorted(set(_words_of(diff)) - shown) if diff else []
    return Listing(files, files_left_out, notes[None], findings_left_out, words_left_out)


def in_lines(message: str) -> str:
    """A message keeps its own line breaks. One that has none gets one before each label."""
    message = plain_labels(message).replace("\r\n", "\n").strip("\n")
    return message if "\n" in message else "\n".join(split_at_labels(message))


def _words_of(diff: Diff) -> Iterator[str]:
    for file in diff.files:
        yield from file.path.split()
        for hunk in file.hunks:
            yield from (word for _, line in hunk.numbered() for word in line[1:].split())


def _first_shown_line(hunks: Mapping[str, Sequence[tuple[int, int]]], item: Expected | Finding) -> _Place:
    """`hunks` has the first and last new line of each hunk, in order, by file."""
    if not (item.file and item.line):
        return None
    path = clean_path(item.file)
    spans = hunks.get(path, [])
    for first, last in spans[bisect_left(spans, item.line, key=lambda span: span[1]) :]:
        if first <= last:  # else it only removes lines
            return (path, max(first, item.line)) if first <= (item.end_line or item.line) else None
    return None


def _remarks_to_show(remarks: Sequence[Remark]) -> list[Remark]:
    others = [each for each in remarks if each.kind not in ("matched", "near")]
    return [*(each for each in remarks if each.kind in ("matched", "near")), *others[:_MOST_FINDINGS]]


def _files(diff: Diff | None, notes: Mapping[_Place, LineNotes]) -> Iterator[tuple[str, list[DiffRow]]]:
    """Those with a known defect come first, and then those with a finding."""
    by_file: dict[str, dict[int, LineNotes]] = defaultdict(dict)
    for place, line_notes in notes.items():
        if place:
            by_file[place[0]][place[1]] = line_notes
    room = _MOST_LINES
    with_defects = {place[0] for place, line_notes in notes.items() if place and line_notes.defects}
    for file in sorted(
        diff.files if diff else (), key=lambda each: (each.path not in with_defects, each.path not in by_file)
    ):
        if room > 0 or by_file.get(file.path):
            rows = list(_rows(file, by_file[file.path], room))
            room -= len(rows) + 1
            yield file.path, rows


def _rows(file: FileDiff, waiting: dict[int, LineNotes], room: int) -> Iterator[DiffRow]:
    """One file's rows. Takes the notes that it shows out of `waiting`, since patches can show a line twice."""
    near = {number + offset for number in waiting for offset in range(-_LINES_AROUND, _LINES_AROUND + 1)}
    skipped, defect_ends = False, 0
    for position, hunk in enumerate(file.hunks):
        skipped = skipped or position > 0
        for number, line in hunk.numbered():
            room -= 1
            if room < 0 and number not in near:
                skipped = True
                continue
            if skipped:
                yield DiffRow("gap", None, "⋯")
                skipped = False
            notes = waiting.pop(number, None) if number else None
            for defect in notes.defects if notes else ():
                defect_ends = max(defect_ends, defect.expected.end_line or number or 0)
            text = clip(line[1:], _LINE_CHARACTERS)
            kind = {"+": "add", "-": "del"}.get(line[0], "ctx")
            yield DiffRow(kind, number, text, bool(number and number <= defect_ends), notes)
    if skipped:
        yield DiffRow("gap", None, "⋯")
