"""Tokens, money and replays in words, for the reviewers, the judge and the planner alike."""

from riverceval.text import dollars

STAT_NAMES = {"inputTokens": "tokens in", "outputTokens": "tokens out", "costUsd": "cost"}


def amount_used(key: str, amount: float) -> str:
    """For one of STAT_NAMES."""
    return dollars(amount) if key == "costUsd" else f"{amount:,.0f} {STAT_NAMES[key]}"


def replays(count: int, total: int, one: str, several: str) -> str:
    return f"{count:,} of {total:,} {one if total == 1 else several} replayed"


def costs_in_words(spent: float | None, earlier: float | None) -> list[str]:
    if spent is None:
        return []
    return [f"{dollars(spent)} spent now", *([f"{dollars(earlier)} when recorded"] if earlier else [])]
