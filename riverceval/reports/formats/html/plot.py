"""Lays out the plot of precision against recall, so that no two names cover each other."""

import math
from collections.abc import Iterator, Sequence

from riverceval.model.metrics import percent
from riverceval.model.record import Record
from riverceval.reports.report import PlotPoint
from riverceval.text import clip

WIDTH, HEIGHT = 400, 350
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 384, 14, 308
_LETTER, _LINE, _DOT = 6.9, 13, 5
_LONGEST_NAME = 22
_DIRECTIONS = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1))


class Box(Record):
    left: float
    top: float
    right: float
    bottom: float

    def overlap(self, other: "Box") -> float:
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(across, 0) * max(down, 0)


class Dot(Record):
    role: str
    title: str
    x: float
    y: float
    y_at_most: float
    name: str
    label: Box
    pointer: tuple[float, float] | None
    """Where a line to a label that stands apart ends."""


class Plot(Record):
    size: tuple[int, int]
    frame: Box
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    curves: list[tuple[str, str]]
    """Each an F1, and the points of the line along which it holds."""
    dots: list[Dot]


class _Axes(Record):
    """Both start at 0, and end where the points do."""

    most_recall: float
    most_precision: float

    def x(self, recall: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * recall / self.most_recall, 1)

    def y(self, precision: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * precision / self.most_precision, 1)


def plot_of(points: Sequence[PlotPoint]) -> Plot | None:
    if len(points) < 2:
        return None
    axes = _Axes(_end(max(each.recall for each in points)), _end(max(each.precision[1] for each in points)))
    return Plot(
        size=(WIDTH, HEIGHT),
        frame=Box(_LEFT, _TOP, _RIGHT, _BOTTOM),
        x_ticks=[(axes.x(share), f"{share:.0%}") for share in _ticks(axes.most_recall)],
        y_ticks=[(axes.y(share), f"{share:.0%}") for share in _ticks(axes.most_precision)],
        curves=[(f"{f1:.0%}", line) for f1 in (0.2, 0.4, 0.6, 0.8) if (line := _curve(f1, axes))],
        dots=list(_dots(points, axes)),
    )


def _end(largest: float) -> float:
    return min(1, max(0.4, math.ceil((largest + 0.02) * 5) / 5))


def _ticks(end: float) -> list[float]:
    return [step / 5 for step in range(round(end * 5) + 1)]


def _curve(f1: float, axes: _Axes) -> str:
    def partner(share: float) -> float:
        return f1 * share / (2 * share - f1)

    if 2 * axes.most_precision <= f1 or (start := partner(axes.most_precision)) >= axes.most_recall:
        return ""
    recalls = (start + (axes.most_recall - start) * (step / 30) ** 2 for step in range(31))
    return " ".join(f"{axes.x(recall)},{axes.y(partner(recall))}" for recall in recalls)


def _dots(points: Sequence[PlotPoint], axes: _Axes) -> Iterator[Dot]:
    centres = [(axes.x(each.recall), axes.y(each.precision[0])) for each in points]
    taken = [Box(x - _DOT, y - _DOT, x + _DOT, y + _DOT) for x, y in centres]
    for point, (x, y) in zip(points, centres, strict=True):
        name = _short(point.name)
        # The nearest place that covers nothing, or else the one that covers least.
        distance, label = min(_places(x, y, name), key=lambda place: sum(map(place[1].overlap, taken)))
        taken.append(label)
        nearest = (min(max(x, label.left), label.right), min(max(y, label.top), label.bottom))
        precision = " to ".join(map(percent, dict.fromkeys(point.precision)))
        title = f"{point.name}: precision {precision}, recall {percent(point.recall)}"
        yield Dot(point.role, title, x, y, axes.y(point.precision[1]), name, label, nearest if distance > 8 else None)


def _short(name: str) -> str:
    """Models' names differ at their ends."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else clip(name, half) + name[-half:]


def _places(x: float, y: float, name: str) -> Iterator[tuple[int, Box]]:
    width = sum(1 if letter < "\u1100" else 1.8 for letter in name) * _LETTER
    for distance in range(8, 130, 13):
        for across, down in _DIRECTIONS:
            reach = distance * (0.7 if across and down else 1)
            left = x - width / 2 + across * (reach + width / 2)
            top = y - _LINE / 2 + down * (reach + _LINE / 2)
            if left > _LEFT and left + width < WIDTH and top > 0 and top + _LINE < _BOTTOM:
                yield distance, Box(*(round(each, 1) for each in (left, top, left + width, top + _LINE)))
