"""What differs between the two model APIs: the request, and where the answer lies in the response."""

from collections.abc import Awaitable, Callable
from typing import Any

from riverceval.model.record import Json, Record


class Answer(Record):
    text: str
    stopped_by: str
    refusal: str
    input_tokens: int | None
    output_tokens: int | None


class Provider(Record):
    client_class: str
    key_variable: str
    send: Callable[[Any, Json], Awaitable[Any]]
    read: Callable[[Json], Answer]
    """May raise whatever looking into a body of another shape raises."""


def _send_to_openai(client: Any, request: Json) -> Awaitable[Any]:
    return client.chat.completions.create(**request)  # type: ignore[no-any-return]


def _read_openai(body: Json) -> Answer:
    choice, usage = body["choices"][0], body.get("usage") or {}
    return Answer(
        text=_text_of(choice["message"].get("content")).strip(),
        stopped_by=str(choice.get("finish_reason") or "stop").lower(),
        refusal=choice["message"].get("refusal") or _text_of(choice["message"].get("content"), "refusal"),
        input_tokens=_sum(usage, "prompt_tokens"),
        output_tokens=_sum(usage, "completion_tokens"),
    )


def _send_to_anthropic(client: Any, request: Json) -> Awaitable[Any]:
    # The SDK has no argument for the temperature, which the API and compatible servers still take.
    named = {key: value for key, value in request.items() if key != "temperature"}
    rest = {key: value for key, value in request.items() if key not in named}
    return client.messages.create(**named, extra_body=rest)  # type: ignore[no-any-return]


def _read_anthropic(body: Json) -> Answer:
    usage = body.get("usage") or {}
    return Answer(
        text=_text_of(body["content"]),
        stopped_by=body.get("stop_reason") or "end_turn",
        refusal="",
        input_tokens=_sum(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
        output_tokens=_sum(usage, "output_tokens"),
    )


def _text_of(content: Any, kind: str = "text") -> str:
    """Content is a text or a list of parts, of which some may be reasoning."""
    if isinstance(content, str):
        return content if kind == "text" else ""
    parts = ({"text": part} if isinstance(part, str) else part for part in content or ())
    return "".join(part[kind] for part in parts if part.get("type", "text") == kind)


def _sum(usage: Json, *keys: str) -> int | None:
    counts = [usage[key] for key in keys if isinstance(usage.get(key), int)]
    return sum(counts) if counts else None


PROVIDERS = {
    "openai": Provider("AsyncOpenAI", "OPENAI_API_KEY", _send_to_openai, _read_openai),
    "anthropic": Provider("AsyncAnthropic", "ANTHROPIC_API_KEY", _send_to_anthropic, _read_anthropic),
}
