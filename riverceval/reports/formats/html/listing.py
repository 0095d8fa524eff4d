"""One case's diff, with its defects and every reviewer's findings at their lines."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from riverceval.model.case import Anchor, Expected
from riverceval.model.diff import Diff, FileDiff
from riverceval.model.finding import labels_of, plain_labels, split_at_labels
from riverceval.model.record import Record
from riverceval.reports.marks import Defect, Marks, Remark
from riverceval.reports.report import Entry
from riverceval.secrets import HIDDEN, hide_in_code
from riverceval.text import clean_path, clip

_MOST_LINES = 200
"""Of one case's diff. Past that, only the lines around marks are shown."""
_AROUND_A_MARK = 4
_MOST_FINDINGS = 100
"""Of one review, beside those that matched a defect or nearly did."""
_LINE_CHARACTERS = 400


class Said(Record):
    who: str
    remark: Remark
    about: str
    """The title of the defect that it is about, if that stands elsewhere."""


class Known(Record):
    expected: Expected
    outcomes: list[tuple[str, Defect]]
    """For each reviewer."""
    findings: list[Said]
    """Those about it that have no other line to stand at."""


class Spot(Record):
    """What stands at one line."""

    defects: list[Known]
    findings: list[Said]
    anchors: list[Anchor]


class Row(Record):
    kind: str
    """add, del, ctx, or gap for lines left out."""
    number: int | None
    text: str
    in_a_defect: bool = False
    spot: Spot | None = None


class Listing(Record):
    files: list[tuple[str, list[Row]]]
    files_left_out: int
    elsewhere: Spot
    """What has no line in the diff."""
    findings_left_out: int


_Place = tuple[str, int] | None


def listing_of(entries: Sequence[Entry]) -> Listing:
    reviews = [(entry.group, entry.marks()) for entry in entries if not entry.side_label]
    diff = next((entry.diff for entry in entries if entry.diff), None)
    lines = _Lines(diff)
    spots: dict[_Place, Spot] = defaultdict(lambda: Spot([], [], []))
    defects = []
    for outcomes in zip(
        *([(who, each) for each in marks.defects] for who, marks in reviews if marks.defects), strict=True
    ):
        expected = outcomes[0][1].expected
        place, known = (
            lines.first_of(expected.file, expected.line, expected.end_line),
            Known(expected, list(outcomes), []),
        )
        spots[place].defects.append(known)
        defects.append((place, known))
    left_out = 0
    for who, marks in reviews:
        shown = _shown(marks)
        left_out += len(marks.remarks) - len(shown)
        for remark in shown:
            place = lines.first_of(remark.finding.file, remark.finding.line, remark.finding.end_line)
            if remark.defect is None:
                spots[place].findings.append(Said(who, remark, ""))
            elif place in (None, defects[remark.defect][0]):
                defects[remark.defect][1].findings.append(Said(who, remark, ""))
            else:
                spots[place].findings.append(Said(who, remark, defects[remark.defect][1].expected.title))
    for anchor in reviews[0][1].anchors if reviews else ():
        spots[lines.first_of(anchor.file, anchor.line, None)].anchors.append(anchor)
    files = list(_files(diff, spots, _safe_lines([marks for _, marks in reviews])))
    return Listing(files, len(diff.files) - len(files) if diff else 0, spots[None], left_out)


def in_lines(message: str) -> str:
    """A message keeps its own line breaks. One that has none gets one before each label."""
    message = plain_labels(message).replace("\r\n", "\n").strip("\n")
    return message if "\n" in message else "\n".join(split_at_labels(message))


class _Lines:
    """The new lines that a diff shows."""

    def __init__(self, diff: Diff | None) -> None:
        self.spans = {path: sorted(spans) for path, spans in diff.shown_lines().items()} if diff else {}

    def first_of(self, file: str, line: int | None, end_line: int | None) -> _Place:
        path = clean_path(file)
        spans = self.spans.get(path, [])
        for first, last in spans[bisect_left(spans, line, key=lambda span: span[1]) :] if line else ():
            if line and first <= last:
                return (path, max(first, line)) if first <= (end_line or line) else None
        return None


def _shown(marks: Marks) -> list[Remark]:
    others = [each for each in marks.remarks if each.defect is None]
    return [*(each for each in marks.remarks if each.defect is not None), *others[:_MOST_FINDINGS]]


def _safe_lines(reviews: Sequence[Marks]) -> dict[tuple[str, int | None], str]:
    """A rule may know a secret that the general patterns do not, and its evidence has the line without it."""
    findings = (remark.finding for marks in reviews for remark in marks.remarks)
    return {
        (each.file, each.line): evidence
        for each in findings
        if HIDDEN in each.message and HIDDEN in (evidence := labels_of(each.message).get("Evidence", ""))
    }


def _files(
    diff: Diff | None, spots: Mapping[_Place, Spot], safe_lines: Mapping[tuple[str, int | None], str]
) -> Iterator[tuple[str, list[Row]]]:
    by_file: dict[str, dict[int, Spot]] = defaultdict(dict)
    for place, spot in spots.items():
        if place:
            by_file[place[0]][place[1]] = spot
    room = _MOST_LINES
    for file in diff.files if diff else ():
        if room > 0 or by_file.get(file.path):
            rows = list(_rows(file, by_file[file.path], room, safe_lines))
            room -= len(rows) + 1
            yield file.path, rows


def _rows(
    file: FileDiff, waiting: dict[int, Spot], room: int, safe_lines: Mapping[tuple[str, int | None], str]
) -> Iterator[Row]:
    """Takes the spots that it shows out of `waiting`, since a series of patches can show a line twice."""
    near = {number + offset for number in waiting for offset in range(-_AROUND_A_MARK, _AROUND_A_MARK + 1)}
    skipped, defect_ends = False, 0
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
            spot = waiting.pop(number, None) if number else None
            for known in spot.defects if spot else ():
                defect_ends = max(defect_ends, known.expected.end_line or number or 0)
            text = hide_in_code(line[1 : 10 * _LINE_CHARACTERS])
            if HIDDEN not in text:
                text = safe_lines.get((file.path, number), text)
            kind = {"+": "add", "-": "del"}.get(line[0], "ctx")
            yield Row(kind, number, clip(text, _LINE_CHARACTERS), bool(number and number <= defect_ends), spot)
    if skipped:
        yield Row("gap", None, "⋯")
