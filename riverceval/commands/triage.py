"""`triage`: asks whether the findings of a saved run are real defects, and saves the answers as labels."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from riverceval.commands.history import load_file_or_id
from riverceval.errors import InputError, raise_all
from riverceval.files import check_writable
from riverceval.loader.inputs import Inputs
from riverceval.loader.review_inputs import load_review_inputs
from riverceval.loader.suites.labels import save_labels
from riverceval.loader.suites.reading import CaseFilter, labels_file
from riverceval.model.case import Expected, Label, ReviewCase
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding, finding_id, line_range
from riverceval.model.record import Json, Record
from riverceval.model.results import CaseResult, by_case
from riverceval.model.run import Attachments, PlannerRun, ReviewRun
from riverceval.options import Options
from riverceval.options.groups import TriageOptions
from riverceval.redaction import hide_secrets
from riverceval.scoring.labels import Labels, Nearby, bars, outside_the_change, say_the_same
from riverceval.scoring.sampling import draw
from riverceval.secrets import hide_in_log
from riverceval.terminal import DIFF_COLOURS, choose, say, say_json, say_lines, say_styled, tell, warn
from riverceval.text import clip, plural, relative, suggest

_CONTEXT_LINES = 6
_MOST_LINES_SEARCHED = 5_000
_MESSAGE_CHARACTERS = 2_000

_NumberedLines = list[tuple[int | None, str]]


class TriagedCase:
    """A case, and what its questions share."""

    def __init__(self, case: ReviewCase, diff: Diff | None) -> None:
        self.case, self.labels = case, Labels(case.decided)
        self.diff = diff
        """The case's diff, without secrets."""
        self.labels_file = labels_file(Path(case.source.suite))
        self.change = case.change_digest()

    @cached_property
    def hunks_by_line(self) -> dict[tuple[str, int], tuple[_NumberedLines, int]]:
        """For each line of a file that the diff shows, its hunk and its position there."""
        hunks = (
            [(file.path, list(hunk.numbered())) for file in self.diff.files for hunk in file.hunks] if self.diff else []
        )
        return {(path, number): (lines, at) for path, lines in hunks for at, (number, _) in enumerate(lines) if number}


class Question(Record, eq=False):
    """Is this finding a real defect, or the known one that it matched?"""

    about: TriagedCase
    findings: list[Finding]
    """They all say the same. The first stands for the others."""
    defect: Expected | None
    """What they matched."""

    @property
    def case(self) -> ReviewCase:
        return self.about.case

    @property
    def ids(self) -> list[str]:
        return [finding_id(self.case.name, finding) for finding in self.findings]

    @property
    def label(self) -> Label | None:
        """An earlier answer. A rejection that leaves a match its credit is no answer on that match."""
        label = self.about.labels.covering(self.findings[0])
        return None if label and self.defect and not (label.is_real or bars(label, self.findings[0])) else label

    def answer(self, *, is_real: bool) -> Label:
        """The label to save. It takes the place of an earlier one that says the same."""
        case, finding, on_a_match = self.case, self.findings[0], bool(self.defect)
        if (old := self.label) and (say_the_same(old.finding, finding) or (is_real and old.is_real)):
            finding, on_a_match = old.finding, old.on_a_match
        name = case.source.name.removeprefix(f"{case.own_skill}: " if case.own_skill else "")
        label = Label(name, self.about.change, finding, is_real, on_a_match)
        self.about.labels.add(label)
        return label

    def to_json(self) -> Json:
        first = self.findings[0]
        place = {"file": first.file or None, "line": first.line, "endLine": first.end_line}
        about = {"message": first.message} | ({"matches": self.defect.to_json()} if self.defect else {})
        return {"id": self.ids[0], "alike": self.ids[1:], "case": self.case.name, **place, **about}


Answers = dict[Question, bool]
"""True for a real defect."""


