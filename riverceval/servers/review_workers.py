"""Runs the queue's reviews, each in a process of its own, which can be stopped and gives its memory back."""

import logging
import multiprocessing
import os
import signal
import threading
from multiprocessing.process import BaseProcess

from riverceval.commands.commands import perform
from riverceval.errors import EXIT_INTERRUPTED, InputError
from riverceval.options import DEFAULT_JOBS, Options
from riverceval.options.values import PullRequest
from riverceval.reports.escaping import one_line
from riverceval.servers.review_queue import ReviewQueue
from riverceval.servers.signals import ignore, interrupt_once_on

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 5


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    logging.getLogger("riverceval").setLevel(logging.INFO)


def log_unfinished(pull: PullRequest, why: str) -> None:
    log.warning("%s: not finished, because %s; redeliver it, or run: riverceval review --pr %s --post", pull, why, pull)


class Workers:
    def __init__(self, options: Options, queue: ReviewQueue) -> None:
        self._queue, self._stopping = queue, threading.Event()
        self._options = options.replace(
            command="review",
            github=options.github.replace(post=True),
            change=options.change.replace(empty_ok=True),
            calls=options.calls.replace(jobs=None),
        )
        # A fork server has the imports done already, and unlike a plain fork it is safe beside threads.
        multiprocessing.set_forkserver_preload([__name__, "riverceval.commands.pull_requests"])
        self._context = (
            multiprocessing.get_context("forkserver") if os.name == "posix" else multiprocessing.get_context("spawn")
        )
        self._threads = [
            threading.Thread(target=self._work, daemon=True) for _ in range(options.calls.jobs or DEFAULT_JOBS)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Once the queue is closed."""
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while pull := self._queue.take():
            try:
                process = self._context.Process(target=_review, args=(pull, self._options))
                process.start()
                self._wait_for(process)
                if process.exitcode and not self._stopping.is_set():
                    log_unfinished(pull, f"its process ended with {process.exitcode}")
            except (OSError, EOFError) as error:
                log_unfinished(pull, f"its process could not start ({error})")
            finally:
                self._queue.done(pull)

    def _wait_for(self, process: BaseProcess) -> None:
        while process.exitcode is None and not self._stopping.is_set():
            process.join(0.1)
        for end in process.terminate, process.kill:
            if process.exitcode is None:
                end()
                process.join(_SECONDS_TO_STOP)


def _review(pull: PullRequest, options: Options) -> None:
    start_logging()
    # Ctrl-C reaches every process of the terminal, but only the server decides. SIGTERM then ends the reviewers too.
    ignore(signal.SIGINT)
    interrupt_once_on(signal.SIGTERM)
    try:
        finished = perform(options.replace(change=options.change.replace(pr=pull)))
        report = finished.report
        assert report
        failures = (f"{entry.name}: {entry.problems[0].message}" for entry in report.entries if entry.status == "error")
        lines = [
            *(f"warning: {warning}" for warning in report.warnings),
            *(f"{kind}: {text}" for kind, text in finished.notes),
            *(f"error: {text}" for text in (*failures, *finished.unwritten)),
            f"{report.verdict} {report.closing}",
        ]
    except InputError as error:
        lines = [f"error: {error}"]
    except KeyboardInterrupt:
        raise SystemExit(EXIT_INTERRUPTED) from None
    for line in lines:
        log.info("%s: %s", pull, one_line(line))
