"""The scorecard of `eval`, its plot, and the tables that break it down."""

from collections.abc import Iterator, Sequence
from typing import Literal

from riverceval.model.comparison import Ranking
from riverceval.model.metrics import ROUNDING, Counts, Interval, PrecisionEstimate, Ratio, Scores, metric_name, percent
from riverceval.model.run import JUDGES_OF_PLACE, CategoryRecall, ReviewerResult, ReviewRun, Summary
from riverceval.reports.report import Cell, PlotPoint, Table
from riverceval.reports.usage import review_time
from riverceval.text import dollars, duration, plural


def best_first(run: ReviewRun) -> list[ReviewerResult]:
    by_name = {reviewer.name: reviewer for reviewer in run.reviewers}
    return [by_name[name] for name in run.ranking.order] if run.ranking else list(run.reviewers)


def share_cell(
    value: float | None, interval: Interval | None = None, best: Literal["high", "low"] | None = "high"
) -> Cell:
    span = f"{interval.low * 100:.0f}-{interval.high * 100:.0f}" if interval else ""
    return Cell(percent(value), value, interval, best, aside=span)


def scorecard(run: ReviewRun) -> Table:
    reviewers, metrics = best_first(run), _metrics(run)
    columns = dict(_further_columns(run, reviewers))
    rows: list[list[str | Cell]] = [
        [reviewer.name, *_score_cells(run, reviewer.summary, metrics), *(cells[row] for cells in columns.values())]
        for row, reviewer in enumerate(reviewers)
    ]
    if run.floor:
        cells = (cell.replace(best=None) for cell in _score_cells(run, run.floor.summary, metrics))
        rows.append([f"floor: {run.floor.name}", *cells, *[""] * len(columns)])
    header = ["reviewer", *map(metric_name, metrics), "findings/case", *columns]
    return Table("Scorecard", header, rows, " ".join(_notes(run)))


def ranking_table(ranking: Ranking) -> Table:
    """The short scorecard of `compare`, with only the metric that ranks."""
    scores = {ranking.leader: ranking.score}
    scores |= {each.name: None if each.lead is None else (ranking.score or 0) - each.lead for each in ranking.leads}
    rows: list[list[str | Cell]] = [[name, share_cell(score), _behind(ranking, name)] for name, score in scores.items()]
    return Table("Scorecard", ["reviewer", metric_name(ranking.metric), "behind the leader"], rows)


def plot_points(run: ReviewRun) -> list[PlotPoint]:
    leader, *others = best_first(run)
    scored: list[tuple[str, Scores, Literal["leader", "reviewer", "floor"]]] = [(leader.name, leader.summary, "leader")]
    scored += ((each.name, each.summary, "reviewer") for each in others)
    if run.floor:
        scored.append((f"floor: {run.floor.name}", run.floor.summary, "floor"))
    estimates = {each.name: each.summary.precision_estimate for each in run.reviewers}
    return [
        PlotPoint(name, scores.recall, estimates.get(name) or scores.precision_range, role)
        for name, scores, role in scored
        if scores.recall is not None and scores.precision_range
    ]


def breakdowns(run: ReviewRun) -> Iterator[Table]:
    """Recall by category, and dev cases against held-out ones."""
    summaries = {reviewer.name: reviewer.summary for reviewer in best_first(run)}
    first = run.reviewers[0].summary
    if categories := sorted({category for summary in summaries.values() for category in summary.by_category}):
        grid: list[Sequence[str | Cell]] = [["category", *summaries]]
        for category in categories:
            grid.append([category, *(_recall_cell(each.by_category.get(category)) for each in summaries.values())])
        if len(summaries) > len(categories):  # a long table reads better than a wide one
            grid = list(zip(["reviewer", *summaries], *grid[1:], strict=True))
        note = f"Summed over {first.repeats} repeats." if first.repeats > 1 else ""
        yield Table("Recall by category", list(map(str, grid[0])), grid[1:], note)
    if first.held_out.cases:
        metrics = [metric for metric in _metrics(run) if metric in ("f1", "recall", "passRate")]
        rows: list[list[str | Cell]] = []
        for name, summary in summaries.items():
            parts = _ratios(run, summary.dev), _ratios(run, summary.held_out)
            rows.append([name, *(share_cell(ratios[metric].value) for metric in metrics for ratios in parts)])
        header = ["reviewer", *(f"{part} {metric_name(metric)}" for metric in metrics for part in ("dev", "held-out"))]
        yield Table("Dev and held-out cases", header, rows, "Dev cases are the ones that are not held out.")


def _metrics(run: ReviewRun) -> list[str]:
    """The metrics that the run can have, starting with the one that ranks."""
    counts = Counts.sum(each.summary for each in run.reviewers)
    if not counts.expected:
        metrics = ["passRate"]
    elif counts.pending:
        metrics = ["recall", "precision"] + ([] if all(each.summary.pending for each in run.reviewers) else ["f1"])
    else:
        metrics = ["f1", "precision", "recall"]
    return [*metrics, "falsePositiveRate"] if counts.silence_anchors else metrics


def _ratios(run: ReviewRun, scores: Scores) -> dict[str, Ratio]:
    """Rivals need the same cases, so among them a known failure counts as failing."""
    return (scores.replace(known_failures=0) if run.ranking else scores).ratios()


