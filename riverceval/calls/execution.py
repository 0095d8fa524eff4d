"""Runs slow calls side by side, on threads or on a Dask cluster, through one code path."""

import heapq
import logging
import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any

from riverceval.calls import processes
from riverceval.calls.responders import Failure, Outcome, Responder, attempt
from riverceval.errors import InputError, missing_extra
from riverceval.model.results import Problem

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 60


def execute(
    calls: Sequence[tuple[Responder[Any], object]], *, session: str, at_once: int, scheduler: str = ""
) -> Generator[tuple[int, Outcome], None, None]:
    """Ask each responder its question, and give each call's index and outcome as it comes in.

    Closing the generator ends whatever still runs.
    """
    run = os.urandom(8).hex()
    locks = [responder.lock(question) or index for index, (responder, question) in enumerate(calls)]
    queues: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, lock in enumerate(locks):
        queues[lock].append(index)
    ready = [queue.popleft() for queue in queues.values()]
    running: dict[Future[Outcome], int] = {}
    with _cluster(scheduler, run) if scheduler else _threads(at_once, run) as executor:
        while ready or running:
            while ready and len(running) < at_once:
                index = heapq.heappop(ready)
                running[_submit(executor, run, session, *calls[index])] = index
            # With a time-out, because a signal that lands on another thread does not wake this one.
            for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                index = running.pop(future)
                if queue := queues[locks[index]]:
                    heapq.heappush(ready, queue.popleft())
                yield index, _outcome(future)


def _submit(executor: Executor, run: str, session: str, responder: Responder[Any], question: object) -> Future[Outcome]:
    try:
        return executor.submit(_attempt_in_run, run, session, responder, question)
    except Exception as error:  # the cluster is gone
        failed: Future[Outcome] = Future()
        failed.set_exception(error)
        return failed


def _attempt_in_run(run: str, session: str, responder: Responder[Any], question: object) -> Outcome:
    processes.current_run.set(run)
    return attempt(responder, question, session)


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except CancelledError:
        return Failure(Problem("reviewer-failed", "the call was lost: the cluster has no scheduler or no workers left"))
    except Exception as error:  # the task killed its workers, or the disk is full
        return Failure(Problem("reviewer-failed", f"the call was lost: {type(error).__name__}: {error}"))


@contextmanager
def _threads(count: int, run: str) -> Iterator[Executor]:
    with ThreadPoolExecutor(count) as executor:
        try:
            yield executor
        finally:
            processes.cancel(run)


@contextmanager
def _cluster(address: str, run: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("cluster", "--scheduler") from None
    for name in "distributed", "distributed.client", "tornado":  # their tracebacks add nothing to the lost calls
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}", hint="start one: dask scheduler") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"the scheduler at {address} has no workers", hint=f"start one: dask worker {address}"
            ) from None
        finished = threading.Event()
        threading.Thread(target=_close_when_deserted, args=(client, finished), daemon=True).start()
        try:
            yield _ClusterExecutor(client)
        finally:
            finished.set()
            with suppress(Exception):  # a cluster that is gone has nothing left to stop
                client.run(processes.cancel, run, on_error="ignore")


class _ClusterExecutor(Executor):
    """Dask's own executor loses a result whose worker dies just after sending it."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        from asyncio import run_coroutine_threadsafe  # slow to load, and threads do without it

        remote = self._client.submit(function, *arguments, pure=False, **keywords)  # or repeats would be one call

        async def result() -> Any:
            return await remote

        return run_coroutine_threadsafe(result(), self._client.loop.asyncio_loop)


def _close_when_deserted(client: Any, finished: threading.Event) -> None:
    """Dask would wait for ever for a new worker. Closing the client turns the open calls into errors."""
    deserted = 0
    with suppress(Exception):  # without a scheduler, the client closes by itself
        while deserted < _SECONDS_WITHOUT_WORKERS:
            if finished.wait(1):
                return
            deserted = 0 if client.nthreads() else deserted + 1
        client.close()
