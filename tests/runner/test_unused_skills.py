"""A case fails when a real review would not use the skill that it lies beside."""

import pytest

from support import CASES, HOME, RULE, SKILL, codes, commit_all, heeds, says

MODEL = ("fixtures", "--reviewer", "openai:m")


def with_key(line):
    return SKILL.replace("phase:", f"{line}\nphase:")


@pytest.fixture
def asked(library, served):
    served.answer = heeds("Flag")
    return served.requests


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [
        ("SKILL.md", SKILL.replace("src/", "scr/"), "applyTo"),
        ("SKILL.md", with_key("tags: [sample]"), "excluded tag"),
        ("SKILL.md", with_key("inputContext: [adr]"), "inputContext"),
        ("SKILL.md", with_key("excludeAgent: [coding-agent, code-review]"), "excludeAgent"),
        ("SKILL.md", with_key("disable-model-invocation: true"), "disable-model-invocation"),
        ("agents/openai.yaml", "policy: {allow_implicit_invocation: false}", "allow_implicit_invocation"),
    ],
)
def test_such_an_edit_is_a_regression_and_costs_no_call(library, asked, file, text, reason):
    commit_all(library.root)
    library.write(f"{HOME}/{file}", text)
    finds, guard = library.results(*MODEL, code=1)
    (problem,) = finds["problems"]
    assert (problem["code"], problem["subject"], guard["status"]) == ("skill-not-used", "no-sleep", "pass")
    assert reason in problem["reason"] and "planSkills" in problem["hint"]
    assert len(asked) == 1
    assert library.json(*MODEL, "--against", "main", code=1)["comparison"]["regressed"] == ["no-sleep: sleeps"]


def test_mending_the_globs_is_an_improvement(library, asked):
    library.write(f"{HOME}/SKILL.md", SKILL.replace("src/", "scr/"))
    commit_all(library.root)
    library.write(f"{HOME}/SKILL.md", SKILL)
    assert library.json(*MODEL, "--against", "main")["comparison"]["improved"] == ["no-sleep: sleeps"]


@pytest.mark.parametrize("reviewer", [(), ("--tool", f"t={says(2)}"), ("--reviewer", "every-line")])
def test_it_fails_for_every_kind_of_reviewer(library, reviewer):
    library.write(f"{HOME}/SKILL.md", SKILL.replace("src/", "scr/"))
    results = library.results("fixtures", "-k", "sleeps", "--repeat", "2", *reviewer, code=1)
    assert list(map(codes, results)) == [["skill-not-used"]] * 2


@pytest.mark.parametrize("key", ["planSkills: [no-sleep]", "knownFailure: not yet"])
def test_a_case_can_say_otherwise(library, asked, key):
    library.write(f"{HOME}/SKILL.md", SKILL.replace("src/", "scr/"))
    library.write(f"{HOME}/cases.yaml", CASES.replace("sleeps\n", f"sleeps\n  {key}\n"))
    library.run(*MODEL)


def test_naming_the_skill_does_not_hide_the_edit_from_a_comparison(library, asked):
    commit_all(library.root)
    library.write(f"{HOME}/SKILL.md", SKILL.replace("src/", "scr/"))
    library.write(f"{HOME}/cases.yaml", CASES.replace("sleeps\n", "sleeps\n  planSkills: [no-sleep]\n"))
    library.run(*MODEL, "--against", "main", code=1)
    library.run(*MODEL, "--against", "main", "--allow-uncompared")


def test_only_a_phase_that_is_named_must_fit(library, asked):
    library.write(f"{HOME}/SKILL.md", SKILL.replace("midstream", "upstream"))
    library.run(*MODEL)
    library.write(f"{HOME}/cases.yaml", CASES.replace("sleeps\n", "sleeps\n  phase: midstream\n"))
    assert "the phase is midstream" in library.run(*MODEL, code=1).stdout


@pytest.mark.parametrize(("place", "code"), [(".agents/skills", 1), (".claude/skills", 0), ("skills", 0)])
def test_a_description_is_needed_where_the_agent_needs_one(project, place, code):
    project.write(f"{place}/nap/SKILL.md", "---\nname: nap\n---\nFlag sleeps.\n")
    project.write(f"{place}/nap/rules.yaml", {"rules": [RULE]})
    project.write(f"{place}/nap/cases.yaml", CASES)
    project.run("fixtures", code=code)


@pytest.mark.parametrize(("agent", "is_sent"), [("code-review", False), ("coding-agent", True)])
def test_a_review_leaves_out_instructions_that_exclude_it(project, served, agent, is_sent):
    project.write(".github/instructions/build.instructions.md", f"---\nexcludeAgent: {agent}\n---\nREBUILD\n")
    project.run("review", "--diff", "sleeps.diff", "--reviewer", "openai:m")
    assert ("REBUILD" in str(served.requests)) == is_sent


def test_a_template_without_the_skills_tests_none(project, served):
    project.write("bare.md", "{{diff}}")
    bare = ("--reviewer", "openai:m", "--prompt", "bare.md")
    assert codes(project.results("fixtures", "--cases", "cases.json", *bare, code=1)[0]) == ["skill-not-used"]
    project.write("skills/no-sleep/cases.yaml", CASES)
    assert project.summary("fixtures", *bare, code=1)["failed"] == 2
    assert served.requests == []
    assert project.summary("eval", "--cases", "cases.json", *bare)["passed"] == 1


def test_a_case_that_nobody_was_asked_about_quotes_no_answer(project):
    project.write("skills/no-sleep/cases.yaml", "[{name: a, files: {docs/a.md: x}, minFindings: 1}]")
    output = project.run("fixtures", code=1).stdout
    assert "skill-not-used" in output and "said:" not in output
