"""The model client: one prompt in and one reply out, through the maker's SDK."""

import asyncio
import json
import os
import re
import time
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from riverceval.calls import processes
from riverceval.calls.providers import PROVIDERS, Answer
from riverceval.calls.retries import may_pass, seconds_to_wait
from riverceval.errors import InputError, ReviewerError, missing_extra
from riverceval.model.record import Json
from riverceval.model.reply import Reply
from riverceval.secrets import HIDDEN, hide_in_log
from riverceval.text import clip

_ATTEMPTS = 3
_LONGEST_WAIT = 60.0
_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")
_NOT_SUPPORTED = re.compile("(?i)unsupported|not supported|unrecognized|unknown|not permitted|forbidden|instead")


class _Rejected(Exception):
    """The server gave an error in place of an answer, or could not be reached."""

    def __init__(self, cause: str, status: int, headers: Mapping[str, str]) -> None:
        super().__init__(cause)
        self.status, self.headers = status, headers


class ModelClient:
    def __init__(
        self,
        spec: str,
        *,
        max_tokens: int,
        timeout: float,
        temperature: float | None = None,
        base_url: str = "",
        api_key_env: str = "",
    ) -> None:
        self.spec, self.max_tokens, self.timeout = spec, max_tokens, timeout
        self.temperature, self.base_url, self.api_key_env = temperature, base_url, api_key_env
        self.provider, _, self.model = spec.partition(":")
        # Compatible servers may ignore the newer name without a word. OpenAI's reasoning models refuse this one aloud.
        self._limit_key = "max_tokens"

    def identity(self) -> dict[str, str]:
        """What a reply depends on besides the prompt."""
        parts = {"the model": self.spec, "--max-tokens": str(self.max_tokens)}
        if self.temperature is not None:
            parts["--temperature"] = f"{self.temperature:g}"
        if self.base_url:
            parts["base-url"] = self.base_url.rstrip("/")
        return parts

    def prepare(self) -> None:
        """Raise InputError if it could not be called from here."""
        asyncio.run(self._sdk_client().close())

    def ask(self, prompt: str) -> Reply:
        try:
            answer = asyncio.run(self._within_time(self._sdk_client(), prompt))
        except InputError as error:  # on a worker, where nothing was checked in advance
            raise ReviewerError(error.headline, hint=error.hint) from None
        tokens = {"inputTokens": answer.input_tokens, "outputTokens": answer.output_tokens}
        stats = {key: count for key, count in tokens.items() if count is not None}
        if answer.stopped_by in _CUT_OFF:
            cause = f"the reply was cut off ({answer.stopped_by})"
            raise ReviewerError(cause, "cut-off", stats, hint="raise --max-tokens")
        if answer.refusal or answer.stopped_by in ("refusal", "content_filter"):
            why = clip(answer.refusal or answer.stopped_by, 300)
            raise ReviewerError(f"the model refused: {why}", "refusal", stats)
        if answer.stopped_by not in _FINISHED:
            raise ReviewerError(f"the model did not finish its reply ({answer.stopped_by})", "unreadable", stats)
        return Reply(text=self._without_key(answer.text), stats=stats)

    def _sdk_client(self) -> Any:
        provider = PROVIDERS[self.provider]
        try:
            sdk = import_module(self.provider)
        except ImportError:
            raise missing_extra("llm", self.spec) from None
        hint = f"set {self.api_key_env or provider.key_variable} (to anything, for a local server), or use --replay"
        key = self._own_key()
        if self.api_key_env and not key:  # the SDK would fall back on its usual key, and send that to this server
            raise InputError(f"{self.spec} has no key", hint=hint)
        try:
            # Retries are ours, because anthropic's would sleep through a Retry-After of an hour.
            client = getattr(sdk, provider.client_class)(
                max_retries=0, timeout=self.timeout, api_key=key or None, base_url=self.base_url or None
            )
        except Exception as error:  # each SDK has errors of its own for keys, URLs and proxies
            raise InputError(f"{self.spec} cannot start: {self._safe(str(error))}", hint=hint) from None
        if not any(getattr(client, name, None) for name in ("api_key", "auth_token", "credentials")):
            raise InputError(f"{self.spec} has no key", hint=hint)
        return client

    async def _within_time(self, client: Any, prompt: str) -> Answer:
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

    async def _with_retries(self, client: Any, prompt: str) -> Answer:
        attempt = 0
        while True:
            request = {"model": self.model, "messages": [{"role": "user", "content": prompt}]} | self._settings()
            try:
                return await self._send(client, request)
            except _Rejected as rejection:
                if self.provider == "openai" and "max_tokens" in request and _refuses_max_tokens(rejection):
                    self._limit_key = "max_completion_tokens"
                    continue
                attempt += 1
                cause, wait = clip(self._safe(str(rejection)), 330), seconds_to_wait(attempt, rejection.headers)
                if not may_pass(rejection.status, rejection.headers):
                    raise ReviewerError(cause) from None
            if wait > min(_LONGEST_WAIT, self.timeout):
                raise ReviewerError(f"{cause} (its Retry-After of {wait:.0f} s is too long to wait)")
            if attempt == _ATTEMPTS:
                raise ReviewerError(f"{cause} (after {attempt} attempts)")
            await asyncio.sleep(wait)

    def _settings(self) -> Json:
        settings: Json = {self._limit_key: self.max_tokens}
        return settings if self.temperature is None else {**settings, "temperature": self.temperature}

    async def _send(self, client: Any, request: Json) -> Answer:
        sdk, provider = import_module(self.provider), PROVIDERS[self.provider]
        try:
            body = (await provider.send(client, request)).to_dict(warnings=False)
            _raise_error_in(body)
            return provider.read(body)
        except sdk.APIStatusError as error:
            cause = f"the server answered {error.status_code}: {error.response.text}"
            raise _Rejected(cause, error.status_code, error.response.headers) from None
        except sdk.APIConnectionError as error:
            raise _Rejected(f"no answer from {client.base_url}: {error.__cause__ or error}", 503, {}) from None
        except (sdk.APIError, AttributeError, LookupError, TypeError, ValueError):  # both SDKs accept a body of {}
            raise ReviewerError("the server's answer holds no message", "unreadable") from None

    def _own_key(self) -> str:
        return os.environ.get(self.api_key_env, "").strip()

    def _without_key(self, text: str) -> str:
        """The variable may have any name, so the general search for credentials may not know it."""
        key = self._own_key()
        return text.replace(key, HIDDEN) if len(key) >= 8 and not key.isalpha() else text

    def _safe(self, message: str) -> str:
        return hide_in_log(self._without_key(message))


def _refuses_max_tokens(rejection: _Rejected) -> bool:
    said = str(rejection)
    names_the_other = "max_completion_tokens" in said
    return rejection.status in (400, 422) and (
        names_the_other or ("max_tokens" in said and bool(_NOT_SUPPORTED.search(said)))
    )


def _raise_error_in(body: Json) -> None:
    """A gateway that has begun its response with 200 can report a failure only in the body."""
    error = body.get("error") or next((choice.get("error") for choice in body.get("choices") or ()), None)
    if not error:
        return
    details = error if isinstance(error, dict) else {}
    status = next((int(code) for key in ("code", "status") if (code := str(details.get(key))).isdecimal()), 400)
    if re.search("overloaded|rate_limit|server_error", f"{details.get('type')} {details.get('code')}"):
        status = 503
    raise _Rejected(f"the server reported an error: {json.dumps(error, ensure_ascii=False)}", status, {})
