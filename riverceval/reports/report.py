"""The Report: what a view makes of a run, and all that a format reads."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from riverceval.loader.project import without_climb
from riverceval.model.case import Fix
from riverceval.model.comparison import CompareRun
from riverceval.model.finding import Finding
from riverceval.model.metrics import Interval, PrecisionEstimate
from riverceval.model.record import Record
from riverceval.model.results import WORST_FIRST, Gate, PlanResult, Problem, Result, Status
from riverceval.model.run import ReviewRun, Run
from riverceval.reports.entries import Entry, Remark, entries_by_case, remarks_of
from riverceval.text import clip, plural

_MOST_TO_LABEL_IN_FULL = 60
_FIRST_SAMPLE = 30
_MOST_EXAMPLES = 3
_MOST_REVIEWERS_NAMED = 3


class Line(Record):
    """A text after its label. They are kept apart, for formats that set each in its own way."""

    label: str
    text: str = ""
    kind: Literal["plain", "problem", "hint", "command"] = "plain"
    """A "command" has one in its text, which could not be copied if it were cut or wrapped."""

    def __str__(self) -> str:
        return f"{self.label}: {self.text}" if self.text else self.label


class Cell(Record):
    """A figure. Its `value` is a share between 0 and 1, for formats that can draw it as a bar."""

    text: str
    value: float | None = None
    interval: Interval | None = None
    best: Literal["high", "low"] | None = None
    """Which end is the good one, if either is."""
    aside: str = ""
    """What follows it in brackets."""

    def __str__(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


class Table(Record):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    detail: bool = False
    """The terminal shows it only under `--verbose`."""


class Section(Record):
    """A list with a title."""

    title: str
    lines: Sequence[str | Line]
    links_cases: bool = False
    """The label of each `Line` is a case, to which a page can link."""
    detail: bool = False


class PlotPoint(Record):
    """A reviewer in the plot of precision against recall."""

    name: str
    recall: float
    precision: Interval
    """Its ends differ while findings are unlabelled."""
    role: Literal["leader", "reviewer", "floor"]

    @property
    def likely_precision(self) -> float:
        """What a sample says, or else the least that it can be."""
        estimate = self.precision.value if isinstance(self.precision, PrecisionEstimate) else None
        return self.precision.low if estimate is None else estimate


class Report(Record):
    run: Run | CompareRun
    """The whole run, with its held-out cases, for the JSON formats."""
    title: str
    subject: str
    """The suite or file that it is about."""
    summary: str
    summary_start: str = ""
    """The answer again, where the summary line starts with it."""
    answer: str = ""
    """What the reader came for, in one plain sentence."""
    caveats: Sequence[str] = ()
    """Further sentences, on how far the answer can be trusted."""
    spending: str = ""
    """Who judged, what was replayed, and what it cost."""
    facts: Sequence[tuple[str, str | Cell]] = ()
    scorecard: Table | None = None
    points: Sequence[PlotPoint] = ()
    fixes: Mapping[str, Fix] = {}
    """To show beside the defects that name them, which those of held-out cases do not."""
    tables: Sequence[Table] = ()
    sections: Sequence[Section] = ()
    entries: Sequence[Entry] = ()
    known_failures: Sequence[Section] = ()
    """The known failures, which follow the failed entries in the formats that show only those."""
    examples_of: str = ""
    """Set when the tables are the result, and a few failed cases are enough: what those did, such as "failed"."""
    entry_noun: str = "Cases"
    words: Mapping[str, str] = {}
    """Other words for the states whose own names would mislead."""
    findings: Sequence[Finding] = ()
    """Under `review`, where the findings are themselves the result."""
    findings_folder: str = ""
    """The way from the current folder to where their paths start, with a slash at its end."""
    warnings: Sequence[str] = ()
    skills_from: str = ""
    verbose: bool = False
    saved_as: str = ""
    """The file or history id under which `triage` finds the run."""

    @property
    def status(self) -> Status:
        return self.run.status

    @property
    def heading(self) -> str:
        """What follows the title."""
        if self.skills_from in ("", self.subject):
            return self.subject
        return f"{self.subject}; skills from {self.skills_from}"

    @property
    def verdict(self) -> str:
        """PASS, FAIL or ERROR. A run without gates has not passed anything, and is only DONE."""
        return "DONE" if self.status == "pass" and not self.run.gates else self.status.upper()

    @property
    def summary_line(self) -> str:
        """The last line of a report, without the verdict."""
        # A comparison is mentioned even when it holds, because it may have left cases out.
        gates = (
            gate
            for gate in self.further_gates
            if not gate.passed or gate.name in ("--compare", "--against", "--significant")
        )
        parts = self.summary_start, self.summary, *(gate.message for gate in gates), self.spending
        return "; ".join(filter(None, parts))

    @property
    def further_gates(self) -> list[Gate]:
        """Those that would not merely repeat the summary."""
        return [gate for gate in self.run.gates if gate.message not in self.summary]

    @property
    def failed_gates(self) -> list[Gate]:
        return [gate for gate in self.run.gates if not gate.passed]

    @property
    def triage_command(self) -> str:
        """Empty for a run that is saved nowhere."""
        run = f"./{self.saved_as}" if self.saved_as.startswith("-") else self.saved_as
        return run and f"riverceval triage {shlex.quote(run)}"

    @property
    def next_step(self) -> Line | None:
        """How to label the unlabelled findings, if there are any."""
        if not (count := sum(entry.unlabelled for entry in self.entries)):
            return None
        purpose = f"To label the {plural(count, 'unlabelled finding')}"
        if not (command := self.triage_command):
            return Line(f"{purpose}, run this again with --save or --out FILE, since triage needs a saved run.")
        if any(entry.unlabelled and entry.stands_for for entry in self.entries):
            command += " --show-held-out"
        if count > _MOST_TO_LABEL_IN_FULL:
            purpose = f"To label a sample of the {count:,} unlabelled findings"
            command += f" --sample {self._next_sample}"
        return Line(purpose, command, "command")

    def for_readers_elsewhere(self) -> "Report":
        """A copy without paths that climb out of the current folder, which the reader of a page does not know."""
        subject, skills = (", ".join(map(without_climb, each.split(", "))) for each in (self.subject, self.skills_from))
        return self.replace(subject=subject, skills_from=skills, warnings=list(map(without_climb, self.warnings)))

    @property
    def _next_sample(self) -> int:
        """The size that completes the samples so far, or else doubles them."""
        reviewers = self.run.reviewers if isinstance(self.run, ReviewRun) else ()
        samples = [each.summary.precision_estimate for each in reviewers if each.summary.pending]
        largest = max((each.sampled for each in samples if each), default=0)
        return max(largest * 2 if all(each and not each.unanswered for each in samples) else largest, _FIRST_SAMPLE)

    def failures(self) -> list[Entry]:
        """New ones first, then those that failed before too, and last the known failures that now pass."""
        failed = (entry for entry in self.entries if entry.status in ("error", "fail"))
        return sorted(failed, key=lambda each: (each.is_healed, each.outcome == "still failing" and not each.drift))

    def failures_to_show(self) -> list[Entry]:
        """When findings are the result, they already say why the change failed."""
        return [entry for entry in self.failures() if entry.status == "error" or not self.findings]

    def named_cases(self) -> list[list[Entry]]:
        """For each case that is not held out, the entry of each reviewer."""
        return entries_by_case(entry for entry in self.entries if not entry.stands_for)

    def held_out_cases(self) -> list[tuple[Entry, ...]]:
        """For each held-out case, the entry of each reviewer."""
        return list(zip(*(entry.stands_for for entry in self.entries if entry.stands_for), strict=False))

    def label(self, entry: Entry) -> str:
        """An entry's name, with its reviewer's where there are several."""
        has_several = entry.reviewer and self.entries[0].reviewer != self.entries[-1].reviewer
        return f"[{entry.reviewer}] {entry.title}" if has_several else entry.title

    def word(self, entry: Entry) -> str:
        """An entry's state, as this report words it."""
        word = self.words.get(entry.state, entry.state)
        return f"{word}, {entry.drift}" if entry.drift and entry.outcome in ("still failing", "still passing") else word

    def details(self, entry: Entry) -> Iterator[Line]:
        """Why an entry failed, in the lines that the terminal, JUnit, GitHub and pytest all use."""
        for problem in entry.advised():
            yield Line(problem.code, problem.message, "problem")
            if problem.hint:
                yield Line(problem.hint_label, problem.hint, "command" if problem.hint_is_a_command else "hint")
        if entry.is_healed:
            return
        if entry.drift:
            for title, case, remarks in entry.sides():
                yield from (Line(title, text) for text in _differences(case.worst, remarks))
        elif not self.findings:  # which are shown by themselves
            yield from (Line("said", text) for text in entry.said())
        yield from (Line(label, text) for label, text in entry.notes)
        for remark in remarks_of(entry.review) if entry.unlabelled else ():
            if remark.kind == "unlabelled":
                command = self.triage_command and f"; {self.triage_command} --accept {remark.triage_id} (or --reject)"
                yield Line("unlabelled", remark.finding.title + command, "command")

    def examples(self) -> tuple[str, list[Entry]]:
        """A title, and the worst few failed cases as one entry each. There is no title when those are all."""
        failed = entries_by_case(entry for entry in self.failures() if not entry.stands_for)
        worst = sorted(failed, key=_badness, reverse=True)[:_MOST_EXAMPLES]
        held_out = sum(any(entry.status == "fail" for entry in case) for case in self.held_out_cases())
        title = ""
        if len(failed) > len(worst) or held_out:
            of_them = f", {held_out:,} of them held out" if held_out else ""
            title = f"{plural(len(failed) + held_out, 'case')} {self.examples_of}{of_them}."
            title += " The worst:" if worst else ""
        reviewers = len({entry.reviewer for entry in self.entries})
        return title, [case[0] if len(case) == 1 else _merged(case, reviewers) for case in worst]