class Agenda(Record):
    """All that could be asked about a run."""

    by_id: dict[str, Question]
    reviewers: list[list[CaseResult]]
    """The reviews of each reviewer."""

    def question(self, case: str, finding: Finding) -> Question | None:
        """None if its case has changed since the run."""
        return self.by_id.get(finding_id(case, _as_labelled(finding)))

    def matches(self) -> list[Question]:
        return [each for each in dict.fromkeys(self.by_id.values()) if each.defect]

    def unmatched(self) -> list[Question]:
        wanted = set(self._unmatched(outside=False))
        return [each for each in dict.fromkeys(self.by_id.values()) if each in wanted]

    def outside_change(self) -> int:
        return sum(not each.label for each in self._unmatched(outside=True))

    def _unmatched(self, *, outside: bool) -> Iterator[Question]:
        """The question of each finding that matched nothing, either in the files of its change or outside them."""
        for review in (each for reviews in self.reviewers for each in reviews if each.status != "error"):
            matched, untouched = review.matched_findings, set(review.outside_change or ())
            for at, finding in enumerate(review.findings):
                if at not in matched and (at in untouched) == outside and (each := self.question(review.name, finding)):
                    yield each

    def sample(self, size: int) -> dict[Question, int]:
        """Each question with its round, from 1. A round has one finding of each reviewer, in no telling order."""
        drawn = [
            (turn, question)
            for reviews in self.reviewers
            for turn, each in enumerate(draw(reviews)[:size], 1)
            if (question := self.question(each.case, each.finding))
        ]
        rounds: dict[Question, int] = {}
        for turn, question in sorted(drawn, key=lambda each: (each[0], each[1].ids[0])):
            rounds.setdefault(question, turn)
        return rounds


def run(options: Options, operands: list[str]) -> None:
    flags = options.triage
    if len(operands) != 1:
        raise InputError("triage takes one saved run", hint="name its file, or its id from `riverceval history`")
    if flags.sample and flags.matches:
        raise InputError("--sample and --matches ask about different findings", hint="give one, and then the other")
    agenda = _load_agenda(Path(operands[0]), options)
    answers = _answers_from_flags(agenda, flags)
    rounds = agenda.sample(flags.sample) if flags.sample else {}
    questions = list(rounds) if flags.sample else agenda.matches() if flags.matches else agenda.unmatched()
    # The size is saved before any answer, so that which questions get one cannot shape the sample.
    _save(answers, rounds, flags.sample)
    unanswered = [each for each in questions if not each.label]
    visible = [each for each in unanswered if options.output.show_held_out or not each.case.held_out]
    hidden = len(unanswered) - len(visible)
    if options.output.stdout == "json":
        say_json({"kind": "triage", "open": [each.to_json() for each in visible], "heldOut": hidden})
        return
    if not answers and sys.stdin.isatty() and sys.stdout.isatty():
        answers = _ask(visible, rounds)
    elif not answers:
        for question in visible:
            _show(question, question.ids[0])
    say_lines(_summary(agenda, answers, sum(not each.label for each in visible), hidden, flags, operands[0]))


def _load_agenda(path: Path, options: Options) -> Agenda:
    """The questions of a saved run, for those of its cases that have not changed since."""
    run_name, saved = load_file_or_id(path)
    if not isinstance(saved, ReviewRun) or saved.meta.command == "review":
        cause = "is a review of one change, which has no answer key to add to"
        if isinstance(saved, PlannerRun):
            cause = "is a planner run, which has no findings"
        raise InputError(cause, file=path, hint="name a run of eval or fixtures")
    cases = _unchanged_cases(saved, run_name, options)
    diffs = {name: case.diff for name, case in cases.items() if case.diff}
    safe, shown = hide_secrets(saved, Attachments(diffs=diffs), options.secrets())  # an older version did not
    assert isinstance(safe, ReviewRun)
    by_id = {
        id: question
        for name, own in _reviews_with_findings(safe, run_name).items()
        if name in cases
        for question in _questions_about(TriagedCase(cases[name], shown.diffs.get(name)), own)
        for id in question.ids
    }
    return Agenda(by_id, [[_with_outside(each, diffs.get(each.name)) for each in own.cases] for own in safe.reviewers])


def _unchanged_cases(saved: ReviewRun, run_name: str, options: Options) -> dict[str, ReviewCase]:
    """The cases that got findings, by name. Those that have changed since are left out, with a warning."""
    reviews = _reviews_with_findings(saved, run_name)
    for may_clone in (False, True):  # a run of hosted bots has cloned nothing, and knows its cases without their diffs
        inputs = _load_suites(saved, run_name, options, may_clone=may_clone)
        cases = {case.name: case for case in inputs.cases}
        stale = [name for name in reviews if name not in cases or _has_changed(cases[name], reviews[name])]
        if all(cases[name].diff or not cases[name].repository for name in stale if name in cases):
            break
    warn(warning for suite in inputs.suites for warning in suite.warnings)
    if stale:
        changed = f"{plural(len(stale), 'case')} changed or went since the run"
        tell("warning", f'{changed}, such as "{clip(stale[0], 100)}"; run it again for those')
    for name in stale:
        del reviews[name]
    return {name: cases[name] for name in reviews}


