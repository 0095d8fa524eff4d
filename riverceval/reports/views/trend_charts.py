"""The geometry of the trend's charts. Both axes go from 0 to 100, and the page stretches them to fit."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from riverceval.model.record import Record
from riverceval.reports.views.history import local_time

if TYPE_CHECKING:
    from riverceval.history.rows import Row
    from riverceval.history.trend import Point

MOST_STEPS = 60
"""With more runs than this, neighbours are drawn as their mean and their range."""

Values = Sequence[tuple["Point", float | None]]


class Dot(Record):
    x: float
    y: float
    text: str
    has_errors: bool


class Chart(Record):
    title: str
    newest: str
    description: str
    top: str
    ends: tuple[str, str]
    lines: list[str]
    """SVG paths. The first is the one that the title names."""
    band: str
    dots: list[Dot]
    marks: Sequence[tuple[float, str]]
    is_dense: bool


def chart(
    title: str,
    lines: Sequence[Values],
    rows: Sequence["Row"],
    top: float,
    shown: Callable[[float], str],
    marks: Sequence[tuple[float, str]],
) -> Chart:
    def y(value: float) -> float:
        return round(100 - 100 * min(max(value / top, 0), 1), 1)

    def path(steps: Mapping[float, list[tuple["Point", float]]]) -> str:
        return "".join(f"{'L' if at else 'M'}{x:g} {y(_mean(own)):g}" for at, (x, own) in enumerate(steps.items()))

    steps = _steps(lines[0], len(rows))
    known = [value for _, value in lines[0] if value is not None]
    is_dense = len(rows) > MOST_STEPS
    edge = [(x, max(value for _, value in own)) for x, own in steps.items()]
    edge += [(x, min(value for _, value in own)) for x, own in reversed(steps.items())]
    newest = lines[0][-1][1]
    description = f"{title} went from {shown(known[0])} to {shown(known[-1])}" if known else f"{title} is not known"
    return Chart(
        title=title,
        newest="n/a" if newest is None else shown(newest),
        description=f"{description}. The table below has the figures.",
        top=re.sub(r"(?<=\.\d\d)0+$|\.0(?= )", "", shown(top)),
        ends=_ends(rows),
        lines=[path(_steps(values, len(rows))) for values in lines],
        band=" ".join(f"{x:g},{y(value):g}" for x, value in edge) if is_dense else "",
        dots=[
            Dot(x, y(_mean(own)), _told(own, shown), any(point.figures["errors"] for point, _ in own))
            for x, own in steps.items()
        ],
        marks=marks,
        is_dense=is_dense,
    )


def marks_of(changes: Mapping[int, Sequence[str]], runs: int) -> list[tuple[float, str]]:
    """Each lies half way to the run before."""
    half_a_step = 50 / max(min(runs, MOST_STEPS) - 1, 1)
    marks = ((max(_x(position, runs) - half_a_step, 0), what) for position in changes for what in changes[position])
    return [(round(x, 1), what) for x, what in dict.fromkeys(marks)]


def round_up(value: float) -> float:
    """A plain number for the top of an axis."""
    if value <= 0:
        return 0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.5, 2, 3, 4, 6, 8, 10, 15) if step * unit >= value)


def _x(position: int, runs: int) -> float:
    steps = min(runs, MOST_STEPS)
    return round(100 * (position * steps // runs) / (steps - 1), 1) if steps > 1 else 50


def _steps(values: Values, runs: int) -> dict[float, list[tuple["Point", float]]]:
    steps = defaultdict(list)
    for point, value in values:
        if value is not None:
            steps[_x(point.position, runs)].append((point, value))
    return steps


def _mean(values: Sequence[tuple["Point", float]]) -> float:
    return sum(value for _, value in values) / len(values)


def _told(values: Sequence[tuple["Point", float]], shown: Callable[[float], str]) -> str:
    row = values[0][0].row
    if len(values) > 1:
        return f"{shown(_mean(values))}: the mean of {len(values):,} runs from {local_time(row.started_at)}"
    return f"{shown(values[0][1])}: {row.id}, {local_time(row.started_at)} {row.label[:100]}".strip()


def _ends(rows: Sequence["Row"]) -> tuple[str, str]:
    first, last = local_time(rows[0].started_at), local_time(rows[-1].started_at)
    return (first[11:], last[11:]) if first[:10] == last[:10] else (first[:10], last[:10])
