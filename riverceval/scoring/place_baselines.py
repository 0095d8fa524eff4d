"""Keeps a baseline of `place` from passing a right finding that has turned into a nit.

Such a baseline does not say what the default judge would make of its findings. So both runs get the same rough test.
"""

from msgspec import UNSET

from riverceval.model.case import Expected
from riverceval.model.results import CaseResult, by_case
from riverceval.model.run import ReviewerResult, ReviewRun
from riverceval.scoring.matching import Matching, Verdict
from riverceval.scoring.vocabulary import REVIEW_WORDS, roots_of
from riverceval.terms import words_of


def keeping_clear_losses(before: ReviewRun, after: ReviewRun) -> ReviewRun:
    """The later run, in which a review that has clearly lost a defect has no outcome by place to fall back on."""

    def checked(reviewer: ReviewerResult) -> ReviewerResult:
        name = before.reviewers[0].name if len(before.reviewers) == 1 else reviewer.name
        old = by_case(next((each.cases for each in before.reviewers if each.name == name), ()))
        cases = (
            new.replace(by_place=UNSET) if new.name in old and _has_lost_a_defect(old[new.name], new) else new
            for new in reviewer.cases
        )
        return reviewer.replace(cases=tuple(cases))

    return after.replace(reviewers=tuple(map(checked, after.reviewers)))


def _has_lost_a_defect(old_repeats: list[CaseResult], new: CaseResult) -> bool:
    refused = [new.expected[index] for index in new.not_found if new.by_place and index in new.by_place.found]
    return any(all(_tells_of(each, old) for old in old_repeats) and not _tells_of(each, new) for each in refused)


def _tells_of(defect: Expected, review: CaseResult) -> bool:
    """Whether a finding is on its lines, is narrow enough, and shares a telling word with its summary if it has one."""
    telling = roots_of(words_of(defect.summary or "")) - REVIEW_WORDS
    matching = Matching([defect], review.findings, verdict=Verdict(needs_place=True))
    placed = (review.findings[at] for at in matching.narrow_enough(defect, matching.about[0]))
    return any(not telling or telling & roots_of(words_of(each.message)) for each in placed)