def _with_outside(review: CaseResult, diff: Diff | None) -> CaseResult:
    """A run marks the findings outside the change only in partial cases, and an older run in none."""
    return review.replace(outside_change=tuple(outside_the_change(diff, review.findings))) if diff else review


def _reviews_with_findings(saved: ReviewRun, run_name: str) -> dict[str, list[CaseResult]]:
    """By case. Errors are left out, because their findings were never matched."""
    reviews = [
        each for reviewer in saved.reviewers for each in reviewer.cases if each.findings and each.status != "error"
    ]
    if any(review.matches is None for review in reviews):
        hint = "make it again with --out; recordings spare the calls"
        raise InputError("is too old to say which findings matched", file=run_name, hint=hint)
    return by_case(reviews)


def _load_suites(saved: ReviewRun, run_name: str, options: Options, *, may_clone: bool) -> Inputs[ReviewCase]:
    suites, folders = [Path(suite) for suite in saved.meta.suites], options.skills.folders
    try:
        inputs = load_review_inputs(suites, [folders], CaseFilter(may_clone=may_clone), standing=folders)
    except InputError as error:
        hint = "triage takes a run of eval or fixtures, from the folder where that run was made"
        raise InputError(f"its suite cannot be read: {error.errors[0].headline}", file=run_name, hint=hint) from None
    raise_all(inputs.errors)
    return inputs


def _has_changed(case: ReviewCase, reviews: Sequence[CaseResult]) -> bool:
    digest = case.change_digest()
    return any(review.change and review.change != digest for review in reviews)


def _questions_about(case: TriagedCase, reviews: Sequence[CaseResult]) -> list[Question]:
    defects: dict[Finding, Expected | None] = {
        _as_labelled(each): None for review in reviews for each in review.findings
    }
    for review in reviews:
        for match in review.matches or ():
            if match.finding is not None:
                defects[_as_labelled(review.findings[match.finding])] = review.expected[match.expected]
    questions, asked = [], Nearby[Question]()
    # Sorted, so that their order gives no reviewer away.
    for finding in sorted(defects, key=lambda each: (each.file, each.line or 0, each.end_line or 0, each.message)):
        label, nearby = case.labels.covering(finding), asked.around(finding)
        alike = (each for each in nearby if each.defect == defects[finding] and say_the_same(each.findings[0], finding))
        if question := next((each for each in alike if case.labels.covering(each.findings[0]) == label), None):
            question.findings.append(finding)
        else:
            asked.add(finding, question := Question(case, [finding], defects[finding]))
            questions.append(question)
    return questions


def _as_labelled(finding: Finding) -> Finding:
    """With only its place and message, which is all that a label keeps."""
    return Finding(finding.file, *line_range(finding.line, finding.end_line), message=finding.message)


def _answers_from_flags(agenda: Agenda, flags: TriageOptions) -> Answers:
    """What --accept and --reject say. One wrong id refuses them all."""
    by_id = agenda.by_id
    answers: Answers = {}
    first_ids: dict[Question, str] = {}
    errors = []
    for ids, is_real in (flags.accept, True), (flags.reject, False):
        for id in map(str.lower, ids):
            if id not in by_id:
                hint = suggest(id, by_id) or "triage lists the ids when it gets no --accept or --reject"
                errors.append(InputError(f'no finding of this run has the id "{id}"', hint=hint))
                continue
            first_id = first_ids.setdefault(by_id[id], id)
            if answers.setdefault(by_id[id], is_real) != is_real:
                who = f"{id} is" if first_id == id else f"{first_id} and {id} say the same, and are"
                errors.append(InputError(f"{who} both accepted and rejected", hint="keep one of the two"))
    raise_all(errors)
    return answers


