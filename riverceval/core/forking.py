"""Numbered batches of work, shared between this process and copies of it."""

import fcntl
import os
import pickle
import select
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, TypeVar

_Result = TypeVar("_Result")
_Done = tuple[int, list[Any]]
"""The number of a batch, and its results."""

_PIPE_BYTES = 2**20  # so that a child seldom has to wait until its parent reads


def share_out(do: Callable[[int], list[_Result]], batches: int, processes: int) -> dict[int, list[_Result]]:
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
                _Pickler(sink).dump(batch)
                sink.flush()
    except OSError:
        pass
    finally:
        if os.getpid() != parent:
            os._exit(0)  # whatever happened, a child must not go on with its parent's work or run its clean-up
    return None


def _received(pipe: BinaryIO, *, wait: bool) -> Iterator[_Done]:
    """All that a child will ever send, or else only what has begun to arrive."""
    arrivals = select.poll()
    arrivals.register(pipe, select.POLLIN)
    with suppress(EOFError, pickle.UnpicklingError):
        while wait or arrivals.poll(0):
            yield pickle.load(pipe)


def _end(child: int) -> None:
    with suppress(ChildProcessError):  # a host program may reap children itself
        if os.waitpid(child, os.WNOHANG) == (0, 0):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


class _Pickler(pickle.Pickler):
    """Results are mostly named tuples, and this way they cross in two thirds of the time."""

    def reducer_override(self, value: Any) -> Any:
        return (tuple.__new__, (type(value), value[:])) if hasattr(type(value), "_fields") else NotImplemented
