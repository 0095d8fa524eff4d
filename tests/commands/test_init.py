import os
import shlex
import shutil
import subprocess

import pytest
import yaml

from support import COMMAND, SKILL, commit_all, git

WORKFLOW = ".github/workflows/riverceval.yml"
PROMPT_ONLY = ".claude/skills/no-sleep"


@pytest.fixture
def empty(project):
    shutil.rmtree(project.root)
    project.root.mkdir()
    return project


def files_of(project):
    return {path.relative_to(project.root).as_posix() for path in project.root.rglob("*") if path.is_file()}


def merge(project, branch="main"):
    commit_all(project.root)
    git(project.root, "update-ref", f"refs/remotes/origin/{branch}", "HEAD")


def run_workflow(project, **variables):
    """Its steps after the installation, on a pull request with the changes since the first call or `merge`."""
    if not (project.root / ".git").exists():
        merge(project)
    steps = yaml.safe_load(project.read(WORKFLOW))["jobs"]["skills"]["steps"]
    assert steps[0]["with"] == {"fetch-depth": 0}
    assert not any("${{" in step.get("run", "") for step in steps)
    script = "\n".join([f'riverceval() {{ {shlex.join(COMMAND)} "$@"; }}', *(step["run"] for step in steps[3:])])
    env = {**os.environ, **variables}
    return subprocess.run(["bash", "-ec", script], cwd=project.root, env=env, capture_output=True, text=True)


def test_the_example_passes_and_can_be_written_again(empty):
    empty.run("init")
    assert empty.summary("fixtures")["passed"] == 2
    empty.run("planner")
    before = files_of(empty)
    empty.run("init", "--workflow")
    assert files_of(empty) - before == {WORKFLOW}
    assert run_workflow(empty).returncode == 0


def test_a_project_with_skills_gets_settings_and_one_case_file(project):
    project.write("skills/a-prompt/SKILL.md", SKILL.replace("no-sleep", "a-prompt"))
    before = files_of(project)
    assert "riverceval add no-sleep" in project.run("init").stdout
    project.run("init", "--workflow")
    assert files_of(project) - before == {"riverceval.toml", "skills/no-sleep/cases.yaml", WORKFLOW}
    assert project.summary("fixtures")["passed"] == 1
    assert run_workflow(project).returncode == 0
    project.rules({"pattern": "."})
    assert run_workflow(project).returncode == 1


def test_the_first_case_is_one_that_the_rules_pass(project):
    project.rules({"pattern": "#", "files": ["src/**/job_*.{py,pyi}"]})
    project.run("init")
    assert "src/job_example.py" in project.read("skills/no-sleep/cases.yaml")
    project.run("fixtures")


def test_settings_in_another_folder_name_its_skills_from_there(empty):
    empty.write("app/.cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\nName the columns.\n")
    assert "cd app && " in empty.run("init", "app").stdout
    assert 'skills = [".cursor/rules"]' in empty.read("app/riverceval.toml")
    assert "example.sql" in empty.read("app/.cursor/rules/sql.cases.yaml")


def test_a_broken_skill_is_named_and_nothing_is_written(project):
    project.rules({"pattern": "("})
    before = files_of(project)
    assert "rules.yaml" in project.error("init")
    assert files_of(project) == before


def test_it_offers_the_agent_that_is_on_path(empty):
    empty.write(f"{PROMPT_ONLY}/SKILL.md", SKILL)
    empty.write("bin/codex", "").chmod(0o755)
    said = empty.run("init", env={"PATH": "bin"}).stdout
    assert "Codex is on PATH" in said
    assert said.endswith("--reviewer codex\n")


def test_the_workflow_for_prompts_passes_and_says_that_it_tested_none(empty):
    empty.write(f"{PROMPT_ONLY}/SKILL.md", SKILL)
    assert "--reviewer openai:MODEL" in empty.run("init", "--workflow", env={"PATH": "bin"}).stdout
    done = run_workflow(empty)
    assert done.returncode == 0, done.stderr
    assert "::warning::No prompt was tested" in done.stdout
    assert "PASS" not in done.stdout
    empty.write(f"{PROMPT_ONLY}/SKILL.md", SKILL + "And naps.\n")
    assert run_workflow(empty).returncode == 2
    assert run_workflow(empty, ALLOW_UNCOMPARED="true").returncode == 0
    empty.write(f"{PROMPT_ONLY}/cases.yaml", "- name: no change\n")
    assert run_workflow(empty, ALLOW_UNCOMPARED="true").returncode == 2


def test_the_workflow_replays_however_the_settings_name_the_recordings(empty):
    empty.run("init", "--workflow")
    empty.write("riverceval.toml", 'fixtures = {reviewer = "openai:m", "recordings" = "tapes"}')
    assert run_workflow(empty).returncode == 3


