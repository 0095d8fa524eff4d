"""The entries of a report, and what became of each defect and each finding in a review."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import UNSET

from riverceval.model.diff import Diff
from riverceval.model.finding import Finding, finding_id
from riverceval.model.record import Record
from riverceval.model.reply import NO_STATS, Stats
from riverceval.model.results import (
    KNOWN_FAILURE_PASSES,
    SKILL_NOT_USED,
    CaseResult,
    CaseStatus,
    Location,
    Problem,
    Result,
)
from riverceval.reports.hints import what_to_try
from riverceval.scoring.cases import CaseScore

UNCOMPARED = "not compared"
"""The outcome of a case that a comparison left out."""
HEALED = "now passes"
"""The state of a known failure that passes. It fails the run until its mark is removed, but it has not failed."""
_NO_REVIEW = CaseResult(name="", status="skipped")
_NOT_IN_THE_ANSWER_KEY = ("unexpected", "off-diff")
_SURELY_THE_DEFECT = ("low-severity", "missing-phrase")
"""Accepting such a near miss would put its defect into the answer key twice."""

RemarkKind = Literal["matched", "near", "duplicate", "wrong", "unlabelled", "unjudged"]


class Remark(Record):
    """A finding, and how it was judged."""

    finding: Finding
    kind: RemarkKind
    defect: int | None = None
    """The position of the defect that it matched, nearly matched or repeats."""
    why: str = ""
    advice: str = ""
    triage_id: str = ""
    """Set when `triage` could settle whether it is right."""
    differs: bool = False
    """The other side of a comparison has no such finding."""


class Entry(Record):
    """One reviewer on one case, or anything else that passes or fails by itself, such as a mutant."""

    name: str
    status: CaseStatus
    reviewer: str = ""
    source: Location | None = None
    problems: Sequence[Problem] = ()
    notes: Sequence[tuple[str, str]] = ()
    """Each a label and its text."""
    review: CaseResult = _NO_REVIEW
    """The review whose defects and findings it shows."""
    diff: Diff | None = None
    unlabelled: int = 0
    duration_ms: int | None = None
    stats: Stats = NO_STATS
    ranking: Sequence[tuple[str, str]] = ()
    """The skills that a planner selected, in order, each with its reason."""
    left_out: Callable[[], Sequence[tuple[str, str]]] = tuple
    """Each skill that is not in the ranking, and why. Finding that out is slow, and few reports show it."""
    outcome: str = ""
    """In a comparison: "broke", "fixed", "still failing", "still passing" or UNCOMPARED."""
    drift: Literal["", "worse", "better"] = ""
    compared: Sequence[tuple[str, CaseScore]] = ()
    """The case in the two runs that were compared, each under its title."""
    side_label: str = ""
    """Set for a further review of the case, such as "at main"."""
    weight: int = 1
    """How many mutants it sums up."""
    stands_for: Sequence["Entry"] = ()
    """The held-out cases that it sums up."""

    @property
    def title(self) -> str:
        says_so = self.name.endswith(f"{self.side_label})")  # a ref's own version of a case
        return f"{self.name} ({self.side_label})" if self.side_label and not says_so else self.name

    @property
    def latest_review(self) -> CaseResult:
        """Its `review`. The entries of `compare` have none, and get the later one of the two that were compared."""
        later = self.compared[-1][1].worst if self.compared and self.review is _NO_REVIEW else None
        return later if isinstance(later, CaseResult) else self.review

    @property
    def is_healed(self) -> bool:
        return any(problem.code == KNOWN_FAILURE_PASSES for problem in self.problems)

    @property
    def state(self) -> str:
        """Its outcome in a comparison, and else its status."""
        return self.outcome or (HEALED if self.is_healed else self.status)

    @property
    def status_word(self) -> str:
        return (HEALED if self.is_healed else self.status).upper()

    def advised(self) -> Iterator[Problem]:
        """Its problems. In a failed case, the first of each kind that has no hint of its own gets a general one."""
        given = set()
        for problem in self.problems:
            if self.status == "fail" and not problem.hint:
                hint = what_to_try(problem.code, self.latest_review.skills, got_worse=self.drift == "worse")
                problem = problem if hint in given else problem.replace(hint=hint)
                given.add(hint)
            yield problem

    def said(self) -> list[str]:
        """The findings that bear on the outcome, in words."""
        review = self.review
        if not review.findings:
            was_asked = all(each.code != SKILL_NOT_USED for each in review.problems)
            return ["nothing"] if review.status == "fail" and was_asked and not review.rubric else []
        # When a case has only missed or over-reported, the findings that matched are beside the point.
        only_matching = review.problems and all(
            each.expected is not None or each.finding is not None for each in review.problems
        )
        matched = review.matched_findings if only_matching else set()
        return [finding.in_full for index, finding in enumerate(review.findings) if index not in matched]

    def sides(self) -> list[tuple[str, CaseScore, list[Remark]]]:
        """Both of `compared` with their findings, of which those that the other side lacks are marked."""
        if not self.compared:
            return []
        before, after = (list(remarks_of(case.worst)) for _, case in self.compared)
        # A model words everything anew, which is news only when nothing else has changed.
        identity = _wording if set(map(_gist, before)) == set(map(_gist, after)) else _gist
        shared = set(map(identity, before)) & set(map(identity, after))
        return [
            (title, case, [each.replace(differs=identity(each) not in shared) for each in remarks])
            for (title, case), remarks in zip(self.compared, (before, after), strict=True)
        ]


def _gist(remark: Remark) -> object:
    return remark.defect if remark.kind == "matched" else (remark.kind, remark.finding.title)


def _wording(remark: Remark) -> object:
    """All of the finding that a side shows."""
    return remark.finding.replace(confidence=None, id=UNSET)


def entries_by_case(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Group the reviewers' entries for each case. One without a reviewer stands alone: two mutants may share a name."""
    cases: dict[str | int, list[Entry]] = defaultdict(list)
    for position, entry in enumerate(entries):
        cases[entry.name if entry.reviewer else position].append(entry)
    return list(cases.values())


