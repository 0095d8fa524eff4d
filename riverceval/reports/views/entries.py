"""Turns the results of a review run into entries, and says what became of each defect and each finding."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from riverceval.model.diff import Diff
from riverceval.model.finding import finding_id
from riverceval.model.results import CaseResult, Result, by_case, worst_repeat
from riverceval.model.run import ReviewerResult, ReviewRun
from riverceval.reports.report import Defect, Entry, Marks, Remark, RemarkKind

_WHY_SKIPPED = {"only-a-rubric": "it has only a rubric", "no-rules": "its skill has no rules to run"}
_NOT_IN_THE_ANSWER_KEY = ("unexpected", "off-diff")
_SURELY_THE_DEFECT = ("low-severity", "missing-phrase")
"""Accepting such a near miss would put its defect into the answer key twice."""


def entries_of(reviewer: ReviewerResult, run: ReviewRun, diffs: Mapping[str, Diff]) -> list[Entry]:
    """An entry for each case, and then one for each error in the further calls of `--against` or `--ablate`."""
    entries = [case_entry(reviewer.name, repeats, diffs.get(name)) for name, repeats in by_case(reviewer.cases).items()]
    if side := run.side:
        for name, (*_, last) in by_case(side.errors.get(reviewer.name, ())).items():
            entries.append(
                Entry(name, "error", reviewer.name, last.source or None, last.problems, side_label=side.label)
            )
    return entries


def case_entry(reviewer: str, repeats: Sequence[CaseResult], diff: Diff | None) -> Entry:
    """A case is shown by its worst repeat."""
    result = worst_repeat(repeats)
    return Entry(
        name=result.name,
        status=result.status,
        reviewer=reviewer,
        source=result.source or None,
        problems=result.problems,
        notes=tuple(_notes(result, repeats)),
        said=partial(_said, result),
        marks=partial(_marks, result),
        diff=diff,
        unlabelled=result.counts.unlabelled,
        duration_ms=result.duration_ms,
        stats=result.stats,
    )


def repeats_passed(repeats: Sequence[Result]) -> str:
    return f"passed {sum(result.status == 'pass' for result in repeats)} of {len(repeats)} repeats"


def _notes(result: CaseResult, repeats: Sequence[CaseResult]) -> Iterator[tuple[str, str]]:
    if len(repeats) > 1:
        yield "repeats", repeats_passed(repeats)
    if result.skipped_for:
        yield "skipped", _WHY_SKIPPED[result.skipped_for]
    if result.status == "known-failure":
        yield "known failure", result.known_failure or ""
    for ruling in result.rubric or ():
        if ruling.holds:
            yield "rubric holds", f"{ruling.text} ({ruling.reason})" if ruling.reason else ruling.text
    if result.ending:
        yield "ended", result.ending


def _said(result: CaseResult) -> list[str]:
    if not result.findings:
        return ["nothing"] if result.status == "fail" and not result.rubric else []
    # When a case has only missed or over-reported, the findings that matched are beside the point.
    only_matching = result.problems and all(
        each.expected is not None or each.finding is not None for each in result.problems
    )
    matched = {match.finding for match in result.matches or ()} if only_matching else set()
    return [finding.in_full for index, finding in enumerate(result.findings) if index not in matched]


def _marks(result: CaseResult) -> Marks:
    return Marks(list(_defects(result)), list(remarks_of(result)), result.silent_on or ())


def _defects(result: CaseResult) -> Iterator[Defect]:
    found = {match.expected for match in result.matches or ()}
    problems = {problem.expected: problem for problem in result.problems}
    for index, expected in enumerate(result.expected):
        problem = problems.get(index)
        if index in found:
            yield Defect(expected, "found")
        elif problem and problem.finding is not None:
            yield Defect(expected, "near")
        elif result.counts.missed:
            yield Defect(expected, "missed", problem.reason if problem else "the reviewer failed")
        else:
            yield Defect(expected, "unjudged")


def remarks_of(result: CaseResult) -> Iterator[Remark]:
    """Each finding of a review, with how it was judged."""
    matches = {match.finding: match for match in result.matches or ()}
    problems = {problem.finding: problem for problem in result.problems}
    unlabelled, otherwise = set(result.unlabelled or ()), _kind_without_a_problem(result)
    for index, finding in enumerate(result.findings):
        # As triage works it out, which differs from `finding.id` where the history has hidden a secret.
        problem, id = problems.get(index), finding_id(result.name, finding)
        if match := matches.get(index):
            yield Remark(finding, "matched", match.expected, match.reason)
        elif problem is None:
            yield Remark(finding, otherwise, triage_id=id if otherwise == "unlabelled" else "")
        elif problem.expected is not None:
            is_open = index in unlabelled and problem.code not in _SURELY_THE_DEFECT
            yield Remark(finding, "near", problem.expected, problem.reason, problem.hint, id if is_open else "")
        else:
            yield Remark(
                finding,
                "duplicate" if problem.code == "duplicate" else "wrong",
                why=f"it {problem.reason}" if problem.reason and problem.code != "unexpected" else "",
                triage_id=id if problem.code in _NOT_IN_THE_ANSWER_KEY else "",
            )


def _kind_without_a_problem(result: CaseResult) -> RemarkKind:
    """The kind of a finding that has neither a match nor a problem of its own."""
    if result.matches is None:
        return "unjudged"
    if result.counts.unlabelled:
        return "unlabelled"
    return "wrong" if result.counts.false_positives else "unjudged"
