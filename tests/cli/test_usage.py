import os
import pty
import resource
import signal
import subprocess
import sys
import termios

import pytest

from riverceval.options.commands import COMMANDS

from support import CHECK, COMMAND, EVAL, ROOT


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(project, command):
    assert f"examples:\n  riverceval {command}" in project.run(command, "--help").stdout


def test_the_help_shows_an_opposite_only_where_people_need_it(project):
    shown = project.run("review", "--help").stdout
    assert "--no-save" in shown and "--no-verbose" not in shown


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "name a command"),
        (("fixture",), 'did you mean "fixtures"'),
        (("fixtures",), "riverceval init"),
        (("planner",), "`riverceval init` in an empty folder"),
        ((*CHECK, "--verbos"), 'did you mean "--verbose"'),
        ((*EVAL, "--recall"), 'did you mean "--min-recall"'),
        ((*EVAL, "--tolerance"), "--tolerance\n  see `riverceval eval --help`"),
        (("compare", "--temperature"), "an option of fixtures, planner, eval, review, improve and serve"),
        ((*CHECK, "--comment", "12"), "OWNER/NAME#NUMBER"),
        ((*CHECK, "stray"), "unexpected argument"),
        ((*CHECK, "--jobs", "0"), "from 1"),
        ((*CHECK, "--timeout", "soon"), "1h30m"),
        ((*CHECK, "--compare", ""), "is empty"),
        ((*CHECK, "--replay"), "--recordings"),
        ((*CHECK, "--significant"), "--compare"),
        ((*CHECK, "--json", "-o", "junit"), "cannot share stdout"),
        ((*CHECK, "--out", "cases.json"), "already an input"),
        ((*CHECK, "--out", "sleeps.diff"), "already an input"),
        ((*CHECK, "--out", "a", "-o", "html=a/b"), "already an input or output"),
        ((*CHECK, "--out", "reports/"), "not a folder"),
        ((*CHECK, "--skills", "nowhere"), "no such folder"),
        ((*CHECK, "--reviewer", "heuristics"), 'did you mean "heuristic"'),
        ((*CHECK, "--tool", "a=true", "--tool", "a=false"), "two reviewers"),
        ((*CHECK, "--tool", "ruff check --select=F"), "NAME=COMMAND"),
        (EVAL, "no reviewer"),
        ((*EVAL, "--min-f1", "90"), "fraction"),
        ((*EVAL, "--min-f1", "nan"), "fraction"),
        (("skills", "check"), "check PATH"),
    ],
    ids=str,
)
def test_bad_usage_says_what_to_do(project, arguments, said):
    assert said in project.error(*arguments)


@pytest.mark.parametrize("option", ["--out=sleeps.diff/run.json", "--out=skills", "--recordings=sleeps.diff"])
def test_an_unwritable_path_is_found_before_any_call(project, option):
    assert "cannot be written" in project.error(*CHECK, "--tool", "t=touch called", option)
    assert not (project.root / "called").exists()


def test_a_write_that_fails_leaves_every_old_file_whole(project):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    for name in "small.txt", "baseline.json":
        project.write(f"out/{name}", "old")
    done = project.run(
        *CHECK, "-o", "text=out/small.txt", "--out", "out/baseline.json", code=2, preexec_fn=fill_the_disk
    )
    assert [path.read_text() for path in (project.root / "out").iterdir()] == ["old", "old"]
    assert "1 of 1 case passed" in done.stdout


def test_a_closed_pipe_is_quiet_and_keeps_the_exit_code(project):
    project.cases({"mustInclude": ["absent"]})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *CHECK], cwd=project.root, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_terminal_gets_a_progress_bar(project):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    assert project.start(*EVAL, "--tool", "t=echo NO_ISSUES", stderr=terminal).wait(60) == 0
    assert b"0/1" in os.read(screen, 10_000)
    os.close(terminal)
    os.close(screen)


def test_skills_are_listed_and_checked(project):
    assert project.json("skills", "list")["skills"][0]["rules"] == ["sleep-call"]
    assert project.json("skills", "check", ".\\src\\a.py")["selectedIds"] == ["no-sleep"]
    assert "no changed file matches applyTo: src/**" in project.run("skills", "check", "lib/a.py").stdout


def test_init_never_overwrites(project):
    project.write("new/skills/no-print-calls/SKILL.md", "mine")
    project.write("new/pyproject.toml", "[tool.riverceval]")
    assert "--workflow" in project.run("init", "new").stdout
    project.run("init", "new", "--workflow")
    assert project.read("new/skills/no-print-calls/SKILL.md") == "mine"
    assert "riverceval fixtures" in project.read("new/.github/workflows/riverceval.yml")
    assert not (project.root / "new/riverceval.toml").exists()


def test_a_python_without_the_dependencies_says_so(project):
    command = [sys.executable, "-S", "-m", "riverceval", "fixtures"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, "scripts/run" in done.stderr) == (2, True)
