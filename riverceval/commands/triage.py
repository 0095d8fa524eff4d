"""`triage`: the findings of a saved run that matched nothing, as questions, and the answers as labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from riverceval.commands.history import load_file_or_id
from riverceval.errors import InputError, raise_all
from riverceval.files import check_writable
from riverceval.loader.inputs import Inputs, load_review_inputs
from riverceval.loader.suites.labels import save_label
from riverceval.loader.suites.reading import CaseFilter, labels_file
from riverceval.model.case import Label, ReviewCase
from riverceval.model.finding import Finding, finding_id, line_range, same_finding
from riverceval.model.record import Record
from riverceval.model.results import CaseResult, by_case
from riverceval.model.run import PlannerRun, ReviewRun
from riverceval.options import DEFAULT_CASES, Options
from riverceval.terms import say_the_same
from riverceval.text import clip, plural, suggest


class Question(Record):
    case: ReviewCase
    findings: list[Finding]
    """They say the same. The first stands for them all."""
    label: Label | None = None
    """An earlier decision on them."""

    @property
    def ids(self) -> list[str]:
        return [finding_id(self.case.name, finding) for finding in self.findings]

    @property
    def file(self) -> Path:
        return labels_file(Path(self.case.source.suite))


class Triage(Record):
    questions: list[Question]
    warnings: list[str]

    def still_open(self, *, held_out: bool) -> list[Question]:
        return [each for each in self.questions if not each.label and (held_out or not each.case.held_out)]


def open_triage(path: Path, options: Options) -> Triage:
    name_of_run, run = load_file_or_id(path)
    if not isinstance(run, ReviewRun) or run.meta.command == "review":
        cause = "is a review of one change, which has no answer key to add to"
        if isinstance(run, PlannerRun):
            cause = "is a planner run, which has no findings"
        raise InputError(cause, file=path, hint="name a run of eval or fixtures")
    reviews = _reviews_with_findings(run, name_of_run)
    for may_clone in (False, True):  # a run of hosted bots has cloned nothing, and knows its cases without their diffs
        inputs = _suites_of(run, name_of_run, options, may_clone=may_clone)
        cases = {case.name: case for case in inputs.cases}
        stale = [name for name in reviews if not _is_unchanged(cases.get(name), reviews[name])]
        if all(cases[name].diff or not cases[name].repository for name in stale if name in cases):
            break
    current = reviews.keys() - stale
    questions = [each for name in reviews if name in current for each in _questions(cases[name], reviews[name])]
    warnings = [warning for suite in inputs.suites for warning in suite.warnings]
    if stale:
        example = f'such as "{clip(stale[0], 100)}"'
        warnings.append(
            f"{plural(len(stale), 'case')} changed or went since the run, {example}; run it again for those"
        )
    return Triage(questions, warnings)


def _suites_of(run: ReviewRun, name_of_run: str, options: Options, *, may_clone: bool) -> Inputs[ReviewCase]:
    suites = [Path(suite) for suite in run.meta.suites]
    try:
        inputs = load_review_inputs(suites, DEFAULT_CASES, [options.skills.folders], CaseFilter(may_clone=may_clone))
    except InputError as error:
        hint = "triage takes a run of eval or fixtures, from the folder where that run was made"
        raise InputError(f"its suite cannot be read: {error.errors[0].headline}", file=name_of_run, hint=hint) from None
    raise_all(inputs.errors)
    return inputs


def _is_unchanged(case: ReviewCase | None, reviews: Sequence[CaseResult]) -> bool:
    digest = case and case.change_digest()
    return case is not None and all((each.change or digest) == digest for each in reviews)


def find_questions(triage: Triage, accept: Sequence[str], reject: Sequence[str]) -> list[tuple[Question, bool]]:
    """Each with whether it is a real defect. Nothing is decided unless every id is sound."""
    by_id = {id: index for index, question in enumerate(triage.questions) for id in question.ids}
    decisions: dict[int, tuple[str, bool]] = {}
    errors = []
    for id, is_real in (*((id.lower(), True) for id in accept), *((id.lower(), False) for id in reject)):
        if id not in by_id:
            hint = suggest(id, by_id) or "triage lists the ids when it gets no --accept or --reject"
            errors.append(InputError(f'no unmatched finding of this run has the id "{id}"', hint=hint))
        elif (other := decisions.setdefault(by_id[id], (id, is_real)))[1] != is_real:
            who = f"{id} is" if other[0] == id else f"{other[0]} and {id} say the same, and are"
            errors.append(InputError(f"{who} both accepted and rejected", hint="keep one of the two"))
    raise_all(errors)
    for file in {triage.questions[index].file for index in decisions}:
        check_writable(file)
    return [(triage.questions[index], is_real) for index, (_, is_real) in decisions.items()]


def decide(question: Question, *, is_real: bool) -> None:
    case = question.case
    name = case.source.name.removeprefix(f"{case.own_skill}: " if case.own_skill else "")
    finding = question.label.finding if question.label else question.findings[0]
    save_label(question.file, Label(name, case.change_digest(), finding, is_real))


def _reviews_with_findings(run: ReviewRun, name_of_run: str) -> dict[str, list[CaseResult]]:
    """By case. An error's findings were never matched, so they are not among them."""
    reviews = [
        each for reviewer in run.reviewers for each in reviewer.cases if each.findings and each.status != "error"
    ]
    if any(review.matches is None for review in reviews):
        hint = "make it again with --out; recordings spare the calls"
        raise InputError("is too old to say which findings matched", file=name_of_run, hint=hint)
    return by_case(reviews)


def _questions(case: ReviewCase, reviews: Sequence[CaseResult]) -> list[Question]:
    questions = [Question(case, [label.finding], label) for label in case.decided]
    # In an order of their own, which gives no reviewer away.
    unmatched = sorted({each for review in reviews for each in _unmatched(review)}, key=_order)
    for finding in unmatched:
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


def _order(finding: Finding) -> tuple[str, int, int, str]:
    return finding.file, finding.line or 0, finding.end_line or 0, finding.message
