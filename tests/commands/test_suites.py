import json
import re

import pytest

from riverceval import InputError, run_audit, run_eval, run_fixtures, run_planner

from support import CHECK, EVAL, SKILL, SPOT, cases_of, git, summary_of


def test_a_run_explains_itself(here):
    git(here.root, "init", "-q")
    git(here.root, "commit", "-qm", "first", "--allow-empty")
    here.cases({"expected": [{**SPOT, "line": 5, "category": "late"}, SPOT]})
    run = run_eval(".", reviewers="heuristic")
    (case,), meta = cases_of(run), run.to_json()["meta"]
    assert [(each["line"], each["category"]) for each in case["expected"]] == [(5, "late"), (2, None)]
    assert [(each["expected"], each["finding"]) for each in case["matches"]] == [(1, 0)]
    assert (case["skills"], case["replayed"]) == (["no-sleep"], False)
    assert meta["commit"] == git(here.root, "rev-parse", "HEAD").decode().strip()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", meta["startedAt"])
    here.rules({"severity": "low"})
    assert run_eval(".", reviewers="heuristic").to_json()["meta"]["skills"]["no-sleep"] != meta["skills"]["no-sleep"]


def test_money_spent_now_is_apart_from_what_recordings_cost(project, model):
    arguments = (*CHECK, "--reviewer", "openai:m", "--recordings", "tapes", "--price", "m=10,50")
    project.run(*arguments, env=model.env)
    closing = project.run(*arguments, "--repeat", "3", "--out", "run.json", env=model.env).stdout.splitlines()[-1]
    assert closing.endswith("1 of 3 replies replayed, $0.0040 spent now, $0.0020 when recorded")
    (reviewer,) = json.loads(project.read("run.json"))["reviewers"]
    assert [case["replayed"] for case in reviewer["cases"]] == [True, False, False]
    assert [reviewer["summary"][key] for key in ("costUsd", "spentUsd", "recordedUsd")] == [0.006, 0.004, 0.002]


def test_refresh_calls_again_and_a_failure_keeps_the_old_recording(here, served):
    options = {"reviewers": "openai:m", "recordings": "tapes"}
    run_eval(".", **options)
    served.replies = [{"text": "NO_ISSUES"}, {"status": 400}]
    assert [run_eval(".", refresh=True, **options).status for _ in range(2)] == ["pass", "error"]
    assert (summary_of(run_eval(".", replay=True, **options))["found"], len(served.requests)) == (0, 3)


def test_a_temperature_is_part_of_what_is_recorded(here, served):
    run_eval(".", reviewers="openai:m", recordings="tapes")
    (case,) = cases_of(run_eval(".", reviewers="openai:m", recordings="tapes", replay=True, temperature=0))
    assert case["problems"][0]["message"].endswith("--temperature is new")


def test_a_dry_run_estimates_what_is_left_to_call(here, served):
    here.saved({"c0": []})
    options = {"recordings": "tapes", "price": "m=10,50", "max_tokens": 100}
    run_eval(".", reviewers="openai:m", **options)
    forecast = run_eval(
        ".", reviewers=["openai:m", "saved:saved"], tools={"t": "false"}, repeat=3, dry_run=True, **options
    )
    model, saved, tool = forecast.to_json()["reviewers"]
    (request,) = served.requests
    assert model["inputTokens"] == pytest.approx(2 * len(request["messages"][0]["content"]) / 4, abs=2)
    assert (model["calls"], model["recorded"], model["outputTokens"]) == (2, 1, 40)
    assert model["maxCostUsd"] - model["costUsd"] == pytest.approx((200 - 40) * 50 / 1e6)
    assert (saved["calls"], tool["calls"], tool["inputTokens"]) == (0, 3, None)


def test_every_suite_is_run_and_a_shared_name_is_told_apart(here):
    here.cases({"expectNoFindings": True}, {"name": "only here"})
    here.write("first.json", here.read("cases.json"))
    here.cases({})
    run = run_fixtures(["first.json", "cases.json", "."])
    assert [(case["name"], case["status"]) for case in cases_of(run)] == [
        ("c0 (first.json)", "fail"),
        ("only here", "pass"),
        ("c0 (cases.json)", "pass"),
    ]
    assert len(cases_of(run_fixtures(["cases.json", "first.json"], k="only"))) == 1
    assert len(cases_of(run_fixtures(["cases.json", "first.json"], limit=2))) == 2


def test_every_dataset_is_run(here):
    here.plans({"expectedAny": ["gone"]})
    here.write("plans/first.json", here.read("plans/cases.json"))
    here.plans({"name": "fine"})
    assert run_planner(["plans/first.json", "plans"]).to_json()["summary"]["coverage"] == 0.5


def test_an_audit_reports_the_errors_of_both_suites_and_the_skills_at_once(here):
    here.cases({"mustinclude": []})
    here.plans({"phase": "never"})
    here.write("skills/broken/SKILL.md", SKILL.replace("---\nFlag", "Flag"))
    with pytest.raises(InputError) as raised:
        run_audit("cases.json", "plans")
    assert sorted(each.file for each in raised.value.errors) == [
        "cases.json",
        "plans/cases.json",
        "skills/broken/SKILL.md",
    ]


@pytest.mark.parametrize("asked", [["--json"], ["-o", "json"], ["--json", "--no-such-flag"]])
def test_an_input_error_is_json_when_json_is_asked_for(project, asked):
    project.cases({"mustinclude": []})
    document = json.loads(project.run(*EVAL, "--reviewer", "silent", *asked, code=2).stdout)
    assert (document["kind"], list(document["errors"][0])) == ("error", ["file", "place", "cause", "hint"])


def test_the_history_counts_what_the_side_calls_cost(project, model):
    project.run(*CHECK, "--reviewer", "openai:m", "--price", "m=10,50", "--ablate", env=model.env)
    (row,) = json.loads(project.run("history", "--json").stdout)["runs"]
    assert (len(model.requests), row["spentUsd"]) == (2, 0.004)
