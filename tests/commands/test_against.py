import json
import shutil

import pytest

from support import CASES, HOME, RULE, SKILL, SPOT, commit_all, git, heeds

MODEL = ("fixtures", "--reviewer", "openai:m")
TAPED = (*MODEL, "--recordings", "tapes")
AGAINST = ("--against", "main")
FINDS = "grep -q 'sleep(' && echo 'src/job.py:2: It sleeps.' || echo NO_ISSUES"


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


def test_a_command_is_handed_the_old_files(edited):
    finds = "grep -q sleep\\( && grep -q NEW $RIVERCEVAL_SKILLS && echo 'src/job.py:2: It sleeps.' || echo NO_ISSUES"
    assert edited.json("fixtures", "--tool", f"t={finds}", *AGAINST)["comparison"]["improved"]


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
    shutil.rmtree(project.root / "skills")
    commit_all(project.root)
    project.write("skills/no-sleep/SKILL.md", SKILL)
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


# What passed at the ref

GUARD = CASES[CASES.index("- name: waits") :]
RULES = ("eval", "--cases", "skills", "--reviewer", "heuristic", *AGAINST)
FORMER = "no-sleep: sleeps (as at main)"


@pytest.fixture
def ruled(project):
    """A committed skill whose rule passes its two cases."""
    (project.root / "cases.json").unlink()
    project.write("skills/no-sleep/cases.yaml", CASES)
    commit_all(project.root)
    return project


def test_a_deleted_case_that_the_edit_breaks_fails_until_it_is_accepted_and_is_listed_either_way(ruled):
    ruled.rules({"pattern": "never"})
    ruled.write("skills/no-sleep/cases.yaml", GUARD)
    failed = ruled.run(*RULES, "-o", "junit=junit.xml", code=1).stdout
    assert f"{FORMER}: missed src/job.py:2" in failed
    assert "or accept that with --allow-uncompared" in failed.splitlines()[-1]
    assert FORMER in ruled.read("junit.xml")
    ruled.run(*RULES, "--significant", code=1)
    assert f"{FORMER}: missed src/job.py:2" in ruled.run(*RULES, "--allow-uncompared").stdout
    assert ruled.json(*RULES, "--allow-uncompared")["comparison"]["accepted"] == [FORMER]


def test_the_flag_accepts_no_break_in_a_case_that_is_still_there_and_cannot_be_a_setting(ruled):
    ruled.rules({"pattern": "never"})
    ruled.run(*RULES, "--allow-uncompared", code=1)
    ruled.write("riverceval.toml", "allow-uncompared = true")
    assert "could hide what it breaks" in ruled.error(*RULES)


def test_a_case_that_is_deleted_apart_from_any_edit_is_only_listed(ruled):
    ruled.write("skills/no-sleep/cases.yaml", GUARD)
    assert ruled.json(*RULES)["comparison"]["removed"] == ["no-sleep: sleeps"]


def test_a_changed_case_is_never_fixed_and_shares_its_replies_with_the_refs_version(edited, model):
    edited.write(f"{HOME}/cases.yaml", CASES.replace("at: sleep(5)", "at: sleep(5), tolerance: 1"))
    comparison = edited.json(*MODEL, *AGAINST, env=model.env)["comparison"]
    assert (comparison["fixed"], comparison["changed"], len(model.requests)) == ([], ["no-sleep: sleeps", FORMER], 4)
    assert edited.json(*MODEL, *AGAINST, "--dry-run")["reviewers"][0]["calls"] == 4


def test_a_renamed_skill_is_compared_from_the_recordings_of_an_ordinary_run(edited, model):
    shutil.move(edited.root / HOME, edited.root / ".claude/skills/calm")
    edited.write(".claude/skills/calm/SKILL.md", SKILL.replace("no-sleep", "calm") + "NEW\n")
    edited.run(*TAPED, "--prune", env=model.env)
    comparison = edited.json(*TAPED, *AGAINST, "--replay")["comparison"]
    assert (comparison["fixed"], comparison["added"]) == ([FORMER], ["calm: sleeps", "calm: waits"])


