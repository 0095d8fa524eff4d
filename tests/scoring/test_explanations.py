from hypothesis import given
from hypothesis import strategies as st

from riverceval.model.case import Expected, ReviewCase, Source
from riverceval.model.finding import Finding
from riverceval.scoring.checks import Check, Strictness


def checked(expected, findings):
    return Check(ReviewCase("case", Source("suite"), None, expected=tuple(expected)), findings, Strictness())


def told(expected, findings):
    return [(each.code, each.expected, each.finding) for each in checked(expected, findings).problems({})]


def test_a_right_finding_that_is_too_mild_is_one_problem_and_still_counts_twice():
    result = checked([Expected("a.py", line=2, min_severity="high")], [Finding("a.py", 2, severity="low")])
    (problem,) = result.problems({})
    assert (problem.code, "minSeverity" in problem.hint) == ("low-severity", True)
    counts = result.counts(passed=False)
    assert (counts.missed, counts.false_positives) == (1, 1)


def test_a_finding_far_away_is_a_near_miss_only_if_it_says_the_defects_phrases():
    far = [Finding("a.py", 16, message="a leak")]
    assert told([Expected("a.py", line=2)], far) == [("not-found", 0, None), ("unexpected", None, 0)]
    assert told([Expected("a.py", line=2, tolerance=10)], far) == [("wrong-line", 0, 0)]
    assert told([Expected("a.py", line=2, must_include=("leak",))], far) == [("wrong-line", 0, 0)]
    assert told([Expected("a.py", line=15, must_include=("race",))], far)[0] == ("not-found", 0, None)


def test_a_neighbour_takes_neither_the_finding_on_another_defects_line_nor_a_duplicate():
    expected = [Expected("a.py", line=1), Expected("a.py", line=2, min_severity="high")]
    assert told(expected, [Finding("a.py", 2, severity="low")]) == [("not-found", 0, None), ("low-severity", 1, 0)]
    twice = [Finding("a.py", 1, message="one"), Finding("a.py", 1, message="two")]
    assert [code for code, _, _ in told(expected, twice)] == ["not-found", "duplicate"]


lines, levels = st.none() | st.integers(1, 20), st.sampled_from([None, "low", "high"])


@given(
    st.lists(st.builds(Expected, st.sampled_from("ab"), line=lines, min_severity=levels), max_size=5),
    st.lists(st.builds(Finding, st.sampled_from("ab"), lines, severity=levels), max_size=5),
)
def test_each_defect_and_each_finding_is_matched_or_in_exactly_one_problem(expected, findings):
    result = checked(expected, findings)
    matches, problems = result.matches(), list(result.problems({}))
    defects = [*(each.expected for each in matches), *(each.expected for each in problems if each.expected is not None)]
    said = [*(each.finding for each in matches), *(each.finding for each in problems if each.finding is not None)]
    assert (sorted(defects), sorted(said)) == (list(range(len(expected))), list(range(len(findings))))
