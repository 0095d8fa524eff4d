"""A model as a reviewer, through its maker's SDK."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any, NamedTuple

from riverceval.calls import processes
from riverceval.core.reply import Reply, Stats
from riverceval.core.request import Request
from riverceval.core.secrets import hide_in_log
from riverceval.core.text import clip
from riverceval.errors import InputError, ReviewerError, missing_extra
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.prompt import fill

_ATTEMPTS = 3
_LONGEST_WAIT = 60.0
_PASSING_FAULTS = (408, 409, 429)


class _Answer(NamedTuple):
    text: str
    stopped_by: str
    refusal: str
    input_tokens: object
    output_tokens: object


async def _ask_openai(client: Any, model: str, prompt: str, max_tokens: int) -> _Answer:
    messages = [{"role": "user", "content": prompt}]
    reply = await client.chat.completions.create(model=model, messages=messages, max_completion_tokens=max_tokens)
    choice = reply.choices[0]
    tokens = (getattr(reply.usage, key, None) for key in ("prompt_tokens", "completion_tokens"))
    return _Answer(
        (choice.message.content or "").strip(),
        str(choice.finish_reason or "stop").lower(),
        choice.message.refusal or "",
        *tokens,
    )


async def _ask_anthropic(client: Any, model: str, prompt: str, max_tokens: int) -> _Answer:
    messages = [{"role": "user", "content": prompt}]
    reply = await client.messages.create(model=model, messages=messages, max_tokens=max_tokens)
    text = "".join(block.text for block in reply.content if block.type == "text")
    tokens = (getattr(reply.usage, key, None) for key in ("input_tokens", "output_tokens"))
    return _Answer(text, reply.stop_reason or "end_turn", "", *tokens)


class _Provider(NamedTuple):
    client_class: str
    key_variable: str
    ask: Callable[[Any, str, str, int], Awaitable[_Answer]]


_PROVIDERS = {
    "openai": _Provider("AsyncOpenAI", "OPENAI_API_KEY", _ask_openai),
    "anthropic": _Provider("AsyncAnthropic", "ANTHROPIC_API_KEY", _ask_anthropic),
}


class Model(Reviewer):
    instant = False

    def __init__(
        self, name: str, *, template: str, max_tokens: int, timeout: float, price: tuple[float, float] | None
    ) -> None:
        self.name, self.template, self.max_tokens, self.timeout, self.price = name, template, max_tokens, timeout, price
        self.provider, _, self.model = name.partition(":")

    def identity(self, request: Request) -> dict[str, str]:
        return {"the model": self.name, "the prompt template": self.template, "--max-tokens": str(self.max_tokens)}

    def prepare(self) -> None:
        asyncio.run(self._client().close())

    def priced(self, stats: Stats) -> Stats:
        used_in, used_out = stats.get("inputTokens"), stats.get("outputTokens")
        if self.price and isinstance(used_in, int) and isinstance(used_out, int):
            return {**stats, "costUsd": (used_in * self.price[0] + used_out * self.price[1]) / 1e6}
        return stats

    def review(self, request: Request) -> Reply:
        try:
            answer = asyncio.run(self._within_time(self._client(), fill(self.template, request)))
        except InputError as error:  # on a worker, where nothing was checked in advance
            raise ReviewerError(f"{error.headline}: {error.hint}") from None
        tokens = {"inputTokens": answer.input_tokens, "outputTokens": answer.output_tokens}
        stats = {key: count for key, count in tokens.items() if isinstance(count, int)}
        if answer.stopped_by in ("length", "max_tokens", "model_context_window_exceeded"):
            raise ReviewerError(f"the reply was cut off ({answer.stopped_by}); raise --max-tokens", "cut-off", stats)
        if answer.refusal or answer.stopped_by in ("refusal", "content_filter"):
            raise ReviewerError(
                f"the model refused: {clip(answer.refusal or answer.stopped_by, 300)}", "refusal", stats
            )
        if answer.stopped_by not in ("stop", "eos", "eos_token", "end_turn", "stop_sequence"):
            raise ReviewerError(f"the model did not finish its review ({answer.stopped_by})", "unreadable", stats)
        return Reply(text=answer.text, stats=stats)

    def _client(self) -> Any:
        provider = _PROVIDERS[self.provider]
        try:
            sdk = import_module(self.provider)
        except ImportError:
            raise missing_extra("llm", f"--reviewer {self.name}") from None
        hint = f"set {provider.key_variable} (to anything, for a local server), or use --replay"
        try:
            # Retries are ours, because anthropic's would sleep through a Retry-After of an hour.
            client = getattr(sdk, provider.client_class)(max_retries=0, timeout=self.timeout)
        except Exception as error:  # each SDK has errors of its own for keys, URLs and proxies
            raise InputError(f"{self.name} cannot start: {hide_in_log(str(error))}", hint=hint) from None
        if not any(getattr(client, key, None) for key in ("api_key", "auth_token", "credentials")):
            raise InputError(f"{self.name} has no key", hint=hint)
        return client

    async def _within_time(self, client: Any, prompt: str) -> _Answer:
        started = time.monotonic()
        async with client:
            asking = asyncio.ensure_future(self._with_retries(client, prompt))
            try:
                while not asking.done():
                    processes.raise_if_over(started, self.timeout)
                    await asyncio.wait([asking], timeout=processes.TICK_SECONDS)
                return asking.result()
            finally:
                asking.cancel()
                await asyncio.gather(asking, return_exceptions=True)

    async def _with_retries(self, client: Any, prompt: str) -> _Answer:
        sdk, attempt = import_module(self.provider), 0
        while True:
            attempt += 1
            wait = 0.5 * 2 ** (attempt - 1) * random.uniform(0.75, 1)
            try:
                return await _PROVIDERS[self.provider].ask(client, self.model, prompt, self.max_tokens)
            except sdk.APIStatusError as error:
                cause = f"the server answered {error.status_code}: {clip(hide_in_log(error.response.text), 300)}"
                if error.status_code not in _PASSING_FAULTS and error.status_code < 500:
                    raise ReviewerError(cause) from None
                asked = error.response.headers.get("retry-after", "")
                wait = float(asked) if asked.replace(".", "", 1).isdecimal() else wait
            except sdk.APIConnectionError as error:
                cause = hide_in_log(f"no answer from {client.base_url}: {error.__cause__ or error}")
            except (sdk.APIError, AttributeError, LookupError, TypeError, ValueError):  # both SDKs accept a body of {}
                raise ReviewerError("the server's answer holds no message", "unreadable") from None
            if wait > min(_LONGEST_WAIT, self.timeout):
                raise ReviewerError(f"{cause} (its Retry-After of {wait:g} s is too long to wait)")
            if attempt == _ATTEMPTS:
                raise ReviewerError(f"{cause} (after {attempt} attempts)")
            await asyncio.sleep(wait)
