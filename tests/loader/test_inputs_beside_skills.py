import json
import shutil

import pytest

from support import CASES, HOME, RULE, SKILL, added, codes, git, heeds

PAGE = f"""\
# TITLE gives it away

## Description

DESCRIPTION too.

## Input Artifacts

### plan.md

````markdown
## Expected Behavior
The PLAN says to wait.
````

```diff
{added("src/job.py", "sleep(5)")}```

## Expected Behavior

It names the SLEEP.
"""


def with_rules(library):
    library.write(f"{HOME}/rules.yaml", {"rules": [RULE]})


def names(library, *args, **options):
    return [case["name"] for case in library.results("fixtures", *args, **options)]


def promptfoo(library, *assertions, **variables):
    (library.root / HOME / "cases.yaml").unlink(missing_ok=True)
    test = {"description": "one", "vars": variables or {"diff": "file://../../../../sleeps.diff"}, "assert": assertions}
    library.write(f"{HOME}/eval/promptfoo.yaml", {"prompts": ["file://absent.md"], "tests": [test]})


@pytest.mark.parametrize(
    "cases", [None, HOME, f"{HOME}/SKILL.md", f"{HOME}/cases.yaml", "no-sleep", ".claude/skills", "."]
)
def test_a_skills_cases_run_however_it_is_named(library, cases):
    with_rules(library)
    assert names(library, *(("--cases", cases) if cases else ())) == ["no-sleep: sleeps", "no-sleep: waits"]


def test_cases_lie_in_evals_or_beside_a_one_file_skill_and_the_rest_is_counted(library, model):
    model.answer = heeds("Flag")
    library.write(f"{HOME}/evals/cases.json", [{"name": "more", "files": {"a": "b"}, "expectNoFindings": True}])
    library.write(".cursor/rules/calm.mdc", "Flag sleeps.")
    library.write(".cursor/rules/calm.cases.yaml", CASES)
    library.write(".cursor/rules/bare.mdc", "Nothing tests this.")
    args = ("--reviewer", "openai:m")
    assert names(library, *args, "--limit", "3", env=model.env) == ["calm: sleeps", "calm: waits", "no-sleep: sleeps"]
    assert names(library, *args, "-k", "no-sleep: m", env=model.env) == ["no-sleep: more"]
    assert "1 skill without cases" in library.run("fixtures", *args, env=model.env).stdout


def test_a_dry_run_skips_prompts_and_never_passes_on_them_alone(library):
    assert "--reviewer" in library.error("fixtures")
    library.write(".claude/skills/ruled/SKILL.md", SKILL.replace("no-sleep", "ruled"))
    library.write(".claude/skills/ruled/rules.yaml", {"rules": [RULE]})
    library.write(".claude/skills/ruled/cases.yaml", CASES)
    library.write(f"{HOME}/fixtures/page.md", PAGE)
    closing = library.run("fixtures").stdout.splitlines()[-1]
    assert closing.startswith("PASS 2 of 2 cases")
    assert "3 cases of skills without rules skipped; no prompt was tested" in closing


def test_skills_without_any_case_are_an_error(library):
    (library.root / HOME / "cases.yaml").unlink()
    assert f"write {HOME}/cases.yaml" in library.error("fixtures")
    assert "`riverceval add`" in library.error("fixtures", "--cases", HOME)


def test_a_clean_review_by_rules_says_that_it_ran_no_prompt(library):
    library.write("a.diff", added("src/a.py", "sleep(1)"))
    assert "only rules were run" in library.run("review", "--diff", "a.diff").stdout.splitlines()[-1]


def test_the_default_suite_runs_with_them_and_counts_those_of_other_tools(project):
    project.write("tests/fixtures/review-eval/cases.json", [{"name": "a", "files": {"src/a.py": "sleep(1)"}}])
    project.write("skills/no-sleep/fixtures/page.md", PAGE)
    assert names(project) == ["a"]
    project.write("skills/no-sleep/cases.yaml", CASES)
    assert names(project) == ["a", "no-sleep: sleeps", "no-sleep: waits"]
    assert "1 case of other tools left out" in project.run("fixtures").stdout.splitlines()[-1]
    project.write(".cursor/skills/nap/SKILL.md", SKILL.replace("no-sleep", "nap"))
    project.write(".cursor/skills/nap/rules.yaml", {"rules": [{**RULE, "pattern": "never"}]})
    project.write(".cursor/skills/nap/cases.yaml", CASES)
    assert project.summary("fixtures", code=1)["failed"] == 1


