import os
import subprocess
import sys
import threading

import pytest

from riverceval.core.cores import map_on_cores

from support import ROOT, is_running, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PRELUDE = """
import atexit, os, signal, time
from riverceval.core.cores import map_on_cores, side_by_side
os.sched_getaffinity = lambda pid: {0, 1, 2}
parent = os.getpid()
"""


def printed_by(source):
    """In a process of its own, because a test runner may have threads."""
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + source], cwd=ROOT, capture_output=True, text=True, timeout=60
    )
    assert done.stderr == ""
    return done.stdout.split()


def test_results_keep_their_order_and_children_run_no_clean_up_and_fork_no_further():
    source = """
atexit.register(print, "bye")
results = map_on_cores(lambda n: (n, map_on_cores(lambda _: os.getpid(), range(4))), range(10))
print([n for n, _ in results] == list(range(10)), len({pid for _, pids in results for pid in pids}))
print(set(map_on_cores(lambda n: os.getpid(), range(9), least_share=5)) == {parent})
"""
    assert printed_by(source) == ["True", "3", "True", "bye"]


@pytest.mark.parametrize("failure", ["os.kill(os.getpid(), signal.SIGKILL)", "1 / 0", "lambda: 'not for pickle'"])
def test_the_share_of_a_child_that_fails_is_done_again(failure):
    source = f"print(*map_on_cores(lambda n: n if os.getpid() == parent else ({failure}), range(4)))"
    assert printed_by(source) == ["0", "1", "2", "3"]


def test_a_slow_process_is_left_with_its_first_batch_and_big_results_arrive_whole():
    source = """
def work(n):
    if n == 1:
        os.read(waiting, 1)
    if n == 29:
        os.write(go_on, b".")
    return os.getpid(), str(n) * 900_000
waiting, go_on = os.pipe()
pids, texts = zip(*map_on_cores(work, range(30)))
print(pids.count(pids[1]), texts == tuple(str(n) * 900_000 for n in range(30)))
"""
    assert printed_by(source) == ["1", "True"]


def test_all_is_done_here_when_no_process_can_start():
    source = "def refuse(): raise BlockingIOError\nos.fork = refuse\nprint(*map_on_cores(str, range(3)))"
    assert printed_by(source) == ["0", "1", "2"]


def test_an_error_is_raised_as_usual_and_ends_the_children():
    source = """
fork = os.fork
os.fork = lambda: (child := fork()) and (print(child, flush=True) or child)
try:
    map_on_cores(lambda n: time.sleep(100) if n else 1 / n, range(3))
except ZeroDivisionError:
    print("raised")
"""
    *children, last = printed_by(source)
    assert (len(children), last) == (2, "raised")
    wait_until(lambda: not any(map(is_running, children)))


def test_two_jobs_run_side_by_side_and_the_first_can_spread_further():
    source = """
first, second = side_by_side(lambda: map_on_cores(lambda _: os.getpid(), range(3)), os.getpid)
print(first[0] == parent, len({*first, second}))
"""
    assert printed_by(source) == ["True", "4"]


def test_a_second_job_that_fails_is_done_again_after_the_first():
    source = "made = []\nprint(*side_by_side(lambda: made.append('first'), lambda: made[0]))"
    assert printed_by(source) == ["None", "first"]


def test_a_process_with_threads_does_not_fork():
    results = []
    thread = threading.Thread(target=lambda: results.extend(map_on_cores(lambda _: os.getpid(), range(4))))
    thread.start()
    thread.join()
    assert results == [os.getpid()] * 4