def repeats_passed(repeats: Sequence[Result]) -> str:
    return f"passed {sum(result.meets_its_checks for result in repeats)} of {len(repeats)} repeats"


def passed_or_failed(case: CaseScore) -> str:
    if len(case.repeats) == 1:
        return "passed" if case.passes else "failed"
    return repeats_passed(case.repeats)


def defect_outcomes(review: CaseResult) -> Iterator[tuple[Literal["found", "near", "missed", "unjudged"], str]]:
    """What became of each known defect, and why one was missed."""
    not_found = set(review.not_found)
    problems = {problem.expected: problem for problem in review.problems}
    for index in range(len(review.expected)):
        problem = problems.get(index)
        if index not in not_found:
            yield "found", ""
        elif problem and problem.finding is not None:
            yield "near", ""
        elif review.counts.missed:
            yield "missed", problem.reason if problem else "the reviewer failed"
        else:
            yield "unjudged", ""


def remarks_of(result: Result) -> Iterator[Remark]:
    """Each finding of a review, with how it was judged."""
    if not isinstance(result, CaseResult):
        return
    matches = {match.finding: match for match in result.matches or ()}
    problems = {problem.finding: problem for problem in result.problems}
    unlabelled, otherwise = set(result.unlabelled or ()), _kind_without_a_problem(result)
    outside = set(result.outside_change or ())
    for index, finding in enumerate(result.findings):
        # As triage works it out, which differs from `finding.id` where the history has hidden a secret.
        problem, id = problems.get(index), finding_id(result.name, finding)
        if match := matches.get(index):
            yield Remark(finding, "matched", match.expected, match.reason)
        elif problem is None and index in outside:
            yield Remark(finding, "unjudged", why="it is in a file that the change did not touch")
        elif problem is None:
            yield Remark(finding, otherwise, triage_id=id if otherwise == "unlabelled" else "")
        elif problem.expected is not None:
            is_open = index in unlabelled and problem.code not in _SURELY_THE_DEFECT
            yield Remark(finding, "near", problem.expected, problem.reason, problem.hint, id if is_open else "")
        else:
            yield Remark(
                finding,
                "duplicate" if problem.code == "duplicate" else "wrong",
                problem.duplicate_of,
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
