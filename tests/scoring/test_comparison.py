import json

import pytest

from riverceval import compare, run_eval, run_planner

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
    assert "failed on 1 case" in project.run("compare", "run.json", "run.json", code=3).stdout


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


def compared(project, case, before, after, **options):
    project.cases(case)
    runs = []
    for findings in before, after:
        project.saved({"c0": findings})
        runs.append(run_eval(".", reviewers="saved:saved", **options))
    return compare(*runs).to_json()


def at(*lines, message="x"):
    return [{**SPOT, "line": line, "message": message} for line in lines]


@pytest.mark.parametrize(
    ("case", "better", "worse"),
    [
        ({"expected": [SPOT]}, at(2, 3), at(2, 3, 4)),
        ({"expectNoFindings": True}, at(1), at(1, 2)),
        ({"maxFindings": 1}, at(1, 2), at(1, 2, 3)),
        ({"minFindings": 3}, at(1, 2), at(1)),
        ({"mustInclude": ["a", "b"]}, at(1, message="a"), at(1)),
        ({"mustInclude": ["z"], "mustNotInclude": ["a"]}, at(1), at(1, message="a")),
        ({"mustInclude": ["z"], "silentOn": [{**SPOT, "line": 20}]}, at(1), at(20)),
    ],
    ids=str,
)
def test_a_failing_case_that_gets_worse_has_regressed(here, case, better, worse):
    assert compared(here, case, better, worse)["regressed"] == ["c0"]
    assert compared(here, case, worse, better)["improved"] == ["c0"]


def test_finding_one_defect_does_not_make_up_for_losing_another(here):
    assert compared(here, {"expected": [SPOT, {**SPOT, "line": 4}]}, at(2), at(4))["regressed"] == ["c0"]


def test_a_failing_plan_that_gets_worse_has_regressed(here):
    here.write("skills/zealous.md", "---\nphase: upstream\n---\n")
    here.plans({"expectedAny": ["gone"], "expectedNone": ["zealous"]}, {})
    before = run_planner("plans")
    here.write("skills/zealous.md", "---\ntags: [python]\n---\n")
    assert compare(before, run_planner("plans")).to_json()["regressed"] == ["p0", "p1"]


@pytest.mark.parametrize("sides", [("crash", at(2)), (at(2), "crash")])
def test_a_case_with_an_error_is_not_compared(here, sides):
    result = compared(here, {"expected": [SPOT]}, *sides)
    assert [result[key] for key in ("errored", "regressed", "improved", "paired")] == [["c0"], [], [], 0]


@pytest.mark.parametrize("significant", [False, True])
@pytest.mark.parametrize("earlier", [{"tools": {"t": "exit 1"}}, {"reviewers": "silent"}])
def test_a_comparison_of_nothing_fails(here, earlier, significant):
    run_eval(".", out="base.json", **earlier)
    if "reviewers" in earlier:
        here.cases({"maxFindings": 9})
    run = run_eval(".", reviewers="silent", compare="base.json", significant=significant)
    assert (run.status, run.gates[0].message.startswith("no case could be compared")) == ("fail", True)


def test_the_closing_line_counts_what_was_left_out(here):
    here.cases({}, {}, {}, {"name": "other"})
    run_eval(".", reviewers=["heuristic", "silent"], out="base.json")
    here.cases({}, {"name": "c1 renamed"}, {"maxFindings": 3}, {"name": "other"})
    closing = here.run(*EVAL, "--reviewer", "heuristic", "--compare", "base.json", "-k", "c").stdout.splitlines()[-1]
    assert closing.endswith("(not compared: 1 added, 1 removed, 1 changed, 1 not run, 1 reviewer in only one run)")
    assert run_eval(".", reviewers=["heuristic", "mute=silent"], compare="base.json").status == "fail"


def test_flagging_everything_is_not_better_than_silence(here):
    here.cases(*[{"expected": [SPOT]}] * 8, *[{"expectNoFindings": True}] * 30)
    run = run_eval(".", reviewers=["silent", "heuristic"]).to_json()
    assert (run["reviewers"][1]["summary"]["precision"], run["between"][0]["verdict"]) == (8 / 38, "worse")


def test_a_tripped_guard_in_a_baseline_of_the_first_release_is_no_regression(here):
    here.cases({"expectNoFindings": True})
    earlier = run_eval(".", reviewers="heuristic").to_json()
    del earlier["reviewers"][0]["cases"][0]["counts"]["falsePositives"]
    here.write("base.json", earlier)
    assert run_eval(".", reviewers="heuristic", compare="base.json").status == "pass"


def test_a_real_fall_in_passes_is_worse_though_f1_cannot_see_it(here):
    here.cases({"expected": [SPOT]}, *[{"mustInclude": ["event"]}] * 10)
    run_eval(".", reviewers="heuristic", out="base.json")
    here.rules({"fix": "Do not."})
    assert run_eval(".", reviewers="heuristic", compare="base.json", significant=True).status == "fail"


def test_a_baseline_whose_whole_numbers_were_saved_with_a_point_is_the_same(project):
    project.cases({"expected": [{**SPOT, "line": 4}]})
    project.run(*EVAL, "--reviewer", "heuristic", "--out", "run.json")
    project.write("floats.json", json.loads(project.read("run.json"), parse_int=float))
    assert project.json("compare", "floats.json", "run.json")["regressed"] == []
