import pytest

CASES = """\
- name: naps
  prompt: Do my jobs wait for their events?
  expectedAny: [no-sleep]
  expectedTop1: [no-sleep]
- name: queries
  prompt: Make this query faster
  expectedAny: [indexes]
  expectedTop1: [indexes]
"""


@pytest.fixture(autouse=True)
def dataset(project):
    project.write("skills/indexes.md", "---\ndescription: Each query has an index.\napplyTo: '*.sql'\n---\n")
    project.write("plans/cases.yaml", CASES)


def test_content_ranks_by_a_prompt_and_globs_exclude_nothing(project):
    run = project.json("planner", "plans", "--ranker", "content", "-o", "html=report.html")
    assert [case["selectedIds"] for case in run["cases"]] == [["no-sleep", "indexes"], ["indexes", "no-sleep"]]
    assert run["warnings"] == []


def test_globs_still_apply_when_a_prompt_comes_with_a_change(project):
    project.write("plans/cases.yaml", CASES + "  diffFile: ../sleeps.diff\n")
    assert project.json("planner", "plans", "--ranker", "content", code=1)["cases"][1]["selectedIds"] == ["no-sleep"]


def test_content_warns_of_a_prompt_that_decides_nothing(project):
    project.write("plans/cases.yaml", CASES.replace("  expectedTop1: [indexes]\n", ""))
    assert "the prompt decides nothing in 1 case" in project.run("planner", "plans", "--ranker", "content").stderr


@pytest.mark.parametrize("command", ["planner", "audit"])
def test_tags_refuses_a_prompt(project, command):
    said = project.error(command, "--dataset", "plans")
    assert all(part in said for part in ("cases.yaml", 'case 1 "naps"', "--ranker content"))


def test_a_command_gets_the_prompt(project):
    command = """grep -q 'this query' && echo '["indexes"]' || echo '["no-sleep"]'"""
    project.run("planner", "plans", "--planner-command", command)


def test_an_audit_does_not_take_two_prompts_for_one_diff(project):
    assert project.json("audit", "--dataset", "plans", "--ranker", "content")["warnings"] == []
