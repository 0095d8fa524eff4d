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
    y_at_least: float
    y_at_most: float
    name: str
    label: Box
    pointer: tuple[float, float] | None
    """Where a line to a label that stands apart ends."""


class Plot:
    """Both axes start at 0, and end where the points do."""

    size = WIDTH, HEIGHT
    frame = Box(_LEFT, _TOP, _RIGHT, _BOTTOM)

    def __init__(self, points: Sequence[PlotPoint]) -> None:
        self._points = points
        self._most_recall = _end(max(each.recall for each in points))
        self._most_precision = _end(max(each.precision.high for each in points))

    def x_ticks(self) -> list[tuple[float, str]]:
        return [(self._x(share), f"{share:.0%}") for share in _ticks(self._most_recall)]

    def y_ticks(self) -> list[tuple[float, str]]:
        return [(self._y(share), f"{share:.0%}") for share in _ticks(self._most_precision)]

    def curves(self) -> Iterator[tuple[str, str]]:
        """Each an F1, and the points of the line along which it holds."""
        for f1 in (0.2, 0.4, 0.6, 0.8):
            if 2 * self._most_precision > f1 and (start := _partner(self._most_precision, f1)) < self._most_recall:
                recalls = (start + (self._most_recall - start) * (step / 30) ** 2 for step in range(31))
                yield f"{f1:.0%}", " ".join(f"{self._x(each)},{self._y(_partner(each, f1))}" for each in recalls)

    def dots(self) -> Iterator[Dot]:
        centres = [(self._x(each.recall), self._y(each.likely_precision)) for each in self._points]
        taken = [Box(x - _DOT, y - _DOT, x + _DOT, y + _DOT) for x, y in centres]
        for point, (x, y) in zip(self._points, centres, strict=True):
            name, low, high = _short(point.name), point.precision.low, point.precision.high
            # The nearest place that covers nothing, or else the one that covers least.
            distance, label = min(_places(x, y, name), key=lambda place: sum(map(place[1].overlap, taken)))
            taken.append(label)
            nearest = (min(max(x, label.left), label.right), min(max(y, label.top), label.bottom))
            precision = percent(low) if low == high else f"{percent(low)} to {percent(high)}"
            title = f"{point.name}: precision {precision}, recall {percent(point.recall)}"
            yield Dot(
                point.role, title, x, y, self._y(low), self._y(high), name, label, nearest if distance > 8 else None
            )

    def _x(self, recall: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * recall / self._most_recall, 1)

    def _y(self, precision: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * precision / self._most_precision, 1)


def _end(largest: float) -> float:
    return min(1, max(0.4, math.ceil((largest + 0.02) * 5) / 5))


def _ticks(end: float) -> list[float]:
    return [step / 5 for step in range(round(end * 5) + 1)]


def _partner(share: float, f1: float) -> float:
    """The precision that gives this F1 together with a recall, or the other way round."""
    return f1 * share / (2 * share - f1)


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
