"""The pull requests that wait for a review, and the workers that review them."""

import logging
import threading
from functools import partial

from riverceval import limits
from riverceval.calls.caller import Progress
from riverceval.commands.dispatch import perform
from riverceval.errors import InputError
from riverceval.options import Options
from riverceval.options.groups import DEFAULT_JOBS
from riverceval.options.values import PullRequest
from riverceval.reports.escaping import one_line
from riverceval.servers.worker import Worker, WorkerDiedError

log = logging.getLogger(__name__)


class ReviewQueue:
    """Each pull request waits at most once, and is never reviewed twice at a time."""

    def __init__(self) -> None:
        self._waiting: dict[PullRequest, None] = {}
        self._running: dict[PullRequest, Worker[list[str]]] = {}
        self._threads: list[threading.Thread] = []
        self._changed = threading.Condition()
        self._is_stopping = False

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

    def start(self, options: Options) -> None:
        """From now on, reviews up to `--jobs` pull requests at once."""
        for _ in range(options.calls.jobs or DEFAULT_JOBS):
            self._threads.append(threading.Thread(target=self._work, args=[options], daemon=True))
            self._threads[-1].start()

    def stop(self) -> bool:
        """Interrupts the reviews that are under way, and waits for them. Returns whether all had been finished."""
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
            workers, unfinished = list(self._running.values()), [*sorted(self._running), *self._waiting]
        for pull in dict.fromkeys(unfinished):
            _log_unfinished(pull, "the server is stopping")
        for worker in workers:
            worker.interrupt()
        for worker in workers:
            worker.stop()
        for thread in self._threads:
            thread.join()
        return not unfinished

    def _work(self, options: Options) -> None:
        while pull := self._start_next(options):
            try:
                for line in self._running[pull].result():
                    log.info("%s: %s", pull, one_line(line))
            except WorkerDiedError as error:
                if not self._is_stopping:
                    _log_unfinished(pull, str(error))
            finally:
                with self._changed:
                    del self._running[pull]
                    self._changed.notify()

    def _start_next(self, options: Options) -> PullRequest | None:
        """Waits for a pull request, and starts its worker. None once the server is stopping."""
        with self._changed:
            while not self._is_stopping:
                pull = next((each for each in self._waiting if each not in self._running), None)
                if not pull:
                    self._changed.wait()
                    continue
                del self._waiting[pull]
                try:
                    self._running[pull] = Worker[list[str]]().start(partial(_review, pull, options))
                    return pull
                except OSError as error:
                    _log_unfinished(pull, f"its process could not start ({error})")
            return None


def _log_unfinished(pull: PullRequest, why: str) -> None:
    log.warning("%s: not finished, because %s; redeliver it, or run: riverceval review --pr %s --post", pull, why, pull)


def _review(pull: PullRequest, options: Options, progress: Progress) -> list[str]:
    """The task of a worker. Returns the lines for the server's log."""
    options = options.replace(
        command="review",
        github=options.github.replace(post=True),
        change=options.change.replace(pr=pull, empty_ok=True),
        calls=options.calls.replace(jobs=None),
    )
    try:
        finished = perform(options, progress)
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
