"""The trend page in words: whether each reviewer is getting better, and the figures behind that."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from riverceval.model.metrics import metric_name, percent
from riverceval.model.record import Json, Record
from riverceval.reports.views.answers import listed
from riverceval.reports.views.history import local_time
from riverceval.reports.views.trend_charts import Chart, chart, marks_of, round_up
from riverceval.text import clip, dollars, duration, plural

if TYPE_CHECKING:
    from riverceval.history.rows import Row
    from riverceval.history.trend import Movement, Point, Series, Trend, Trends

_ROWS_IN_A_TABLE = 50
_SCORES = {"eval": ("f1", "precision", "recall"), "fixtures": ("f1",), "planner": ("coverage", "top1Match")}
_TONES = {"better": "pass", "worse": "fail"}


class Reviewer(Record):
    name: str
    verdict: str
    tone: str
    sentence: str
    charts: list[Chart]
    header: list[str]
    table: list[list[str]]
    runs: int


class Suite(Record):
    title: str
    about: str
    answer: str
    tone: str
    metrics: list[str]
    changes: set[str]
    has_errors: bool
    notes: list[str]
    reviewers: list[Reviewer]


class TrendPage(Record):
    answer: str
    tone: str
    detail: str
    about: str
    suites: list[Suite]


def trend_page(trends: "Trends", rows: Sequence["Row"]) -> TrendPage:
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
            detail += f" The newest run of {_listed(failed)} has errors, and those cases are left out."
    if trends.suites_left_out:
        detail += f" {plural(trends.suites_left_out, 'older suite')} did not fit on this page."
    return TrendPage(suites[0].answer, suites[0].tone, detail, about, suites)


def _suite(trend: "Trend", *, with_project: bool) -> Suite:
    newest, points = trend.rows[-1], [point for series in trend.series for point in series.points]
    keys = dict.fromkeys((trend.metric, *_SCORES[newest.command]))
    metrics = [key for key in keys if any(point.figures.get(key) is not None for point in points)][:3] or [trend.metric]
    tops = {
        key: round_up(max(_per_pass(each.figures, key) or 0 for each in points)) for key in ("costUsd", "durationMs")
    }
    answer, tone = _answer(trend)
    days = dict.fromkeys(_day(row) for row in (trend.rows[0], newest))
    return Suite(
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


def _answer(trend: "Trend") -> tuple[str, str]:
    names = defaultdict(list)
    for series in trend.series:
        names[_verdict(series)].append(series.name)
    parts = [
        f"{_listed(names[verdict])} {'is' if len(names[verdict]) == 1 else 'are'} {words}"
        for verdict, words in (("better", "getting better"), ("worse", "getting worse"))
        if names[verdict]
    ]
    if names["just fell"]:
        parts.append(f"{_listed(names['just fell'])} got worse in the last run")
    if parts:
        return "; ".join(parts) + ".", "fail" if names["worse"] or names["just fell"] else "pass"
    if names["could be chance"]:
        return "There is no clear change: what has moved could be chance.", ""
    if names["no change"]:
        return "The newest results are the same as in the oldest run that can be compared.", ""
    if all(len(series.points) == 1 for series in trend.series):
        return "It is too early to say: each reviewer has only one run.", ""
    return "It cannot be said: the newest run has no earlier one to compare with.", ""


def _verdict(series: "Series") -> str:
    if not series.overall:
        return "not compared"
    if series.overall.verdict != "worse" and series.last_step and series.last_step.verdict == "worse":
        return "just fell"
    if series.overall.verdict in _TONES:
        return series.overall.verdict
    return "could be chance" if series.overall.changed else "no change"


def _reviewer(series: "Series", trend: "Trend", metrics: list[str], tops: dict[str, float]) -> Reviewer:
    marks, verdict = marks_of(trend.changes, len(trend.rows)), _verdict(series)

    def drawn(title: str, keys: Sequence[str], top: float, shown: Callable[[float], str]) -> Chart:
        lines = [[(point, _per_pass(point.figures, key)) for point in series.points] for key in keys]
        return chart(title, lines, trend.rows, top, shown, marks)

    charts = [drawn(metric_name(metrics[0]), metrics, 1, percent)]
    charts += [drawn("cost", ["costUsd"], tops["costUsd"], dollars)] if tops["costUsd"] else []
    charts += [drawn("time", ["durationMs"], tops["durationMs"], duration)] if tops["durationMs"] else []
    return Reviewer(
        name=series.name,
        verdict=verdict,
        tone="fail" if verdict == "just fell" else _TONES.get(verdict, ""),
        sentence=" ".join(_sentences(series)),
        charts=charts,
        header=["run", "started", *map(metric_name, metrics), "cost", "time", "cases", "notes"],
        table=[_table_row(point, trend, metrics) for point in series.points[: -_ROWS_IN_A_TABLE - 1 : -1]],
        runs=len(series.points),
    )


def _sentences(series: "Series") -> Iterator[str]:
    newest = series.points[-1]
    if series.overall:
        yield f"Since run {series.overall.since.id} of {_day(series.overall.since)}, {_moved(series.overall)}."
        if series.overall.left_out:
            yield f"That leaves out {plural(series.overall.left_out, 'case')} added, removed, edited or not scored."
    elif len(series.points) == 1:
        yield "It has only one run so far."
    elif all(point.row.judge != newest.row.judge for point in series.points[:-1]):
        yield "Its newest run has another judge than the earlier ones, so their scores do not compare."
    else:
        yield "No case of its newest run was scored unchanged in an earlier one, so their scores do not compare."
    if series.last_step and series.last_step.verdict in _TONES:
        yield f"In the last run alone, {_moved(series.last_step)}."
    if errors := newest.figures["errors"]:
        yield f"Its newest run has {plural(errors, 'error')}."


def _moved(movement: "Movement") -> str:
    name, cases = metric_name(movement.metric), plural(movement.cases, "shared case")
    before, after = percent(movement.before), percent(movement.after)
    if before == after:
        others = f", though {movement.changed:,} came out otherwise" if movement.changed else ""
        return f"{name} has stayed at {after} on {cases}{others}"
    way = "rose" if (movement.after or 0) > (movement.before or 0) else "fell"
    chance = "which is unlikely to be chance" if movement.verdict in _TONES else "which could be chance"
    p_value = "p < 0.001" if movement.p_value < 0.001 else f"p = {movement.p_value:.2g}"
    return f"{name} {way} from {before} to {after} on {cases}, {chance} ({p_value})"


def _table_row(point: "Point", trend: "Trend", metrics: list[str]) -> list[str]:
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
        local_time(row.started_at),
        *(percent(figures.get(key)) for key in metrics),
        "" if cost is None else dollars(cost),
        duration(time) if time else "",
        f"{figures['cases']:,}" + (f" × {figures['repeats']}" if figures["repeats"] > 1 else ""),
        "; ".join(filter(None, notes)),
    ]


def _notes(trend: "Trend") -> Iterator[str]:
    if trend.runs_left_out:
        yield f"Left out: {plural(trend.runs_left_out, 'run')} of only some cases."
    if trend.reviewers_left_out:
        yield f"Left out: {plural(trend.reviewers_left_out, 'reviewer')} that ran longer ago."
    if (compared := sum(bool(series.overall) for series in trend.series)) > 4:
        yield f"Each of these {compared} tests calls mere chance a change up to one time in twenty."


def _per_pass(figures: Json, key: str) -> float | None:
    """So that `--repeat` does not look like a rise in cost or time."""
    value: float | None = figures.get(key)
    return value / figures["repeats"] if value and key in ("costUsd", "durationMs") else value


def _listed(names: list[str]) -> str:
    return listed([clip(name, 60) for name in names])


def _day(row: "Row") -> str:
    return local_time(row.started_at)[:10]
