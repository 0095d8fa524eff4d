"""Claude Code's wrapping around a reply: one result, alone or last among events."""

import json
from collections.abc import Sequence
from typing import Any

from riverceval.core.reply import Reply
from riverceval.errors import ReviewerError
from riverceval.parsers.fields import dig
from riverceval.parsers.plain import raise_if_failure

_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def unwrap(values: Sequence[Any]) -> Reply | None:
    events = (event for value in values for event in (value if isinstance(value, list) else [value]))
    results = [event for event in events if dig(event, "type") == "result" and "findings" not in event]
    if not results:
        return None
    result = results[-1]
    raise_if_failure(result)
    if str(result.get("subtype")).startswith("error"):
        raise ReviewerError(f"the reviewer reported a failure: {result['subtype']}")
    inner = result["structured_output"] if result.get("structured_output") is not None else result.get("result") or ""
    tokens_in = [count for key in _INPUT_TOKENS if isinstance(count := dig(result, "usage", key), int)]
    stats = {
        "inputTokens": sum(tokens_in) if tokens_in else None,
        "outputTokens": dig(result, "usage", "output_tokens"),
        "costUsd": result.get("total_cost_usd"),
    }
    return Reply(
        text=inner if isinstance(inner, str) else json.dumps(inner),
        stats={key: value for key, value in stats.items() if isinstance(value, int | float)},
    )
