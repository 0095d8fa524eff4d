import pytest

from riverceval.errors import ReviewerError

REVIEW = """The patch drops a check.

Full review comments:

- [P1] Guard the value — it can be None — /checkout/src/a.py:2-3
  The caller passes:

  ```json
  {"error": null}
  ```

- Close the file — C:\\work\\b.py:7-7
  It leaks.
"""


def test_each_comment_is_a_finding_once(parse):
    first, second = parse(REVIEW + REVIEW).findings
    assert (first.place, first.severity) == ("src/a.py:2-3", "high")
    assert first.message == '[P1] Guard the value — it can be None\nThe caller passes:\n\n```json\n{"error": null}\n```'
    assert (second.place, second.severity, second.message) == ("C:/work/b.py:7", None, "Close the file\nIt leaks.")


@pytest.mark.parametrize("end", ["Full review", "- [P1]", " — /checkout", " — C:"])
def test_a_review_that_breaks_off_is_an_error(parse, end):
    with pytest.raises(ReviewerError):
        parse(REVIEW.partition(end)[0])