def test_a_deleted_case_that_cannot_run_is_an_error_until_it_is_accepted(edited, model):
    edited.write(f"{HOME}/cases.yaml", GUARD)
    edited.run(*TAPED, env=model.env)
    assert f"Errors (1)\n  {FORMER}\n" in edited.run(*TAPED, *AGAINST, "--replay", code=3).stdout
    assert edited.json(*TAPED, *AGAINST, "--replay", "--allow-uncompared")["comparison"]["accepted"] == [FORMER]


def test_a_deleted_case_that_was_held_out_is_counted_and_not_named(ruled):
    ruled.write("skills/no-sleep/cases.yaml", CASES.replace("name: sleeps", "name: hush-hush\n  heldOut: true"))
    commit_all(ruled.root)
    ruled.rules({"pattern": "never"})
    ruled.write("skills/no-sleep/cases.yaml", GUARD)
    shown = ruled.run(*RULES, "--verbose", "-o", "html=page.html", code=1).stdout + ruled.read("page.html")
    assert ("1 held-out case" in shown, "hush-hush" in shown, "sleep(5)" in shown) == (True, False, False)


def test_a_suite_that_moved_is_still_held_to_its_old_cases(project):
    project.cases(*[{"expected": [SPOT]}] * 2, *[{"diffFile": "waits.diff", "expected": []}] * 3)
    commit_all(project.root)
    project.write("guards.json", json.loads(project.read("cases.json"))[2:])
    (project.root / "cases.json").unlink()
    project.rules({"pattern": "never"})
    run = project.json("fixtures", "--cases", "guards.json", *AGAINST, code=1)
    assert run["comparison"]["broke"] == ["c0 (as at main)", "c1 (as at main)"]


def test_the_planner_runs_a_deleted_case_too_and_follows_a_renamed_skill(project):
    project.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other"))
    project.plans({}, {"expectedAny": ["other"]})
    commit_all(project.root)
    shutil.move(project.root / "skills/no-sleep", project.root / "skills/calm")
    project.plans({"name": "p1", "expectedAny": ["other"]})
    for globs, code in ("src/**", 0), ("lib/**", 1):
        project.write("skills/calm/SKILL.md", SKILL.replace("no-sleep", "calm").replace("src/**", globs))
        run = project.json("planner", "plans", *AGAINST, code=code)
        assert run["comparison"]["broke"] == ["p0 (as at main)"] * code


def test_a_case_that_passed_and_is_now_skipped_has_regressed_in_any_comparison(ruled):
    shutil.copytree(ruled.root / "skills/no-sleep", ruled.root / "skills/other")
    ruled.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other"))
    commit_all(ruled.root)
    ruled.run("fixtures", "--out", "before.json")
    (ruled.root / "skills/other/rules.yaml").unlink()
    for how in AGAINST, ("--compare", "before.json", "--out", "after.json"):
        assert "other: sleeps: it passed, and now is skipped" in ruled.run("fixtures", *how, code=1).stdout
    ruled.run("compare", "before.json", "after.json", code=1)


# Edited skills


def test_an_edit_that_no_compared_case_exercises_fails_until_it_is_accepted(ruled):
    ruled.write("skills/prose/SKILL.md", SKILL.replace("no-sleep", "prose"))
    ruled.run("fixtures", *AGAINST)  # nothing passed with a new skill before
    commit_all(ruled.root)
    ruled.write("skills/prose/SKILL.md", SKILL.replace("no-sleep", "prose") + "Say nothing.")
    assert "no compared case tests the edit to prose" in ruled.run("fixtures", *AGAINST, code=1).stdout
    assert ruled.json("fixtures", *AGAINST, "--allow-uncompared")["comparison"]["untestedSkills"] == ["prose"]
    ruled.run("fixtures", *AGAINST, "-k", "sleeps", code=1)
    ruled.run("fixtures", *AGAINST, "--cases", "skills/no-sleep")


