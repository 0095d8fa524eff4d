from itertools import permutations

from riverceval.model.metrics import Interval, PrecisionEstimate
from riverceval.reports.formats.html.plot import Plot
from riverceval.reports.report import PlotPoint


def test_a_sampled_precision_is_drawn_at_its_estimate_within_its_interval():
    estimate = PrecisionEstimate(low=0.4, high=0.8, value=0.6, sampled=30, unanswered=0, population=600)
    (dot,) = Plot([PlotPoint("a", 0.2, estimate, "leader")]).dots()
    assert dot.y_at_most < dot.y < dot.y_at_least


def test_names_at_the_origin_cover_neither_each_other_nor_the_lines_to_them():
    dots = list(Plot([PlotPoint(f"tool {number}", 0, Interval(0, 1), "reviewer") for number in range(6)]).dots())
    for dot, other in permutations(dots, 2):
        assert dot.label.overlap(other.label) == 0
        if dot.pointer:
            assert dot.pointer[0] <= other.label.left or dot.pointer[1] > other.label.bottom
