import pytest

from support import EVAL, FIXTURES, SPOT

MOCK = (*EVAL[:2], "corpus", "--reviewer", "mock")


def case(project, name, key, findings=()):
    project.write(f"corpus/{name}/input.diff", project.read("sleeps.diff"))
    project.write(f"corpus/{name}/expected.json", key)
    project.write(f"corpus/{name}/mock_response.json", {"findings": findings})


def test_a_missing_or_zero_tolerance_is_three_lines(project):
    for name, tolerance, line in ("a", {}, 5), ("b", {"line_tol": 0}, 5), ("c", {}, 6), ("d", {"line_tol": 1}, 4):
        case(project, name, {"expected_findings": [{**SPOT, **tolerance}]}, [{**SPOT, "line": line}])
    assert [result["status"] for result in project.results(*MOCK)] == ["pass", "pass", "fail", "fail"]


@pytest.mark.parametrize(
    "key", [{}, {"expected_finding": []}, {"expected": [SPOT]}, {"expected_findings": [], "heldout": 1}]
)
def test_a_misspelt_answer_key_is_not_a_clean_case(project, key):
    case(project, "a", key)
    assert "expected.json" in project.error(*MOCK)


def test_a_case_that_lost_its_diff_is_not_skipped(project):
    case(project, "a", {"expected_findings": []})
    project.write("corpus/b/expected.json", {"expected_findings": []})
    assert "input.diff" in project.error(*MOCK)


def test_our_corpus_is_consistent_and_hard_to_guess(project):
    corpus = FIXTURES / "corpus"
    summary = project.summary("eval", "--cases", corpus, "--reviewer", "mock")
    assert summary["passed"] == summary["cases"] == 4 * summary["heldOut"]["cases"] >= 20
    audit = project.json("audit", "--cases", corpus)
    blind = {each["name"]: each["f1"] for each in audit["blindReviewers"]}
    assert max(blind["middle-line"], blind["every-line"]) < 0.3
    assert [warning for warning in audit["warnings"] if "skill" not in warning and "fails already" not in warning] == []