def test_the_first_rules_of_a_skill_fix_its_cases(ruled):
    (ruled.root / "skills/no-sleep/rules.yaml").unlink()
    commit_all(ruled.root)
    ruled.rules({})
    assert ruled.json("fixtures", *AGAINST)["comparison"]["fixed"] == ["no-sleep: sleeps"]


# The ref's side


def test_what_the_ref_gained_after_the_branch_left_it_is_not_compared(ruled):
    git(ruled.root, "branch", "topic")
    ruled.rules({"pattern": r"\b(sleep|nap)\("})
    ruled.write("skills/no-sleep/cases.yaml", CASES + "- {name: naps, files: {src/a.py: nap()}, minFindings: 1}")
    commit_all(ruled.root)
    git(ruled.root, "switch", "-q", "topic")
    ruled.rules({"fix": "Wait."})
    assert ruled.json(*RULES)["comparison"]["paired"] == 2


def test_a_command_runs_the_refs_scripts_with_todays_ignored_files_and_neighbours(project):
    project.root /= "checkout"
    project.write("skills/no-sleep/SKILL.md", SKILL)
    project.write("skills/no-sleep/cases.yaml", CASES)
    project.write("../tools/say", "grep -q 'sleep(' && echo 'src/job.py:2: It sleeps.' || echo NO_ISSUES")
    project.write("vendor/run", "sh ../tools/say")
    project.write(".gitignore", "vendor")
    project.write("Makefile", "review:\n\tsh vendor/run")
    commit_all(project.root)
    unnamed = ("eval", "--cases", "skills", "--tool", 't=sh -c "$(tail -1 $(echo elifekaM | rev))"', *AGAINST)
    project.write("Makefile", "review:\n\techo NO_ISSUES")
    assert project.json(*unnamed, code=1)["comparison"]["broke"] == ["no-sleep: sleeps"]


@pytest.mark.parametrize("script", ["review.sh", "moved.sh", "{root}/review.sh"])
def test_a_script_is_the_refs_though_it_moved_or_is_named_by_its_whole_path(ruled, script):
    notes = "# The reviewer of this project.\n# It reads a diff from its input.\n"
    ruled.write("review.sh", notes + "grep -q 'sleep(' && echo 'src/job.py:2: It sleeps.' || echo NO_ISSUES")
    commit_all(ruled.root)
    (ruled.root / "review.sh").unlink()
    ruled.write(script.format(root=ruled.root), notes + "echo NO_ISSUES")
    ruled.run("eval", "--cases", "skills", "--tool", f"t=sh {script.format(root=ruled.root)}", *AGAINST, code=1)


def test_a_new_script_runs_on_both_sides(edited):
    edited.write(
        "new.sh", "grep -q sleep\\( && grep -q NEW $RIVERCEVAL_SKILLS && echo 'src/job.py:2: x' || echo NO_ISSUES"
    )
    assert edited.json("fixtures", "--tool", "t=sh new.sh", *AGAINST)["comparison"]["fixed"] == ["no-sleep: sleeps"]


def test_a_planner_command_is_the_refs_too(project):
    project.plans({})
    project.write("plan.sh", "echo '[\"no-sleep\"]'")
    commit_all(project.root)
    project.write("plan.sh", "echo '[]'")
    run = project.json("planner", "plans", "--planner-command", "sh plan.sh", "--min-coverage", "0", *AGAINST, code=1)
    assert run["comparison"]["broke"] == ["p0"]


def test_an_edit_that_mends_a_crash_of_the_refs_command_needs_the_flag(ruled):
    ruled.write("review.sh", "exit 127")
    commit_all(ruled.root)
    ruled.write("review.sh", "grep -q 'sleep(' && echo 'src/job.py:2: It sleeps.' || echo NO_ISSUES")
    arguments = ("fixtures", "--tool", "t=sh review.sh", *AGAINST)
    assert "--allow-uncompared leaves this case out" in ruled.run(*arguments, code=3).stdout
    assert "not compared: 2 with errors" in ruled.run(*arguments, "--allow-uncompared").stdout


