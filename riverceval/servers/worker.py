"""Runs a task of a server in a process of its own, which can be stopped, and gives its memory back when it ends.

The pickled task goes to the worker's stdin. Progress and then the result come back on its stdout.
When its stdin ends, because the server stops it or has died, the worker interrupts the task as Ctrl-C would.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, Generic, Self, TypeVar

from riverceval.calls.caller import Progress, no_progress
from riverceval.errors import EXIT_INTERRUPTED

T = TypeVar("T")

_SECONDS_TO_STOP = 5
# -P, or a file of the project such as yaml.py would be imported in place of the library.
_COMMAND = (sys.executable, "-P", "-X", "utf8", "-m", "riverceval.servers.worker")


class WorkerDiedError(Exception):
    """The process ended without a result."""


class Worker(Generic[T]):
    def __init__(self, *modules: str) -> None:
        """Starts the process, which imports these modules while it waits for its task."""
        # In a session of its own, so that a signal to the server's group still lets it end the reviewers' commands.
        self._process = subprocess.Popen(
            [*_COMMAND, *modules], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def start(self, task: Callable[[Progress], T]) -> Self:
        """The task is a module's function, or a `partial` of one."""
        with suppress(BrokenPipeError):  # `result` reports it
            pickle.dump(task, self._stdin)
            self._stdin.flush()
        return self

    def result(self, progress: Progress = no_progress) -> T:
        """Waits for the task and its process to end. Raises WorkerDiedError if there is no result."""
        try:
            with self._stdout, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    kind, content = pickle.load(self._stdout)
                    if kind == "result":
                        result: T = content
                        return result
                    progress(*content)
        finally:
            self.stop()
        raise WorkerDiedError(f"its process ended with {self._process.returncode}")

    def interrupt(self) -> None:
        """Asks the task to stop, without waiting. Any thread may call this."""
        with suppress(BrokenPipeError):
            self._stdin.close()

    def stop(self) -> None:
        """Interrupts the task and waits for the process, which is killed if it takes too long."""
        self.interrupt()
        try:
            self._process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def _main() -> None:
    # The pipes move out of the way of anything that a library or a command reads or prints.
    from_server, to_server = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with open(from_server, "rb", closefd=False) as tasks, open(to_server, "wb") as messages:
        gc.disable()  # what is imported lives to the end, so the collector need never look at it
        for module in sys.argv[1:]:
            import_module(module)
        task = pickle.load(tasks)
        gc.freeze()
        gc.enable()

        def send(kind: str, content: Any) -> None:
            messages.write(pickle.dumps((kind, content)))
            messages.flush()

        _handle_signals(_interrupt)
        threading.Thread(target=_interrupt_at_end_of, args=[from_server], daemon=True).start()
        try:
            result = task(lambda *counts: send("progress", counts))
        finally:
            _handle_signals(signal.SIG_IGN)  # unlike a handler, this holds while Python shuts down
        send("result", result)


def _handle_signals(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, handler)


def _interrupt(*_: object) -> None:
    _handle_signals(_ignore)  # a second signal must not cut short the ending of the reviewers' commands
    raise KeyboardInterrupt


def _ignore(*_: object) -> None:
    """In place of SIG_IGN, which the reviewers' commands would inherit."""


def _interrupt_at_end_of(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGINT)


if __name__ == "__main__":
    try:
        _main()
    except (KeyboardInterrupt, BrokenPipeError, EOFError):
        sys.exit(EXIT_INTERRUPTED)
