"""The trend page: each suite's trend with its charts and tables."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath

from riverceval.history.rows import Row
from riverceval.history.trend import LoadRun, Point, Series, Trend
from riverceval.model.metrics import metric_name, percent
from riverceval.reports.formats.html import render_template
from riverceval.text import clip, dollars, duration, plural

_MOST_SUITES = 12
_MOST_STEPS = 60
"""With more runs than this, neighbours are drawn as their mean and their range."""
_AMOUNTS = (("cost", "costUsd", dollars), ("time", "durationMs", duration))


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
        self.x_labels = list(days) if len(days) > 1 else [row.local_time[11:] for row in (oldest, newest)]
        self.metric_names = list(map(metric_name, self._metrics))
        self.is_dense = self._runs > _MOST_STEPS
        self._tops = {key: _round_up(max(each.per_pass(key) or 0 for each in trend.points)) for _, key, _ in _AMOUNTS}

    def marks(self) -> list[tuple[float, str]]:
        """Where on the x axis the `cases` or the `judge` changed: half way from the run before."""
        half_a_step = 50 / max(min(self._runs, _MOST_STEPS) - 1, 1)
        marks = (
            (round(max(_x(position, self._runs) - half_a_step, 0), 1), what)
            for position in range(self._runs)
            for what in self.trend.changes_at(position)
        )
        return list(dict.fromkeys(marks))

    def charts(self, series: Series) -> Iterator["_Chart"]:
        yield _Chart(self.metric_names[0], series, self._metrics, 1, percent, self._runs)
        for title, key, format_value in _AMOUNTS:
            if top := self._tops[key]:
                yield _Chart(title, series, [key], top, format_value, self._runs)

    def cells(self, point: Point) -> list[str]:
        """A run's row in a table, after its id."""
        row, figures = point.row, point.figures
        cost, time = point.per_pass("costUsd"), point.per_pass("durationMs")
        notes = [
            clip(row.label, 100),
            f"commit {row.git_commit[:7]}" if row.git_commit else "",
            *(f"{what} changed" for what in self.trend.changes_at(point.position)),
            plural(figures["errors"], "error") if figures["errors"] else "",
        ]
        return [
            row.local_time,
            *(percent(figures.get(key)) for key in self._metrics),
            "" if cost is None else dollars(cost),
            duration(time) if time else "",
            f"{figures['cases']:,}" + (f" × {figures['repeats']}" if figures["repeats"] > 1 else ""),
            "; ".join(filter(None, notes)),
        ]


_Steps = dict[float, list[tuple[Point, float]]]
"""For each place on the x axis, the runs that share it, each with its value."""


class _Chart:
    """A line for each key, of which the title names the first. Both axes go from 0 to 100, and the page scales them."""

    def __init__(
        self, title: str, series: Series, keys: list[str], top: float, format_value: Callable[[float], str], runs: int
    ) -> None:
        self.title, self._top, self._format = title, top, format_value
        self._lines = [_steps(series, key, runs) for key in keys]
        newest = series.newest.per_pass(keys[0])
        self.newest = "n/a" if newest is None else format_value(newest)
        self.top_label = re.sub(r"(?<=\.\d\d)0+$|\.0(?= )", "", format_value(top))

    def description(self) -> str:
        if not (known := [value for step in self._lines[0].values() for _, value in step]):
            return f"{self.title} is not known"
        return f"{self.title} went from {self._format(known[0])} to {self._format(known[-1])}"

    def paths(self) -> Iterator[str]:
        """Each line in SVG."""
        for steps in self._lines:
            corners = [f"{x:g} {self._y(_mean(step)):g}" for x, step in steps.items()]
            yield "M" + "L".join(corners) if corners else ""

    def band(self) -> str:
        """An SVG polygon around the range of the runs that are drawn as their mean."""
        steps = self._lines[0]
        edge = [(x, max(value for _, value in step)) for x, step in steps.items()]
        edge += [(x, min(value for _, value in step)) for x, step in reversed(steps.items())]
        return " ".join(f"{x:g},{self._y(value):g}" for x, value in edge)

    def dots(self) -> Iterator[tuple[float, float, str, bool]]:
        """The x, y and tooltip of each, and whether one of its runs has errors."""
        for x, step in self._lines[0].items():
            row, mean = step[0][0].row, _mean(step)
            if len(step) > 1:
                runs = f"the mean of {len(step):,} runs from {row.local_time}"
            else:
                runs = f"{row.id}, {row.local_time} {row.label[:100]}".strip()
            yield x, self._y(mean), f"{self._format(mean)}: {runs}", any(point.figures["errors"] for point, _ in step)

    def _y(self, value: float) -> float:
        return round(100 - 100 * min(max(value / self._top, 0), 1), 1)


def _x(position: int, runs: int) -> float:
    steps = min(runs, _MOST_STEPS)
    return round(100 * (position * steps // runs) / (steps - 1), 1) if steps > 1 else 50


def _steps(series: Series, key: str, runs: int) -> _Steps:
    steps = defaultdict(list)
    for point in series.points:
        if (value := point.per_pass(key)) is not None:
            steps[_x(point.position, runs)].append((point, value))
    return steps


def _mean(step: Sequence[tuple[Point, float]]) -> float:
    return sum(value for _, value in step) / len(step)


def _round_up(value: float) -> float:
    """A round number for the top of an axis."""
    if value <= 0:
        return 0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.5, 2, 3, 4, 6, 8, 10, 15) if step * unit >= value)