def test_a_suite_that_the_settings_no_longer_name_is_still_the_refs(project):
    project.cases({"diffFile": "waits.diff", "expected": []})
    project.write("finds.json", [{"name": "finds", "diffFile": "sleeps.diff", "expected": [SPOT]}])
    project.write("riverceval.toml", '[fixtures]\ncases = ["cases.json", "finds.json"]')
    commit_all(project.root)
    project.rules({"pattern": "never"})
    project.write("riverceval.toml", '[fixtures]\ncases = ["cases.json"]')
    assert project.json("fixtures", *AGAINST, code=1)["comparison"]["broke"] == ["finds (as at main)"]


def test_skills_that_the_settings_no_longer_name_are_gone(ruled):
    shutil.copytree(ruled.root / "skills/no-sleep", ruled.root / "more/other")
    ruled.write("more/other/SKILL.md", SKILL.replace("no-sleep", "other"))
    ruled.write("riverceval.toml", 'skills = ["skills", "more"]')
    commit_all(ruled.root)
    ruled.write("riverceval.toml", 'skills = ["skills"]')
    assert ruled.json("fixtures", *AGAINST, code=1)["comparison"]["broke"] == ["other: sleeps (as at main)"]


def test_a_command_in_the_settings_is_as_the_refs_settings_have_it(ruled):
    ruled.write("riverceval.toml", f'[tools]\nt = "{FINDS}"')
    commit_all(ruled.root)
    ruled.write("riverceval.toml", '[tools]\nt = "echo NO_ISSUES"')
    run = ruled.json("eval", "--cases", "skills", *AGAINST, code=1)
    assert run["comparison"]["broke"] == ["no-sleep: sleeps"]


def test_a_command_that_was_renamed_in_the_settings_is_still_compared(ruled):
    ruled.write("riverceval.toml", f'[tools]\nold = "{FINDS}"')
    commit_all(ruled.root)
    ruled.write("riverceval.toml", '[tools]\nnew = "echo NO_ISSUES"')
    assert ruled.json("eval", "--cases", "skills", *AGAINST, code=1)["comparison"]["broke"] == ["no-sleep: sleeps"]


@pytest.mark.parametrize("file", ["skills/other/SKILL.md", "skills/new/SKILL.md", "notes.md", "new.md"])
def test_a_command_that_finds_files_by_itself_runs_every_case_on_both_sides(ruled, file):
    ruled.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other"))
    ruled.write("skills/other/cases.yaml", GUARD)
    ruled.write("notes.md", "Be kind.")
    commit_all(ruled.root)
    ruled.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other") + "Be brief.")
    ruled.write(file, SKILL.replace("no-sleep", file.removeprefix("skills/").partition("/")[0]) + "HUSH")
    tool = f"t=grep -rq --include='*.md' HUSH . && echo NO_ISSUES || {{ {FINDS}; }}"
    run = ruled.json("eval", "--cases", "skills", "--tool", tool, *AGAINST, code=1)
    assert run["comparison"]["broke"] == ["no-sleep: sleeps"]


def test_a_command_that_is_handed_its_skills_runs_the_cases_of_an_unchanged_one_once(ruled):
    ruled.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other"))
    ruled.write("skills/other/cases.yaml", GUARD)
    commit_all(ruled.root)
    ruled.write("skills/other/checklist.md", "Be brief.")
    ruled.write("skills/other/cases.yaml", GUARD + "# a remark")
    ruled.rules({})
    run = ruled.json("fixtures", "--tool", "t=cat $RIVERCEVAL_SKILLS", *AGAINST, "--dry-run")
    assert run["reviewers"][0]["calls"] == 4


