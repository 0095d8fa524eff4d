"""`triage`: asks whether each unmatched finding of a saved run is a real defect, and saves the answers as labels."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from riverceval.colour import paint, wants_colour
from riverceval.commands.history import load_file_or_id
from riverceval.errors import InputError, raise_all
from riverceval.files import check_writable
from riverceval.loader.inputs import Inputs, load_review_inputs
from riverceval.loader.suites.labels import save_label
from riverceval.loader.suites.reading import CaseFilter, labels_file
from riverceval.model.case import Label, ReviewCase
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding, finding_id, line_range, same_finding
from riverceval.model.record import Json, Record
from riverceval.model.results import CaseResult, by_case
from riverceval.model.run import Attachments, PlannerRun, ReviewRun
from riverceval.options import Options, TriageOptions
from riverceval.redaction import hide_secrets
from riverceval.reports.escaping import printable, without_commands
from riverceval.secrets import hide_in_log
from riverceval.terminal import say, say_json, say_lines, tell, warn
from riverceval.terms import say_the_same
from riverceval.text import clip, plural, relative, suggest

_CONTEXT_LINES = 6
_MESSAGE_CHARACTERS = 2_000
_ANSWERS = ("y", "yes", "n", "no", "s", "skip", "q", "quit")
_DIFF_COLOURS = {"+": "green", "-": "red"}


class Question(Record, eq=False):
    """Is this finding a real defect?"""

    case: ReviewCase
    findings: list[Finding]
    """They all say the same. The first stands for the others."""
    label: Label | None = None
    """An earlier answer."""
    diff: Diff | None = None
    """The case's, without secrets."""

    @property
    def ids(self) -> list[str]:
        return [finding_id(self.case.name, finding) for finding in self.findings]

    @property
    def labels_file(self) -> Path:
        return labels_file(Path(self.case.source.suite))

    def save_answer(self, *, is_real: bool) -> None:
        case = self.case
        name = case.source.name.removeprefix(f"{case.own_skill}: " if case.own_skill else "")
        save_label(self.labels_file, Label(name, case.change_digest(), self.findings[0], is_real))

    def to_json(self) -> Json:
        first = self.findings[0]
        place = {"file": first.file or None, "line": first.line, "endLine": first.end_line}
        return {"id": self.ids[0], "alike": self.ids[1:], "case": self.case.name, **place, "message": first.message}


Answers = dict[Question, bool]
"""True for a real defect."""


def run(options: Options, operands: list[str]) -> None:
    if len(operands) != 1:
        raise InputError("triage takes one saved run", hint="name its file, or its id from `riverceval history`")
    questions = _load_questions(Path(operands[0]), options)
    unlabelled = [each for each in questions if not each.label]
    visible = [each for each in unlabelled if options.output.show_held_out or not each.case.held_out]
    hidden = len(unlabelled) - len(visible)
    answers = _answers_from_flags(questions, options.triage)
    for question, is_real in answers.items():
        question.save_answer(is_real=is_real)
    if options.output.stdout == "json":
        still_open = [each.to_json() for each in visible if each not in answers]
        say_json({"kind": "triage", "open": still_open, "heldOut": hidden})
        return
    if not answers and sys.stdin.isatty() and sys.stdout.isatty():
        answers = _ask(visible)
    elif not answers:
        for question in visible:
            _show(question, question.ids[0])
    say_lines(_summary(answers, sum(each not in answers for each in visible), hidden, operands[0]))


def _load_questions(path: Path, options: Options) -> list[Question]:
    """The questions of a saved run, for those of its cases that have not changed since."""
    run_name, saved = load_file_or_id(path)
    if not isinstance(saved, ReviewRun) or saved.meta.command == "review":
        cause = "is a review of one change, which has no answer key to add to"
        if isinstance(saved, PlannerRun):
            cause = "is a planner run, which has no findings"
        raise InputError(cause, file=path, hint="name a run of eval or fixtures")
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
    diffs = {name: diff for name in reviews if (diff := cases[name].diff)}
    safe, shown = hide_secrets(saved, Attachments(diffs=diffs), options.secrets())  # an older version did not
    assert isinstance(safe, ReviewRun)
    return [
        question.replace(diff=shown.diffs.get(name))
        for name, own in _reviews_with_findings(safe, run_name).items()
        if name in reviews
        for question in _questions_about(cases[name], own)
    ]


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


def _questions_about(case: ReviewCase, reviews: Sequence[CaseResult]) -> list[Question]:
    questions = [Question(case, [label.finding], label) for label in case.decided]
    unmatched = {finding for review in reviews for finding in _unmatched(review)}
    # Sorted, so that their order gives no reviewer away.
    for finding in sorted(unmatched, key=lambda each: (each.file, each.line or 0, each.end_line or 0, each.message)):
        if any(same_finding(finding, each) for question in questions for each in question.findings):
            continue
        if alike := next((each for each in questions if say_the_same(each.findings[0], finding)), None):
            alike.findings.append(finding)
        else:
            questions.append(Question(case, [finding]))
    return questions


