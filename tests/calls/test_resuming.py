"""A run that was stopped resumes, and one that finished leaves nothing behind."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest

from support import EVAL, SKILL, SPOT, commit_all, wait_until

MODEL = (*EVAL, "--reviewer", "openai:m", "-j", "1")
COUNTS_AND_WAITS = (
    'echo >> asked.log; while [ "$(wc -l < asked.log)" -eq 2 ] && [ -e "$TMPDIR/hold" ]; do sleep 0.05; done'
)


def journals():
    return list(Path(os.environ["XDG_STATE_HOME"]).glob("riverceval/unfinished/*"))


@pytest.fixture
def held(project, served):
    """Starts a run, and returns it once the model keeps its third request waiting."""
    project.cases(*[{"expected": [{**SPOT, "summary": "It sleeps"}]}] * 3)
    usual, released, started = served.answer, threading.Event(), []

    def start(*arguments, answer=usual):
        third = len(served.requests) + 3
        served.answer = lambda prompt: (len(served.requests) != third or released.wait(60)) and answer(prompt)
        started.append(project.start(*arguments))
        wait_until(lambda: len(served.requests) == third)
        return started[-1]

    yield start
    released.set()
    for process in started:
        process.kill()
        process.wait()


def stop(process, how=signal.SIGKILL):
    process.send_signal(how)
    process.wait(30)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_pays_only_for_the_rest_and_the_one_after_for_all(project, served, held, how):
    stop(held(*MODEL), how)
    (journal,) = journals()
    assert not (journal.stat().st_mode | journal.parent.stat().st_mode) & 0o077
    assert "2 replies come from an earlier run" in project.run(*MODEL, "--timeout", "99").stderr
    assert (len(served.requests), journals()) == (4, [])
    project.run(*MODEL)
    assert len(served.requests) == 7


def test_a_refresh_resumes_and_no_repeat_takes_anothers_reply(project, served, held):
    arguments = (*MODEL, "--recordings", "tapes", "--refresh", "--repeat", "3")
    stop(held(*arguments))
    assert project.summary(*arguments)["replayed"] == 2
    assert (len(served.requests), len(list(project.root.glob("tapes/*/*")))) == (10, 9)


def test_a_judge_resumes_though_its_questions_are_all_alike(project, served, held):
    arguments = (*EVAL, "--reviewer", "heuristic", "--judge", "openai:m", "-j", "1")
    stop(held(*arguments, answer=lambda prompt: '{"matches": []}'))
    assert (project.json(*arguments)["judge"]["replayed"], len(served.requests)) == (2, 4)


def test_a_ranker_resumes(project, served, held):
    project.plans({}, {}, {})
    arguments = ("planner", "plans", "--ranker", "openai:m", "-j", "1")
    stop(held(*arguments, answer=lambda prompt: '["no-sleep"]'))
    assert (project.json(*arguments)["usage"]["replayed"], len(served.requests)) == (2, 4)


def test_an_edited_skill_or_another_server_is_asked_afresh(project, served, held):
    stop(held(*MODEL))
    assert project.summary(*MODEL, env={"OPENAI_BASE_URL": served.env["ANTHROPIC_BASE_URL"]})["replayed"] == 0
    stop(held(*MODEL))
    project.write("skills/no-sleep/SKILL.md", SKILL + "More.")
    assert (project.summary(*MODEL)["replayed"], journals()) == (0, [])


def test_other_runs_neither_use_nor_delete_the_replies_of_one_that_is_running_or_stopped(project, held):
    running = held(*MODEL)
    assert project.summary(*MODEL)["replayed"] == 0
    stop(running)
    assert project.summary(*MODEL, "-k", "c0")["replayed"] == 0
    project.run(*MODEL, "--dry-run")
    assert project.summary(*MODEL)["replayed"] == 2


def test_replies_that_nobody_came_back_for_are_deleted_after_a_week(project, held):
    stop(held(*MODEL))
    os.utime(journals()[0], (time.time() - 8 * 24 * 60 * 60,) * 2)
    project.run(*MODEL, "-k", "c0")
    assert journals() == []


@pytest.mark.parametrize(("changed", "replayed"), [("nothing", 1), ("a tracked file", 0), ("a variable", 0)])
def test_a_command_resumes_unless_something_that_it_may_read_has_changed(project, tmp_path_factory, changed, replayed):
    project.cases({}, {})
    project.write("lint.toml", "")
    commit_all(project.root)
    hold = tmp_path_factory.mktemp("outside") / "hold"
    hold.touch()
    env = {"TMPDIR": str(hold.parent), "LEVEL": "1"}
    arguments = (*EVAL, "--tool", f"t={COUNTS_AND_WAITS}; echo NO_ISSUES # $LEVEL", "-j", "1")
    process = project.start(*arguments, env={**os.environ, **env})
    wait_until(lambda: (project.root / "asked.log").exists() and project.read("asked.log") == "\n\n")
    stop(process, signal.SIGTERM)
    project.write("lint.toml", "strict = true" * (changed == "a tracked file"))
    env["LEVEL"] += "0" * (changed == "a variable")
    assert project.summary(*arguments, env=env)["replayed"] == replayed


def test_a_run_goes_on_where_no_reply_can_be_kept(project, served):
    done = project.run(*MODEL, "--no-save", env={"XDG_STATE_HOME": str(project.write("a-file", ""))})
    assert "could not have resumed" in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that is always full")
def test_a_run_whose_report_could_not_be_written_resumes(project, served):
    project.run(*MODEL, "--out", "/dev/full", code=2)
    assert project.summary(*MODEL)["replayed"] == 1


def test_reviews_that_the_judge_failed_on_are_not_paid_for_again(project, served):
    project.cases({"expected": [{**SPOT, "summary": "It sleeps"}]})
    arguments = (*MODEL, "--judge", "openai:judge")
    served.replies = [{}, {"status": 403}, {"text": '{"matches": []}'}]
    project.run(*arguments, code=3)
    assert (project.summary(*arguments)["replayed"], len(served.requests), journals()) == (1, 3, [])
