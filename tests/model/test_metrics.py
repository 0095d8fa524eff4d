import pytest

from riverceval.model.metrics import Counts, Scores, percent


@pytest.mark.parametrize(
    ("value", "shown"), [(None, "n/a"), (1, "100%"), (0.99999, "99.9%"), (1e-6, "0.1%"), (0, "0%")]
)
def test_a_percentage_never_rounds_to_all_or_nothing(value, shown):
    assert percent(value) == shown


def test_counts_are_summed_before_they_are_divided():
    total = Scores.of(
        Counts.sum([Counts(expected=1, matched=1), Counts(expected=9, missed=9, false_positives=1)])
    ).to_json()
    assert (total["recall"], total["precision"], total["falsePositiveRate"]) == (0.1, 0.5, None)
    assert total["f1"] == pytest.approx(2 / 12)
