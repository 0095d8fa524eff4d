"""What some calls used, in tokens and in money."""

from collections.abc import Sequence
from typing import Protocol

from riverceval.model.reply import Stats

USAGE_KEYS = ("inputTokens", "outputTokens", "costUsd")


class Used(Protocol):
    @property
    def stats(self) -> Stats: ...
    @property
    def replayed(self) -> bool: ...


def usage_of(calls: Sequence[Used]) -> dict[str, float | None]:
    """A number that none of the calls gave is None."""

    def total(key: str, among: Sequence[Used]) -> float | None:
        if not any(key in call.stats for call in calls):
            return None
        return sum(amount for call in among if isinstance(amount := call.stats.get(key), int | float))

    replayed = [call for call in calls if call.replayed]
    return {
        "replayed": len(replayed),
        **{key: total(key, calls) for key in USAGE_KEYS},
        "spentUsd": total("costUsd", [call for call in calls if not call.replayed]),
        "recordedUsd": total("costUsd", replayed),
    }
