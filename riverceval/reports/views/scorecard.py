"""The tables of a scorecard."""

from collections.abc import Iterator, Mapping, Sequence

from riverceval.core.metrics import Counts, Ratio, metric_name, percent
from riverceval.core.review_run import ReviewRun
from riverceval.core.text import plural
from riverceval.reports.report import Cell, Table, duration

_SCORES = ("precision", "recall", "f1", "falsePositiveRate")
_STAT_NAMES = {"inputTokens": "tokens in", "outputTokens": "tokens out", "costUsd": "cost"}
_MOST_STATS = 8


def tables(run: ReviewRun) -> Iterator[Table]:
    yield _scores(run)
    if run.between:
        from riverceval.reports.views.comparison import verdicts

        yield verdicts(run.between)
    by_category = [reviewer.recall_by_category() for reviewer in run.reviewers]
    if categories := sorted({category for each in by_category for category in each}):
        rows: list[list[str | Cell]] = [
            [category, *(_out_of(each.get(category, Ratio(0, 0))) for each in by_category)] for category in categories
        ]
        yield Table("Recall by category", ["category", *(reviewer.name for reviewer in run.reviewers)], rows)
    if run.reviewers[0].slice(held_out=True).cases:
        yield _slices(run)
    yield from usage(run)


def share(ratio: Ratio, interval: tuple[float, float] | None = None) -> Cell:
    span = f" ({interval[0] * 100:.0f}-{interval[1] * 100:.0f})" if interval else ""
    return Cell(percent(ratio.value) + span, ratio.value, interval)


def usage(run: ReviewRun) -> list[Table]:
    """The table of what the reviewers and the judge reported, or none when they reported no number."""
    users = [(each.name, each.duration_ms, each.stat_totals(), each.cost(spent_now=True)) for each in run.reviewers]
    if (judged := run.judge_usage())["verdicts"]:
        known = {key: judged[key] for key in _STAT_NAMES if judged[key] is not None}
        users.append((f"judge: {run.judge.name}", judged["durationMs"], known, judged["spentUsd"]))
    reported = dict.fromkeys(key for _, _, totals, _ in users for key in totals if key != "ignored")
    keys = sorted(reported, key=lambda key: key not in _STAT_NAMES)[:_MOST_STATS]
    if not keys:
        return []
    header = ["reviewer", "time", *(_STAT_NAMES.get(key, key) for key in keys)]
    rows = [[name, duration(time), *(_amount(key, totals.get(key)) for key in keys)] for name, time, totals, _ in users]
    if any(totals.get("costUsd") != spent for _, _, totals, spent in users):
        header.append("of it spent now")
        for row, (*_, spent) in zip(rows, users, strict=True):
            row.append(_amount("costUsd", spent))
    return [Table("Usage", header, rows, "Totals over all cases. A recorded reply counts as it did when it was made.")]


def _scores(run: ReviewRun) -> Table:
    shown = [
        name for name in _SCORES if name != "falsePositiveRate" or any(r.counts.silence_anchors for r in run.reviewers)
    ]
    rows: list[list[str | Cell]] = [
        [
            reviewer.name,
            *_score_cells(reviewer.counts, shown, reviewer.intervals),
            f"{reviewer.counts.errors:,}",
            duration(reviewer.duration_ms),
        ]
        for reviewer in run.reviewers
    ]
    note = f"In brackets: 95% intervals over {plural(len(run.reviewers[0].by_case()), 'case')}."
    header = ["reviewer", *map(metric_name, shown), "errors", "time"]
    header.insert(header.index("recall") + 1, "findings/case")
    if any(reviewer.counts.unlabelled for reviewer in run.reviewers):
        note += " A range is what precision can become when `riverceval triage` has labelled every finding."
    has_lines = any(each.line for result in run.reviewers[0].results for each in result.case.expected or ())
    if run.judge.name != "place" and has_lines:
        header.append("on the right line")
        for row, reviewer in zip(rows, run.reviewers, strict=True):
            row.append(f"{reviewer.counts.pinpointed:,} of {reviewer.counts.matched:,}")
    if run.floor:
        name, counts = run.floor
        scores = list(_score_cells(counts, shown, {}))
        rows.append([f"floor: {name}", *scores, *([""] * (len(header) - len(scores) - 1))])
        note += f" The floor is a guess that never reads the code, on {plural(counts.cases, 'labelled diff')}"
        note += "." if run.judge.name in ("place", "words") else ", judged by words."
    return Table("Scorecard", header, rows, note)


def _score_cells(
    counts: Counts, metrics: Sequence[str], intervals: Mapping[str, tuple[float, float]]
) -> Iterator[str | Cell]:
    for name in metrics:
        if name == "precision" and counts.unlabelled and (span := counts.precision_range()):
            yield Cell(f"n/a, {percent(span[0])} to {percent(span[1])}", None)
        else:
            yield share(counts.ratios()[name], intervals.get(name))
        if name == "recall":
            yield "n/a" if counts.findings_per_case is None else f"{counts.findings_per_case:,.1f}"


def _slices(run: ReviewRun) -> Table:
    def row(name: str, counts: Counts) -> list[str | Cell]:
        return [name, *(share(counts.ratios()[metric]) for metric in _SCORES[:3])]

    rows = [
        row(f"{reviewer.name}, {name}" if len(run.reviewers) > 1 else name, reviewer.slice(held_out=held_out))
        for reviewer in run.reviewers
        for name, held_out in (("dev", False), ("held-out", True))
    ]
    return Table("Dev and held-out cases", ["slice", *map(metric_name, _SCORES[:3])], rows)


def _out_of(ratio: Ratio) -> Cell:
    return Cell(f"{percent(ratio.value)} ({ratio.hits:g}/{ratio.total:g})", ratio.value)


def _amount(key: str, value: float | None) -> str:
    if value is None:
        return ""
    return f"${value:,.4f}" if key == "costUsd" else f"{round(value, 2):,}"
