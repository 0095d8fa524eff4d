"""Gemini CLI, with `--output-format json` or `stream-json`."""

from collections.abc import Sequence
from typing import Any

from riverceval.parsers.completion import check_finished, raise_if_failure
from riverceval.parsers.fields import dig, unfinished
from riverceval.parsers.finding_keys import place_in
from riverceval.parsers.reading import Reading


def unwrap_envelope(events: Sequence[dict[str, Any]], reading: Reading) -> str | None:
    envelope = events[-1]
    if not isinstance(envelope.get("response"), str) or place_in(envelope)[0]:
        return None
    models = dig(envelope, "stats", "models")
    tokens = [dig(model, "tokens") for model in models.values()] if isinstance(models, dict) else []
    reading.note_usage(
        [dig(each, "prompt") for each in tokens],
        [dig(each, key) for each in tokens for key in ("candidates", "thoughts")],
    )
    for event in events:
        raise_if_failure(event)
    check_finished({key: said for key, said in envelope.items() if key != "response"}, reading, is_last=True)
    return str(envelope["response"])


def unwrap_stream(events: Sequence[dict[str, Any]], reading: Reading) -> str | None:
    if not any(_is_from_the_model(event) for event in events):
        return None
    chunks: list[str] = []
    result = None
    for event in events:
        if event.get("type") == "result":
            result = event
        elif event.get("type") == "tool_use":
            chunks, result = [], None  # what came before a tool call was not yet the answer
        elif _is_from_the_model(event):
            chunks.append(event["content"])
            result = None
        elif event.get("type") == "error" and event.get("severity") != "warning":
            reading.note_trouble(f"an error: {event.get('message')}")
    if result is None:
        raise unfinished('Gemini\'s events end without a "result"')
    reading.note_usage([dig(result, "stats", "input_tokens")], [dig(result, "stats", "output_tokens")])
    raise_if_failure(result)
    check_finished(result, reading, is_last=True)
    return "".join(chunks)


def _is_from_the_model(event: dict[str, Any]) -> bool:
    return event.get("type") == "message" and event.get("role") == "assistant" and isinstance(event.get("content"), str)
