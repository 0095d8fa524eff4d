"""What every format is made from."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Literal

from riverceval.model.case import Source
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.reply import NO_STATS, Stats
from riverceval.model.run import CaseStatus, Gate, Problem, Result, Status
from riverceval.reports.marks import Marks, Side
from riverceval.text import clip, plural


class Cell(Record):
    """A share between 0 and 1, for formats that can draw it."""

    text: str
    value: float | None
    interval: tuple[float, float] | None = None
    best: Literal["high", "low"] | None = None
    """Which end is the good one, if either is."""

    def __str__(self) -> str:
        return self.text


class Table(Record):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    detail: bool = False
    """The terminal shows it only when asked for more."""


class Section(Record):
    title: str
    lines: Sequence[str]
    cases: Sequence[str] = ()
    """The case that each line starts with, where a format can link to it."""
    detail: bool = False


class Point(Record):
    """A reviewer in the plot of precision against recall."""

    name: str
    recall: float
    precision: tuple[float, float]
    """Its least and its most, which differ while findings are unlabelled."""
    role: Literal["leader", "reviewer", "floor"]


class Entry(Record):
    """One reviewer on one case, or whatever else passes or fails alone."""

    name: str
    status: CaseStatus
    group: str = ""
    source: Source | None = None
    problems: Sequence[Problem] = ()
    said: Callable[[], Sequence[str]] = tuple
    """What the reviewer said, as far as that bears on the outcome. Functions, because most entries are never shown."""
    notes: Sequence[tuple[str, str]] = ()
    diff: Diff | None = None
    marks: Callable[[], Marks] = Marks
    unlabelled: int = 0
    duration_ms: int | None = None
    stats: Stats = NO_STATS
    ranking: Sequence[tuple[str, str]] = ()
    left_out: Callable[[], Sequence[tuple[str, str]]] = tuple
    """Each skill that is not in the ranking, and why."""
    outcome: str = ""
    """In a comparison: one of OUTCOMES, or NOT_COMPARED."""
    drift: Literal["", "worse", "better"] = ""
    sides: Callable[[], Sequence[Side]] = tuple
    side_label: str = ""
    """Set for a further review of the case, such as "at main"."""
    weight: int = 1
    """How many mutants it sums up."""
    stands_for: Sequence["Entry"] = ()
    """Held-out cases, with nothing but their status and outcome."""


class Report(Record):
    run: Result
    """For the formats that hold all of it."""
    title: str
    subject: str
    """The suite or file that it is about."""
    status: Status
    summary: str
    answer: str = ""
    """What the reader came for, in one plain sentence."""
    caveats: Sequence[str] = ()
    """Further sentences, on how far the answer can be trusted."""
    spending: str = ""
    """Who judged, what was replayed, and what it cost."""
    gates: Sequence[Gate] = ()
    facts: Sequence[tuple[str, str]] = ()
    scorecard: Table | None = None
    points: Sequence[Point] = ()
    tables: Sequence[Table] = ()
    sections: Sequence[Section] = ()
    entries: Sequence[Entry] = ()
    examples_of: str = ""
    """Set where a few failed cases are enough, because the tables are the result: what those cases did."""
    entry_noun: str = "Cases"
    words: Mapping[str, str] = MappingProxyType({})
    """What to call the outcomes or statuses whose own names would mislead."""
    findings: Sequence[Finding] = ()
    """Findings that are themselves the result."""
    findings_folder: str = ""
    """From the current folder to where their paths start."""
    warnings: Sequence[str] = ()
    verbose: bool = False
    skills_from: str = ""
    saved_as: str = ""
    """The file or history id under which `triage` finds the run."""

    @property
    def heading(self) -> str:
        """What follows the title."""
        return (
            f"{self.subject}; skills from {self.skills_from}"
            if self.skills_from not in ("", self.subject)
            else self.subject
        )

    @property
    def verdict(self) -> str:
        """DONE, because a run without gates has not passed anything."""
        return "DONE" if self.status == "pass" and not self.gates else self.status.upper()

    @property
    def closing(self) -> str:
        # A comparison is mentioned even when it holds, because it may have left cases out.
        gates = (
            gate for gate in self.gates if not gate.passed or gate.name in ("--compare", "--against", "--significant")
        )
        messages = [gate.message for gate in gates if gate.message not in self.summary]
        return "; ".join(filter(None, [self.summary, *messages, self.spending]))

    @property
    def failed_gates(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.passed]

    def failures(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.status in ("error", "fail")]

    def failures_beside_findings(self) -> list[Entry]:
        """Where findings are the result, a change that they have failed needs no remark of its own."""
        return [entry for entry in self.failures() if entry.status == "error" or not self.findings]

    def label(self, entry: Entry) -> str:
        """Its name, with its reviewer's where there are several."""
        name = f"{entry.name} ({entry.side_label})" if entry.side_label else entry.name
        return f"[{entry.group}] {name}" if entry.group and self.entries[0].group != self.entries[-1].group else name

    def word(self, entry: Entry) -> str:
        """Its outcome in a comparison, and else its status."""
        word = self.words.get(entry.outcome or entry.status, entry.outcome or entry.status)
        return f"{word}, {entry.drift}" if entry.drift and entry.outcome.startswith("still") else word

    @property
    def triage(self) -> str:
        return f"riverceval triage {shlex.quote(self.saved_as) if self.saved_as else 'RUN.json'}"

    @property
    def next_step(self) -> str:
        if not (count := sum(entry.unlabelled for entry in self.entries)):
            return ""
        first = "" if self.saved_as else ", save the run with --out RUN.json and run"
        command = self.triage
        if any(entry.unlabelled and entry.stands_for for entry in self.entries):
            command += " --show-held-out"
        return f"To label the {plural(count, 'unlabelled finding')}{first}: {command}"

    def details(self, entry: Entry) -> Iterator[str]:
        """Why an entry failed, in the words that the terminal, JUnit, GitHub and pytest all use."""
        for problem in entry.problems:
            yield f"{problem.code}: {problem.message}"
            if problem.hint:
                yield problem.advice
        if entry.drift:
            yield from (f"{side.title}: {line}" for side in entry.sides() for line in _differences(side))
        else:
            yield from (f"said: {text}" for text in entry.said())
        yield from (f"{label}: {text}" for label, text in entry.notes)
        for remark in entry.marks().remarks if entry.unlabelled else ():
            if remark.kind == "unlabelled":
                yield f"unlabelled: {remark.finding.title}; {self.triage} --accept {remark.triage_id} (or --reject)"


def _differences(side: Side) -> Iterator[str]:
    if side.skills is not None:
        yield f"selected {', '.join(side.skills) or 'no skill'}"
    elif not side.remarks:
        yield "no findings"
    for finding in (remark.finding for remark in side.remarks if remark.differs):
        yield clip(f"[{finding.severity}] {finding.in_full}" if finding.severity else finding.in_full, 300)
