"""The events of `codex exec --json`."""

from collections.abc import Sequence
from typing import Any

from riverceval.parsers.fields import dig, failure, unfinished
from riverceval.parsers.reading import Reading

_OWN_EVENTS = ("thread.started", "turn.started", "turn.completed", "turn.failed", "item.started", "item.completed")


def unwrap(events: Sequence[dict[str, Any]], reading: Reading) -> str | None:
    if not any(event.get("type") in _OWN_EVENTS for event in events):
        return None
    usages = [event.get("usage") for event in events if event.get("type") == "turn.completed"]
    # Cached tokens are already among the input tokens.
    reading.note_usage([dig(each, "input_tokens") for each in usages], [dig(each, "output_tokens") for each in usages])
    answer = ""
    for event in events:
        if event.get("type") == "turn.failed":
            raise failure(event.get("error"))
        if event.get("type") == "turn.started":
            answer = ""
        elif event.get("type") == "item.completed" and dig(event, "item", "type") == "agent_message":
            answer = str(dig(event, "item", "text") or "")
    # An error that the turn outlives, such as a dropped connection, did no harm.
    last = [event for event in events if event.get("type") in (*_OWN_EVENTS, "error")][-1]
    if last["type"] == "error":
        raise failure(last.get("message"))
    if last["type"] != "turn.completed":
        raise unfinished('Codex\'s events end without "turn.completed"')
    return answer
