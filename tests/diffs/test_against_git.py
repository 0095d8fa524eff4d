"""Random changes in a real repository, with git's own listings as the truth."""

import random
import subprocess

import pytest

from riverceval.diffs.parser import parse_diff
from riverceval.files import decode_text

from support import git

NAMES = [
    "a.py",
    "b/a.py",
    "a/b/c.txt",
    "with space.md",
    "日本語.ts",
    'quo"te',
    "tab\there",
    "x b/y",
    "-dash",
    "é/ü",
    "w/i",
]
LINES = [
    "",
    " ",
    "-- note",
    "++ i",
    "--- a/x",
    "+++ b/x",
    "@@ -1 +1 @@",
    "diff --git a/x b/x",
    "\\ odd",
    "```",
    "- ",
    "\f",
]
OPTIONS = [
    [],
    ["-U0"],
    ["-U9", "--patience"],
    ["--no-prefix"],
    ["--src-prefix=old/v1/", "--dst-prefix=new/v2/"],
    ["--src-prefix=tmp/before/", "--dst-prefix=tmp/the/next one/"],
    ["--color=always"],
    ["--binary", "--full-index"],
    ["--stat", "--patch", "--summary"],
    ["--function-context"],
]
CONFIGURATIONS = ["core.quotePath=false", "diff.mnemonicPrefix=true", "diff.suppressBlankEmpty=true"]


def random_lines(chance, count):
    return [chance.choice(LINES) if chance.random() < 0.4 else f"line {chance.random()}" for _ in range(count)]


def save(path, lines, chance):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + chance.choice(["\n", "\n", ""]), "utf-8")


def change(folder, chance):
    names = chance.sample(NAMES, len(NAMES))
    contents = {names.pop(): random_lines(chance, 25) for _ in range(6)}
    for name, lines in contents.items():
        save(folder / name, lines, chance)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "before")
    for name, lines in contents.items():
        action = chance.choice(["edit", "edit", "rename", "rename and edit", "delete", "mode", "binary"])
        for _ in range(3 * ("edit" in action)):
            at = chance.randrange(len(lines))
            lines[at : at + chance.randrange(3)] = random_lines(chance, chance.randrange(3))
        if action == "mode":
            (folder / name).chmod(0o755)
        elif action == "binary":
            (folder / name).write_bytes(b"\0" + chance.randbytes(40))
        else:
            (folder / name).unlink()
            if action != "delete":
                save(folder / (names.pop() if "rename" in action and len(names) > 2 else name), lines, chance)
    save(folder / names.pop(), random_lines(chance, 4), chance)
    empty = folder / names.pop()
    empty.parent.mkdir(parents=True, exist_ok=True)
    empty.touch()
    git(folder, "add", "-A")


def added_counts(folder, options):
    fields = git(folder, "diff", "--cached", "--numstat", "-z", *options).decode().split("\0")[:-1]
    while fields:
        count, _, path = fields.pop(0).split("\t", 2)
        yield path or [fields.pop(0), fields.pop(0)][1], int(count.replace("-", "0"))


@pytest.mark.parametrize("seed", range(25))
def test_paths_and_added_lines_agree_with_git(tmp_path, seed):
    change(tmp_path, random.Random(seed))
    commands = [["diff", *each] for each in OPTIONS] + [["-c", each, "diff"] for each in CONFIGURATIONS]
    for command in commands:
        diff = parse_diff(decode_text(git(tmp_path, *command, "--cached"), lenient=True), "git")
        expected = list(added_counts(tmp_path, [each for each in command if each == "--patience"]))
        assert [file.path for file in diff.files] == [path for path, _ in expected], command
        for file, (_, count) in zip(diff.files, expected, strict=True):
            assert not any(hunk.miscounted for hunk in file.hunks), command
            assert len(list(file.added())) == count, command
            for number, text in file.added():
                assert (tmp_path / file.path).read_text("utf-8").split("\n")[number - 1] == text, command


@pytest.mark.parametrize(("old", "new"), [("old/v1", "new/v2"), ("t/a", "t/b/c"), ("a/v1", "b/v2")])
def test_the_folders_that_diff_compares_are_no_part_of_a_path(project, old, new):
    for folder in old, new:
        project.write(f"{folder}/src/my job.py", f"{folder}\n")
        project.write(f"{folder}/this and that.png", f"\0{folder}")
    project.write(f"{old}/gone.py", "gone\n")
    project.write(f"{new}/src/new.py", "new\n")
    done = subprocess.run(["diff", "-ruN", old, new], cwd=project.root, capture_output=True, env={"LC_ALL": "C"})
    diff = parse_diff(done.stdout.decode(), "diff")
    assert diff.paths == ["gone.py", "src/my job.py", "src/new.py", "this and that.png"]
    assert diff.unread == ["this and that.png"]
