import random

import pytest

from riverceval import limits
from riverceval.errors import InputError
from riverceval.git.diffs import diff_of_change, diff_of_index
from riverceval.loader.repositories import staged_diff
from riverceval.model.case import Repository

from support import git

LONG = "def job():\n" + "".join(f"    step({number})\n" for number in range(30))
BEFORE = {
    "edited.py": LONG,
    "this and b/that.py": "moved\n" + LONG.upper(),
    "gone.py": "gone\n",
    'quo"té and x': "a\r\n",
    "emptied": "x\n",
    "latin.txt": b"caf\xe9\n",
    "image.png": b"\x89PNG\0one",
}
AFTER = {
    "edited.py": LONG.replace("(9)", "(90)") + "Binary files a and b differ",
    "here and there.py": "moved again\n" + LONG.upper(),
    "new file.py": "new\n",
    'quo"té and x': "b\r\n",
    "emptied": "",
    "empty": "",
    "latin.txt": b"th\xe9\n",
    "image.png": b"\x89PNG\0two",
}


def stage(project, before, after):
    folder = project.root / "repo"
    git(project.root, "init", "-q", "repo")
    for name, content in before.items():
        project.write(f"repo/{name}", content)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "before", "--allow-empty")
    git(folder, "rm", "-rq", "--ignore-unmatch", ".")
    for name, content in after.items():
        project.write(f"repo/{name}", content)
    git(folder, "add", "-A")
    return folder


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("repo/.gitattributes", "* -diff\n"),
        ("repo/.git/info/attributes", "* binary\n"),
        ("home/git/attributes", "* -diff\n"),
        ("settings", '[diff "default"]\nbinary = true\n'),
        ("settings", "[core]\nbigFileThreshold = 1\n"),
    ],
)
def test_hidden_text_gives_the_same_diff_as_if_nothing_hid_it(project, monkeypatch, file, content):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.root / "home"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(project.root / "settings"))
    folder = stage(project, BEFORE, AFTER)
    expected = git(folder, "-c", "core.quotePath=false", "diff", "--cached", "--abbrev=12")
    assert diff_of_index(folder) == expected
    project.write(file, content)
    assert diff_of_index(folder) == expected
    git(folder, "commit", "-qm", "after")
    assert diff_of_change(Repository(path=folder, commit="HEAD")) == expected


def test_a_change_cannot_hide_itself(project):
    change = staged_diff(stage(project, {}, {".gitattributes": "* -diff\n", "a.py": "bad()\n"}))
    assert [list(file.added()) for file in change.files] == [[(1, "* -diff")], [(1, "bad()")]]
    assert change.unread == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-16-le", "utf-16-be"])
def test_wide_text_is_read(project, encoding):
    before, after = ("one\r\n".encode(encoding), "one\r\ntwo 日本\r\n".encode(encoding))
    (file,) = staged_diff(stage(project, {"a.ps1": before}, {"a.ps1": after})).files
    assert list(file.added()) == [(2, "two 日本")]


def test_binary_files_stay_unread_and_do_not_count_against_the_limit(project, monkeypatch):
    monkeypatch.setattr(limits, "DIFF_BYTES", 50_000)
    noise = random.Random(0).randbytes(40_000)
    binary = {"a.pdf": b"%PDF\n" * 2_000 + noise, "b.mp3": b"\xff\xfe" + noise, "c.png": noise * 5, "d.bin": noise}
    change = staged_diff(stage(project, {}, {**binary, ".gitattributes": "* binary\n", "z.py": "bad()\n"}))
    assert change.unread == list(binary)
    assert list(change.files[-1].added()) == [(1, "bad()")]


def test_hidden_text_counts_against_the_limit(project, monkeypatch):
    monkeypatch.setattr(limits, "DIFF_BYTES", 5_000)
    folder = stage(project, {}, {".gitattributes": "* -diff\n", "a": "line\n" * 600, "b": "line\n" * 600})
    with pytest.raises(InputError, match="past the limit"):
        diff_of_index(folder)
