"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys

import pytest

from riverceval import run_eval
from riverceval.calls import execution

from support import EVAL, SPOT, cases_of, codes, is_running, wait_until


@pytest.fixture
def scheduler(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("dask"), []
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at.json",
    ]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *common]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1")
        wait_until(lambda: (folder / "at.json").exists() and (folder / "at.json").read_text().rstrip().endswith("}"))
        yield json.loads((folder / "at.json").read_text())["address"], [worker.pid for worker in processes[1:]]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_worker_that_dies_midway_loses_and_doubles_nothing(project, scheduler):
    address, workers = scheduler
    project.cases(*[{"expected": [SPOT]}] * 6)
    tool = project.tool(f"""
index, repeat = int(os.environ["MIUCR_EVAL_CASE_INDEX"]), int(os.environ["RIVERCEVAL_REPEAT"])
worker = int(sys.argv[1])
if (index, repeat) == (3, 0) and worker in {workers} and not os.path.exists("killed"):
    open("killed", "w").close()
    os.kill(worker, 9)
print(json.dumps([{{**SPOT, "line": 1 + (index + repeat) % 3}}]))
""")
    arguments = (*EVAL, tool[0], tool[1] + " $PPID", "--repeat", "2")
    local, remote = (
        project.results(*arguments),
        project.results(*arguments, "--scheduler", address, "--recordings", "tapes"),
    )
    assert [{**each, "durationMs": 0} for each in remote] == [{**each, "durationMs": 0} for each in local]
    assert sum(map(is_running, workers)) == 1
    assert len(list(project.root.glob("tapes/*/*"))) == len(remote) == 12


def test_calls_become_errors_when_no_worker_is_left(here, scheduler, monkeypatch):
    monkeypatch.setattr(execution, "_SECONDS_WITHOUT_WORKERS", 1)
    address, workers = scheduler
    kills_all = f"kill -9 {workers[0]} {workers[1]}"
    run = run_eval("cases.json", tools={"t": kills_all}, scheduler=address, repeat=3)
    assert [codes(each) for each in cases_of(run)] == [["reviewer-failed"]] * 3


def test_an_interruption_reaches_the_workers(project, scheduler):
    process = project.start(*EVAL, "--tool", "t=echo $$ > pid; exec sleep 100", "--scheduler", scheduler[0])
    wait_until(lambda: (project.root / "pid").exists() and project.read("pid"))
    os.kill(process.pid, signal.SIGTERM)
    assert process.wait(60) == 130
    wait_until(lambda: not is_running(int(project.read("pid"))))


def test_without_the_extra_the_error_says_how_to_install_it(project):
    project.write("blocked/distributed.py", "raise ImportError")
    env = {"PYTHONPATH": str(project.root / "blocked")}
    assert "riverceval[cluster]" in project.error(*EVAL, "--tool", "t=true", "--scheduler", "127.0.0.1:1", env=env)