@pytest.mark.parametrize("is_a_clone", [False, True])
@pytest.mark.parametrize(
    "url", ["https://me:hush@example.test/o/r.git", "ssh://git@example.test:22/o/r.git", "git@example.test:o/r.git"]
)
def test_the_workflow_installs_this_riverceval_without_a_variable(empty, url, is_a_clone):
    clone = empty.write("clone/a", "a").parent
    commit_all(clone)
    git(clone, "config", "remote.origin.url", url)
    git(clone, "update-ref", "refs/remotes/origin/HEAD", "HEAD")
    commit = git(clone, "rev-parse", "HEAD").decode().strip()
    origin = {"url": clone.as_uri(), "dir_info": {}} if is_a_clone else {"url": url, "vcs_info": {"commit_id": commit}}
    empty.write("site/riverceval-1.dist-info/direct_url.json", origin)
    empty.write("site/riverceval-1.dist-info/METADATA", "Name: riverceval")
    empty.run("init", "--workflow", env={"PYTHONPATH": str(empty.root / "site")})
    assert f"pip install git+https://example.test/o/r.git@{commit}\n" in empty.read(WORKFLOW)
    assert "vars." not in empty.read(WORKFLOW) and "secrets." not in empty.read(WORKFLOW)


def test_the_label_reaches_the_comparison(empty):
    empty.run("init", "--workflow")
    assert {"labeled", "unlabeled", "synchronize"} <= set(
        yaml.safe_load(empty.read(WORKFLOW))[True]["pull_request"]["types"]
    )
    empty.write("skills/no-sleep/SKILL.md", SKILL)
    merge(empty)
    empty.write("skills/no-sleep/SKILL.md", SKILL + "And naps.\n")
    assert run_workflow(empty, ALLOW_UNCOMPARED="false").returncode == 1
    assert run_workflow(empty, ALLOW_UNCOMPARED="true").returncode == 0


def test_the_workflow_compares_the_rules_though_the_settings_name_another_reviewer(empty):
    empty.run("init", "--workflow")
    home = "skills/no-print-calls"
    finds = "grep -q 'adding up., order' && echo 'src/orders.py:2: Use logger.info. Severity: low' || echo NO_ISSUES"
    empty.write("riverceval.toml", f'[tools]\nt = "{finds}"\n[fixtures]\nreviewer = "t"')
    merge(empty)
    cases = empty.read(f"{home}/cases.yaml")
    empty.write(f"{home}/cases.yaml", cases[cases.index('- name: "guard') :])
    empty.write(f"{home}/rules.yaml", empty.read(f"{home}/rules.yaml").replace("pattern: '", "pattern: 'never"))
    assert "::error::The rules break a case" in run_workflow(empty).stdout
    assert run_workflow(empty, ALLOW_UNCOMPARED="true").returncode == 0


def test_the_settings_hide_no_skill_that_comes_later(project):
    project.run("init")
    project.write(".cursor/skills/nap/SKILL.md", SKILL.replace("no-sleep", "nap"))
    assert "nap" in project.run("skills", "list").stdout


def test_a_plugins_skill_gets_the_first_case(empty):
    empty.write("plugins/net/.claude-plugin/plugin.json", {"name": "net"})
    empty.write("plugins/net/skills/no-sleep/SKILL.md", SKILL)
    empty.run("init")
    assert "plugins/net/skills/no-sleep/cases.yaml" in files_of(empty)


def test_the_workflow_passes_where_only_a_judge_could_score_the_cases(empty):
    empty.write(f"{PROMPT_ONLY}/SKILL.md", SKILL)
    empty.write(f"{PROMPT_ONLY}/cases.yaml", "- {name: a, files: {src/a.py: x}, rubric: [It is polite]}\n")
    empty.run("init", "--workflow")
    assert run_workflow(empty).returncode == 0


def test_the_workflow_gates_prompts_once_they_are_recorded(empty, model):
    empty.write(f"{PROMPT_ONLY}/SKILL.md", SKILL)
    empty.run("init", "--workflow")
    start, table, rest = empty.read("riverceval.toml").partition("# [fixtures]")
    empty.write("riverceval.toml", start + (table + rest).replace("# ", ""))
    model.answer = lambda prompt: '{"findings": []}'
    empty.run("fixtures", env=model.env)
    merge(empty, "trunk")
    done = run_workflow(empty, GITHUB_BASE_REF="trunk")
    assert (done.returncode, "No prompt was tested" in done.stdout) == (0, False), done.stderr
    empty.write(f"{PROMPT_ONLY}/SKILL.md", SKILL + "And naps.\n")
    assert run_workflow(empty, GITHUB_BASE_REF="trunk").returncode != 0


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("skill", ["notes.txt", f"{PROMPT_ONLY}/SKILL.md"])
def test_the_workflow_passes_actionlint(empty, skill):
    empty.write(skill, SKILL)
    empty.run("init", "--workflow")
    subprocess.run(["actionlint", WORKFLOW], cwd=empty.root, check=True)