def _score_cells(run: ReviewRun, scores: Scores, metrics: Sequence[str]) -> Iterator[Cell]:
    """Of a reviewer, or of the floor, which has no intervals and no sample."""
    ratios, own_ratios = _ratios(run, scores), scores.ratios()
    intervals, estimate = (scores.intervals, scores.precision_estimate) if isinstance(scores, Summary) else ({}, None)
    for metric in metrics:
        if metric == "precision" and scores.pending and (span := scores.precision_range):
            yield _estimate_cell(estimate) if estimate else Cell(f"{percent(span.low)} to {percent(span.high)}")
        else:
            interval = intervals.get(metric) if ratios[metric] == own_ratios[metric] else None
            yield share_cell(ratios[metric].value, interval, "low" if metric == "falsePositiveRate" else "high")
    yield Cell("n/a" if scores.findings_per_case is None else f"{scores.findings_per_case:,.1f}")


def _estimate_cell(estimate: PrecisionEstimate) -> Cell:
    if estimate.value is None:
        return Cell(f"~{percent(estimate.low)} to {percent(estimate.high)}")
    cell = share_cell(estimate.value, Interval(estimate.low, estimate.high), best=None)
    return cell.replace(text=f"~{cell.text}")


def _further_columns(run: ReviewRun, reviewers: Sequence[ReviewerResult]) -> Iterator[tuple[str, list[str]]]:
    """The columns that this run has something for, each as its title and a cell for each reviewer."""
    summaries = [reviewer.summary for reviewer in reviewers]
    if any(each.outside_change for each in summaries):
        yield "outside the change", [f"{each.outside_change:,}" for each in summaries]
    if any(samples := [each.precision_estimate if each.pending else None for each in summaries]):
        answered = (each and f"{each.sampled - each.unanswered:,} of {each.population:,}" for each in samples)
        yield "sampled", [each or "" for each in answered]
    has_lines = any(defect.line for result in reviewers[0].cases for defect in result.expected)
    if run.meta.judge not in JUDGES_OF_PLACE and (has_lines or any(each.pinpointed for each in summaries)):
        yield "on the right line", [f"{each.pinpointed:,} of {each.matched:,}" for each in summaries]
    if any(each.cost_usd is not None for each in summaries):
        yield "cost", [_money(each.cost_usd) for each in summaries]
        yield "cost/defect", [_money(each.cost_per_defect_usd) for each in summaries]
    if any(times := [review_time(run, reviewer) for reviewer in reviewers]):
        yield "time", [duration(time) if time else "n/a" for time in times]
    if any(each.errors for each in summaries):
        yield "errors", [f"{each.counts_by_case().errors:,}" for each in reviewers]
    if run.ranking:
        yield "behind the leader", [_behind(run.ranking, reviewer.name) for reviewer in reviewers]


def _behind(ranking: Ranking, name: str) -> str:
    rival = next((each for each in ranking.leads if each.name == name), None)
    if rival is None:
        return "tied" if _behind(ranking, ranking.runner_up) == "tied" else "leader"
    if rival.lead is None:
        return "n/a"
    if not rival.paired:
        return "not tested"
    if rival.lead < ROUNDING:
        return "tied"
    doubt = "could be guessing" if ranking.close_blind_reviewer else "could be chance"
    return f"{rival.lead * 100:.1f} points, {'real' if rival.verdict == 'better' else doubt}"


def _notes(run: ReviewRun) -> Iterator[str]:
    summaries = [reviewer.summary for reviewer in run.reviewers]
    first = summaries[0]
    repeats = f", each run {first.repeats} times" if first.repeats > 1 else ""
    yield f"In brackets: 95% intervals over {plural(first.distinct_cases, 'case')}{repeats}."
    if run.ranking and run.ranking.metric == "passRate" and any(each.known_failures for each in summaries):
        yield "A known failure counts as failing here, so that all are ranked on the same cases."
    estimates = [each.precision_estimate for each in summaries if each.pending]
    if None in estimates:
        yield "A range is what precision can become when every finding is labelled."
    if any(estimates):
        yield "~ is from a random sample, with a 95% interval for what labelling every finding would give."
    if any(each and each.unanswered for each in estimates):
        yield "A sample with questions left open gives only the interval."
    if first.sampled_defects:
        yield "Findings that were accepted in a sample count for precision and F1, and not for recall."
    if any(each.outside_change for each in summaries):
        yield "Findings outside the change are in files that it did not touch, and are no part of precision."
    if any(each.silence_anchors for each in summaries):
        yield "A silence anchor is a line that only looks wrong. Other false positives lower precision."
    if run.floor:
        judged = "" if run.meta.judge in (*JUDGES_OF_PLACE, "words") else ", judged by words"
        diffs = plural(run.floor.summary.cases, "diff")
        yield f"The floor is a blind reviewer that never reads the code, on {diffs}{judged}."
    elif first.expected:
        yield "There is no blind floor, because the cases have no diffs to guess at."
    if any(each.input_tokens is not None and each.cost_usd is None for each in summaries):
        yield "--price turns tokens into cost."


def _money(amount: float | None) -> str:
    return "n/a" if amount is None else dollars(amount)


def _recall_cell(category: CategoryRecall | None) -> Cell:
    category = category or CategoryRecall(expected=0, matched=0, recall=None)
    return share_cell(category.recall).replace(aside=f"{category.matched}/{category.expected}")