def _save(answers: Answers, sampled: Iterable[Question] = (), sample_size: int | None = None) -> None:
    """Write the answers as labels, and note the sample's size in the labels file of each sampled question."""
    labels: dict[Path, dict[object, Label]] = {each.about.labels_file: {} for each in (*answers, *sampled)}
    for file in labels:
        check_writable(file)
    for question, is_real in answers.items():
        label = question.answer(is_real=is_real)
        labels[question.about.labels_file][label.case, label.finding] = label
    for file, own in labels.items():
        save_labels(file, list(own.values()), sample_size)


def _ask(questions: Sequence[Question], rounds: dict[Question, int]) -> Answers:
    """Each answer is saved at once, so that Ctrl-C loses none."""
    answers = {}
    for number, question in enumerate(questions, 1):
        if question.label:  # an answer since the start covers it
            continue
        _show(question, f"{number} of {len(questions)}")
        prompt = "Is it that defect?" if question.defect else "A real defect?"
        answer = "quit"  # as Ctrl-C leaves it
        try:
            answer = choose(f"{prompt} [y]es, [n]o, [s]kip or [q]uit: ", ("yes", "no", "skip", "quit"))
            say("\n")
        finally:
            if answer == "quit" and rounds:  # the rounds so far are a sample too
                _save({}, rounds, rounds[question] - 1)
        if answer == "quit":
            break
        if answer != "skip":
            answers[question] = answer == "yes"
            _save({question: answers[question]})
    return answers


def _show(question: Question, title: str) -> None:
    say_styled(f"{title}  {question.case.name}", "bold")
    _show_diff_around(question.findings[0], question.about)
    for index, (finding, id) in enumerate(zip(question.findings, question.ids, strict=True)):
        own_id = f"  [{id}]" if index else ""
        say_styled(f"  {finding.place}: {clip(finding.message, _MESSAGE_CHARACTERS)}{own_id}")
    if defect := question.defect:
        say_styled(f"  it matched: {defect.place} {clip(hide_in_log(defect.summary or ''), _MESSAGE_CHARACTERS)}")
    for defect in () if question.defect else (question.case.expected or ())[:5]:
        say_styled(f"  known already: {defect.place} {clip(hide_in_log(defect.summary or ''), 160)}", "dim")
    say("\n")


def _show_diff_around(finding: Finding, case: TriagedCase) -> None:
    if not (case.diff and finding.line):
        return
    flagged = range(finding.line, (finding.end_line or 0) + 1)
    shown = (case.hunks_by_line.get((finding.file, number)) for number in flagged[:_MOST_LINES_SEARCHED])
    lines, at = next(filter(None, shown), ([], 0))
    for number, text in lines[max(at - _CONTEXT_LINES, 0) : at + _CONTEXT_LINES + 1]:
        mark = ">" if number and number in flagged else " "
        say_styled(f"  {mark} {number or '':>5} {clip(text.expandtabs(4), 200)}", DIFF_COLOURS.get(text[0], ""))
    if not lines:
        say_styled("  (the diff does not show that line)")


def _summary(
    agenda: Agenda, answers: Answers, still_open: int, hidden: int, flags: TriageOptions, run_name: str
) -> Iterator[str]:
    command = f"riverceval triage {shlex.quote(run_name)}"
    if answers:
        accepted = sum(answers.values())
        files = ", ".join(map(relative, dict.fromkeys(question.about.labels_file for question in answers)))
        yield f"{accepted:,} accepted and {len(answers) - accepted:,} rejected, in {files}"
        yield "Run the suite again to score with them. With --recordings, no reviewer is called."
    what = (
        "left to label in the sample" if flags.sample else "with a match to check" if flags.matches else "left to label"
    )
    more = f", and {hidden:,} in held-out cases, which --show-held-out adds" if hidden else ""
    yield f"{plural(still_open, 'finding')} {what}{more}"
    if flags.sample and not any(map(draw, agenda.reviewers)):
        yield "A sample is drawn from the unlabelled findings of partial cases, and this run has none."
    if outside := agenda.outside_change():
        yield f"Not asked about: {plural(outside, 'finding')} in files that the change did not touch"
    if not flags.matches and (matches := sum(not each.label for each in agenda.matches())):
        yield f"{plural(matches, 'finding')} matched a known defect. To reject a lucky one: {command} --matches"
    if still_open and not answers:
        yield f"Next: {command} --accept ID --reject ID"
