"""What a run used: the table of tokens and cost, and the parts of a closing line on errors, replays and money."""

from collections.abc import Sequence

from riverceval.model.metrics import Counts
from riverceval.model.review_run import ReviewerResult, ReviewRun
from riverceval.reports.report import Table
from riverceval.reports.views.usage_words import STAT_NAMES, costs_in_words, replays
from riverceval.text import dollars, duration, plural

_MOST_STATS = 8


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
        *costs_in_words(spent, earlier),
    ]
    usage = run.judge_usage()
    of_judge = [] if run.judge.name == "place" else [f"judged by {run.judge.name}"]
    if usage["verdicts"]:
        of_judge += _replayed(run, usage["replayed"], usage["verdicts"], "verdict", "verdicts")
        of_judge += costs_in_words(usage["spentUsd"], usage["recordedUsd"])
    return "; ".join(", ".join(parts) for parts in (of_reviewers, of_judge) if parts)


def review_time(reviewer: ReviewerResult) -> int:
    """0 for a review that was made elsewhere, since reading it says nothing of how long it took."""
    was_made_elsewhere = str(reviewer.setup.get("reviewer", "")).partition(":")[0] in ("saved", "mock", "github")
    return 0 if was_made_elsewhere else reviewer.duration_ms


def usage_tables(run: ReviewRun, reviewers: Sequence[ReviewerResult]) -> list[Table]:
    """The table of what the reviewers and the judge reported, or none when they reported no number."""
    users = [(each.name, review_time(each), each.stat_totals(), each.cost(spent_now=True)) for each in reviewers]
    if (judged := run.judge_usage())["verdicts"]:
        known = {key: judged[key] for key in STAT_NAMES if judged[key] is not None}
        users.append((f"judge: {run.judge.name}", judged["durationMs"], known, judged["spentUsd"]))
    reported = dict.fromkeys(key for _, _, totals, _ in users for key in totals if key != "ignored")
    keys = sorted(reported, key=lambda key: key not in STAT_NAMES)[:_MOST_STATS]
    if not keys:
        return []
    header = ["reviewer", "time", *(STAT_NAMES.get(key, key) for key in keys)]
    rows = [
        [name, duration(time) if time else "", *(_amount(key, totals.get(key)) for key in keys)]
        for name, time, totals, _ in users
    ]
    if any(totals.get("costUsd") != spent for _, _, totals, spent in users):
        header.append("of it spent now")
        for row, (*_, spent) in zip(rows, users, strict=True):
            row.append(_amount("costUsd", spent))
    if not any(time for _, time, _, _ in users):
        header, *rows = ([row[0], *row[2:]] for row in (header, *rows))
    return [Table("Usage", header, rows, "Totals over all cases. A recorded reply counts as it did when it was made.")]


def _amount(key: str, value: float | None) -> str:
    if value is None:
        return ""
    return dollars(value) if key == "costUsd" else f"{round(value, 2):,}"


def _replayed(run: ReviewRun, count: int, total: int, one: str, several: str) -> list[str]:
    return [replays(count, total, one, several)] if run.has_recordings else []
