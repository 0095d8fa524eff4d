"""One timed call, whose failure is a value."""

import time
from collections.abc import Callable
from typing import NamedTuple

from riverceval.core.reply import NO_STATS, Reply, Stats
from riverceval.core.run import Problem
from riverceval.errors import ReviewerError


class Failure(NamedTuple):
    problem: Problem
    stats: Stats = NO_STATS
    duration_ms: int = 0
    exit_code: int = -1


def attempt(call: Callable[[], Reply]) -> Reply | Failure:
    started = time.perf_counter()
    try:
        reply = call()
    except ReviewerError as error:
        return failure(error, _ms_since(started))
    return reply._replace(duration_ms=elapsed) if (elapsed := _ms_since(started)) else reply


def failure(error: ReviewerError, duration_ms: int = 0) -> Failure:
    return Failure(Problem(error.code, str(error)), error.stats, duration_ms, error.exit_code)


def _ms_since(started: float) -> int:
    return int((time.perf_counter() - started) * 1000)
