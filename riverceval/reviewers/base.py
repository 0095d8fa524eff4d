"""What the runner needs from a reviewer."""

from abc import ABC, abstractmethod
from collections.abc import Hashable

from riverceval.core.reply import Reply, Stats
from riverceval.core.request import Request


class Reviewer(ABC):
    name: str
    instant = True
    """It answers in this process at once, so it needs no thread, worker or time-out."""
    needs_diff = True

    @abstractmethod
    def review(self, request: Request) -> Reply:
        """Raises ReviewerError when there is no usable answer."""

    def identity(self, request: Request) -> dict[str, str]:
        """What its reply depends on besides the request. A recording is stale when one of these changes."""
        return {}

    def prepare(self) -> None:  # noqa: B027
        """Raise InputError if it could not be called here. A replay never asks."""

    def exclusive_use_of(self, request: Request) -> Hashable | None:
        """Two reviews that name the same thing never run at once."""
        return None

    def priced(self, stats: Stats) -> Stats:
        return stats
