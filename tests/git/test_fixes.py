"""Reading the commits that fixed known defects."""

import subprocess
from pathlib import Path

import pytest

from riverceval import limits
from riverceval.errors import InputError
from riverceval.git.fixes import read_fixes


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def history(folder: Path, *texts: str) -> list[str]:
    git(folder, "init", "-q")
    for number, text in enumerate(texts):
        (folder / "a.py").write_text(text)
        git(folder, "add", "a.py")
        git(folder, "commit", "-q", "--allow-empty", "-m", f"Step {number}\n\nWhy.")
    return git(folder, "rev-list", "--reverse", "HEAD").split()


def test_each_ref_gets_its_own_message_and_diff(tmp_path: Path) -> None:
    _, second, empty, last = history(tmp_path, "one\n", "two\n", "two\n", "three\n")
    fixes = read_fixes(tmp_path, [last, second[:8], empty, "f" * 40, "--all"])
    assert fixes.keys() == {last, second[:8], empty}
    assert fixes[second[:8]].message == "Step 1\n\nWhy."
    assert fixes[second[:8]].diff.endswith("-one\n+two\n")
    assert fixes[last].diff.endswith("-two\n+three\n")
    assert fixes[empty].diff == ""


def test_the_edge_of_a_shallow_clone_is_not_taken_for_a_fix_that_adds_everything(tmp_path: Path) -> None:
    *_, last = history(tmp_path, "one\n", "two\n")
    git(tmp_path, "clone", "-q", "--depth=1", tmp_path.as_uri(), "shallow")
    assert read_fixes(tmp_path / "shallow", [last]) == {}


def test_a_large_fix_is_cut_and_its_secrets_are_hidden(tmp_path: Path) -> None:
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    _, fix = history(tmp_path, f'token = "{token}"\n', "y" * 100_000 + "\n" + "x = 1\n" * 50_000)
    diff = read_fixes(tmp_path, [fix])[fix].diff
    assert '-token = "[hidden]"\n' in diff
    assert diff.endswith("+x = 1\n")
    assert len(diff) < limits.FIX_BYTES + 100


def test_a_machine_without_git_is_told_to_install_it(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="git is not installed"):
        read_fixes(tmp_path, ["HEAD"])
