import json
import shutil

import pytest

from support import CASES, HOME, RULE, SKILL, commit_all, git, heeds

MODEL = ("fixtures", "--reviewer", "openai:m")
TAPED = (*MODEL, "--recordings", "tapes")
AGAINST = ("--against", "main")


@pytest.fixture
def edited(library, model):
    """The committed skill misses the sleep, and the edited one finds it."""
    model.answer = heeds("NEW")
    library.run(*TAPED, env=model.env, code=1)
    commit_all(library.root)
    library.write(f"{HOME}/SKILL.md", SKILL + "NEW\n")
    model.requests.clear()
    return library


def test_an_edit_is_compared_with_the_committed_skill_and_the_work_tree_is_untouched(edited, model):
    before = git(edited.root, "status", "--porcelain")
    run = edited.json(*MODEL, *AGAINST, "--price", "m=1,1", env=model.env)
    assert (run["comparison"]["improved"], run["comparison"]["against"]) == (["no-sleep: sleeps"], "main")
    assert run["comparison"]["usage"]["inputTokens"] == {"before": 200, "after": 200, "delta": 0}
    assert (len(model.requests), git(edited.root, "status", "--porcelain")) == (4, before)
    assert "$0.0005 spent now" in edited.run(*MODEL, *AGAINST, "--price", "m=1,1", env=model.env).stdout


def test_the_recordings_at_the_ref_serve_the_old_side_with_no_key(edited, model):
    assert edited.json(*TAPED, *AGAINST, "--dry-run")["reviewers"][0]["calls"] == 2
    edited.run(*TAPED, "--prune", env=model.env)
    assert len(list(edited.root.glob("tapes/*/*"))) == 2
    assert "0 cases regressed and 1 improved" in edited.run(*TAPED, *AGAINST, "--replay").stdout


def test_a_new_case_needs_a_recording_of_the_old_side_which_prune_then_keeps(edited, model):
    edited.write(f"{HOME}/cases.yaml", CASES + "- {name: more, files: {src/a.py: b}, expectNoFindings: true}\n")
    edited.run(*TAPED, env=model.env)
    assert "ERROR no-sleep: more (at main)" in edited.run(*TAPED, *AGAINST, "--replay", code=3).stdout
    edited.run(*TAPED, *AGAINST, "--prune", env=model.env)
    edited.run(*TAPED, *AGAINST, "--replay")


def test_a_case_with_the_same_skills_is_called_once_and_a_new_skills_cases_are_added(library, model):
    model.answer = heeds("Flag")
    commit_all(library.root)
    library.write(".claude/rules/calm.md", "Flag sleeps.")
    library.write(".claude/rules/calm.cases.yaml", CASES)
    comparison = library.json(*MODEL, *AGAINST, "--repeat", "2", env=model.env)["comparison"]
    assert (comparison["added"], comparison["paired"], len(model.requests)) == (["calm: sleeps", "calm: waits"], 2, 8)
    library.run(*MODEL, *AGAINST, "-k", "calm", env=model.env)


@pytest.mark.parametrize("file", [f"{HOME}/references/a.md", "prompt.md", "common/list.md"])
def test_a_reference_a_template_and_a_linked_file_are_taken_from_the_ref(library, model, file):
    model.answer = heeds("OLD")
    for name in (f"{HOME}/references/a.md", "prompt.md", "common/list.md"):
        library.write(name, "{{skills}} {{diff}}" + " OLD" * (name == file))
    (library.root / HOME / "prompts").symlink_to("../../../common")
    commit_all(library.root)
    library.write(file, "{{skills}} {{diff}}")
    run = library.json(*MODEL, *AGAINST, "--prompt", "prompt.md", env=model.env, code=1)
    assert run["comparison"]["regressed"] == ["no-sleep: sleeps"]


def test_eval_fails_on_a_rule_that_got_worse_also_from_a_subfolder(project):
    project.cases({"expected": [{"file": "src/job.py", "line": 2}]})
    shutil.copytree(project.root / "skills", project.root / "package/skills")
    commit_all(project.root)
    project.write("package/skills/no-sleep/rules.yaml", {"rules": [{**RULE, "pattern": "never"}]})
    project.root /= "package"
    run = project.json("eval", "--cases", "../cases.json", "--reviewer", "heuristic", *AGAINST, code=1)
    assert run["comparison"]["metrics"]["recall"]["delta"] == -1


def test_a_command_is_handed_the_old_files_or_else_warned_about(edited):
    finds = "grep -q sleep\\( && grep -q NEW $RIVERCEVAL_SKILLS && echo 'src/job.py:2: It sleeps.' || echo NO_ISSUES"
    assert edited.json("fixtures", "--tool", f"t={finds}", *AGAINST)["comparison"]["improved"]
    assert "RIVERCEVAL_SKILLS" in edited.run("fixtures", "--tool", "t=echo NO_ISSUES", *AGAINST, code=1).stderr


def test_what_cannot_be_compared_is_refused_before_any_call(library, model):
    assert "git repository" in library.error(*MODEL, *AGAINST, env=model.env)
    library.write(f"{HOME}/SKILL.md", "---\nname: [oops\n---\n")
    commit_all(library.root)
    library.write(f"{HOME}/SKILL.md", SKILL)
    assert f"main:{HOME}/SKILL.md" in library.error(*MODEL, *AGAINST, env=model.env)
    assert '"mian" is not a commit' in library.error(*MODEL, "--against", "mian", env=model.env)
    assert "one at a time" in library.error(*MODEL, *AGAINST, "--compare", "a.json", env=model.env)
    assert "does not use them" in library.error("fixtures", "--reviewer", "silent", *AGAINST)
    assert "nothing to compare" in library.error("fixtures", "--cases", "builtin", *AGAINST)
    assert not model.requests


def test_the_planner_sees_a_skill_that_is_no_longer_selected(project):
    project.plans({})
    commit_all(project.root)
    project.write("skills/no-sleep/SKILL.md", SKILL.replace("src/**", "lib/**"))
    assert project.json("planner", "plans", "--min-coverage", "0", *AGAINST, code=1)["comparison"]["regressed"] == [
        "p0"
    ]


@pytest.mark.parametrize("ranker", ["tags", "content"])
def test_the_planner_lists_the_cases_of_a_first_skill_as_added(project, ranker):
    project.plans({}, {"expectedAny": []})
    (project.root / "skills").rename(project.root / "later")
    commit_all(project.root)
    (project.root / "later").rename(project.root / "skills")
    assert project.json("planner", "plans", "--ranker", ranker, *AGAINST)["comparison"]["added"] == ["p0"]


def test_a_model_planner_is_asked_again_only_for_another_description(project, model):
    project.plans({})
    model.answer = lambda prompt: json.dumps(["no-sleep"] * ("Sleeps" in prompt))
    args = ("planner", "plans", "--ranker", "openai:m", "--recordings", "tapes")
    project.run(*args, env=model.env, code=1)
    commit_all(project.root)
    project.write("skills/no-sleep/SKILL.md", SKILL.replace("Jobs wait", "Sleeps wait"))
    project.run(*args, "--prune", env=model.env)
    assert project.json(*args, *AGAINST, "--replay")["comparison"]["improved"] == ["p0"]
    assert len(model.requests) == 2


def test_an_edit_that_comes_with_fewer_cases_is_warned_about(edited, model):
    edited.write(f"{HOME}/cases.yaml", CASES[CASES.index("- name: waits") :])
    assert "cases of main are gone: no-sleep: sleeps" in edited.run(*MODEL, *AGAINST, env=model.env).stderr
