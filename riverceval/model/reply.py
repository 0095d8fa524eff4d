"""What a model or a command gives back, and what its calls used in time, tokens and money."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self

from riverceval.model.finding import Finding
from riverceval.model.record import Record

Stats = Mapping[str, Any]
"""Whatever a call reported about itself. The keys in USAGE_KEYS are understood."""
NO_STATS: Stats = {}
USAGE_KEYS = ("inputTokens", "outputTokens", "costUsd")
SKILLS_LOADED = "skillsLoaded"
"""In an agent's stats, so that it is kept with a recording and with an error. A result has it as a field."""


class Reply(Record):
    """A raw answer. It is parsed afterwards, so that a recording of it can be scored again."""

    text: str = ""
    findings: tuple[Finding, ...] | None = None
    """What a built-in reviewer gives in place of text."""
    ranking: Mapping[str, str] | None = None
    """What a built-in ranker gives in place of text: the ids of its skills, best first, each with its reason."""
    folders: tuple[str, ...] = ()
    """Where the reviewer ran, to make its absolute paths relative."""
    exit_code: int = 0
    """Anything but 0 is an error unless the text has findings."""
    ending: str = ""
    """A command's exit code and the end of its stderr, to quote in that error."""
    stats: Stats = NO_STATS
    duration_ms: int = 0
    replayed: bool = False
    """It comes from a recording, and cost nothing now."""
    warnings: tuple[str, ...] = ()

    def as_text(self) -> str:
        """Its text, or a built-in reviewer's findings as JSON."""
        if self.text or self.findings is None:
            return self.text
        return json.dumps({"findings": [each.to_json() for each in self.findings]}, indent=1, ensure_ascii=False)


class Price(Record):
    """US dollars for a million tokens."""

    of_input: float
    of_output: float

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.of_input + output_tokens * self.of_output) / 1e6


def with_cost(stats: Stats, price: Price | None) -> Stats:
    """Add `costUsd`, if there is a price and both token counts are known."""
    if (
        price
        and isinstance(sent := stats.get("inputTokens"), int)
        and isinstance(got := stats.get("outputTokens"), int)
    ):
        return {**stats, "costUsd": price.cost(sent, got)}
    return stats


class CallInfo(Record):
    """What one call used."""

    replayed: bool = False
    duration_ms: int = 0
    stats: Stats = NO_STATS


class HasCallInfo(Protocol):
    @property
    def replayed(self) -> bool: ...
    @property
    def duration_ms(self) -> int: ...
    @property
    def stats(self) -> Stats: ...


class Usage(Record):
    """What some calls used in all. An amount that none of them reported is None."""

    replies: int = 0
    replayed: int = 0
    duration_ms: int = 0
    input_tokens: int | float | None = None
    output_tokens: int | float | None = None
    cost_usd: float | None = None
    spent_usd: float | None = None
    """The part of the cost that this run paid."""
    recorded_usd: float | None = None
    """The part that recordings and saved output once cost."""

    @classmethod
    def of(cls, calls: Sequence[HasCallInfo], *, paid_elsewhere: bool = False) -> Self:
        totals = stat_totals(calls)
        cost = totals.get("costUsd")
        paid_now = stat_totals([call for call in calls if call.stats and not (call.replayed or paid_elsewhere)])
        paid_earlier = stat_totals([call for call in calls if call.stats and (call.replayed or paid_elsewhere)])
        return cls(
            replies=len(calls),
            replayed=sum(call.replayed for call in calls),
            duration_ms=sum(call.duration_ms for call in calls),
            input_tokens=totals.get("inputTokens"),
            output_tokens=totals.get("outputTokens"),
            cost_usd=cost,
            spent_usd=None if cost is None else paid_now.get("costUsd", 0.0),
            recorded_usd=None if cost is None else paid_earlier.get("costUsd", 0.0),
        )

    def __add__(self, other: "Usage") -> "Usage":
        pairs = ((getattr(self, name), getattr(other, name)) for name in Usage.__struct_fields__)
        return Usage(*(mine if theirs is None else (mine or 0) + theirs for mine, theirs in pairs))


def stat_totals(calls: Sequence[HasCallInfo]) -> dict[str, float]:
    """The sum of each number in the calls' stats."""
    totals: dict[str, float] = {}
    for call in calls:
        for key, value in call.stats.items():
            if isinstance(value, int | float) and not isinstance(value, bool):
                totals[key] = totals.get(key, 0) + value
    return totals
