"""Spreads long computations over the processor's cores, by forking."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_PROCESSES = 8
_MOST_BATCHES = 256  # so that a batch's number is one byte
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
    from riverceval.core.forking import share_out  # a short run needs none of what it loads

    batches = in_batches(items, -(-len(items) // _MOST_BATCHES))

    def do(number: int) -> list[_Result]:
        return list(map(function, batches[number]))

    _is_spreading = True
    try:
        done = share_out(do, len(batches), processes)
        return [result for number in range(len(batches)) for result in done.get(number) or do(number)]
    finally:
        _is_spreading = False


def side_by_side(first: Callable[[], _Item], second: Callable[[], _Result]) -> tuple[_Item, _Result]:
    """The same as `first(), second()`, where the second has no side effects and its result can be pickled."""
    if _is_spreading or _usable_cores() < 2:
        return first(), second()
    from riverceval.core.forking import share_out

    done: dict[int, list[Any]] = share_out(lambda number: [(first, second)[number]()], 2, 2)
    return (done.get(0) or [first()])[0], (done.get(1) or [second()])[0]


def in_batches(items: Sequence[_Item], size: int) -> list[Sequence[_Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _usable_cores() -> int:
    """Forking is safe only under Linux, and only while no other thread could hold a lock."""
    if hasattr(os, "sched_getaffinity"):
        with suppress(OSError):
            if len(os.listdir("/proc/self/task")) == 1:
                return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
    return 1
