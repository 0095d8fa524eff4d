import pytest

from riverceval.errors import ReviewerError

SOURCE = {"source": {"name": "lint"}}


@pytest.mark.parametrize("rest", [{}, {"severity": "WARNING"}, {"diagnostics": None}])
def test_a_result_that_only_names_its_tool_is_clean(parse, rest):
    assert parse({**SOURCE, **rest}).findings == ()


@pytest.mark.parametrize("output", [{"source": {}}, {"source": "lint"}, {**SOURCE, "message": "crashed"}])
def test_anything_else_with_a_source_is_not(parse, output):
    with pytest.raises(ReviewerError):
        parse(output)


@pytest.mark.parametrize(("written", "severity"), [(1, "high"), ("INFO", "info"), ("UNKNOWN_SEVERITY", "medium")])
def test_a_severity_is_a_name_or_a_number_or_the_results_own(parse, written, severity):
    diagnostic = {"message": "m", "location": {"path": "a.py"}, "severity": written, "code": {"value": "E1"}}
    review = parse({**SOURCE, "severity": "WARNING", "diagnostics": [diagnostic]})
    assert ([(each.severity, each.rule) for each in review.findings], review.warnings) == ([(severity, "E1")], ())
