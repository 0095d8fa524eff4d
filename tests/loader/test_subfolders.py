"""A run from a subfolder is the run from the project's top."""

import copy

import pytest

from support import CASES, commit_all, says


@pytest.fixture
def below(project):
    """The project, as seen from src/deep."""
    commit_all(project.root)
    seen = copy.copy(project)
    seen.root = project.root / "src/deep"
    seen.root.mkdir(parents=True)
    return seen


def test_the_settings_paths_start_at_their_own_folder_and_flags_at_the_current_one(project, below):
    project.write("pyproject.toml", '[tool.riverceval.fixtures]\ncases = "cases.json"\nformat = "junit=a.xml"')
    project.write("src/pyproject.toml", "[tool.other]")
    below.run("fixtures", "--out", "run.json")
    assert project.read("a.xml") and below.read("run.json")
    below.run("fixtures", "--cases", "../../cases.json")
    assert "no such file" in below.error("fixtures", "--cases", "cases.json")
    assert "already an input" in below.error("fixtures", "--out", "../../pyproject.toml")


def test_default_places_are_found_without_settings(project, below):
    project.write("skills/no-sleep/cases.yaml", CASES)
    assert below.summary("fixtures")["passed"] == 2


def test_the_nearest_settings_win_and_the_search_stops_at_the_repository(project, below):
    project.write("riverceval.toml", "misspelt = 1")
    assert "../../riverceval.toml" in below.error("skills", "list")
    project.write("src/riverceval.toml", "")
    below.run("skills", "list")
    (project.root / "src/riverceval.toml").rename(project.root / "src/.git")
    below.run("skills", "list")


def test_a_folder_that_users_share_is_not_searched(project, below):
    project.write("riverceval.toml", "misspelt = 1")
    (project.root / "src").chmod(0o1777)
    below.run("skills", "list")


def test_recordings_and_baselines_from_the_top_hold_below_it(project, below):
    project.write("lint.sh", says(2))
    project.write("again/cases.json", project.read("cases.json").replace("sleeps.diff", "../sleeps.diff"))
    project.write(
        "riverceval.toml",
        'cases = ["cases.json", "again"]\nrecordings = "tapes"\ntool = "lint"\n[tools]\nlint = "sh lint.sh"',
    )
    project.run("fixtures", "--out", "base.json")
    recorded = sorted(project.root.glob("tapes/*/*"))
    run = below.json("fixtures", "--replay", "--prune", "--compare", "../../base.json")
    assert not run["comparison"]["removed"]
    below.run("fixtures", "--refresh")
    assert sorted(project.root.glob("tapes/*/*")) == recorded


def test_a_command_runs_in_the_folder_where_it_was_written(project, below):
    project.plans({})
    project.write("plan.sh", """echo '["no-sleep"]'""")
    project.write("riverceval.toml", '[planner]\ndataset = "plans"\nplanner-command = "sh plan.sh"')
    below.run("planner")
    below.run("planner", "--planner-command", "sh ../../plan.sh")


def test_an_edit_is_compared_from_below(project, below):
    project.write("skills/no-sleep/cases.yaml", CASES)
    project.write("riverceval.toml", 'skills = "skills"')
    commit_all(project.root)
    below.run("fixtures", "--against", "main")
    project.rules({"pattern": "never"})
    assert below.json("fixtures", "--against", "main", code=1)["comparison"]["regressed"] == ["no-sleep: sleeps"]


def test_the_refs_side_has_the_default_suite_and_the_commands_folder(project, below):
    project.write("tests/fixtures/review-eval/cases.json", [{"name": "a", "files": {"src/job.py": "sleep(1)"}}])
    project.write("lint.sh", says(1))
    project.write("riverceval.toml", 'tool = "lint=sh lint.sh"')
    commit_all(project.root)
    below.run("fixtures", "--against", "main")
    project.write("lint.sh", says())
    guard = {"name": "b", "files": {"src/job.py": "ok"}, "expectNoFindings": True}
    project.write("tests/fixtures/review-eval/cases.json", [guard])
    assert "a (as at main)" in below.run("fixtures", "--against", "main", code=1).stdout
