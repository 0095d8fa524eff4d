"""The retry loop of the HTTP clients: for models, and for GitHub."""

import math
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

from riverceval.calls.processes import TICK_SECONDS, raise_if_over

T = TypeVar("T")

_ATTEMPTS = 3


class RetryableError(Exception):
    """A failure that another attempt may get past."""

    headers: Mapping[str, str] = {}
    """Those of the response, which may say how long to wait."""
    why_given_up = ""
    """Set when `with_retries` lets it through."""


def with_retries(
    send: Callable[[], T],
    *,
    can_wait: Callable[[float], bool],
    started: float = 0,
    timeout: float = math.inf,
    find_result: Callable[[], T | None] | None = None,
) -> T:
    """Calls `send` again after each RetryableError, while attempts are left and `can_wait` allows the seconds between.

    A failed write may have taken effect. `find_result` looks for that after each wait, so that it is not made twice.
    """
    attempt = 0
    while True:
        attempt += 1
        try:
            return send()
        except RetryableError as error:
            wait = seconds_to_wait(attempt, error.headers)
            if not can_wait(wait):
                error.why_given_up = f"its Retry-After of {wait:.0f} s is too long to wait"
                raise
            if attempt < _ATTEMPTS or find_result:
                sleep(wait, started, timeout)
            if find_result and (result := find_result()) is not None:
                return result
            if attempt == _ATTEMPTS:
                error.why_given_up = f"after {attempt} attempts"
                raise


def sleep(seconds: float, started: float = 0, timeout: float = math.inf) -> None:
    """Raises ReviewerError as soon as the run is interrupted, or `timeout` has passed since `started`."""
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        raise_if_over(started, timeout)
        time.sleep(min(left, TICK_SECONDS))


def seconds_to_wait(attempt: int, headers: Mapping[str, str]) -> float:
    """What the server asks for, or else a time that doubles with each attempt, from 1."""
    for name, per_second in ("retry-after-ms", 1000), ("retry-after", 1):
        with suppress(ValueError):
            if not math.isnan(asked := float(headers.get(name, ""))):
                return max(asked / per_second, 0)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(mktime_tz(date) - time.time(), 0)
    return 0.5 * 2.0 ** (attempt - 1) * random.uniform(0.75, 1)
