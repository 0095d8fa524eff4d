"""Patches and logs from git, whose commit messages quote diffs."""

import pytest

from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError

from support import added, git

QUOTE = added("quoted.py", "quoted()")
MAIL = f"From {'1' * 40} Mon Sep 17 00:00:00 2001\nFrom: A <a@example.invalid>\nSubject: [PATCH] Earlier\n\n"
MESSAGES = {
    "at the end": QUOTE,
    "amid prose": f"Like this:\n\n{QUOTE}\n- a point\n+ another\n",
    "plain": QUOTE.partition("\n")[2],
    "only a hunk": "@@ -1 +1 @@\n-a\n+b\n",
    "only a header": "diff --git a/q b/q\nindex 1234567..89abcde 100644\n",
    "shortened": QUOTE.replace("+1,1", "+1,40"),
    "of a merge": "diff --cc q\n@@@ -1 -1 +1 @@@\n++x\n",
    "in a fence": f"```diff\n{QUOTE}```\n",
    "in an open fence": f"```diff\n{QUOTE}",
    "after a fence": f"```\nmake\n```\n\n{QUOTE}",
}
MESSAGES_WITH_A_SEPARATOR = {
    "after a rule": f"Notes\n---\n{QUOTE}",
    "a whole patch": f"{MAIL}---\n quoted.py | 1 +\n 1 file changed, 1 insertion(+)\n\n{QUOTE}-- \n2.39.5\n",
}
SERIES = ("format-patch", "--stdout", "-2")
COMMANDS = [
    SERIES,
    (*SERIES, "--no-signature"),
    (*SERIES, "--cover-letter", "--interdiff=HEAD~1"),
    (*SERIES, "--attach"),
    ("log", "-p", "--reverse", "-2"),
    ("log", "-p", "--reverse", "-2", "--stat", "--format=email"),
    ("show", "--stat", "-p", "HEAD~1", "HEAD"),
]
CHANGE = [("a.bin", []), ("a.sql", []), ("b.py", [(1, "first()")]), ("c.py", [(1, "second()")])]


def commit_twice(project, message):
    def commit(files):
        for name, content in files.items():
            project.write(f"repo/{name}", content)
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", f"Change it\n\n{message}")

    folder = project.root / "repo"
    git(project.root, "init", "-q", "repo")
    commit({"a.sql": "select 1\n--\n"})
    commit({"a.bin": b"\0", "a.sql": "select 1\n", "b.py": "first()\n"})  # the removed line reads `---`
    commit({"c.py": "second()\n"})
    return folder


def read(text):
    return [(file.path, list(file.added())) for file in parse_diff(text, "x.patch").files]


@pytest.mark.parametrize("name", [*MESSAGES, *MESSAGES_WITH_A_SEPARATOR])
def test_a_quoted_diff_is_no_part_of_the_change(project, name):
    folder = commit_twice(project, {**MESSAGES, **MESSAGES_WITH_A_SEPARATOR}[name])
    for command in [*COMMANDS, (*SERIES, "--no-stat")] if name in MESSAGES else COMMANDS:
        assert read(git(folder, *command).decode()) == CHANGE, command


def test_a_patch_keeps_its_text_and_the_lines_in_its_errors(project):
    patch = git(commit_twice(project, QUOTE), *SERIES).decode()
    assert parse_diff(patch, "x.patch").text == patch
    line = patch[: patch.index("diff --git a/c.py")].count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}: .* cut off"):
        read(patch[: patch.rindex("\n@@")])


def test_a_diff_appended_to_a_patch_is_part_of_the_change(project):
    folder = commit_twice(project, QUOTE)
    joined = git(folder, "format-patch", "--stdout", "-1", "HEAD~1") + git(folder, "show", "--stat", "-p")
    assert read(joined.decode()) == CHANGE


@pytest.mark.parametrize("body", ["{0}\n{1}", "---\n{0}\n{1}", "See:\n```diff\n{0}{1}```\n"])
def test_a_typed_mail_loses_none_of_its_files(body):
    text = "Subject: a fix\n\n" + body.format(added("a.py", "x"), added("b.py", "y"))
    assert read(text) == [("a.py", [(1, "x")]), ("b.py", [(1, "y")])]
