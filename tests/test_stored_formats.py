"""Files that users stored with each format version must keep working. Never regenerate these samples."""

import shutil

import pytest

from support import FIXTURES, Project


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
