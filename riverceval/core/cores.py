"""Spreads long computations over the processor's cores, by forking."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Done = tuple[int, list[Any]]
"""The number of a batch, and its results."""

_MOST_PROCESSES = 8
_MOST_BATCHES = 256  # so that a batch's number is one byte
_PIPE_BYTES = 2**20  # so that a child seldom has to wait until its parent reads
_is_spreading = False


def map_on_cores(function: Callable[[_Item], _Result], items: Sequence[_Item], least_share: int = 1) -> list[_Result]:
    """The same as `list(map(function, items))`, for a function without side effects whose results can be pickled.

    `least_share` is how many items are worth a process of their own. What a child fails to deliver is done again in
    this process, so errors are raised here as usual.
    """
    global _is_spreading
    processes = len(items) // least_share
    if processes < 2 or _is_spreading or (processes := min(processes, _usable_cores())) < 2:
        return list(map(function, items))
    batches = in_batches(items, -(-len(items) // _MOST_BATCHES))

    def do(number: int) -> list[_Result]:
        return list(map(function, batches[number]))

    _is_spreading = True
    try:
        done = _share_out(do, len(batches), processes)
        return [result for number in range(len(batches)) for result in done.get(number) or do(number)]
    finally:
        _is_spreading = False


def in_batches(items: Sequence[_Item], size: int) -> list[Sequence[_Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _usable_cores() -> int:
    """Forking is safe only under Linux, and only while no other thread could hold a lock."""
    if hasattr(os, "sched_getaffinity"):
        with suppress(OSError):
            if len(os.listdir("/proc/self/task")) == 1:
                return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
    return 1


def _share_out(do: Callable[[int], list[_Result]], batches: int, processes: int) -> dict[int, list[_Result]]:
    """Each process has a first batch, and then takes the next number from a pipe, so that none waits for a slow one."""
    with ExitStack() as stack:
        try:
            waiting, writing = os.pipe()
        except OSError:
            return {}
        stack.callback(os.close, waiting)
        with open(writing, "wb") as numbers:
            numbers.write(bytes(range(processes, batches)))

        def work(first: int) -> Iterator[_Done]:
            yield first, do(first)
            while taken := os.read(waiting, 1):
                yield taken[0], do(taken[0])

        pipes = [pipe for first in range(1, processes) if (pipe := _start_child(work(first), stack))]
        done = {}
        for number, results in work(0):
            done[number] = results
            done.update(each for pipe in pipes for each in _received(pipe, wait=False))
        done.update(each for pipe in pipes for each in _received(pipe, wait=True))
        return done


def _start_child(work: Iterable[_Done], children: ExitStack) -> BinaryIO | None:
    """The pipe that its results come through, or None if the system has no room for another process."""
    import fcntl  # a short run needs neither
    import pickle

    parent = os.getpid()
    try:
        reading, writing = os.pipe()
        pipe = children.enter_context(open(reading, "rb"))  # noqa: SIM115
        with open(writing, "wb") as sink:
            with suppress(OSError):
                fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            if child := os.fork():
                children.callback(_end, child)
                return pipe
            pipe.close()  # so that writing fails, and does not wait, if the parent has been killed
            for batch in work:
                sink.write(pickle.dumps(batch))
                sink.flush()
    except OSError:
        pass
    finally:
        if os.getpid() != parent:
            os._exit(0)  # whatever happened, a child must not go on with its parent's work or run its clean-up
    return None


def _received(pipe: BinaryIO, *, wait: bool) -> Iterator[_Done]:
    """All that a child will ever send, or else only what has begun to arrive."""
    import pickle
    import select

    arrivals = select.poll()
    arrivals.register(pipe, select.POLLIN)
    with suppress(EOFError, pickle.UnpicklingError):
        while wait or arrivals.poll(0):
            yield pickle.load(pipe)


def _end(child: int) -> None:
    import signal

    with suppress(ChildProcessError):  # a host program may reap children itself
        if os.waitpid(child, os.WNOHANG) == (0, 0):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
