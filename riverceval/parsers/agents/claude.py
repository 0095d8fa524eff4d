"""Claude Code: one result, alone or last among events."""

import json
from collections.abc import Sequence
from typing import Any

from riverceval.parsers.completion import check_finished, raise_if_failure
from riverceval.parsers.fields import dig, failure
from riverceval.parsers.reading import Reading

_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def unwrap(events: Sequence[dict[str, Any]], reading: Reading) -> str | None:
    results = [event for event in events if event.get("type") == "result"]
    if not results:
        return None
    result = results[-1]
    reading.note_usage(
        [dig(result, "usage", key) for key in _INPUT_TOKENS],
        [dig(result, "usage", "output_tokens")],
        result.get("total_cost_usd"),
    )
    raise_if_failure(result)
    if str(result.get("subtype")).startswith("error"):
        raise failure(result["subtype"])
    check_finished({key: result.get(key) for key in ("status", "stop_reason")}, reading, is_last=True)
    answer = result["structured_output"] if result.get("structured_output") is not None else result.get("result") or ""
    return answer if isinstance(answer, str) else json.dumps(answer)
