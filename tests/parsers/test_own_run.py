import pytest

from riverceval.errors import ReviewerError
from riverceval.model.finding import Finding

FINDING = Finding("a.py", 2, 3, "high", "low", "m", "skill", "rule")


def run(status, *cases):
    return {"formatVersion": 1, "kind": "review", "status": status, "reviewers": [{"cases": list(cases)}]}


def case(*findings, **keys):
    return {"name": "stdin", "status": "pass", "findings": [each.to_json() for each in findings], **keys}


def test_a_run_gives_its_findings_whether_or_not_its_gate_passed(parse):
    assert parse(run("fail", case(FINDING))).findings == (FINDING,)
    assert parse(run("pass", case())).findings == ()


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (run("error", case(FINDING), case(status="error", problems=[{"message": "timed out"}])), "timed out"),
        (run("error", case()), "status is error"),
        (run("pass"), "not of one change"),
        (run("pass", case(), case(name="other")), "not of one change"),
        ({"kind": "error", "errors": [{"message": "no such file"}]}, "no such file"),
    ],
)
def test_a_run_that_is_no_review_is_an_error(parse, output, cause):
    with pytest.raises(ReviewerError, match=cause):
        parse(output)
