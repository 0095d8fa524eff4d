"""The trend page: whether each reviewer is getting better, in words, and the charts and tables behind that."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePath

from riverceval.history.rows import Row
from riverceval.history.trend import LoadRun, Movement, Point, Series, Trend, Trends, trends_of
from riverceval.model.metrics import metric_name, percent
from riverceval.model.record import Json, Record
from riverceval.reports.formats.html import render_template
from riverceval.reports.views.answers import listed
from riverceval.text import clip, dollars, duration, plural

_MOST_STEPS = 60
"""With more runs than this, neighbours are chart_of as their mean and their range."""
_ROWS_IN_A_TABLE = 50
_SCORES = {"eval": ("f1", "precision", "recall"), "fixtures": ("f1",), "planner": ("coverage", "top1Match")}
_TONES = {"better": "pass", "worse": "fail"}

_Values = Sequence[tuple[Point, float | None]]
_Step = list[tuple[Point, float]]
"""The runs that share one place on the x axis, each with its value."""


class Dot(Record):
    x: float
    y: float
    text: str
    """Its tooltip."""
    has_errors: bool


class Chart(Record):
    title: str
    newest: str
    description: str
    top: str
    ends: tuple[str, str]
    """The labels at the top of the y axis, and at both ends of the x axis."""
    lines: list[str]
    """SVG paths. The first is the one that the title names."""
    band: str
    """An SVG polygon around the range of the runs that are drawn as their mean."""
    dots: list[Dot]
    marks: Sequence[tuple[float, str]]
    """Where on the x axis the `cases` or the `judge` changed."""
    is_dense: bool


class ShownReviewer(Record):
    name: str
    verdict: str
    tone: str
    """`pass`, `fail` or empty, for its colour."""
    sentence: str
    charts: list[Chart]
    header: list[str]
    table: list[list[str]]
    runs: int


class ShownSuite(Record):
    title: str
    about: str
    answer: str
    tone: str
    metrics: list[str]
    changes: set[str]
    has_errors: bool
    notes: list[str]
    reviewers: list[ShownReviewer]


class TrendPage(Record):
    answer: str
    tone: str
    detail: str
    about: str
    suites: list[ShownSuite]


def draw_trend(rows: Sequence[Row], load: LoadRun) -> tuple[str, str]:
    """The sentence at the top of the page, and the page's HTML. The rows come newest first."""
    page = _page(trends_of(rows, load), rows)
    return page.answer, render_template("trend.html", page=page)


def _page(trends: Trends, rows: Sequence[Row]) -> TrendPage:
    projects = {row.project for row in rows}
    suites = [_suite(trend, with_project=len(projects) > 1) for trend in trends.suites]
    about = PurePath(*projects).name if len(projects) == 1 else plural(len(projects), "project")
    if not suites:
        detail = "A trend needs saved runs of eval, fixtures or planner. A review of one change has no score."
        return TrendPage("There is no trend to show yet.", "", detail, about, [])
    first = trends.suites[0]
    detail = f"That is on {suites[0].title}, the suite that ran last. " if len(suites) > 1 else ""
    if len(first.series) == 1:
        detail += suites[0].reviewers[0].sentence
    else:
        detail += "Each reviewer's newest run is compared with its oldest under the same judge, on unchanged cases."
        if failed := [series.name for series in first.series if series.points[-1].figures["errors"]]:
            detail += f" The newest run of {_short_list(failed)} has errors, and those cases are left out."
    if trends.suites_left_out:
        detail += f" {plural(trends.suites_left_out, 'older suite')} did not fit on this page."
    return TrendPage(suites[0].answer, suites[0].tone, detail, about, suites)


def _suite(trend: Trend, *, with_project: bool) -> ShownSuite:
    newest, points = trend.rows[-1], [point for series in trend.series for point in series.points]
    keys = dict.fromkeys((trend.metric, *_SCORES[newest.command]))
    metrics = [key for key in keys if any(point.figures.get(key) is not None for point in points)][:3] or [trend.metric]
    tops = {
        key: _round_up(max(_per_pass(each.figures, key) or 0 for each in points)) for key in ("costUsd", "durationMs")
    }
    answer, tone = _answer(trend)
    days = dict.fromkeys(_day(row) for row in (trend.rows[0], newest))
    return ShownSuite(
        title=f"{newest.project}: {newest.subject}" if with_project else newest.subject,
        about=f"{plural(len(trend.rows), 'run')} of {newest.command}, {' to '.join(days)}",
        answer=answer,
        tone=tone,
        metrics=list(map(metric_name, metrics)),
        changes={what for changed in trend.changes.values() for what in changed},
        has_errors=any(point.figures["errors"] for point in points),
        notes=list(_notes(trend)),
        reviewers=[_reviewer(series, trend, metrics, tops) for series in trend.series],
    )


