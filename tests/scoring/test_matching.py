from collections import Counter
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from riverceval.model.case import Anchor, Expected, ReviewCase, Source
from riverceval.model.finding import SEVERITIES, Finding
from riverceval.scoring.checks import Check, Strictness
from riverceval.scoring.matching import Matching, Verdict

FILES = st.sampled_from("aab")
RANGES = st.just([None, None]) | st.lists(st.integers(1, 8), min_size=2, max_size=2).map(sorted)
LEVELS = st.sampled_from([None, "low", "high"])
FINDINGS = st.lists(
    st.builds(lambda file, span, level, text: Finding(file, *span, level, message=text), FILES, RANGES, LEVELS, FILES),
    max_size=5,
)
EXPECTED = st.lists(
    st.builds(
        lambda file, span, tolerance, floor, phrases: Expected(
            file, *span, tolerance, min_severity=floor, must_include=phrases
        ),
        *(FILES, RANGES, st.integers(0, 2), LEVELS, st.sampled_from([(), (), ("a",)])),
    ),
    max_size=5,
)
SPANS = st.none() | st.integers(1, 4)


def verdict_of(*rows):
    """From each defect's closeness to each finding."""
    return Verdict({defect: {at: each for at, each in enumerate(row) if each} for defect, row in enumerate(rows)})


def fits(finding, expected, max_span):
    if finding is None or finding.file != expected.file:
        return False
    lines = set(range(finding.line, finding.end_line + 1)) if finding.line else set()
    wanted = expected.line and range(expected.line - expected.tolerance, expected.end_line + expected.tolerance + 1)
    return (
        (not wanted or bool(lines.intersection(wanted)))
        and (not max_span or len(lines) <= max_span)
        and (not expected.min_severity or finding.severity in SEVERITIES[SEVERITIES.index(expected.min_severity) :])
        and all(phrase in finding.message for phrase in expected.must_include)
    )


@given(EXPECTED, FINDINGS, SPANS)
def test_the_matching_is_as_large_as_brute_force_finds(expected, findings, max_span):
    padded = findings + [None] * (len(expected) - len(findings))
    best = max(
        sum(fits(finding, each, max_span) for finding, each in zip(order, expected, strict=True))
        for order in permutations(padded, len(expected))
    )
    pairs = Matching(expected, findings, max_span).pairs
    assert len(pairs) == len(set(pairs.values())) == best
    assert all(fits(findings[found], expected[wanted], max_span) for wanted, found in pairs.items())


@given(EXPECTED, FINDINGS, SPANS, st.randoms(use_true_random=False))
def test_the_order_of_findings_never_changes_a_score(expected, findings, max_span, chance):
    case = ReviewCase("c", Source("f"), None, expected=tuple(expected), silent_on=(Anchor("a", 11),))
    strictness = Strictness(max_span=max_span)
    first, second = (Check(case, order, strictness) for order in (findings, chance.sample(findings, len(findings))))
    assert first.counts(passed=first.passes()) == second.counts(passed=second.passes())
    assert [each.expected for each in first.matches()] == [each.expected for each in second.matches()]
    told = [Counter(problem.replace(finding=None) for problem in each.problems({})) for each in (first, second)]
    assert told[0] == told[1]


def test_an_augmenting_path_may_be_longer_than_the_recursion_limit():
    expected = [Expected("a", line=n, end_line=n + 1) for n in range(1, 1500)] + [Expected("a", line=1, end_line=1)]
    assert len(Matching(expected, [Finding("a", n, n) for n in range(1, 1501)]).pairs) == 1500


@given(
    st.integers(0, 4).flatmap(
        lambda n: st.lists(st.lists(st.sampled_from([0, 0, 0.3, 0.9]), min_size=n, max_size=n), max_size=4)
    )
)
def test_preferring_close_pairs_never_costs_a_match(rows):
    count = len(rows[0]) if rows else 0
    findings = [Finding("", message=str(index)) for index in range(count)]
    pairs = Matching([Expected("", summary="x")] * len(rows), findings, None, verdict_of(*rows)).pairs
    orders = permutations(range(max(count, len(rows))), len(rows))
    best = max(sum(at < count and row[at] > 0 for row, at in zip(rows, order, strict=True)) for order in orders)
    assert len(set(pairs.values())) == len(pairs) == best
    assert all(rows[defect][finding] for defect, finding in pairs.items())


def test_among_equal_pairings_the_closer_in_meaning_and_then_in_lines_wins():
    findings = [Finding("a", line, line) for line in (1, 9, 20)]
    defects = [Expected("a", line=line, summary="x") for line in (20, 8)]
    assert Matching(defects, findings, None, verdict_of([1, 1, 1], [1, 1, 1])).pairs == {0: 2, 1: 1}
    assert Matching(defects, findings, None, verdict_of([0.9, 0.3, 0.3], [0.5, 0.3, 0.8])).pairs == {0: 0, 1: 2}
