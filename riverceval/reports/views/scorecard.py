"""The tables of a scorecard."""

from collections.abc import Iterator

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
    if by_category[0]:
        rows: list[list[str | Cell]] = [
            [category, *(_out_of(each[category]) for each in by_category)] for category in by_category[0]
        ]
        yield Table("Recall by category", ["category", *(reviewer.name for reviewer in run.reviewers)], rows)
    if run.reviewers[0].slice(held_out=True).cases:
        yield _slices(run)
    yield from usage(run)


def share(ratio: Ratio, interval: tuple[float, float] | None = None) -> Cell:
    span = f" ({interval[0] * 100:.0f}-{interval[1] * 100:.0f})" if interval else ""
    return Cell(percent(ratio.value) + span, ratio.value, interval)


def usage(run: ReviewRun) -> list[Table]:
    """The table of what the reviewers reported, or none when they reported no number."""
    totals = [reviewer.stat_totals() for reviewer in run.reviewers]
    for each in totals:
        each.pop("ignored", None)  # the closing line has it
    if not any(totals):
        return []
    keys = sorted(dict.fromkeys(key for each in totals for key in each), key=lambda key: key not in _STAT_NAMES)[
        :_MOST_STATS
    ]
    rows = [
        [reviewer.name, duration(reviewer.duration_ms), *(_amount(key, own.get(key)) for key in keys)]
        for reviewer, own in zip(run.reviewers, totals, strict=True)
    ]
    header = ["reviewer", "time", *(_STAT_NAMES.get(key, key) for key in keys)]
    if "costUsd" in keys and any(reviewer.cost(spent_now=False) for reviewer in run.reviewers):
        header.append("of it spent now")
        for row, reviewer in zip(rows, run.reviewers, strict=True):
            row.append(_amount("costUsd", reviewer.cost(spent_now=True)))
    return [Table("Usage", header, rows, "Totals over all cases. A recorded reply counts as it did when it was made.")]


def _scores(run: ReviewRun) -> Table:
    shown = [
        name for name in _SCORES if name != "falsePositiveRate" or any(r.counts.silence_anchors for r in run.reviewers)
    ]
    rows: list[list[str | Cell]] = [
        [
            reviewer.name,
            *(share(reviewer.counts.ratios()[name], reviewer.intervals.get(name)) for name in shown),
            f"{reviewer.counts.errors:,}",
            duration(reviewer.duration_ms),
        ]
        for reviewer in run.reviewers
    ]
    note = f"In brackets: 95% intervals over {plural(len(run.reviewers[0].by_case()), 'case')}."
    if run.floor:
        name, counts = run.floor
        rows.append([f"floor: {name}", *(share(counts.ratios()[each]) for each in shown), "", ""])
        note += f" The floor is a guess that never reads the code, on {plural(counts.cases, 'labelled diff')}."
    return Table("Scorecard", ["reviewer", *map(metric_name, shown), "errors", "time"], rows, note)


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