def _answer(trend: Trend) -> tuple[str, str]:
    """The suite's trend in one sentence, and its tone."""
    names = defaultdict(list)
    for series in trend.series:
        names[_verdict(series)].append(series.name)
    parts = [
        f"{_short_list(names[verdict])} {'is' if len(names[verdict]) == 1 else 'are'} {words}"
        for verdict, words in (("better", "getting better"), ("worse", "getting worse"))
        if names[verdict]
    ]
    if names["just fell"]:
        parts.append(f"{_short_list(names['just fell'])} got worse in the last run")
    if parts:
        return "; ".join(parts) + ".", "fail" if names["worse"] or names["just fell"] else "pass"
    if names["could be chance"]:
        return "There is no clear change: what has moved could be chance.", ""
    if names["no change"]:
        return "The newest results are the same as in the oldest run that can be compared.", ""
    if all(len(series.points) == 1 for series in trend.series):
        return "It is too early to say: each reviewer has only one run.", ""
    return "It cannot be said: the newest run has no earlier one to compare with.", ""


def _verdict(series: Series) -> str:
    if not series.overall:
        return "not compared"
    if series.overall.verdict != "worse" and series.last_step and series.last_step.verdict == "worse":
        return "just fell"
    if series.overall.verdict in _TONES:
        return series.overall.verdict
    return "could be chance" if series.overall.changed else "no change"


def _reviewer(series: Series, trend: Trend, metrics: list[str], tops: dict[str, float]) -> ShownReviewer:
    marks, verdict = _change_marks(trend.changes, len(trend.rows)), _verdict(series)

    def chart_of(title: str, keys: Sequence[str], top: float, format_value: Callable[[float], str]) -> Chart:
        lines = [[(point, _per_pass(point.figures, key)) for point in series.points] for key in keys]
        return _chart(title, lines, trend.rows, top, format_value, marks)

    charts = [chart_of(metric_name(metrics[0]), metrics, 1, percent)]
    charts += [chart_of("cost", ["costUsd"], tops["costUsd"], dollars)] if tops["costUsd"] else []
    charts += [chart_of("time", ["durationMs"], tops["durationMs"], duration)] if tops["durationMs"] else []
    return ShownReviewer(
        name=series.name,
        verdict=verdict,
        tone="fail" if verdict == "just fell" else _TONES.get(verdict, ""),
        sentence=" ".join(_sentences(series)),
        charts=charts,
        header=["run", "started", *map(metric_name, metrics), "cost", "time", "cases", "notes"],
        table=[_table_row(point, trend, metrics) for point in series.points[: -_ROWS_IN_A_TABLE - 1 : -1]],
        runs=len(series.points),
    )


def _sentences(series: Series) -> Iterator[str]:
    newest = series.points[-1]
    if overall := series.overall:
        yield f"Since run {overall.since.id} of {_day(overall.since)}, {_movement_in_words(overall)}."
        if overall.left_out:
            yield f"That leaves out {plural(overall.left_out, 'case')} added, removed, edited or not scored."
    elif len(series.points) == 1:
        yield "It has only one run so far."
    elif all(point.row.judge != newest.row.judge for point in series.points[:-1]):
        yield "Its newest run has another judge than the earlier ones, so their scores do not compare."
    else:
        yield "No case of its newest run was scored unchanged in an earlier one, so their scores do not compare."
    if series.last_step and series.last_step.verdict in _TONES:
        yield f"In the last run alone, {_movement_in_words(series.last_step)}."
    if errors := newest.figures["errors"]:
        yield f"Its newest run has {plural(errors, 'error')}."


def _movement_in_words(movement: Movement) -> str:
    name, cases = metric_name(movement.metric), plural(movement.cases, "shared case")
    before, after = percent(movement.before), percent(movement.after)
    if before == after:
        others = f", though {movement.changed:,} came out otherwise" if movement.changed else ""
        return f"{name} has stayed at {after} on {cases}{others}"
    way = "rose" if (movement.after or 0) > (movement.before or 0) else "fell"
    chance = "which is unlikely to be chance" if movement.verdict in _TONES else "which could be chance"
    p_value = "p < 0.001" if movement.p_value < 0.001 else f"p = {movement.p_value:.2g}"
    return f"{name} {way} from {before} to {after} on {cases}, {chance} ({p_value})"


def _table_row(point: Point, trend: Trend, metrics: list[str]) -> list[str]:
    row, figures = point.row, point.figures
    cost, time = _per_pass(figures, "costUsd"), _per_pass(figures, "durationMs")
    notes = [
        clip(row.label, 100),
        f"commit {row.git_commit[:7]}" if row.git_commit else "",
        *(f"{what} changed" for what in trend.changes.get(point.position, ())),
        plural(figures["errors"], "error") if figures["errors"] else "",
    ]
    return [
        row.id,
        row.local_time,
        *(percent(figures.get(key)) for key in metrics),
        "" if cost is None else dollars(cost),
        duration(time) if time else "",
        f"{figures['cases']:,}" + (f" × {figures['repeats']}" if figures["repeats"] > 1 else ""),
        "; ".join(filter(None, notes)),
    ]


