import json

import pytest

from support import CHECK, EVAL, SKILL, SPOT


def save(project, name, found, *arguments):
    count = len(json.loads(project.read("cases.json")))
    outputs = {f"c{number}": [SPOT] * (number in found) for number in range(count)}
    project.run(*EVAL, *project.saved(outputs, name), "--out", f"{name}.json", *arguments)


@pytest.mark.parametrize(
    ("after", "verdict", "strict", "lenient"), [(16, "better", 0, 0), (7, "inconclusive", 1, 0), (0, "worse", 1, 1)]
)
def test_any_regression_fails_unless_only_evidence_is_to_count(project, after, verdict, strict, lenient):
    project.cases(*[{"expected": [SPOT]}] * 16)
    save(project, "old", range(8), "--repeat", "2")
    save(project, "new", range(after))
    result = project.json("compare", "old.json", "new.json", code=strict)
    assert (result["verdict"], len(result["regressed"])) == (verdict, max(8 - after, 0))
    assert result["metrics"]["recall"]["delta"] == pytest.approx((after - 8) / 16)
    inline = project.json(*EVAL, "--reviewer", "saved:new", "--compare", "old.json", "--significant", code=lenient)
    assert inline["comparison"] == result


def test_changed_added_and_removed_cases_are_listed_apart(project):
    project.cases({}, {}, {}, {})
    project.run(*CHECK, "--out", "base.json")
    project.cases({}, {"diffFile": "waits.diff"}, {"maxFindings": 5}, {"name": "new"})
    result = project.json(*CHECK, "--compare", "base.json", "--out", "base.json", code=1)["comparison"]
    assert [result[key] for key in ("changed", "added", "removed", "regressed")] == [["c1", "c2"], ["new"], ["c3"], []]


def test_a_gain_on_dev_cases_alone_is_a_warning(project):
    project.cases({"expected": [SPOT]}, {"expected": [SPOT], "heldOut": True})
    save(project, "old", [])
    save(project, "fitted", [0])
    save(project, "real", [0, 1])
    assert "held-out" in project.run("compare", "old.json", "fitted.json").stderr
    assert not project.run("compare", "old.json", "real.json").stderr


def test_the_reviewers_of_one_run_are_compared_with_the_first(project):
    project.cases(*[{"expected": [SPOT]}] * 8)
    run = project.json(*EVAL, "--reviewer", "silent", "--reviewer", "heuristic", "--out", "run.json")
    assert run["between"][0]["verdict"] == project.json("compare", "run.json")["verdict"] == "better"


def test_a_run_with_errors_never_compares_green(project):
    project.run(*CHECK, "--tool", "t=false", "--out", "run.json", code=3)
    assert "failed on 1 case" in project.run("compare", "run.json", "run.json", code=1).stdout


@pytest.mark.parametrize(
    ("baseline", "said"),
    [
        ([], "not a saved run"),
        ({"formatVersion": 2, "kind": "review"}, "upgrade"),
        ({"kind": "review", "reviewers": []}, "empty"),
        ({"summary": {}, "cases": [{"name": "c0", "coverage": 1}]}, "is a planner run"),
        (
            {"kind": "review", "reviewers": [{"name": "t", "cases": [{"name": "x", "status": "pass"}]}]},
            "no case in common",
        ),
    ],
)
def test_a_useless_baseline_is_refused_before_any_call(project, baseline, said):
    project.write("base.json", baseline)
    assert said in project.error(*CHECK, "--tool", "t=touch called", "--compare", "base.json")
    assert not (project.root / "called").exists()


def test_river_reviews_own_baseline_is_found_beside_the_dataset(project):
    project.plans({})
    project.write("plans/base.json", {"summary": {}, "cases": [{"name": "p0", "coverage": 1, "top1Match": None}]})
    arguments = ("planner", "plans", "--compare", "base.json", "--min-coverage", "0")
    project.run(*arguments)
    project.write("skills/no-sleep/SKILL.md", SKILL.replace("src/", "lib/"))
    assert project.json(*arguments, code=1)["comparison"]["regressed"] == ["p0"]


def test_a_diff_written_another_way_is_still_the_same_case(project):
    project.run(*CHECK, "--out", "base.json")
    project.write("sleeps.diff", "Subject: x\n\n" + project.read("sleeps.diff") + "\n")
    project.rules({"pattern": "never"})
    assert project.json(*CHECK, "--compare", "base.json", code=1)["comparison"]["regressed"] == ["c0"]


def test_a_run_with_errors_does_not_replace_its_baseline(project):
    project.run(*CHECK, "--out", "base.json")
    before = project.read("base.json")
    project.run(*CHECK, "--tool", "t=false", "--compare", "base.json", "--out", "base.json", code=3)
    assert "already an input" in project.error(*CHECK, "--compare", "base.json", "-o", "html=base.json")
    assert project.read("base.json") == before
