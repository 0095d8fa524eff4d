"""The scorecard, its plot, and the tables that break it down."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal

from riverceval.model.metrics import Counts, Ratio, metric_name, percent
from riverceval.model.ranking import Ranking
from riverceval.model.review_run import ReviewerResult, ReviewRun
from riverceval.reports.report import Cell, Point, Table
from riverceval.reports.views.spending import review_time
from riverceval.text import dollars, duration, plural

_SCORES = ("f1", "precision", "recall")


def in_order(run: ReviewRun) -> list[ReviewerResult]:
    """Best first."""
    by_name = {reviewer.name: reviewer for reviewer in run.reviewers}
    return [by_name[name] for name in run.ranking.order] if run.ranking else list(run.reviewers)


def share(
    ratio: Ratio, interval: tuple[float, float] | None = None, best: Literal["high", "low"] | None = "high"
) -> Cell:
    span = f" ({interval[0] * 100:.0f}-{interval[1] * 100:.0f})" if interval else ""
    return Cell(percent(ratio.value) + span, ratio.value, interval, best)


def scorecard(run: ReviewRun) -> Table:
    reviewers = in_order(run)
    metrics = _metrics(run)
    columns = {title: cell for title, cell, is_shown in _further_columns(run) if is_shown}
    rows: list[list[str | Cell]] = [
        [each.name, *_scores(each.counts, metrics, each.intervals), *(cell(each) for cell in columns.values())]
        for each in reviewers
    ]
    if run.floor:
        name, counts = run.floor
        cells = (cell.replace(best=None) for cell in _scores(counts, metrics, {}))
        rows.append([f"floor: {name}", *cells, *[""] * len(columns)])
    header = ["reviewer", *map(metric_name, metrics), "findings/case", *columns]
    return Table("Scorecard", header, rows, " ".join(_notes(run)))


def ranking_table(ranking: Ranking) -> Table:
    """For a saved run, of which only the scores are read."""
    scores = {ranking.leader: ranking.score}
    scores |= {each.name: None if each.lead is None else (ranking.score or 0) - each.lead for each in ranking.rivals}
    rows: list[list[str | Cell]] = [
        [name, Cell(percent(score), score, best="high"), _behind(ranking, name)] for name, score in scores.items()
    ]
    return Table("Scorecard", ["reviewer", metric_name(ranking.metric), "behind the leader"], rows)


def points(run: ReviewRun) -> list[Point]:
    leader = run.ranking.leader if run.ranking else run.reviewers[0].name
    scored: list[tuple[str, Counts, Literal["leader", "reviewer", "floor"]]] = [
        (each.name, each.counts, "leader" if each.name == leader else "reviewer") for each in in_order(run)
    ]
    if run.floor:
        scored.append((f"floor: {run.floor[0]}", run.floor[1], "floor"))
    return [
        Point(name, counts.matched / counts.expected, precision, role)
        for name, counts, role in scored
        if counts.expected and (precision := counts.precision_range())
    ]


def breakdowns(run: ReviewRun) -> Iterator[Table]:
    reviewers = in_order(run)
    by_category = {each.name: each.recall_by_category() for each in reviewers}
    if categories := sorted({category for each in by_category.values() for category in each}):
        grid: list[Sequence[str | Cell]] = [["category", *by_category]]
        grid += (
            [name, *(_out_of(each.get(name, Ratio(0, 0))) for each in by_category.values())] for name in categories
        )
        if len(reviewers) > len(categories):  # a long table reads better than a wide one
            grid = list(zip(["reviewer", *by_category], *grid[1:], strict=True))
        note = f"Summed over {reviewers[0].repeats} repeats." if reviewers[0].repeats > 1 else ""
        yield Table("Recall by category", list(map(str, grid[0])), grid[1:], note)
    if any(result.case.held_out for result in reviewers[0].results):
        metrics = [metric for metric in _metrics(run) if metric in ("f1", "recall", "passRate")]
        slices = {"dev": False, "held-out": True}
        rows: list[list[str | Cell]] = []
        for each in reviewers:
            ratios = [each.slice(held_out=held_out).ratios() for held_out in slices.values()]
            rows.append([each.name, *(share(own[metric]) for metric in metrics for own in ratios)])
        header = ["reviewer", *(f"{name} {metric_name(metric)}" for metric in metrics for name in slices)]
        yield Table("Dev and held-out cases", header, rows)


def _metrics(run: ReviewRun) -> list[str]:
    """The one that ranks comes first."""
    counts = Counts.sum(each.counts for each in run.reviewers)
    if not counts.expected:
        metrics = ["passRate"]
    elif counts.unlabelled:
        metrics = ["recall", "precision"] + ([] if all(each.counts.unlabelled for each in run.reviewers) else ["f1"])
    else:
        metrics = list(_SCORES)
    return [*metrics, "falsePositiveRate"] if counts.silence_anchors else metrics


def _scores(counts: Counts, metrics: Sequence[str], intervals: Mapping[str, tuple[float, float]]) -> Iterator[Cell]:
    ratios = counts.ratios()
    for name in metrics:
        if name == "precision" and counts.unlabelled and (span := counts.precision_range()):
            yield Cell(f"{percent(span[0])} to {percent(span[1])}", None)
        else:
            yield share(ratios[name], intervals.get(name), "low" if name == "falsePositiveRate" else "high")
    yield Cell("n/a" if counts.findings_per_case is None else f"{counts.findings_per_case:,.1f}", None)


def _further_columns(run: ReviewRun) -> Iterator[tuple[str, Callable[[ReviewerResult], str], bool]]:
    """Each with its title, its cell for a reviewer, and whether this run has anything to put there."""
    has_lines = any(each.line for result in run.reviewers[0].results for each in result.case.expected or ())
    yield (
        "on the right line",
        lambda each: f"{each.counts.pinpointed:,} of {each.counts.matched:,}",
        run.judge.name != "place" and has_lines,
    )
    costs = {each.name: each.stat_totals().get("costUsd") for each in run.reviewers}
    has_costs = any(cost is not None for cost in costs.values())
    yield "cost", lambda each: _money(costs[each.name]), has_costs
    yield "cost/defect", lambda each: _money(each.cost_per_defect()), has_costs
    times = {each.name: review_time(each) for each in run.reviewers}
    yield "time", lambda each: duration(times[each.name]) if times[each.name] else "n/a", any(times.values())
    yield "errors", lambda each: f"{each.counts.errors:,}", any(each.counts.errors for each in run.reviewers)
    if ranking := run.ranking:
        yield "behind the leader", lambda each: _behind(ranking, each.name), True


def _behind(ranking: Ranking, name: str) -> str:
    rival = next((each for each in ranking.rivals if each.name == name), None)
    if rival is None or rival.lead is None:
        return "n/a" if rival else "leader"
    if rival.lead < 1e-9 or not rival.paired:
        return "tied" if rival.paired else "not tested"
    return f"{rival.lead * 100:.1f} points, {'real' if rival.evidence.verdict == 'better' else 'could be chance'}"


def _notes(run: ReviewRun) -> Iterator[str]:
    first = run.reviewers[0]
    repeats = f", each run {first.repeats} times" if first.repeats > 1 else ""
    yield f"In brackets: 95% intervals over {plural(first.case_count, 'case')}{repeats}."
    if any(each.counts.unlabelled for each in run.reviewers):
        yield "A range is what precision can become when every finding is labelled."
    if run.floor:
        judged = "" if run.judge.name in ("place", "words") else ", judged by words"
        diffs = plural(run.floor[1].cases, "diff")
        yield f"The floor is a blind reviewer that never reads the code, on {diffs}{judged}."
    elif first.counts.expected:
        yield "There is no blind floor, because the cases have no diffs to guess at."
    totals = [each.stat_totals() for each in run.reviewers]
    if any("inputTokens" in each and "costUsd" not in each for each in totals):
        yield "--price turns tokens into cost."


def _money(amount: float | None) -> str:
    return "n/a" if amount is None else dollars(amount)


def _out_of(ratio: Ratio) -> Cell:
    return Cell(f"{percent(ratio.value)} ({ratio.hits:g}/{ratio.total:g})", ratio.value, best="high")
