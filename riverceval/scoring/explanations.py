"""Says why each expected finding was missed, and what is wrong with each finding left over."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache

from riverceval.model.case import Expected, ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.run import Problem
from riverceval.scoring.matching import Matching
from riverceval.scoring.near_misses import near_misses


def explain(
    case: ReviewCase,
    findings: Sequence[Finding],
    matching: Matching,
    unselected: Mapping[str, str],
    unlabelled: Collection[int],
) -> Iterator[Problem]:
    """A near miss is one problem, though it counts as a miss and as a false positive."""
    missed = {index: each for index, each in enumerate(case.expected or ()) if index not in matching.pairs}
    near = near_misses({index: each for index, each in missed.items() if each.skill not in unselected}, matching)
    for index, expected in missed.items():
        if expected.skill in unselected:
            why = f'"{expected.skill}" was not selected: {unselected[expected.skill]}'
            problem = Problem("skill-not-selected", why)
        else:
            problem = near.get(index) or Problem("not-found", _why_not_found(index, expected, matching))
        yield _missed(expected, index, problem)
    explained = {*matching.pairs.values(), *unlabelled, *(problem.finding for problem in near.values())}
    if left_over := [index for index in range(len(findings)) if index not in explained]:
        shown = case.diff.shown_lines() if case.diff else None
        for index in left_over:
            code, why = _why_wrong(case, findings[index], index in matching.duplicates, shown)
            yield Problem(code, f"{findings[index].title} {why}", finding=index)


@lru_cache(maxsize=64)  # the reviewers of a case mostly miss a defect alike, and can share the words
def _missed(expected: Expected, index: int, why: Problem) -> Problem:
    return Problem(why.code, f"missed {expected.title}: {why.message}", why.hint, index, why.finding)


def _why_not_found(index: int, expected: Expected, matching: Matching) -> str:
    sets = matching.sets
    if index in matching.by_meaning:
        return "each finding that says it fits another defect" if matching.by_meaning[index] else "no finding says it"
    if sets.on_its_lines(expected):
        return "each finding there fits another defect"
    return "nothing was flagged there" if sets.in_file(expected.file) else "nothing was flagged in that file"


def _why_wrong(
    case: ReviewCase, finding: Finding, is_duplicate: bool, shown: Mapping[str, list[tuple[int, int]]] | None
) -> tuple[str, str]:
    if is_duplicate:
        return "duplicate", "repeats a defect that another finding has matched"
    if case.partial and case.decided:
        return "rejected", "is like a finding that triage has ruled on"
    if shown is not None and finding.file and not _is_shown(finding, shown):
        return "off-diff", "is flagged, and is not in the diff"
    return "unexpected", "is flagged, and matches nothing in the answer key"


def _is_shown(finding: Finding, shown: Mapping[str, list[tuple[int, int]]]) -> bool:
    if finding.file not in shown or finding.line is None:
        return finding.file in shown
    return any(
        finding.line <= last and (finding.end_line or finding.line) >= first for first, last in shown[finding.file]
    )
