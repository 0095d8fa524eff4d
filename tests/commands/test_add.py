import os
import shlex
import subprocess

import pytest

from riverceval.loader.changes import load_diff
from riverceval.loader.suites import load_suite

from support import SKILL, added, git

CASES = "skills/no-sleep/cases.yaml"
MINE = "# mine\n- name: first  # why\n  files: {src/a.py: x}\n  expectNoFindings: true\n"
ADD = ("add", "no-sleep")
WAITS, SLEEPS = ("--diff", "waits.diff"), ("--diff", "sleeps.diff")


def cases_in(project, name=CASES):
    suite = load_suite(project.root / name)
    assert suite.errors == []
    return suite.cases


def run_what_it_suggests(project, done, **options):
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("Next: riverceval "))
    return project.results(*shlex.split(line)[2:], **options)


def test_a_false_alarm_becomes_a_guard_that_outlives_its_diff(project):
    project.write(CASES, MINE.replace("\n", "\r\n"))
    done = project.run(*ADD, *SLEEPS, "--clean")
    (project.root / "sleeps.diff").unlink()
    assert f'added "no findings in src/job.py" to {CASES}' in done.stdout
    assert done.stderr == ""
    assert [case["status"] for case in run_what_it_suggests(project, done, code=1)] == ["fail"]
    written = (project.root / CASES).read_bytes().decode()
    assert written.startswith(MINE.replace("\n", "\r\n"))
    assert written.count("\n") == written.count("\r\n")


def test_the_next_command_names_a_reviewer_for_a_prompt_unless_the_settings_do(project):
    (project.root / "skills/no-sleep/rules.yaml").unlink()
    programs = project.write("bin/claude", "")
    programs.chmod(0o755)
    on_path = {"PATH": f"{programs.parent}{os.pathsep}{os.environ['PATH']}"}
    assert project.run(*ADD, *SLEEPS, "--clean", env=on_path).stdout.endswith(" --reviewer claude-code\n")
    project.write("riverceval.toml", '[fixtures]\ntool = "quiet=echo NO_ISSUES"')
    done = project.run(*ADD, *WAITS, "--clean", "--name", "waits")
    assert [case["status"] for case in run_what_it_suggests(project, done)] == ["pass"]


def test_a_staged_change_and_its_commit_are_one_case(project):
    git(project.root, "init", "-q")
    assert "nothing is staged" in project.error(*ADD, "--staged", "--clean")
    project.write("src/job.py", "start()\nsleep(5)\n")
    git(project.root, "add", "src")
    done = project.run(*ADD, "--staged", "--expect", "./src/job.py:2=It sleeps: x=5, at b.py:3")
    assert [case["status"] for case in run_what_it_suggests(project, done)] == ["pass"]
    assert cases_in(project)[0].expected[0].summary == "It sleeps: x=5, at b.py:3"
    git(project.root, "commit", "-qm", "sleep")
    assert "already a case" in project.error(*ADD, "--commit", "HEAD", "--clean")


def test_a_commit_may_have_several_defects_but_may_not_be_empty(project):
    git(project.root, "init", "-q")
    project.write("src/job.py", "sleep(1)\nsleep(2)\n")
    git(project.root, "add", "src")
    git(project.root, "commit", "-qm", "sleep")
    git(project.root, "commit", "-qm", "nothing", "--allow-empty")
    assert "empty" in project.error(*ADD, "--commit", "HEAD", "--clean")
    done = project.run(*ADD, "--commit", "HEAD~", "--expect", "src/job.py:1", "--expect=src/job.py:2", "--name=-it's 2")
    assert [case["status"] for case in run_what_it_suggests(project, done)] == ["pass"]
    assert [each.line for each in cases_in(project)[0].expected] == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("add", *WAITS, "--clean"), "one skill"),
        (("add", "no-slep", *WAITS, "--clean"), 'did you mean "no-sleep"'),
        (("add", "leftovers", *WAITS, "--clean"), "built-in"),
        (("add", "leftovers", *WAITS, "--clean", "--skills", "builtin"), "built-in"),
        ((*ADD, "--clean"), "name one change"),
        ((*ADD, *WAITS, "--staged", "--clean"), "name one change"),
        ((*ADD, *WAITS), "give --clean, or --expect"),
        ((*ADD, *WAITS, "--clean", "--expect", "src/job.py:1"), "contradict"),
        ((*ADD, *WAITS, "--expect", "src/job.py"), "write FILE:LINE"),
        ((*ADD, *WAITS, "--expect", "src/job.py:0"), "write FILE:LINE"),
        ((*ADD, *WAITS, "--expect", "src/job.py:3"), "it shows lines 1-2"),
        ((*ADD, *WAITS, "--expect", "job.py:1"), 'did you mean "src/job.py"'),
        ((*ADD, *WAITS, "--clean", "--name", "first"), 'already named "first"'),
        ((*ADD, "--diff", "-", "--clean"), "empty"),
        ((*ADD, "--diff", "same.diff", "--clean"), 'case 1 "first": this change is already a case'),
    ],
)
def test_a_refusal_leaves_the_cases_alone(project, arguments, message):
    project.write(CASES, MINE)
    project.write("same.diff", added("src/a.py", "x"))
    assert message in project.error(*arguments)
    assert project.read(CASES) == MINE


