"""Time, tokens and money in words and tables: what a run used, and what it would use."""

from collections.abc import Iterator, Sequence

from riverceval.model.reply import Usage, stat_totals
from riverceval.model.run import JUDGES_OF_PLACE, Forecast, ReviewerForecast, ReviewerResult, ReviewRun, SuiteMeta
from riverceval.reports.report import Table
from riverceval.text import dollars, duration, plural

STAT_NAMES = {"inputTokens": "tokens in", "outputTokens": "tokens out", "costUsd": "cost"}
_MOST_STATS = 8


def amount_of(key: str, amount: float) -> str:
    """An amount of one of STAT_NAMES, such as "1,200" or "$0.25"."""
    return dollars(amount) if key == "costUsd" else f"{amount:,.0f}"


def amount_with_unit(key: str, amount: float) -> str:
    """Such as "1,200 tokens in" or "$0.25"."""
    return amount_of(key, amount) + ("" if key == "costUsd" else f" {STAT_NAMES[key]}")


def spending(usage: Usage, meta: SuiteMeta, one: str = "reply", several: str = "replies") -> Iterator[str]:
    """The parts of a summary line that say what was replayed and what it cost."""
    if meta.has_recordings:
        yield f"{usage.replayed:,} of {usage.replies:,} {one if usage.replies == 1 else several} replayed"
    if usage.spent_usd is not None:
        yield f"{dollars(usage.spent_usd)} spent now"
    if usage.recorded_usd:
        yield f"{dollars(usage.recorded_usd)} when recorded"


def review_spending(run: ReviewRun) -> str:
    """What the reviewers used, and then the judge."""
    usage = sum((reviewer.summary.usage for reviewer in run.reviewers), Usage())
    of_reviewers = list(spending(usage + run.side.usage if run.side else usage, run.meta))
    of_judge = [] if run.meta.judge in JUDGES_OF_PLACE else [f"judged by {run.meta.judge}"]
    if run.judge:
        of_judge += spending(run.judge, run.meta, "verdict", "verdicts")
    return "; ".join(", ".join(parts) for parts in (of_reviewers, of_judge) if parts)


def forecast_lines(forecast: Forecast) -> Iterator[str]:
    """What `--dry-run` prints."""
    yield from (f"would prune {path}" for path in forecast.prune)
    for reviewer in forecast.reviewers:
        yield f"{reviewer.name}: would make {'at most ' if forecast.editor else ''}{_expected_calls(reviewer)}"
    for role, each in ("judge", forecast.judge), ("editor", forecast.editor):
        if each:
            yield f"{role} {each.name}: would make at most {_expected_calls(each)}"


def _expected_calls(forecast: ReviewerForecast) -> str:
    calls = f"{plural(forecast.calls, 'call')}; {forecast.recorded:,} of {forecast.reviews:,} recorded already"
    if forecast.input_tokens is None or not forecast.calls:
        return calls
    tokens = f"about {forecast.input_tokens:,} tokens in and {forecast.output_tokens:,} out"
    if forecast.cost_usd is None or forecast.max_cost_usd is None:
        return f"{calls}; {tokens} (--price adds the cost)"
    at_most = f"{dollars(forecast.max_cost_usd)} if every reply runs to --max-tokens"
    return f"{calls}; {tokens}, or {dollars(forecast.cost_usd)} ({at_most})"


def review_time(run: ReviewRun, reviewer: ReviewerResult) -> int:
    """In milliseconds. It is 0 for reviews that were made elsewhere, since reading them says nothing of their time."""
    setup = run.meta.reviewers.get(reviewer.name)
    was_made_elsewhere = setup and setup.reviewer.partition(":")[0] in ("saved", "mock", "github")
    return 0 if was_made_elsewhere else reviewer.summary.duration_ms


def usage_tables(run: ReviewRun, reviewers: Sequence[ReviewerResult]) -> list[Table]:
    """The table of the numbers that the reviewers and the judge reported, or no table when there are none."""
    users = [(each.name, review_time(run, each), stat_totals(each.cases), each.summary.spent_usd) for each in reviewers]
    if judge := run.judge:
        reported = {key: amount for key, amount in judge.to_json().items() if key in STAT_NAMES and amount is not None}
        users.append((f"judge: {run.meta.judge}", judge.duration_ms, reported, judge.spent_usd))
    names, times, totals, spent = zip(*users, strict=True)
    every_key = dict.fromkeys(key for own in totals for key in own if key != "ignored")
    if not (keys := sorted(every_key, key=lambda key: key not in STAT_NAMES)[:_MOST_STATS]):
        return []
    columns = [["reviewer", *names]]
    if any(times):
        columns.append(["time", *(duration(time) if time else "" for time in times)])
    columns += ([STAT_NAMES.get(key, key), *(_stat_cell(key, own.get(key)) for own in totals)] for key in keys)
    if any(own.get("costUsd") != now for own, now in zip(totals, spent, strict=True)):
        columns.append(["of it spent now", *(_stat_cell("costUsd", now) for now in spent)])
    header, *rows = zip(*columns, strict=True)
    was_replayed = any(each.summary.usage.replayed for each in reviewers) or (judge and judge.replayed)
    return [Table("Usage", header, rows, "A replayed reply counts as it did when it was made." if was_replayed else "")]


def _stat_cell(key: str, amount: float | None) -> str:
    if amount is None:
        return ""
    return dollars(amount) if key == "costUsd" else f"{round(amount, 2):,}"