def _notes(trend: Trend) -> Iterator[str]:
    if trend.runs_left_out:
        yield f"Left out: {plural(trend.runs_left_out, 'run')} of only some cases."
    if trend.reviewers_left_out:
        yield f"Left out: {plural(trend.reviewers_left_out, 'reviewer')} that ran longer ago."
    if (compared := sum(bool(series.overall) for series in trend.series)) > 4:
        yield f"Each of these {compared} tests calls mere chance a change up to one time in twenty."


def _per_pass(figures: Json, key: str) -> float | None:
    """The figure for one pass over the cases, so that `--repeat` does not look like a rise in cost or time."""
    value: float | None = figures.get(key)
    return value / figures["repeats"] if value and key in ("costUsd", "durationMs") else value


def _short_list(names: list[str]) -> str:
    return listed([clip(name, 60) for name in names])


def _day(row: Row) -> str:
    return row.local_time[:10]


# Charts. Both axes go from 0 to 100, and the page stretches them to fit.


def _chart(
    title: str,
    lines: Sequence[_Values],
    rows: Sequence[Row],
    top: float,
    format_value: Callable[[float], str],
    marks: Sequence[tuple[float, str]],
) -> Chart:
    def y(value: float) -> float:
        return round(100 - 100 * min(max(value / top, 0), 1), 1)

    def path(steps: Mapping[float, _Step]) -> str:
        return "".join(f"{'L' if at else 'M'}{x:g} {y(_mean(own)):g}" for at, (x, own) in enumerate(steps.items()))

    steps = _steps(lines[0], len(rows))
    known = [value for _, value in lines[0] if value is not None]
    is_dense = len(rows) > _MOST_STEPS
    edge = [(x, max(value for _, value in own)) for x, own in steps.items()]
    edge += [(x, min(value for _, value in own)) for x, own in reversed(steps.items())]
    newest = lines[0][-1][1]
    description = (
        f"{title} went from {format_value(known[0])} to {format_value(known[-1])}" if known else f"{title} is not known"
    )
    return Chart(
        title=title,
        newest="n/a" if newest is None else format_value(newest),
        description=f"{description}. The table below has the figures.",
        top=re.sub(r"(?<=\.\d\d)0+$|\.0(?= )", "", format_value(top)),
        ends=_axis_ends(rows),
        lines=[path(_steps(values, len(rows))) for values in lines],
        band=" ".join(f"{x:g},{y(value):g}" for x, value in edge) if is_dense else "",
        dots=[
            Dot(x, y(_mean(own)), _tooltip(own, format_value), any(point.figures["errors"] for point, _ in own))
            for x, own in steps.items()
        ],
        marks=marks,
        is_dense=is_dense,
    )


def _change_marks(changes: Mapping[int, Sequence[str]], runs: int) -> list[tuple[float, str]]:
    """A mark lies half way between the run that changed something and the run before."""
    half_a_step = 50 / max(min(runs, _MOST_STEPS) - 1, 1)
    marks = ((max(_x(position, runs) - half_a_step, 0), what) for position in changes for what in changes[position])
    return [(round(x, 1), what) for x, what in dict.fromkeys(marks)]


def _round_up(value: float) -> float:
    """A round number for the top of an axis."""
    if value <= 0:
        return 0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.5, 2, 3, 4, 6, 8, 10, 15) if step * unit >= value)


def _x(position: int, runs: int) -> float:
    steps = min(runs, _MOST_STEPS)
    return round(100 * (position * steps // runs) / (steps - 1), 1) if steps > 1 else 50


def _steps(values: _Values, runs: int) -> dict[float, _Step]:
    steps = defaultdict(list)
    for point, value in values:
        if value is not None:
            steps[_x(point.position, runs)].append((point, value))
    return steps


def _mean(values: _Step) -> float:
    return sum(value for _, value in values) / len(values)


def _tooltip(values: _Step, format_value: Callable[[float], str]) -> str:
    row = values[0][0].row
    if len(values) > 1:
        return f"{format_value(_mean(values))}: the mean of {len(values):,} runs from {row.local_time}"
    return f"{format_value(values[0][1])}: {row.id}, {row.local_time} {row.label[:100]}".strip()


def _axis_ends(rows: Sequence[Row]) -> tuple[str, str]:
    first, last = rows[0].local_time, rows[-1].local_time
    return (first[11:], last[11:]) if first[:10] == last[:10] else (first[:10], last[:10])
