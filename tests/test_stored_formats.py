"""Files that users stored with each format version must keep working. Never regenerate these samples."""

import shutil

import pytest

from riverceval import run_eval

from support import FIXTURES, Project, cases_of


@pytest.mark.parametrize("sample", sorted((FIXTURES / "formats").iterdir()), ids=lambda path: path.name)
def test_stored_suites_settings_recordings_and_baselines_open_whole(tmp_path, sample):
    project = Project(tmp_path)
    shutil.rmtree(tmp_path / "skills")
    shutil.copytree(sample, tmp_path, dirs_exist_ok=True)
    for command, baseline in ("eval", "review.json"), ("planner", "planner.json"):
        comparison = project.json(command, "--compare", baseline)["comparison"]
        assert comparison["paired"] == 2
        assert not any(comparison[key] for key in ("regressed", "improved", "changed", "added", "removed"))
        assert {metric["delta"] for metric in comparison["metrics"].values()} <= {0, None}


def test_recordings_made_with_other_built_in_rules_are_stale_and_say_why(here, tmp_path):
    shutil.copytree(FIXTURES / "formats/version-1/built-in", tmp_path, dirs_exist_ok=True)
    options = {"reviewers": "heuristic", "tools": {"t": "echo NO_ISSUES"}, "skills": "builtin"}
    run = run_eval(".", recordings="recordings", replay=True, **options)
    rules, command = (cases_of(run, index)[0]["problems"][0]["message"] for index in (0, 1))
    assert 'is stale: the rules of "security-basic" changed' in rules
    assert 'is stale: the files beside the skill "security-basic" changed' in command


def test_a_recording_that_never_saw_the_references_is_stale(project):
    shutil.copytree(FIXTURES / "formats/version-1/references", project.root, dirs_exist_ok=True)
    args = ("fixtures", "--cases", "cases.json", "--reviewer", "openai:m", "--recordings", "recordings", "--replay")
    assert 'is stale: references/list.md of the skill "no-sleep" is new' in project.run(*args, code=3).stdout