@pytest.mark.parametrize(
    ("script", "code"), [('echo "$PWD/src/job.py:2: See $PWD"', 1), ('echo "See $PWD" >&2; exit 9', 3)]
)
def test_the_refs_command_prints_todays_paths_and_not_those_of_the_checkout(ruled, script, code):
    ruled.write("review.sh", script)
    commit_all(ruled.root)
    ruled.write("review.sh", "echo NO_ISSUES")
    shown = ruled.run("eval", "--cases", "skills", "--tool", "t=sh review.sh", *AGAINST, code=code).stdout
    assert f"See {ruled.root}" in shown


def test_the_first_skill_of_a_project_has_only_new_cases(project):
    (project.root / "cases.json").unlink()
    shutil.rmtree(project.root / "skills")
    commit_all(project.root)
    project.write("skills/no-sleep/SKILL.md", SKILL)
    project.write("skills/no-sleep/cases.yaml", CASES)
    project.rules({})
    run = project.json("fixtures", *AGAINST)
    assert (len(run["comparison"]["added"]), run["comparison"]["removed"], run["warnings"]) == (2, [], [])


@pytest.mark.parametrize(("kept", "broke"), [("nap", []), ("wait", ["no-sleep: waits (as at main)"])])
def test_a_skill_can_hand_over_what_it_finds_to_another_but_not_its_guards(ruled, kept, broke):
    shutil.copytree(ruled.root / "skills/no-sleep", ruled.root / "skills/calm")
    ruled.write("skills/calm/SKILL.md", SKILL.replace("no-sleep", "calm"))
    ruled.rules({"pattern": kept})
    ruled.write("skills/no-sleep/cases.yaml", [{"name": "more", "files": {"src/a.py": f"{kept}()"}, "minFindings": 1}])
    assert ruled.json("fixtures", *AGAINST, code=len(broke))["comparison"]["broke"] == broke


def test_a_case_without_a_check_tests_no_edit(ruled):
    shutil.copytree(ruled.root / "skills/no-sleep", ruled.root / "skills/other")
    ruled.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other"))
    ruled.write("skills/no-sleep/cases.yaml", [{"name": "any", "files": {"src/a.py": "sleep(1)"}, "minFindings": 0}])
    commit_all(ruled.root)
    ruled.rules({"pattern": "never"})
    assert ruled.json("fixtures", *AGAINST, code=1)["comparison"]["untestedSkills"] == ["no-sleep"]


def test_without_a_judge_a_deleted_case_with_a_rubric_is_held_to_its_other_checks(ruled):
    ruled.write("skills/no-sleep/cases.yaml", CASES.replace("name: sleeps", "name: sleeps\n  rubric: [It is kind.]"))
    commit_all(ruled.root)
    ruled.rules({"pattern": "never"})
    ruled.write("skills/no-sleep/cases.yaml", GUARD)
    run = ruled.json("fixtures", *AGAINST, code=1)
    assert (run["comparison"]["broke"], "main has rubrics" in run["warnings"][0]) == ([FORMER], True)


def test_the_refs_version_of_a_case_that_is_held_out_now_is_not_named_either(ruled):
    ruled.rules({"pattern": "never"})
    ruled.write(
        "skills/no-sleep/cases.yaml", CASES.replace("expected: [{at: sleep(5)}]", "expected: []\n  heldOut: true")
    )
    assert "no-sleep: sleeps" not in ruled.run(*RULES, "--verbose", code=1).stdout


def test_each_sides_own_dataset_decides_which_skill_folders_take_part(project):
    calm = SKILL.replace("no-sleep", "calm")
    project.write(".claude/skills/calm/SKILL.md", calm)
    first, second = {"expectedTop1": ["no-sleep"]}, {"expectedAny": ["calm"]}
    planner = ("planner", "plans", "--min-top1", "0", *AGAINST)
    project.plans(first)
    commit_all(project.root)
    project.plans(first, second)
    assert project.json(*planner, code=1)["comparison"]["broke"] == ["p0"]
    commit_all(project.root)
    project.plans(first)
    project.run(*planner)
    project.write(".claude/skills/calm/SKILL.md", calm.replace("src/**", "lib/**"))
    assert project.json(*planner, code=1)["comparison"]["broke"] == ["p1 (as at main)"]
