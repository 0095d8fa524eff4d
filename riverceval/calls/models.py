"""The model client: one prompt in and one reply out, through the SDK of OpenAI or Anthropic."""

import json
import os
import re
import time
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from riverceval.calls.retries import RetryableError, with_retries
from riverceval.errors import AccessDeniedError, InputError, ReviewerError, missing_extra
from riverceval.model.record import Json, Record
from riverceval.model.reply import CallInfo, Reply, Stats, stat_totals
from riverceval.secrets import HIDDEN, hide_in_log
from riverceval.text import CHARACTERS_IN_A_TOKEN, clip, tokens_in

if TYPE_CHECKING:
    from riverceval.calls.connections import Connection

_USUAL_SERVERS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_LONGEST_WAIT = 60.0
_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")
_NOT_SUPPORTED = "(?i)unsupported|not supported|unrecognized|unknown|not permitted|forbidden|instead"
_RETRYABLE_STATUSES = (408, 409, 429)
_ACCESS_DENIED = (401, 403)
# The counts that a full context window can give. Any other small one is a server's placeholder.
_SMALLEST_WINDOW, _ANY_WINDOW_FROM = range(504, 521), 1016


class _Answer(Record):
    text: str
    stopped_by: str
    refusal: str
    input_tokens: int | None
    output_tokens: int | None

    @property
    def stats(self) -> Stats:
        return {"inputTokens": self.input_tokens, "outputTokens": self.output_tokens}


def _read_openai(body: Json) -> _Answer:
    choice, usage = body["choices"][0], body.get("usage") or {}
    return _Answer(
        text=_text_of(choice["message"].get("content")).strip(),
        stopped_by=str(choice.get("finish_reason") or "stop").lower(),
        refusal=choice["message"].get("refusal") or _text_of(choice["message"].get("content"), "refusal"),
        input_tokens=_prompt_tokens(usage),
        output_tokens=_completion_tokens(usage),
    )


def _prompt_tokens(usage: Json) -> int | None:
    """OpenAI counts cached tokens among the prompt's. A server that reports more of them counts them apart."""
    total, details = _sum(usage, "prompt_tokens"), usage.get("prompt_tokens_details")
    cached = max(
        _sum(details if isinstance(details, dict) else {}, "cached_tokens") or 0,
        _sum(usage, "cache_creation_input_tokens", "cache_read_input_tokens") or 0,
        _sum(usage, "prompt_cache_hit_tokens") or 0,
    )
    return total + cached if total is not None and cached > total else total


def _completion_tokens(usage: Json) -> int | None:
    """OpenAI counts thinking among the completion's tokens. Other servers have it only in the total, or apart."""
    written, prompt, total = _sum(usage, "completion_tokens"), _prompt_tokens(usage), _sum(usage, "total_tokens")
    details = usage.get("completion_tokens_details")
    thinking = _sum(details if isinstance(details, dict) else {}, "reasoning_tokens") or _sum(usage, "reasoning_tokens")
    if written is not None and thinking and thinking > written:
        written += thinking
    return written if prompt is None or not total else max(written or 0, total - prompt)


def _fewest_tokens(text: str) -> int:
    """Fewer than any tokenizer needs: half the usual estimate, and less where spaces or signs make up the length."""
    in_ascii = len(text.encode("ascii", "ignore")) // (2 * CHARACTERS_IN_A_TOKEN)
    words = len(re.findall(r"[A-Za-z]+|[0-9]{1,3}", text))
    other_letters = len(re.findall(r"[^\W\x00-\x7f]", text))
    return min(in_ascii, words) + other_letters // 5


