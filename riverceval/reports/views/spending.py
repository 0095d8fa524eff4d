"""The parts of a closing line that say what failed or was ignored, what was replayed, and what it cost."""

from collections.abc import Sequence

from riverceval.core.metrics import Counts
from riverceval.core.review_run import ReviewerResult, ReviewRun
from riverceval.core.text import plural
from riverceval.reports.report import dollars


def errors_in(counts: Counts) -> str:
    return f", {plural(counts.errors, 'error')}" if counts.errors else ""


def ignored_in(reviewers: Sequence[ReviewerResult]) -> str:
    count = int(sum(reviewer.stat_totals().get("ignored", 0) for reviewer in reviewers))
    return f", {count:,} ignored by a comment" if count else ""


def spending(run: ReviewRun) -> str:
    parts = []
    if run.has_recordings:
        replies = sum(len(reviewer.results) for reviewer in run.reviewers)
        replayed = sum(reviewer.replayed for reviewer in run.reviewers)
        parts.append(f"{replayed:,} of {replies:,} {'reply' if replies == 1 else 'replies'} replayed")
    costs = [(each.cost(spent_now=True), each.cost(spent_now=False)) for each in run.reviewers]
    if any(now is not None for now, _ in costs):
        spent, earlier = (sum(cost or 0 for cost in column) for column in zip(*costs, strict=True))
        parts.append(f"{dollars(spent)} spent now" + (f", {dollars(earlier)} when recorded" if earlier else ""))
    return ", ".join(parts)
