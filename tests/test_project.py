"""The project's own suites, package and workflows."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from riverceval import __version__

from support import FIXTURES, ROOT, SKILL, commit_all

OWN = ("--skills", "builtin")
CASES, DATASET = FIXTURES / "review-eval", FIXTURES / "planner-dataset"


def test_our_suites_pass_and_kill_every_mutant(project):
    project.run("fixtures", "--cases", CASES, *OWN)
    assert project.json("planner", DATASET, "--compare", "baseline.json", *OWN)["comparison"]["paired"] >= 30
    audit = project.json("audit", "--cases", CASES, "--dataset", DATASET, "--min-score", "1", *OWN)
    assert [warning for warning in audit["warnings"] if "have no rules" not in warning] == []
    assert audit["leftOut"] == []


@pytest.mark.parametrize(
    ("file", "old", "new", "arguments"),
    [
        ("rules.yaml", "md5", "md6", ("fixtures", "--cases", CASES)),
        ("SKILL.md", "applyTo:", "applyTo: ['none']\nformerly:", ("planner", DATASET, "--compare", "baseline.json")),
    ],
)
def test_a_broken_rule_or_glob_fails_them(project, file, old, new, arguments):
    path = shutil.copytree(ROOT / "riverceval/skills", project.root / "copy") / "midstream/security-basic" / file
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    project.run(*arguments, "--skills", "copy", code=1)


def test_the_wheel_holds_every_data_file(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
    files = (path for path in (ROOT / "riverceval").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert {path.relative_to(ROOT).as_posix() for path in files} - packed == set()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_our_workflow_passes_actionlint():
    subprocess.run(["actionlint", ".github/workflows/ci.yml"], cwd=ROOT, check=True)


def run_action(project, arguments, **variables):
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    assert "${{" not in script
    # The installation needs the network, so this environment stands in for the one that it would make.
    if not (project.root / "riverceval").exists():
        (project.root / "riverceval").symlink_to(sys.prefix)
    script = "\n".join(line for line in script.split("\n") if "pip install" not in line)
    env = {**os.environ, "RUNNER_TEMP": str(project.root), "RIVERCEVAL_ARGS": arguments, **variables}
    return subprocess.run(["bash", "-ec", script], cwd=project.root, env=env, check=False).returncode


def test_the_action_passes_its_arguments_without_a_shell_reading_them(project):
    project.cases({"name": "$(touch oops) *", "mustInclude": ["absent"]})
    assert run_action(project, 'fixtures --cases cases.json\n-k "$(touch oops) *"') == 1
    assert not (project.root / "oops").exists()


def test_the_action_allows_what_is_uncompared_only_for_commands_that_compare(project):
    project.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other"))
    commit_all(project.root)
    project.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other") + "And naps.\n")
    arguments = "fixtures --cases cases.json --against main"
    assert run_action(project, arguments, RIVERCEVAL_ALLOW_UNCOMPARED="false") == 1
    assert run_action(project, arguments, RIVERCEVAL_ALLOW_UNCOMPARED="true") == 0
    assert run_action(project, "skills list", RIVERCEVAL_ALLOW_UNCOMPARED="true") == 0


def test_a_tool_in_the_action_finds_riverceval_and_the_users_own_python(project):
    project.write("own/python", "#!/bin/sh\necho NO_ISSUES\n").chmod(0o755)
    arguments = "review --diff waits.diff --tool 'mine=riverceval --version >version && python'"
    for _step in range(2):  # a job may use the action more than once
        assert run_action(project, arguments, PATH=f"{project.root / 'own'}{os.pathsep}{os.defpath}") == 0
    assert __version__ in project.read("version")


def test_the_pre_commit_hook_reviews_whatever_is_staged():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert (hook["id"], hook["entry"]) == ("riverceval-review", "riverceval review --staged --empty-ok")
    assert (hook["pass_filenames"], hook["always_run"]) == (False, True)
