import subprocess
import sys

from riverceval import run_planner

from support import FIXTURES, ROOT, added


def test_the_figure_for_our_own_dataset_holds():
    summary = run_planner(FIXTURES / "planner-dataset", skills="builtin", ranker="content").to_json()["summary"]
    assert round(summary["strictTop1"] * 42) >= 36


def test_the_fitting_script_scores_each_skill_on_its_own_fixtures(project):
    project.write("skills/another/SKILL.md", "---\ndescription: Names are clear.\n---\n")
    project.write("skills/no-sleep/fixtures/01.md", f"# A case\n\n```diff\n{added('src/job.py', 'sleep(5)')}```\n")
    project.write("skills/no-sleep/fixtures/02.md", "No change here.\n")
    command = [sys.executable, ROOT / "scripts/fit_content.py", project.root / "skills"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    rows = dict(line.rsplit(None, 1) for line in done.stdout.splitlines())
    assert (rows["cases"], rows["tags"], rows["content"]) == ("1", "0", "1")
    assert "left out no-sleep/02.md" in done.stderr
