import time
from functools import partial
from operator import methodcaller

import pytest

from riverceval.servers.worker import Worker, WorkerDiedError


def test_progress_comes_before_the_result():
    reported = []
    assert Worker().start(methodcaller("__call__", 1, 2)).result(lambda *counts: reported.append(counts)) is None
    assert reported == [(1, 2)]


def test_what_a_task_prints_does_not_disturb_its_result():
    assert Worker().start(partial(print, "noise", flush=True)).result() is None


def test_a_task_that_crashes_is_reported():
    with pytest.raises(WorkerDiedError, match="ended with 1"):
        Worker().start(time.sleep).result()


def test_a_worker_that_never_gets_a_task_ends_quietly(capfd):
    worker = Worker("json")
    worker.interrupt()
    with pytest.raises(WorkerDiedError, match="ended with 130"):
        worker.result()
    assert capfd.readouterr().err == ""