def _unmatched(review: CaseResult) -> Iterator[Finding]:
    """With only their places and messages, which is all that a label keeps."""
    matched = {match.finding for match in review.matches or ()}
    for index, each in enumerate(review.findings):
        if index not in matched:
            yield Finding(each.file, *line_range(each.line, each.end_line), message=each.message)


def _answers_from_flags(questions: Sequence[Question], flags: TriageOptions) -> Answers:
    """What --accept and --reject say. One wrong id refuses them all."""
    by_id = {id: question for question in questions for id in question.ids}
    answers: Answers = {}
    first_ids: dict[Question, str] = {}
    errors = []
    for ids, is_real in (flags.accept, True), (flags.reject, False):
        for id in map(str.lower, ids):
            if id not in by_id:
                hint = suggest(id, by_id) or "triage lists the ids when it gets no --accept or --reject"
                errors.append(InputError(f'no unmatched finding of this run has the id "{id}"', hint=hint))
                continue
            first_id = first_ids.setdefault(by_id[id], id)
            if answers.setdefault(by_id[id], is_real) != is_real:
                who = f"{id} is" if first_id == id else f"{first_id} and {id} say the same, and are"
                errors.append(InputError(f"{who} both accepted and rejected", hint="keep one of the two"))
    raise_all(errors)
    for file in {question.labels_file for question in answers}:
        check_writable(file)
    return answers


def _ask(questions: Sequence[Question]) -> Answers:
    """Each answer is saved at once, so that Ctrl-C loses none."""
    answers = {}
    for number, question in enumerate(questions, 1):
        _show(question, f"{number} of {len(questions)}")
        answer = ""
        while answer not in _ANSWERS:
            say("A real defect? [y]es, [n]o, [s]kip or [q]uit: ")
            answer = (sys.stdin.buffer.readline() or b"quit").decode(errors="replace").strip().lower()
        say("\n")
        if answer[0] == "q":
            break
        if answer[0] != "s":
            answers[question] = answer[0] == "y"
            question.save_answer(is_real=answers[question])
    return answers


def _show(question: Question, title: str) -> None:
    _print(f"{title}  {question.case.name}", "bold")
    _show_diff_around(question.findings[0], question.diff)
    for index, (finding, id) in enumerate(zip(question.findings, question.ids, strict=True)):
        _print(f"  {finding.place}: {clip(finding.message, _MESSAGE_CHARACTERS)}" + (f"  [{id}]" if index else ""))
    for defect in (question.case.expected or ())[:5]:
        _print(f"  known already: {defect.place} {clip(hide_in_log(defect.summary or ''), 160)}", "dim")
    say("\n")


def _show_diff_around(finding: Finding, diff: Diff | None) -> None:
    if not (diff and finding.line):
        return
    flagged_numbers = range(finding.line, (finding.end_line or 0) + 1)
    for hunk in (hunk for file in diff.files if file.path == finding.file for hunk in file.hunks):
        lines = list(hunk.numbered())
        flagged = [index for index, (number, _) in enumerate(lines) if number and number in flagged_numbers]
        if flagged:
            for number, text in lines[max(flagged[0] - _CONTEXT_LINES, 0) : flagged[0] + _CONTEXT_LINES + 1]:
                mark = ">" if number and number in flagged_numbers else " "
                _print(f"  {mark} {number or '':>5} {clip(text.expandtabs(4), 200)}", _DIFF_COLOURS.get(text[0], ""))
            return
    _print("  (the diff does not show that line)")


def _print(line: str, style: str = "") -> None:
    """Unlike `say_lines`, this keeps the indentation of code that a message quotes."""
    line = without_commands(printable(line).replace("\n", " "))
    say(paint(line, style if wants_colour(sys.stdout) else "") + "\n")


def _summary(answers: Answers, still_open: int, hidden: int, run_name: str) -> Iterator[str]:
    if answers:
        accepted = sum(answers.values())
        files = ", ".join(dict.fromkeys(relative(question.labels_file) for question in answers))
        yield f"{accepted:,} accepted and {len(answers) - accepted:,} rejected, in {files}"
        yield "Run the suite again to score with them. With --recordings, no reviewer is called."
    more = f", and {hidden:,} in held-out cases, which --show-held-out adds" if hidden else ""
    yield f"{plural(still_open, 'finding')} left to label{more}"
    if still_open and not answers:
        yield f"Next: riverceval triage {shlex.quote(run_name)} --accept ID --reject ID"