@pytest.mark.parametrize("settings", ["", 'skills = [".claude/skills"]'])
@pytest.mark.parametrize("named", ["", "/cases.yaml", "/.."])
def test_a_named_copy_is_the_one_that_is_tested(library, settings, named):
    with_rules(library)
    library.write("riverceval.toml", settings)
    copy = f"some/other/copy/{HOME}"  # too deep to be a package's, which would get an id of its own
    shutil.copytree(library.root / HOME, library.root / copy)
    library.write(f"{copy}/rules.yaml", {"rules": [{**RULE, "pattern": "never"}]})
    assert library.summary("fixtures", "--cases", copy + named, code=1)["missed"] == 1
    assert "separate runs" in library.error("fixtures", "--cases", copy + named, "--cases", HOME)


def test_the_cases_of_one_folder_can_test_another_version_of_the_skill(library):
    with_rules(library)
    library.write("next/no-sleep/SKILL.md", SKILL)
    library.write("next/no-sleep/rules.yaml", {"rules": [{**RULE, "pattern": "never"}]})
    assert library.summary("fixtures", "--cases", HOME, "--skills", "next", code=1)["missed"] == 1


def test_running_one_skill_prunes_only_its_recordings_and_shares_them_with_a_whole_run(library, model):
    model.answer = heeds("Flag")
    library.write(".claude/rules/calm.md", "Flag sleeps.")
    library.write(".claude/rules/calm.cases.yaml", CASES)
    args = ("fixtures", "--reviewer", "openai:m", "--recordings", "tapes", "--prune")
    library.run(*args, env=model.env)
    library.run(*args, "--cases", HOME, env=model.env)
    assert len(model.requests) == len(list(library.root.glob("tapes/*/*"))) == 4


def test_a_guard_that_the_rules_never_look_at_is_named(library):
    with_rules(library)
    library.write(f"{HOME}/cases.yaml", CASES.replace('src/job.py: "done', 'job.py: "done'))
    assert '"no-sleep: waits"' in library.run("fixtures").stderr


def test_a_markdown_fixture_is_a_rubric_and_gives_nothing_away(library, model):
    (library.root / HOME / "cases.yaml").unlink()
    library.write(f"{HOME}/fixtures/01-sleep.md", PAGE)
    library.write(f"{HOME}/fixtures/02-prose.md", "## Expected Behavior\nNothing.\n")
    verdict = {"matches": [], "rubric": [{"pass": True, "reason": "it does"}]}
    model.answer = lambda prompt: json.dumps(verdict) if "names the SLEEP" in prompt else "This job sleeps, sadly."
    run = library.json("fixtures", "--reviewer", "openai:m", "--judge", "openai:j", env=model.env)
    asked = model.requests[0]["messages"][0]["content"]
    assert [word for word in ("TITLE", "DESCRIPTION", "SLEEP", "PLAN") if word in asked] == ["PLAN"]
    assert [case["name"] for case in run["reviewers"][0]["cases"]] == ["no-sleep: 01-sleep"]
    assert any("02-prose.md" in warning for warning in run["warnings"])


def test_a_markdown_fixture_with_a_misspelt_heading_is_refused(library):
    library.write(f"{HOME}/fixtures/a.md", PAGE.replace("Expected Behavior", "Expectd"))
    assert "a.md" in library.error("fixtures", "--tool", "t=true")


@pytest.mark.parametrize(
    ("kind", "holds", "fails"),
    [
        ("contains", "sleeps", "Sleeps"),
        ("icontains", "SLEEPS", "waits"),
        ("contains-any", ["x1", "job"], "x1, x2"),
        ("contains-all", ["job", "sleeps"], ["job", "x1"]),
        ("regex", "j.b", "^job"),
    ],
)
def test_promptfoo_assertions_check_the_whole_reply(library, kind, holds, fails):
    args = ("fixtures", "--tool", "t=echo The job sleeps.")
    promptfoo(library, {"type": kind, "value": holds}, {"type": f"not-{kind}", "value": fails})
    library.run(*args)
    promptfoo(library, {"type": kind, "value": fails}, {"type": f"not-{kind}", "value": holds})
    assert codes(library.results(*args, code=1)[0]) == ["missing-phrase", "forbidden-phrase"]


def test_promptfoo_variables_become_the_change_and_the_context(library):
    library.write(f"{HOME}/fixtures/used.md", PAGE)
    promptfoo(library, {"type": "similar", "value": "x"}, diff="file://../fixtures/used.md", ticket="SHOP-1")
    prompt = library.run("fixtures", "--show-prompt", "no-sleep").stdout
    assert ("SHOP-1" in prompt, "+sleep(5)" in prompt, "SLEEP" in prompt) == (True, True, False)
    promptfoo(library, {"type": "contains", "value": "x"}, code="sleep(7)")
    assert "+sleep(7)" in library.run("fixtures", "--show-prompt", "one").stdout


