"""Coding agents wrap a model's answer in events or an envelope. This takes the answer out."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from riverceval.parsers.access import check_access, claude_calls, codex_calls, gemini_calls
from riverceval.parsers.completion import check_finished, raise_if_failure
from riverceval.parsers.findings import file_and_lines
from riverceval.parsers.reading import Reading, dig, failure, has_finding_list, unfinished

_CLAUDE_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_CLAUDE_MODEL_INPUT_TOKENS = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")

_CODEX_EVENTS = ("thread.started", "turn.started", "turn.completed", "turn.failed", "item.started", "item.completed")


def agent_answer(values: Sequence[Any], reading: Reading) -> str | None:
    """The agent's answer, or None if the values are no agent's. Raises ReviewerError if the agent failed."""
    flat = (each for value in values for each in (value if isinstance(value, list) else [value]))
    events = [each for each in flat if isinstance(each, dict) and "findings" not in each]
    if not events:
        return None
    # Gemini's stream ends in a "result" as Claude's does, so it is tried first.
    agents = [_codex_answer, _gemini_stream_answer, _claude_answer, _gemini_json_answer]
    if any(map(has_finding_list, values)):  # such a tool may well print an "init" event, or have a "response"
        agents = [_claude_answer]
    for agent in agents:
        if (answer := agent(events, reading)) is not None:
            return answer
    return None


def events_in(output: str) -> list[dict[str, Any]]:
    """The JSON objects that stand on lines of their own."""
    events = []
    for line in output.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError, RecursionError):
                events.append(json.loads(line))
    return events


def raise_if_agent_failed(output: str) -> None:
    """An agent may exit with a code that looks like a crash, and yet have printed the cause."""
    events = events_in(output)
    if events and events[-1].get("type") in ("result", "turn.failed"):
        agent_answer(events, Reading(None))


def _claude_answer(events: Sequence[dict[str, Any]], reading: Reading) -> str | None:
    """Claude Code prints one result, alone or last among events."""
    results = [event for event in events if event.get("type") == "result"]
    if not results:
        return None
    result = results[-1]
    # Only the figures by model include the sub-agents.
    models = result["modelUsage"].values() if isinstance(result.get("modelUsage"), dict) else ()
    reading.note_usage(
        [dig(model, key) for model in models for key in _CLAUDE_MODEL_INPUT_TOKENS],
        [dig(model, "outputTokens") for model in models],
    )
    reading.note_usage(
        [dig(result, "usage", key) for key in _CLAUDE_INPUT_TOKENS],
        [dig(result, "usage", "output_tokens")],
        result.get("total_cost_usd"),
    )
    raise_if_failure(result)
    if str(result.get("subtype")).startswith("error"):
        raise failure(result["subtype"])
    check_finished({key: result.get(key) for key in ("status", "stop_reason")}, reading, is_last=True)
    check_access(claude_calls(events), reading)
    answer = result["structured_output"] if result.get("structured_output") is not None else result.get("result") or ""
    return answer if isinstance(answer, str) else json.dumps(answer)


def _codex_answer(events: Sequence[dict[str, Any]], reading: Reading) -> str | None:
    """From the events of `codex exec --json`."""
    if not any(event.get("type") in _CODEX_EVENTS for event in events):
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
    last = [event for event in events if event.get("type") in (*_CODEX_EVENTS, "error")][-1]
    if last["type"] == "error":
        raise failure(last.get("message"))
    if last["type"] != "turn.completed":
        raise unfinished('Codex\'s events end without "turn.completed"')
    check_access(codex_calls(events), reading)
    return answer


def _gemini_json_answer(events: Sequence[dict[str, Any]], reading: Reading) -> str | None:
    """From `gemini --output-format json`."""
    envelope = events[-1]
    if not isinstance(envelope.get("response"), str) or file_and_lines(envelope)[0]:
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


def _gemini_stream_answer(events: Sequence[dict[str, Any]], reading: Reading) -> str | None:
    """From `gemini --output-format stream-json`."""
    if not any(_is_gemini_message(event) for event in events):
        return None
    chunks: list[str] = []
    result = None
    for event in events:
        if event.get("type") == "result":
            result = event
        elif event.get("type") == "tool_use":
            chunks, result = [], None  # what came before a tool call was not yet the answer
        elif _is_gemini_message(event):
            chunks.append(event["content"])
            result = None
        elif event.get("type") == "error" and event.get("severity") != "warning":
            reading.note_error(f"an error: {event.get('message')}")
    if result is None:
        raise unfinished('Gemini\'s events end without a "result"')
    sent, written, total = (dig(result, "stats", f"{kind}_tokens") for kind in ("input", "output", "total"))
    if isinstance(sent, int) and isinstance(written, int) and isinstance(total, int):
        written = max(written, total - sent)  # only the total has the thinking
    reading.note_usage([sent], [written])
    raise_if_failure(result)
    check_finished(result, reading, is_last=True)
    check_access(gemini_calls(events), reading)
    return "".join(chunks)


def _is_gemini_message(event: dict[str, Any]) -> bool:
    return event.get("type") == "message" and event.get("role") == "assistant" and isinstance(event.get("content"), str)
