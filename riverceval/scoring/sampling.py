"""Precision from a random sample of a reviewer's findings.

The sample is the start of a random order that no label can change. A label that was given for any other reason
answers a finding's question in advance, but never brings that finding into the sample.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence

from riverceval.model.finding import Finding
from riverceval.model.metrics import Counts, PrecisionEstimate
from riverceval.model.record import Record
from riverceval.model.results import CaseResult
from riverceval.scoring.statistics import population_bounds
from riverceval.text import digest


class Drawn(Record):
    case: str
    finding: Finding
    is_right: bool | None
    """None while it has no label."""


def draw(reviews: Sequence[CaseResult]) -> list[Drawn]:
    """The findings of one reviewer that only a label can decide, labelled or not, in their random order."""
    # The seed is all that it flagged. Under a fixed one, a reviewer could be tuned to drop just the wrong ones drawn.
    # Messages are left out, because a saved run has hidden the secrets in them.
    seed = digest(ascii(sorted((each.name, finding.place) for each in reviews for finding in each.findings)))
    lots = []
    for review in reviews:
        pending, matched = set(review.pending), review.matched_findings
        undecided = pending.union(review.triaged or ())
        earlier = Counter[str]()
        for position, finding in sorted(enumerate(review.findings), key=lambda each: each[1].message):
            earlier[finding.place] += 1
            if position in undecided:
                lot = digest(ascii((seed, review.name, review.repeat, finding.place, earlier[finding.place])))
                lots.append((lot, Drawn(review.name, finding, None if position in pending else position in matched)))
    return [drawn for _, drawn in sorted(lots, key=lambda each: each[0])]


def estimate_precision(reviews: Sequence[CaseResult], sizes: Collection[int]) -> PrecisionEstimate | None:
    """From the sample, among those of these sizes, that says most. None if it says no more than the labels prove."""
    answers = [each.is_right for each in draw(reviews)] if sizes else []
    if not answers:
        return None
    sample = min((answers[:size] for size in sorted(sizes)), key=_vagueness)
    right, unanswered = sample.count(True), sample.count(None)
    # Whoever skips a question may do so because of its answer, so it counts against each end.
    low = population_bounds(len(answers), len(sample), right)[0]
    high = population_bounds(len(answers), len(sample), right + unanswered)[1]
    fewest, most = answers.count(True), len(answers) - answers.count(False)
    low, high = max(low, fewest), min(high, most)
    if low > high or (unanswered and (low, high) == (fewest, most)):
        return None
    counts = Counts.sum(review.counts for review in reviews)
    certain, total = counts.matched - fewest, counts.matched + counts.false_positives + counts.pending
    likely = min(max(len(answers) * right / len(sample), low), high)
    return PrecisionEstimate(
        low=(certain + low) / total,
        high=(certain + high) / total,
        value=None if unanswered else (certain + likely) / total,
        sampled=len(sample),
        unanswered=unanswered,
        population=len(answers),
    )


def _vagueness(sample: Sequence[bool | None]) -> float:
    """About how wide its interval is. It must not depend on what the answers are."""
    return 2 / math.sqrt(len(sample)) + sample.count(None) / len(sample)
