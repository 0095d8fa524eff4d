import json

import pytest

from support import SPOT, added

AUDIT = ("audit", "--cases", "cases.json")


def survivors(project, *arguments):
    return [mutant["change"] for mutant in project.json(*arguments)["mutants"] if not mutant["killed"]]


@pytest.mark.parametrize(
    ("key", "value", "guard"),
    [
        ("unless", "poll", added("src/a.py", "sleep(1)  # poll")),
        ("files", ["src/*.py"], added("src/a.go", "sleep(1)")),
        ("excludeFiles", ["src/dev/**"], added("src/dev/a.py", "sleep(1)")),
        ("skipComments", True, added("src/a.py", "# sleep(1)")),
        ("unlessChanged", ["tests/**"], added("src/a.py", "sleep(1)") + added("tests/a.py", "x")),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_condition_survives_until_a_guard_case_needs_it(project, key, value, guard):
    project.rules({key: value})
    assert survivors(project, *AUDIT) == [f"remove {key}"]
    assert "add a guard case where" in project.run(*AUDIT, "--min-score", "1", code=1).stdout
    project.write("guard.diff", guard)
    project.cases({}, {"diffFile": "guard.diff", "expectNoFindings": True})
    assert survivors(project, *AUDIT) == []


def test_a_case_that_fails_already_kills_nothing(project):
    project.cases({"mustInclude": ["absent"]})
    run = project.json(*AUDIT)
    assert run["score"] == 0
    assert '"c0" fails already, so it can kill no mutant' in run["warnings"]


def test_a_widened_glob_survives_until_a_case_forbids_the_skill(project):
    project.plans({})
    assert survivors(project, "audit", "--dataset", "plans") == ["widen applyTo to every file"]
    project.write("docs.diff", added("README", "x"))
    project.plans({"diffFile": "../docs.diff", "expectedAny": [], "expectedNone": ["no-sleep"]})
    assert survivors(project, "audit", "--dataset", "plans") == ["remove the skill"]


def test_blind_reviewers_name_the_cases_that_they_pass(project):
    project.cases({}, {"expected": [{**SPOT, "line": 3}]}, {"mustInclude": ["event"]}, {"maxFindings": 0})
    assert {each["name"]: each["passes"] for each in project.json(*AUDIT)["blindReviewers"]} == {
        "silent": ["c3"],
        "middle-line": ["c0", "c1"],
        "every-line": ["c0"],
        "every-hunk": ["c0", "c1"],
        "whole-file": ["c0"],
        "quoted-lines": ["c0"],
    }


def test_each_weak_spot_is_a_warning(project):
    project.write("skills/extra.md", "---\n---\n")
    project.write("miscounted.diff", project.read("sleeps.diff").replace("+1,5", "+1,9"))
    project.cases(
        {"expected": [{**SPOT, "line": 40, "category": "timing"}]}, {"heldOut": True}, {"diffFile": "miscounted.diff"}
    )
    project.plans({"expectedTop1": ["extra"]})
    warnings = "\n".join(project.json(*AUDIT, "--dataset", "plans")["warnings"])
    for phrase in (
        "has no guard case",
        "src/job.py:40",
        '"c2": its diff has wrong',
        '"c0", "held-out case 1"',
        '"timing"',
        "outside expectedAny: extra",
    ):
        assert phrase in warnings


def test_nothing_to_audit_is_an_error(project):
    assert "riverceval init" in project.error("audit")


def test_the_suite_that_fixtures_would_run_is_audited(project):
    project.write("riverceval.toml", '[fixtures]\ncases = "cases.json"')
    assert project.json("audit")["score"] == 1


def test_built_in_rules_that_no_case_uses_are_left_out_and_own_rules_never(project):
    project.rules({}, {"id": "untested", "pattern": "never"})
    run = project.json(*AUDIT, "--skills", "skills", "--skills", "builtin")
    assert [(each["rule"], each["killed"]) for each in run["mutants"]] == [("sleep-call", True), ("untested", False)]
    assert "security-basic" in {each["skill"] for each in run["leftOut"]}
    assert run["warnings"] == ['the skill "no-sleep" has no guard case']


def test_a_built_in_rule_is_audited_when_it_fires_or_its_skill_is_named(project):
    project.write("debug.diff", added("src/a.py", "breakpoint()"))
    project.cases(
        {"diffFile": "debug.diff", "planSkills": ..., "mustInclude": ["absent"]},
        {"planSkills": ["security-basic"], "expectNoFindings": True},
    )
    run = project.json(*AUDIT, "--skills", "builtin")
    assert {each["skill"] for each in run["mutants"]} == {"leftovers", "security-basic"}
    assert "security-basic" not in {each["skill"] for each in run["leftOut"]}


def test_an_audit_that_leaves_out_every_rule_cannot_meet_a_score(project):
    project.cases({"planSkills": ...})
    assert "there are no mutants" in project.run(*AUDIT, "--skills", "builtin", "--min-score", "0", code=1).stdout


def test_built_in_skills_that_no_planner_case_uses_are_left_out(project):
    project.plans({})
    run = project.json("audit", "--dataset", "plans", "--skills", "skills", "--skills", "builtin")
    assert {each["skill"] for each in run["mutants"]} == {"no-sleep"}
    assert {"skill": "leftovers", "rule": None} in run["leftOut"]


def test_a_prompt_only_skill_is_told_what_the_audit_can_do_for_it(project):
    (project.root / "skills/no-sleep/rules.yaml").unlink()
    text = project.run(*AUDIT).stdout
    assert "no rule to mutate; a blind reviewer passes 1 case" in text
    assert "--ablate" in text
    assert "0 of 0" not in text
    assert "fails already" not in text


def test_a_held_out_case_is_not_named_unless_that_is_asked_for(project):
    project.cases(
        {"name": "sealed 1", "heldOut": True, "expected": [SPOT]},
        {"name": "sealed 2", "heldOut": True, "expected": [{**SPOT, "line": 77}]},
    )
    hidden, shown = (json.dumps(project.json(*AUDIT, *flags)) for flags in ((), ["--show-held-out"]))
    assert "sealed" not in hidden and "job.py:77" not in hidden
    assert "sealed 1" in shown and "job.py:77" in shown