@pytest.mark.parametrize(
    ("assertions", "named"),
    [
        ([{"type": "javascript", "value": "1"}], '"javascript"'),
        ([], '"assert"'),
        ([{"type": "regex", "value": "("}], "regex"),
    ],
)
def test_a_promptfoo_test_that_cannot_be_checked_is_refused(library, assertions, named):
    promptfoo(library, *assertions)
    error = library.error("fixtures", "--tool", "t=true")
    assert (named in error, "promptfoo.yaml" in error, "line " in error) == (True, True, True)


@pytest.mark.parametrize("command", [("fixtures",), ("eval", "--cases", HOME, "--reviewer", "heuristic")])
def test_a_known_failure_is_reported_apart_until_it_passes(library, command):
    library.write(f"{HOME}/rules.yaml", {"rules": [{**RULE, "pattern": "never"}]})
    library.write(f"{HOME}/cases.yaml", CASES.replace("sleeps\n", "sleeps\n  knownFailure: no rule yet\n"))
    output = library.run(*command, "-o", "junit=j.xml", "-o", "html=r.html", "--out", "base.json").stdout
    assert ("1 known failure" in output, "no rule yet" in output, "<failure" in library.read("j.xml")) == (
        True,
        True,
        False,
    )
    with_rules(library)
    run = library.json(*command, "--compare", "base.json", code=1)
    assert codes(run["reviewers"][0]["cases"][0]) == ["known-failure-passes"]
    assert run["comparison"]["improved"] == ["no-sleep: sleeps"]


def test_a_known_failure_stays_one_while_some_repeat_fails_and_never_hides_an_error(library):
    library.write(f"{HOME}/cases.yaml", CASES.replace("sleeps\n", "sleeps\n  knownFailure: flaky\n"))
    tool = "t=[ $RIVERCEVAL_REPEAT = 0 ] && echo 'src/job.py:2: It sleeps.' || echo NO_ISSUES"
    results = library.results("fixtures", "-k", "sleeps", "--repeat", "2", "--tool", tool, code=1)
    assert [each["status"] for each in results] == ["pass", "known-failure"]
    library.run("fixtures", "-k", "sleeps", "--tool", "t=exit 1", code=3)


def test_an_audit_takes_them_too(library):
    with_rules(library)
    assert library.json("audit")["mutants"]


@pytest.mark.parametrize(
    "command",
    ["python3 -c 'import json; json.loads(\"\")' 2>&1 | cat", "absent-tool 2>&1 | cat", "echo Sorry, I cannot help."],
)
def test_a_crash_or_a_refusal_is_no_prose_review(library, command):
    promptfoo(library, {"type": "not-contains", "value": "Finding:"})
    library.run("fixtures", "--tool", f"t={command}", code=3)


def test_promptfoo_sends_no_answer_in_any_variable(library):
    library.write(
        f"{HOME}/fixtures/02-TITLE.md", "# TITLE\n## Description\nWHY\n## Code\nkept()\n## Expected Behavior\nSLEEP\n"
    )
    variables = {"code": "file://../fixtures/02-TITLE.md", "right": "The long ANSWER that the rubric is made from"}
    promptfoo(library, {"type": "llm-rubric", "value": "{{right}}"}, **variables)
    prompt = library.run("fixtures", "--show-prompt", "one").stdout
    assert [word for word in ("TITLE", "WHY", "SLEEP", "ANSWER", "+kept()") if word in prompt] == ["+kept()"]


def test_cases_that_no_skill_would_run_are_named(library):
    with_rules(library)
    library.write(f"{HOME}/eval/cases.yaml", CASES + "# misplaced\n")
    assert f"{HOME}/eval/cases.yaml: is not run" in library.run("fixtures").stderr
    library.write(".cursor/rules/renamed.mdc", "Flag sleeps.")
    library.write(".cursor/rules/old.cases.yaml", CASES + "# orphaned\n")
    assert "old.cases.yaml: belongs to no skill" in library.error("fixtures")
    assert "old.cases.yaml: is not run" in library.run("fixtures", "--skills", ".claude/skills").stderr


def test_two_copies_of_a_skill_may_not_have_different_cases(library):
    library.write(".agents/skills/no-sleep/SKILL.md", SKILL)
    library.write(".agents/skills/no-sleep/cases.yaml", CASES.replace("waits", "other"))
    assert "has other cases" in library.error("fixtures")


def test_add_leaves_staged_cases_out_of_the_change(library):
    git(library.root, "init", "-q")
    library.write("src/new.py", "sleep(1)\n")
    git(library.root, "add", "src", f"{HOME}/cases.yaml")
    library.run("add", "no-sleep", "--staged", "--expect", "src/new.py:1", "--name", "staged")
    prompt = library.run("fixtures", "--show-prompt", "staged").stdout
    assert ("+sleep(1)" in prompt, "expectNoFindings" in prompt) == (True, False)