@pytest.mark.parametrize("content", [b"- name: [oops\n", b"cases: []\n", b"- name: caf\xe9\n"])
def test_a_file_that_cannot_be_read_is_not_damaged(project, content):
    path = project.write(CASES, content)
    assert CASES in project.error(*ADD, *WAITS, "--clean")
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "lines",
    [
        b"+\tx\t\n+y  \n",
        b"+caf\xe9\n+\x00\x1b\x0c\x7f\n",
        b"+a\rb\r\n+c\r\r\n",
        b"+\xc2\x85\xe2\x80\xa8\n+#",
        b"+\n+x\n\\ No newline",
    ],
)
@pytest.mark.parametrize("file", [CASES, "skills/no-sleep/evals/cases.json"])
def test_an_odd_diff_comes_back_the_same(project, file, lines):
    project.write(file, "[]\n")
    path = project.write("odd.diff", b"--- /dev/null\n+++ b/src/a.py\n@@ -0,0 +1,2 @@\n" + lines)
    project.run(*ADD, "--diff", "odd.diff", "--clean")
    assert cases_in(project, file)[0].diff.replace(origin=str(path)) == load_diff(path)


@pytest.mark.skipif(os.name != "posix", reason="needs flock")
def test_several_at_once_lose_nothing_and_share_no_name(project):
    for number in range(6):
        project.write(f"{number}.diff", added("src/job.py", f"step({number})"))
    started = [project.start(*ADD, "--diff", f"{number}.diff", "--clean") for number in range(6)]
    assert list(map(subprocess.Popen.wait, started)) == [0] * 6
    assert len({case.name for case in cases_in(project)}) == 6


@pytest.mark.parametrize(("sign", "place"), [("+", "src/a.py:2"), ("-", "a removed line of src/a.py")])
def test_a_credential_is_refused_and_not_shown(project, sign, place):
    diff = f"--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n x\n{sign}key = 'AKIAIOSFODNN7EXAMPLE'\n"
    done = project.run(*ADD, "--diff", "-", "--clean", input=diff, code=2)
    assert f"looks like a credential, in {place}" in done.stderr
    assert "AKIA" not in done.stdout + done.stderr
    project.run(*ADD, "--diff", "-", "--clean", "--keep-secrets", input=diff)


def test_a_change_outside_the_skills_globs_is_warned_of(project):
    assert "fits the globs" in project.run(*ADD, "--diff", "-", "--clean", input=added("docs/a.md", "x")).stderr


def test_a_one_file_skill_in_a_usual_place_gets_its_own_file(project, model):
    (project.root / "skills").rename(project.root / "unused")
    project.write(".cursor/rules/no-sleep.mdc", SKILL)
    done = project.run(*ADD, *SLEEPS, "--expect", "src/job.py:2")
    assert "--reviewer" in done.stdout
    assert [case.name for case in cases_in(project, ".cursor/rules/no-sleep.cases.yaml")] == [
        "a finding at src/job.py:2"
    ]
    project.write("riverceval.toml", 'reviewer = "openai:m"')
    assert [case["status"] for case in run_what_it_suggests(project, done, env=model.env)] == ["pass"]
