import shutil

import pytest

from riverceval.errors import InputError
from riverceval.loader.project import USUAL_PLACES
from riverceval.loader.skills import load_catalogue, own_folders

from support import CASES, HOME, SKILL, commit_all


def ids(*folders):
    return [skill.id for skill in load_catalogue(folders).skills]


def skill_with(here, front_matter, name="own/a.md"):
    here.write(name, f"---\n{front_matter}\n---\nBody.\n")
    return load_catalogue(["own"]).skills[0]


@pytest.mark.parametrize("place", [*USUAL_PLACES, ".cursor/skills", ".codex/skills", ".some-new-agent/skills"])
def test_skills_are_found_where_agents_keep_them(library, here, place):
    here.write(f"{place}/other/SKILL.md", "---\nname: other\n---\nBody.\n")
    assert ids(*own_folders()) == ids(".") == ["no-sleep", "other"]


def test_other_commands_keep_the_built_in_skills_beside_those_of_agents(library):
    assert "(from .claude/skills)" in library.run("skills", "list").stdout
    library.write(".claude/skills/leftovers/SKILL.md", "---\ndescription: Ours.\n---\nBody.\n")
    run = library.json("review", "--diff", "sleeps.diff")
    assert set(run["meta"]["skillsFrom"]) == {"builtin", ".claude/skills"}
    assert {"no-sleep", "leftovers", "security-basic"} <= run["meta"]["skills"].keys()


@pytest.mark.parametrize(
    ("place", "manifests"),
    [
        ("plugins/net/skills", {"plugins/net/.claude-plugin/plugin.json": "{broken"}),
        ("net/checks", {"net/.claude-plugin/plugin.json": {"skills": "./checks"}}),
        ("a/b/c/skills", {".claude-plugin/marketplace.json": {"plugins": [{"source": "./a/b/c"}, {"source": {}}]}}),
        (
            "a/skills",
            {".claude-plugin/marketplace.json": {"metadata": {"pluginRoot": "."}, "plugins": [{"source": "a"}]}},
        ),
        ("checks", {".claude-plugin/marketplace.json": {"plugins": [{"source": "./", "skills": ["checks/tls"]}]}}),
    ],
)
def test_skills_are_found_in_plugins_beside_the_projects_own(here, place, manifests):
    here.write(f"{place}/tls/SKILL.md", "---\nname: tls\n---\nBody.\n")
    for name, content in manifests.items():
        here.write(name, content)
    assert ids() == ["no-sleep", "tls"]


def test_plugins_of_tests_packages_and_other_checkouts_are_not_the_projects(here):
    for plugin in "tests/demo", "node_modules/demo", "worktrees/edit":
        here.write(f"{plugin}/.claude-plugin/plugin.json", {})
        here.write(f"{plugin}/skills/tls/SKILL.md", "---\nname: tls\n---\nBody.\n")
    here.write("worktrees/edit/.git", "gitdir: elsewhere")
    assert ids() == ["no-sleep"]


def test_different_skills_of_one_name_are_told_apart_by_their_places(here):
    here.write(".cursor/skills/no-sleep/SKILL.md", SKILL + "An older version.\n")
    here.write("plugins/net/.claude-plugin/plugin.json", {})
    here.write("plugins/net/skills/no-sleep/SKILL.md", SKILL + "Another.\n")
    assert ids() == [".cursor/skills/no-sleep", "net/skills/no-sleep", "no-sleep"]


def test_an_agents_broken_skill_stops_a_run_only_if_it_is_under_test(project):
    project.write(".claude/skills/deploy/SKILL.md", "---\nname: deploy\n")
    assert "this skill is left out" in project.run("fixtures", "--cases", "cases.json").stderr
    project.write(".claude/skills/deploy/cases.yaml", CASES)
    assert "not closed" in project.error("fixtures", "--cases", "cases.json")


def test_the_planner_ranks_an_agents_skills_once_the_dataset_names_one(project):
    project.write(".claude/rules/always.md", "Be brief.\n")
    project.plans({})
    assert project.json("planner", "plans")["cases"][0]["selectedIds"] == ["no-sleep"]
    project.plans({}, {"expectedAny": ["always"]})
    assert project.json("planner", "plans", "-k", "p0")["cases"][0]["selectedIds"] == ["always", "no-sleep"]


def test_a_projects_own_files_are_no_skills(library, here):
    here.write("compose.yaml", "name: shop\n")
    here.write("deploy.yaml", "kind: A\n---\nkind: B\n")
    here.write("blog/post.md", "---\ndescription: A post.\n---\n")
    here.write("node_modules/x/SKILL.md", "---\nname: x\n---\n")
    here.write("loose.md", "---\nid: loose-one\ndescription: A skill.\n---\n")
    assert ids(".") == ["loose-one", "no-sleep"]


def test_all_under_a_skill_is_its_own_except_another_skill(here):
    here.write("skills/no-sleep/assets/page.md", "---\ntitle: A page\n---\n")
    here.write("skills/no-sleep/assets/two.yaml", "kind: A\n---\nkind: B\n")
    here.write("skills/no-sleep/fixtures/SKILL.md", "to be reviewed")
    here.write("skills/no-sleep/more/inner/SKILL.md", "---\nname: inner\n---\n")
    here.write("skills/eval/SKILL.md", "---\ndescription: Its folder has a special name.\n---\n")
    assert ids() == ["eval", "inner", "no-sleep"]