def _read_anthropic(body: Json) -> _Answer:
    usage = body.get("usage") or {}
    return _Answer(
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


_ENDPOINTS = {"openai": ("/chat/completions", _read_openai), "anthropic": ("/v1/messages", _read_anthropic)}


class _ServerError(RetryableError):
    """The server gave an error in place of an answer, or could not be reached."""

    def __init__(self, cause: str, status: int, headers: Mapping[str, str]) -> None:
        super().__init__(cause)
        self.status, self.headers = status, headers

    @property
    def is_retryable(self) -> bool:
        advice = self.headers.get("x-should-retry", "").strip().lower()
        if advice in ("true", "false"):
            return advice == "true"
        return self.status in _RETRYABLE_STATUSES or self.status >= 500

    @property
    def refuses_max_tokens(self) -> bool:
        is_unsupported = "max_tokens" in str(self) and bool(re.search(_NOT_SUPPORTED, str(self)))
        return self.status in (400, 422) and (is_unsupported or "max_completion_tokens" in str(self))


class ModelClient:
    """Calls one model. `spec` is `openai:MODEL` or `anthropic:MODEL`."""

    def __init__(
        self,
        spec: str,
        *,
        max_tokens: int,
        timeout: float,
        temperature: float | None = None,
        reasoning_effort: str = "",
        base_url: str = "",
        api_key_env: str = "",
    ) -> None:
        self.spec, self.max_tokens, self.timeout = spec, max_tokens, timeout
        self.temperature, self.base_url, self.api_key_env = temperature, base_url, api_key_env
        self.reasoning_effort = reasoning_effort
        self.provider, _, self.model = spec.partition(":")
        # The older name goes first: compatible servers may silently ignore the newer, while OpenAI rejects this one.
        self._limit_key = "max_tokens"

    def identity(self) -> dict[str, str]:
        """What a reply depends on besides the prompt."""
        parts = {"the model": self.spec, "--max-tokens": str(self.max_tokens)}
        if self.temperature is not None:
            parts["--temperature"] = f"{self.temperature:g}"
        if self.reasoning_effort:
            parts["reasoning-effort"] = self.reasoning_effort
        if self.base_url:
            parts["base-url"] = self.base_url.rstrip("/")
        return parts

    def login(self) -> tuple[str, str]:
        """Its server, and the variable that holds its key."""
        server = self.base_url or os.environ.get(f"{self.provider.upper()}_BASE_URL", self.provider)
        return server.rstrip("/"), self.api_key_env or f"{self.provider.upper()}_API_KEY"

    def prepare(self) -> None:
        """Raise InputError if it could not be called from here."""
        self._connect()

    def ask(self, prompt: str) -> Reply:
        """Raises ReviewerError unless the model reads the whole prompt, and gives a whole reply."""
        try:
            connection, started = self._connect(), time.monotonic()
        except InputError as error:  # on a worker, where nothing was checked in advance
            raise ReviewerError(error.headline, hint=error.hint) from None
        answers = [self._ask_with_retries(connection, prompt, started)]
        if self.sign_of_truncation(prompt, answers[0].input_tokens):
            # Some servers leave out of the count what they had cached. No cache has a prompt that starts anew.
            answers.append(self._ask_with_retries(connection, f"[request {os.urandom(4).hex()}]\n{prompt}", started))
        answer, stats = answers[-1], stat_totals([CallInfo(stats=each.stats) for each in answers])
        if sign := self.sign_of_truncation(prompt, answer.input_tokens):
            hint = "give the model a larger context window (Ollama: OLLAMA_CONTEXT_LENGTH), or send less"
            raise ReviewerError(f"the prompt was cut off: {sign}", "cut-off", stats, hint=hint)
        if answer.stopped_by in _CUT_OFF:
            cause = f"the reply was cut off ({answer.stopped_by})"
            raise ReviewerError(cause, "cut-off", stats, hint="raise --max-tokens")
        if answer.refusal or answer.stopped_by in ("refusal", "content_filter"):
            why = clip(answer.refusal or answer.stopped_by, 300)
            raise ReviewerError(f"the model refused: {why}", "refusal", stats)
        if answer.stopped_by not in _FINISHED:
            raise ReviewerError(f"the model did not finish its reply ({answer.stopped_by})", "unreadable", stats)
        return Reply(text=self._without_key(answer.text), stats=stats)

    @staticmethod
    def sign_of_truncation(prompt: str, tokens_read: object) -> str:
        """Some servers silently drop what their context window has no room for. Only their count of tokens shows it."""
        if not isinstance(tokens_read, int) or not (tokens_read in _SMALLEST_WINDOW or tokens_read >= _ANY_WINDOW_FROM):
            return ""
        if tokens_read >= _fewest_tokens(prompt):
            return ""
        return f"the server read {tokens_read:,} tokens of about {tokens_in(prompt):,}"

    def _connect(self) -> "Connection":
        from riverceval.calls.connections import connect  # slow to load, and a replay has no use for it

        try:
            import_module(self.provider)
        except ImportError:
            raise missing_extra("llm", self.spec) from None
        _, variable = self.login()
        hint = f"set {variable} (to anything, for a local server), or use --replay"
        key, is_elsewhere = self._own_key(), self._has_another_server()
        # Without the named variable, an SDK would send its usual key to this server. Only Anthropic's has other logins.
        needs_the_variable = self.api_key_env or (self.provider == "openai" and not is_elsewhere)
        if needs_the_variable and not os.environ.get(variable, "").strip():
            raise InputError(f"{self.spec} has no key", hint=hint)
        try:
            connection = connect(self.provider, self.base_url, key, is_elsewhere=is_elsewhere)
        except Exception as error:  # each SDK has errors of its own for keys, URLs and proxies
            why = hide_in_log(self._without_key(str(error)))
            raise InputError(f"{self.spec} cannot start: {why}", hint=hint) from None
        if not connection.has_key:
            raise InputError(f"{self.spec} has no key", hint=hint)
        return connection

    def _ask_with_retries(self, connection: "Connection", prompt: str, started: float) -> _Answer:
        try:
            return with_retries(
                lambda: self._attempt(connection, prompt, started),
                can_wait=lambda seconds: seconds <= min(_LONGEST_WAIT, self.timeout),
                started=started,
                timeout=self.timeout,
            )
        except _ServerError as error:
            raise ReviewerError(f"{self._describe(error)} ({error.why_given_up})") from None

    def _attempt(self, connection: "Connection", prompt: str, started: float) -> _Answer:
        limit_key = self._limit_key  # another thread may change it meanwhile
        request = {"model": self.model, "messages": [{"role": "user", "content": prompt}], limit_key: self.max_tokens}
        if self.temperature is not None:
            request["temperature"] = self.temperature
        if effort := self.reasoning_effort:
            is_openai = self.provider == "openai"
            request |= {"reasoning_effort": effort} if is_openai else {"output_config": {"effort": effort}}
        try:
            return self._send(connection, request, started)
        except _ServerError as error:
            if self.provider == "openai" and limit_key == "max_tokens" and error.refuses_max_tokens:
                self._limit_key = "max_completion_tokens"
                return self._attempt(connection, prompt, started)
            if error.status in _ACCESS_DENIED:
                hint = f"check the key in {self.login()[1]}, and that it may use {self.model}"
                raise AccessDeniedError(self._describe(error), hint=hint) from None
            if error.is_retryable:
                raise
            raise ReviewerError(self._describe(error)) from None

    def _describe(self, error: _ServerError) -> str:
        return clip(hide_in_log(self._without_key(str(error))), 330)

    def _send(self, connection: "Connection", request: Json, started: float) -> _Answer:
        sdk = connection.sdk
        path, read = _ENDPOINTS[self.provider]
        try:
            body = connection.post(path, request, started, self.timeout)
            _raise_error_in(body)
            return read(body)
        except sdk.APIStatusError as error:
            cause = f"the server answered {error.status_code}: {error.response.text}"
            raise _ServerError(cause, error.status_code, error.response.headers) from None
        except sdk.APIConnectionError as error:
            raise _ServerError(f"no answer from {connection.url}: {error.__cause__ or error}", 503, {}) from None
        except (sdk.APIError, AttributeError, LookupError, TypeError, ValueError):
            raise ReviewerError("the server's answer holds no message", "unreadable") from None

    def _has_another_server(self) -> bool:
        """Whether `base-url` leads away from the server that the SDK's variables, such as its key, are meant for."""
        usual = os.environ.get(f"{self.provider.upper()}_BASE_URL") or _USUAL_SERVERS[self.provider]
        return bool(self.base_url) and self.base_url.rstrip("/") != usual.rstrip("/")

    def _own_key(self) -> str:
        return os.environ.get(self.api_key_env, "").strip()

    def _without_key(self, text: str) -> str:
        """The variable may have any name, so the general search for credentials may not know it."""
        key = self._own_key()
        return text.replace(key, HIDDEN) if len(key) >= 8 and not key.isalpha() else text


def _raise_error_in(body: Json) -> None:
    """A gateway that has begun its response with 200 can report a failure only in the body."""
    error = body.get("error") or next((choice.get("error") for choice in body.get("choices") or ()), None)
    if not error:
        return
    details = error if isinstance(error, dict) else {}
    status = next((int(code) for key in ("code", "status") if (code := str(details.get(key))).isdecimal()), 400)
    if re.search("overloaded|rate_limit|server_error", f"{details.get('type')} {details.get('code')}"):
        status = 503
    raise _ServerError(f"the server reported an error: {json.dumps(error, ensure_ascii=False)}", status, {})
