"""Lays out the plot of precision against recall, so that no two names cover each other."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from riverceval.model.metrics import percent
from riverceval.model.record import Record
from riverceval.reports.report import PlotPoint
from riverceval.text import clip

WIDTH, HEIGHT = 400, 350
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 384, 14, 308
_LETTER, _LINE, _DOT = 6.9, 13, 5
_LONGEST_NAME = 22
_GAPS = (8, 22, 50)
"""Between a dot and a name to its side."""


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


class _Place(Record):
    """Where a name could stand, and the line that would lead there from its dot."""

    label: Box
    start: tuple[float, float]
    end: tuple[float, float]

    @property
    def distance(self) -> float:
        return round(math.dist(self.start, self.end), 1)

    @property
    def line(self) -> Box:
        (left, right), (top, bottom) = map(sorted, zip(self.start, self.end, strict=True))
        return Box(left, top - 1, right, bottom + 1)

    def covers(self, dots: Sequence[Box], others: Sequence["_Place"]) -> tuple[float, float]:
        """How much its name covers of dots and names, and then how much lines and names may cross."""
        line = self.line
        crossings = (line.overlap(other.label) + other.line.overlap(self.label) for other in others)
        return sum(map(self.label.overlap, (*dots, *(other.label for other in others)))), sum(crossings)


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
        dots = [Box(x - _DOT, y - _DOT, x + _DOT, y + _DOT) for x, y in centres]
        placed: list[_Place] = []
        for point, (x, y) in zip(self._points, centres, strict=True):
            name, low, high = _short(point.name), point.precision.low, point.precision.high
            # The nearest place that covers nothing, or else the one that covers least.
            place = min(_places(x, y, name), key=lambda each: (each.covers(dots, placed), each.distance))
            placed.append(place)
            precision = percent(low) if low == high else f"{percent(low)} to {percent(high)}"
            title = f"{point.name}: precision {precision}, recall {percent(point.recall)}"
            pointer = place.end if place.distance > _LINE else None
            yield Dot(point.role, title, x, y, self._y(low), self._y(high), name, place.label, pointer)

    def _x(self, recall: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * recall / self._most_recall, 1)

    def _y(self, precision: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * precision / self._most_precision, 1)


def _end(largest: float) -> float:
    return next((end for end in (0.1, 0.2, 0.4, 0.6, 0.8) if largest + 0.02 <= end), 1)


def _ticks(end: float) -> list[float]:
    step = 0.2 if end > 0.2 else 0.05
    return [count * step for count in range(round(end / step) + 1)]


def _partner(share: float, f1: float) -> float:
    """The precision that gives this F1 together with a recall, or the other way round."""
    return f1 * share / (2 * share - f1)


def _short(name: str) -> str:
    """Models' names differ at their ends."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else clip(name, half) + name[-half:]


def _places(x: float, y: float, name: str) -> Iterator[_Place]:
    """In columns to the right and to the left of the dot, within the frame."""
    width = sum(1 if letter < "\u1100" else 1.8 for letter in name) * _LETTER
    for gap, side, row in product(_GAPS, (1, -1), range(-20, 21)):
        edge, middle = round(x + side * gap, 1), round(y + row * (_LINE + 1) / 2, 1)
        left, right = sorted((edge, round(edge + side * width, 1)))
        label = Box(left, middle - _LINE / 2, right, middle + _LINE / 2)
        if left > _LEFT and right < WIDTH and label.top > 0 and label.bottom < _BOTTOM:
            yield _Place(label, (x, y), (edge, middle))
