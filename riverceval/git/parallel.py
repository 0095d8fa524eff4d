"""Runs git calls side by side."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_AT_ONCE = min(8, (os.cpu_count() or 1) + 1)
_MOST_AHEAD = 4 * _AT_ONCE


def in_parallel(work: Callable[[Item], Answer], items: Iterable[Item]) -> Generator[Answer, None, None]:
    """The answers, in the order of the items. Little is done ahead, so a caller may stop early by closing it."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    waiting: deque[Future[Answer]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) >= _MOST_AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