def _differences(result: Result, remarks: Sequence[Remark]) -> Iterator[str]:
    if isinstance(result, PlanResult):
        yield f"selected {', '.join(result.selected_ids) or 'no skill'}"
    elif not remarks:
        yield "no findings"
    for finding in (remark.finding for remark in remarks if remark.differs):
        yield clip(f"[{finding.severity}] {finding.in_full}" if finding.severity else finding.in_full, 300)


def _badness(case: Sequence[Entry]) -> tuple[bool, bool, bool, int, int, int]:
    problems = [problem for entry in case for problem in entry.problems]
    return (
        any(entry.status == "error" for entry in case),
        any(entry.outcome == "broke" for entry in case),
        any(entry.drift == "worse" for entry in case),
        sum(problem.expected is not None for problem in problems),
        len(case),
        len(problems),
    )


def _merged(case: Sequence[Entry], reviewers: int) -> Entry:
    """One entry for a case that several reviewers failed: errors first, and then what most of them got wrong."""
    defects = next(filter(None, (entry.review.expected for entry in case)), ())
    who: dict[Problem, dict[str, None]] = defaultdict(dict)
    errors, false_positives = set(), Counter[str]()
    for entry in case:
        for problem in entry.problems:
            aside = entry.side_label
            if problem.expected is not None and defects:
                aside = aside if problem.finding is None else problem.code  # the kind of near miss
                problem = Problem("missed", defects[problem.expected].title)
            elif problem.finding is not None and problem.expected is None:
                false_positives[entry.reviewer] += 1
                continue
            who[problem][f"{entry.reviewer} ({aside})" if aside else entry.reviewer] = None
            if entry.status == "error":
                errors.add(problem)
    problems = [
        problem.replace(message=f"[{_names_or_count(list(who[problem]), reviewers)}] {problem.message}")
        for problem in sorted(who, key=lambda problem: (problem not in errors, -len(who[problem])))
    ]
    if false_positives:
        counts = ", ".join(f"{name} {count:,}" for name, count in false_positives.most_common())
        problems.append(Problem("false positives", counts))
    status = min((entry.status for entry in case), key=WORST_FIRST.index)
    return Entry(case[0].name, status, source=case[0].source, problems=problems)


def _names_or_count(names: Sequence[str], out_of: int) -> str:
    if len(names) <= _MOST_REVIEWERS_NAMED:
        return ", ".join(names)
    return f"all {out_of}" if len(names) == out_of else f"{len(names)} of {out_of}"