def test_a_link_or_a_copy_for_another_agent_is_the_same_skill_and_keeps_its_cases(library, here):
    here.write(".agents/skills/no-sleep/SKILL.md", SKILL)
    (here.root / ".github").mkdir()
    (here.root / ".github/skills").symlink_to("../.agents/skills")
    (skill,) = load_catalogue([".agents/skills", ".github/skills", ".claude/skills"]).skills
    assert skill.path.parent.as_posix() == HOME


def test_rule_files_need_no_front_matter_and_may_share_a_name(library, here):
    here.write(".claude/rules/style.md", "Be brief.\n")
    here.write(".cursor/rules/style.mdc", "---\ndescription:\nglobs:\nalwaysApply: true\n---\nBe kind.\n")
    claude, cursor, _ = load_catalogue(own_folders()).skills
    assert (claude.id, claude.prompt, cursor.id) == (".claude/rules/style", "Be brief.", ".cursor/rules/style")
    assert claude.globs == cursor.globs != ()


@pytest.mark.parametrize(
    ("written", "globs"),
    [
        ("globs: *.sql", ("*.sql",)),
        ("globs: *.{ts,js}, **/*.py", ("*.{ts,js}", "**/*.py")),
        ("globs: [*.ts, '*.tsx']", ("*.ts", "*.tsx")),
        ("paths:\n  - **/*.go  # code\n  - 'cmd/**'", ("**/*.go", "cmd/**")),
    ],
)
def test_globs_need_no_quotes(here, written, globs):
    assert skill_with(here, f"{written}\ntags: [a]").globs == globs


@pytest.mark.parametrize(
    "text", ["Use when: a job waits", "Like PR #12, but slower", "`code` first", '"Quoted" and on']
)
def test_a_description_is_read_whole(here, text):
    skill = skill_with(here, f"description: {text}\nargument-hint: [a] [b]\nphase: upstream")
    assert (skill.description, skill.phases) == (text, ("upstream",))


@pytest.mark.parametrize(
    "broken", ["name: [oops", "globs: [*.ts", "description: a\n  applyTo: b", "x: a: b\nx: c", 'description: "open']
)
def test_front_matter_that_no_tool_could_read_is_still_refused(here, broken):
    with pytest.raises(InputError, match="line"):
        skill_with(here, broken)


def test_a_model_gets_the_references_and_never_an_answer(library, model):
    for name in ("references/deep/list.md", "prompt/system.md", "prompts/a.txt"):
        library.write(f"{HOME}/{name}", f"SENT {name}")
    for name in ("golden/a.md", "references/cases.yaml", "references/fixtures/a.md", "assets/a.md"):
        library.write(f"{HOME}/{name}", "SECRET")
    library.write(f"{HOME}/references/logo.png", b"\x89PNG\0SECRET")
    args = ("fixtures", "-k", "sleeps", "--reviewer", "openai:m", "--recordings", "tapes")
    library.run(*args, env=model.env)
    prompt = model.requests[0]["messages"][0]["content"]
    assert (prompt.count("SENT"), "SECRET" in prompt) == (3, False)
    assert library.run("fixtures", "--show-prompt", "sleeps").stdout == prompt
    library.write(f"{HOME}/references/deep/list.md", "The opposite.")
    assert 'references/deep/list.md of the skill "no-sleep" changed' in library.run(*args, "--replay", code=3).stdout


def test_show_prompt_needs_one_case(library):
    assert "2 cases" in library.error("fixtures", "--show-prompt", "no-sleep")
    assert "no case has" in library.error("fixtures", "--show-prompt", "absent")


def test_a_no_break_space_after_a_key_is_a_space(here):
    assert skill_with(here, "description:\u00a0Use when: late\nglobs:\u00a0*.sql").globs == ("*.sql",)


def test_a_packages_skills_are_found_if_they_have_cases_and_it_has_no_settings(here):
    for package in "api", "apps/web", "apps/shop", "apart", "apart/inner", "vendor/lib":
        here.write(f"{package}/.claude/skills/tls/SKILL.md", f"---\nname: tls\n---\nFor {package}.\n")
        here.write(f"{package}/.claude/skills/tls/cases.yaml", CASES)
    here.write("apart/riverceval.toml", "")
    here.write("untested/.claude/skills/deploy/SKILL.md", "---\nname: deploy\n---\nBody.\n")
    assert sorted(ids()) == [".claude/skills/tls", "no-sleep", "tls", "web/.claude/skills/tls"]


@pytest.mark.parametrize("name", ["cases.json", "evals/cases.json"])
def test_a_skills_cases_in_json_test_that_very_skill(project, name):
    project.write("draft/no-sleep/SKILL.md", SKILL)
    rule = {"id": "r", "pattern": "never", "finding": "a", "fix": "b", "severity": "low", "confidence": "low"}
    project.write("draft/no-sleep/rules.yaml", {"rules": [rule]})
    project.write(f"draft/no-sleep/{name}", [{"name": "a", "files": {"src/job.py": "sleep(5)"}, "minFindings": 1}])
    (result,) = project.results("fixtures", "--cases", f"draft/no-sleep/{name}", code=1)
    assert (result["name"], result["findings"]) == ("no-sleep: a", [])


def test_a_packages_skill_does_not_leave_a_comparison_by_losing_its_cases(project):
    shutil.copytree(project.root / "skills", project.root / "api/.claude/skills")
    project.write("api/.claude/skills/no-sleep/SKILL.md", SKILL.replace("no-sleep", "api"))
    cases = project.write("api/.claude/skills/no-sleep/cases.yaml", CASES)
    project.write("skills/no-sleep/cases.yaml", CASES)
    commit_all(project.root)
    project.run("fixtures", "--against", "HEAD")
    cases.unlink()
    assert "--allow-uncompared" in project.run("fixtures", "--against", "HEAD", code=1).stdout
