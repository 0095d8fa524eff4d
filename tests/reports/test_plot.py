from riverceval.model.metrics import PrecisionEstimate
from riverceval.reports.formats.html.plot import Plot
from riverceval.reports.report import PlotPoint


def test_a_sampled_precision_is_drawn_at_its_estimate_within_its_interval():
    estimate = PrecisionEstimate(low=0.4, high=0.8, value=0.6, sampled=30, unanswered=0, population=600)
    (dot,) = Plot([PlotPoint("a", 0.2, estimate, "leader")]).dots()
    assert dot.y_at_most < dot.y < dot.y_at_least
