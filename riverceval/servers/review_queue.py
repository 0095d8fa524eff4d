"""The pull requests that wait for a review, and the workers that review them."""

import logging
import threading
from functools import partial

from riverceval import limits
from riverceval.calls.caller import Progress
from riverceval.commands.dispatch import perform
from riverceval.errors import InputError
from riverceval.options import DEFAULT_JOBS, Options
from riverceval.options.values import PullRequest
from riverceval.reports.escaping import one_line
from riverceval.servers.worker import Worker, WorkerDiedError

log = logging.getLogger(__name__)


class ReviewQueue:
    """Each pull request waits at most once, and is never reviewed twice at a time."""

    def __init__(self) -> None:
        self._waiting: dict[PullRequest, None] = {}
        self._running: set[PullRequest] = set()
        self._changed = threading.Condition()
        self._is_closed = False

    def add(self, pull: PullRequest) -> bool:
        """False when there is no room. A review reads the head when it starts, so one serves many deliveries."""
        with self._changed:
            if pull not in self._waiting and len(self._waiting) >= limits.WAITING_REVIEWS:
                return False
            self._waiting[pull] = None
            self._changed.notify()
            return True

    def withdraw(self, pull: PullRequest) -> None:
        with self._changed:
            self._waiting.pop(pull, None)

    def take(self) -> PullRequest | None:
        """Waits for the next one. None once the queue is closed."""
        with self._changed:
            while not self._is_closed:
                if pull := next((each for each in self._waiting if each not in self._running), None):
                    del self._waiting[pull]
                    self._running.add(pull)
                    return pull
                self._changed.wait()
            return None

    def done(self, pull: PullRequest) -> None:
        with self._changed:
            self._running.remove(pull)
            self._changed.notify()

    def close(self) -> list[PullRequest]:
        """Returns those that are being reviewed, and those that wait."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            return list(dict.fromkeys([*sorted(self._running), *self._waiting]))


def log_unfinished(pull: PullRequest, why: str) -> None:
    log.warning("%s: not finished, because %s; redeliver it, or run: riverceval review --pr %s --post", pull, why, pull)


class WorkerPool:
    """Takes pull requests from the queue, and reviews up to `--jobs` of them at once."""

    def __init__(self, options: Options, queue: ReviewQueue) -> None:
        self._queue = queue
        self._running: set[Worker[list[str]]] = set()
        self._lock, self._is_stopping = threading.Lock(), False
        self._options = options.replace(
            command="review",
            github=options.github.replace(post=True),
            change=options.change.replace(empty_ok=True),
            calls=options.calls.replace(jobs=None),
        )
        self._threads = [
            threading.Thread(target=self._work, daemon=True) for _ in range(options.calls.jobs or DEFAULT_JOBS)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Interrupts the reviews that are under way, and waits for them. The queue must be closed first."""
        with self._lock:
            self._is_stopping = True
            running = list(self._running)
        for worker in running:
            worker.interrupt()
        for worker in running:
            worker.stop()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while pull := self._queue.take():
            try:
                for line in self._run_worker(pull):
                    log.info("%s: %s", pull, one_line(line))
            except WorkerDiedError as error:
                if not self._is_stopping:
                    log_unfinished(pull, str(error))
            except OSError as error:
                log_unfinished(pull, f"its process could not start ({error})")
            finally:
                self._queue.done(pull)

    def _run_worker(self, pull: PullRequest) -> list[str]:
        with self._lock:  # so that `stop` misses no worker
            if self._is_stopping:
                return []
            worker = Worker(partial(_review, pull, self._options))
            self._running.add(worker)
        try:
            return worker.result()
        finally:
            with self._lock:
                self._running.remove(worker)


def _review(pull: PullRequest, options: Options, progress: Progress) -> list[str]:
    """The task of a worker. Returns the lines for the server's log."""
    try:
        finished = perform(options.replace(change=options.change.replace(pr=pull)), progress)
    except InputError as error:
        return [f"error: {error}"]
    report = finished.report
    assert report
    failures = (f"{entry.name}: {entry.problems[0].message}" for entry in report.entries if entry.status == "error")
    return [
        *(f"warning: {warning}" for warning in report.warnings),
        *(f"{kind}: {text}" for kind, text in finished.notes),
        *(f"error: {text}" for text in (*failures, *finished.unwritten)),
        f"{report.verdict} {report.summary_line}",
    ]
