"""The project's own suites, package and workflows."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from support import FIXTURES, ROOT

OWN = ("--skills", "builtin")
CASES, DATASET = FIXTURES / "review-eval", FIXTURES / "planner-dataset"


def test_our_suites_pass_and_kill_every_mutant(project):
    project.run("fixtures", "--cases", CASES, *OWN)
    assert project.json("planner", DATASET, "--compare", "baseline.json", *OWN)["comparison"]["paired"] >= 30
    audit = project.json("audit", "--cases", CASES, "--dataset", DATASET, "--min-score", "1", *OWN)
    assert [warning for warning in audit["warnings"] if "have no rules" not in warning] == []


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
def test_the_workflows_pass_actionlint():
    subprocess.run(
        ["actionlint", ".github/workflows/ci.yml", "riverceval/cli/starter/workflow.yml"], cwd=ROOT, check=True
    )


def test_the_action_passes_its_arguments_without_a_shell_reading_them(project):
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    assert "${{" not in script
    # The installation needs the network, so this environment stands in for the one that it would make.
    (project.root / "riverceval").symlink_to(sys.prefix)
    script = "\n".join(line for line in script.split("\n") if "pip install" not in line)
    project.cases({"name": "$(touch oops) *", "mustInclude": ["absent"]})
    env = {"RUNNER_TEMP": str(project.root), "RIVERCEVAL_ARGS": 'fixtures --cases cases.json\n-k "$(touch oops) *"'}
    done = subprocess.run(["bash", "-ec", script], cwd=project.root, env={**os.environ, **env}, check=False)
    assert done.returncode == 1
    assert not (project.root / "oops").exists()
