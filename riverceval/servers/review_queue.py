"""Pull requests that wait for a review. Each waits at most once, and is never reviewed twice at a time."""

import threading

from riverceval import limits
from riverceval.options.values import PullRequest


class ReviewQueue:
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
