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
    replies = [result for reviewer in run.everyone for result in reviewer.results if result.status != "skipped"]
    costs = [[each.cost(spent_now=now) for each in run.everyone] for now in (True, False)]
    spent, earlier = (None if all(cost is None for cost in own) else sum(filter(None, own)) for own in costs)
    of_reviewers = [
        *_replayed(run, sum(each.replayed for each in replies), len(replies), "reply", "replies"),
        *_cost(spent, earlier),
    ]
    usage = run.judge_usage()
    of_judge = [] if run.judge.name == "place" else [f"judged by {run.judge.name}"]
    if usage["verdicts"]:
        of_judge += _replayed(run, usage["replayed"], usage["verdicts"], "verdict", "verdicts")
        of_judge += _cost(usage["spentUsd"], usage["recordedUsd"])
    return "; ".join(", ".join(parts) for parts in (of_reviewers, of_judge) if parts)


def _replayed(run: ReviewRun, count: int, total: int, one: str, several: str) -> list[str]:
    return [f"{count:,} of {total:,} {one if total == 1 else several} replayed"] if run.has_recordings else []


def _cost(spent: float | None, earlier: float | None) -> list[str]:
    if spent is None:
        return []
    return [f"{dollars(spent)} spent now", *([f"{dollars(earlier)} when recorded"] if earlier else [])]
