"""Coding agents wrap a model's answer in events or an envelope. Each file here takes one wrapping off."""

from collections.abc import Sequence
from typing import Any

from riverceval.parsers.agents import claude, codex, gemini
from riverceval.parsers.fields import has_finding_list
from riverceval.parsers.reading import Reading

# Gemini's stream ends in a "result" as Claude's does, so it is asked first.
_AGENTS = (codex.unwrap, gemini.unwrap_stream, claude.unwrap, gemini.unwrap_envelope)


def unwrap(values: Sequence[Any], reading: Reading) -> str | None:
    """The agent's answer, or None if the values are no agent's. Raises ReviewerError if the agent failed."""
    flat = (each for value in values for each in (value if isinstance(value, list) else [value]))
    events = [each for each in flat if isinstance(each, dict) and "findings" not in each]
    if not events:
        return None
    # A tool with a list of findings of its own may well print an "init" event, or have a "response".
    for agent in (claude.unwrap,) if any(map(has_finding_list, values)) else _AGENTS:
        if (answer := agent(events, reading)) is not None:
            return answer
    return None
