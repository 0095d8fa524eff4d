import os
import shlex
import subprocess
import sys

import pytest

from riverceval import run_eval, run_planner
from riverceval.calls import processes
from riverceval.calls.pipelines import watched
from riverceval.reviewers.command import Command

from support import SPOT, cases_of, says

PYTHON = shlex.quote(sys.executable)
FINDS = f"{{ {says(2)}; }}"
DIES = "sh -c 'echo src/job.py:2: x; kill -9 $$'"


@pytest.fixture
def scripts(here):
    here.cases({"expected": [SPOT]})
    here.write("crash.py", "print('src/job.py:2: x', flush=True)\nraise RuntimeError('lost')")
    here.write(
        "retry.py", "import traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()\nprint('src/job.py:2: x')"
    )
    here.write("chatty.py", "while True: print('src/job.py:2: x')")
    here.write("wrapper.sh", f"{PYTHON} crash.py | cat")
    here.write("lacking.sh", f"no-such-program | grep high; {says(2)}")
    here.write("agent.py", "import os\nos.system('no-such-program; python3 absent.py')\nprint('src/job.py:2: x')")
    return here


def status_of(command, **options):
    return cases_of(run_eval(".", tools={"t": command}, **options))[0]["status"]


@pytest.mark.parametrize(
    "command",
    [
        f"{PYTHON} crash.py | cat",
        f"{PYTHON} crash.py 2>&1 | cat",
        f"{PYTHON} crash.py | head -5",
        f"{PYTHON} crash.py || true",
        "sh wrapper.sh",
        f"{DIES} | cat",
        f"cat | {DIES} | cat; true",
        f"set -e; exec {DIES} 2>/dev/null | cat",
        f'echo "$({{ {says(2)}; exit 139; }} | cat)"',
        f"for each in 1 2; do {says(2)}; (exit 134); done | sort -u",
        f"no-such-program 2>/dev/null | {FINDS}",
        f"{PYTHON} -c 'exit(1)' | grep job || echo NO_ISSUES",
        "(echo NO_ISSUES; exit 2) | cat",
        "sh lacking.sh",
        "bash ./lacking.sh",
        "no-such-program || echo NO_ISSUES",
        "./crash.py || echo NO_ISSUES",
        'found=$(no-such-program); echo "${found:-NO_ISSUES}"',
        f"{PYTHON} absent.py || echo NO_ISSUES",
        f"{PYTHON} -m absent || echo NO_ISSUES",
        "grep x no-such-file | cat; echo NO_ISSUES",
    ],
)
def test_a_crash_anywhere_is_an_error_and_is_not_recorded(scripts, command):
    assert status_of(command, recordings="tapes") == "error"
    assert not list(scripts.root.glob("tapes/*/*"))


@pytest.mark.parametrize(
    "command",
    [
        f"grep absent | cat; {says(2)}",
        f"echo sleeps.diff | xargs grep absent | cat; {says(2)}",
        f"(echo style; exit 1) | grep job; {says(2)}",
        f"({says(2)}; exit 16) | cat",
        "yes 'src/job.py:2: x' | head -1",
        f"{PYTHON} chatty.py | head -1",
        f"{PYTHON} retry.py",
        f"{PYTHON} agent.py",
        f"no-such-program 2>/dev/null || {FINDS}",
        f"{PYTHON} retry.py | cat",
        f"{{ false || true; }} | {FINDS}",
    ],
)
def test_what_is_no_crash_passes_and_replays(scripts, command):
    assert status_of(command, recordings="tapes") == status_of(command, recordings="tapes", replay=True) == "pass"


@pytest.mark.parametrize(
    ("command", "stages"),
    [
        (r"echo 'a|b\n' \| " + '"c|d" | cat # e | f', 1),
        ("false; echo $? | cat", 1),
        ("! echo a | grep -q b && echo none", 1),
        ("if echo a | grep -q a; then echo b | cat; else echo c; fi | tr a-z A-Z", 3),
        ("case b in a|b) echo 1 | cat;; (c|d) echo 2;; esac | cat", 2),
        ("cat <<'END' | sort\nit's | b\n(a\nEND\necho c |\n cat", 2),
        ("f() { echo $1 | cat; }; f done | cat", 2),
        ('x=$(echo "a)" | cat); echo "${x:-a|b} $((1|2)) $(echo c | cat) `echo d | cat`"', 2),
        ("A=1 env 2>&1 | grep ^A= >|/dev/stdout", 1),
        ("set -eu; { false; echo reached; } | cat; echo end", 1),
        ("printf 'a\\0b' | od -c", 1),
        ("echo a | while read x; do echo $x; done | cat", 2),
        ("echo 'open | cat", 0),
    ],
)
def test_watching_changes_nothing_that_a_command_does(command, stages):
    with watched(command) as watch:
        plain, wrapped = (
            subprocess.run(each, shell=True, capture_output=True, check=False) for each in (command, watch.script)
        )
    assert (wrapped.stdout, wrapped.returncode, len(watch.stages)) == (plain.stdout, plain.returncode, stages)


def test_it_needs_no_program_on_the_path(tmp_path):
    done = processes.run_shell(
        "(echo a; exit 139) | read x", stdin=tmp_path / os.devnull, cwd=tmp_path, env={"PATH": "/none"}, timeout=60
    )
    assert done.crashed and done.ending == "`(echo a; exit 139)` in the command's pipeline exited with 139"


def test_judges_and_planners_are_held_to_the_same(here):
    here.plans({})
    answer = "echo '[\"no-sleep\"]'"
    assert run_planner("plans", planner_command=f"{answer} | cat").status == "pass"
    assert run_planner("plans", planner_command=f"({answer}; exit 139) | cat").status == "error"
    here.cases({"rubric": ["It is kind."]})
    (case,) = cases_of(run_eval(".", reviewers="heuristic", judge_command=f"{DIES} | cat"))
    assert "pipeline exited with 137" in case["problems"][0]["message"]


def test_a_recording_that_shows_a_crash_is_made_again(scripts, monkeypatch):
    command = f"{says(2)} | cat"
    ask, warning = Command.ask, "a crash was reported, though the command exited with 0"
    with monkeypatch.context() as released:
        released.setattr(Command, "ask", lambda *arguments: ask(*arguments).replace(warnings=(warning,)))
        status_of(command, recordings="tapes")
    statuses = [status_of(command, recordings="tapes", replay=replay) for replay in (True, False, True)]
    assert statuses == ["error", "pass", "pass"]


def test_a_crash_behind_exit_code_0_says_how_to_accept_it(scripts):
    output = scripts.run("eval", "--cases", ".", "--tool", "t=sh lacking.sh", code=3).stdout
    assert "no-such-program: " in output and "run it with 2>/dev/null" in output
