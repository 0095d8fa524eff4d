"""A run passes only on checks that were really made."""

import pytest

from riverceval import run_eval, run_fixtures, run_planner

from support import SPOT, cases_of, codes

KNOWN = {"knownFailure": "Not yet.", "mustInclude": ["absent"]}


@pytest.mark.parametrize("idle", [KNOWN, {"minFindings": 0}])
def test_a_run_in_which_no_check_passed_fails(here, idle):
    here.cases(idle, {})
    assert run_fixtures(".").status == "pass"
    run = run_fixtures(".", k="c0", repeat=2)
    assert (run.status, run.gates[-1].name) == ("fail", "checks")
    assert run_eval(".", k="c0", reviewers="heuristic", out="before.json").status == "pass"
    assert run_eval(".", k="c0", reviewers="heuristic", compare="before.json").status == "fail"


def test_a_dataset_that_expects_nothing_fails(here):
    here.plans({"expectedAny": []})
    assert run_planner("plans").status == "fail"


def test_a_case_gets_the_format_check_that_it_asks_for(here):
    here.cases({"formatCheck": True}, {})
    tools = {"t": "echo 'src/job.py:2: bare'"}
    for run in run_eval(".", tools=tools), run_fixtures(".", tools=tools, no_format_check=True):
        assert list(map(codes, cases_of(run))) == [["format"], []]


def test_one_saved_output_does_not_stand_for_two_cases(here):
    for suite in "ab":
        here.write(
            f"{suite}.json", [{"name": name, "diffFile": "waits.diff", "expected": []} for name in ("same", suite)]
        )
    here.saved(dict.fromkeys(("same", "a", "b"), "NO_ISSUES"))
    statuses = [each["status"] for each in cases_of(run_eval(["a.json", "b.json"], reviewers="saved:saved"))]
    assert statuses == ["error", "pass", "error", "pass"]
    assert run_eval(["a.json", "b.json"], reviewers="saved:saved", limit=1).status == "error"


def test_a_published_review_that_is_lacking_is_not_a_clean_one(here):
    here.cases({"expected": []}, {"expected": []}, {"expected": [SPOT]})
    here.write("tools.json", {"c0": {"tool": []}})
    assert [each["status"] for each in cases_of(run_eval(".", reviewers="saved:tools.json"))] == [
        "pass",
        "error",
        "fail",
    ]
