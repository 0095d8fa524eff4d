"""The trend page: each suite's trend with its charts and tables."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from operator import methodcaller
from pathlib import PurePath

from riverceval.history.rows import Row
from riverceval.history.trend import LoadRun, Point, Series, Trend
from riverceval.model.metrics import metric_name, percent
from riverceval.reports.formats.html import render_template
from riverceval.text import clip, dollars, duration, plural

_MOST_SUITES = 12
_LABEL_GAP = 8
"""Between the names of runs, in hundredths of the x axis."""
_AMOUNTS = (("cost", "costUsd", dollars), ("time", "durationMs", duration))

_Line = list[tuple[float, Point, float]]
"""For each run, its place on the x axis and its value."""


def draw_trend(newest_first: Sequence[Row], load: LoadRun) -> tuple[str, str]:
    """The sentence at the top of the page, and the page's HTML."""
    by_suite = defaultdict(list)
    for row in newest_first:
        if row.command != "review":  # one change has no score
            by_suite[row.project, row.command, row.subject].append(row)
    load = lru_cache(maxsize=4)(load)  # the reviewers of a suite mostly share their first and last runs
    projects = {row.project for row in newest_first}
    suites = [
        _Suite(Trend(rows[::-1], load), with_project=len(projects) > 1)
        for rows in list(by_suite.values())[:_MOST_SUITES]
    ]
    answer = suites[0].trend.answer() if suites else "There is no trend to show yet."
    return answer, render_template(
        "trend.html",
        answer=answer,
        about=PurePath(*projects).name if len(projects) == 1 else plural(len(projects), "project"),
        suites=suites,
        suites_left_out=len(by_suite) - len(suites),
    )


class _Suite:
    """What the charts and tables of one suite's reviewers share."""

    def __init__(self, trend: Trend, *, with_project: bool) -> None:
        self.trend, self._metrics, self._runs = trend, trend.metrics(), len(trend.rows)
        oldest, newest = trend.rows[0], trend.rows[-1]
        days = dict.fromkeys(row.local_time[:10] for row in (oldest, newest))
        self.title = f"{newest.project}: {newest.subject}" if with_project else newest.subject
        self.about = f"{plural(self._runs, 'run')} of {newest.command}, {' to '.join(days)}"
        self.metric_names = list(map(metric_name, self._metrics))
        self._tops = {key: _round_up(max(each.per_pass(key) or 0 for each in trend.points)) for _, key, _ in _AMOUNTS}

    def marks(self) -> list[tuple[int, str]]:
        """Where on the x axis the `cases` or the `judge` changed: half way from the run before."""
        half_a_step = 50 / max(self._runs - 1, 1)
        marks = (
            (round(max(self._x(position) - half_a_step, 0)), what)
            for position in range(self._runs)
            for what in self.trend.changes_at(position)
        )
        return list(dict.fromkeys(marks))

    def charts(self, series: Series) -> Iterator["_Chart"]:
        def line(value_of: Callable[[Point], float | None]) -> _Line:
            values = ((point, value_of(point)) for point in series.drawn)
            return [(self._x(point.position), point, value) for point, value in values if value is not None]

        metric = series.overall.judged_on if series.overall else self._metrics[0]
        name, of_all = metric_name(metric), line(methodcaller("per_pass", metric))
        lines = {name: of_all}
        if shared := line(series.score):
            is_the_same = [percent(each[2]) for each in shared] == [percent(each[2]) for each in of_all]
            lines = lines if is_the_same else {f"{name} on the shared cases": shared, "on all of a run's cases": of_all}
        yield _Chart(lines, 1, percent)
        for title, key, format_value in _AMOUNTS:
            if top := self._tops[key]:
                yield _Chart({title: line(methodcaller("per_pass", key))}, top, format_value)

    def run_labels(self, series: Series) -> dict[float, str]:
        """By place on the x axis, as many as fit. The runs that a sentence names go first, and then labelled ones."""
        labels: dict[float, str] = {}
        named = [series.newest, series.since, *([series.turn[0]] if series.turn else [])]
        for point in *named, *sorted(series.drawn, key=lambda point: not point.row.label):
            x, row = self._x(point.position), point.row
            if all(abs(x - other) >= _LABEL_GAP for other in labels):
                labels[x] = clip(row.label, 18) or f"{row.id}, {row.local_time[5:10]}"
        return labels

    def _x(self, position: int) -> float:
        return round(100 * position / (self._runs - 1), 1) if self._runs > 1 else 50

    def cells(self, point: Point) -> list[str]:
        """A run's row in a table, after its id."""
        row, figures = point.row, point.figures
        cost, time = point.per_pass("costUsd"), point.per_pass("durationMs")
        notes = [
            f"commit {row.git_commit[:7]}" if row.git_commit else "",
            *(f"{what} changed" for what in self.trend.changes_at(point.position)),
            plural(figures["errors"], "error") if figures["errors"] else "",
        ]
        return [
            clip(row.label, 100),
            row.local_time,
            *(percent(figures.get(key)) for key in self._metrics),
            "" if cost is None else dollars(cost),
            duration(time) if time else "",
            f"{figures['cases']:,}" + (f" × {figures['repeats']}" if figures["repeats"] > 1 else ""),
            "; ".join(filter(None, notes)),
        ]


class _Chart:
    """Lines by their names, the main one first. Both axes go from 0 to 100, and the page scales them."""

    def __init__(self, lines: dict[str, _Line], top: float, format_value: Callable[[float], str]) -> None:
        self._lines, self._top, self._format = lines, top, format_value
        self._title, self._main = next(iter(lines.items()))
        self.top_label = re.sub(r"(?<=\.\d\d)0+$|\.0(?= )", "", format_value(top))

    def description(self) -> str:
        if not self._main:
            return f"{self._title} is not known"
        return f"{self._title} went from {self._format(self._main[0][2])} to {self._format(self._main[-1][2])}"

    def lines(self) -> Iterator[tuple[str, str, str]]:
        """The name, the newest value and the SVG path of each."""
        for name, line in self._lines.items():
            path = "L".join(f"{x:g} {self._y(value):g}" for x, _, value in line)
            yield name, self._format(line[-1][2]) if line else "n/a", path and f"M{path}"

    def dots(self) -> Iterator[tuple[float, float, str, bool]]:
        """The x, y and tooltip of each run, on the first line that has it, and whether it has errors."""
        values = {point: (x, value) for line in reversed(self._lines.values()) for x, point, value in line}
        for point, (x, value) in values.items():
            run = f"{point.row.id}, {point.row.local_time} {point.row.label[:100]}".strip()
            yield x, self._y(value), f"{self._format(value)}: {run}", bool(point.figures["errors"])

    def _y(self, value: float) -> float:
        return round(100 - 100 * min(max(value / self._top, 0), 1), 1)


def _round_up(value: float) -> float:
    """A round number for the top of an axis."""
    if value <= 0:
        return 0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.5, 2, 3, 4, 6, 8, 10, 15) if step * unit >= value)
