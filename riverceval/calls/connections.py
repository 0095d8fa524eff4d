"""The SDKs' clients. A process keeps one for each server and key, so that its calls reuse the connections.

They are asynchronous, because only those can cancel a request. All run on one event loop, in a thread of its own.
"""

import asyncio
import os
import re
import threading
import weakref
from concurrent.futures import wait
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import httpx2

from riverceval.calls.certificates import tls_context
from riverceval.calls.processes import TICK_SECONDS, raise_if_over
from riverceval.model.record import Json, Record

_CLIENT_CLASSES = {"openai": "AsyncOpenAI", "anthropic": "AsyncAnthropic"}
_READ_BY_CLIENTS = re.compile(r"(?:OPENAI|ANTHROPIC|SSL)_.*|.*_(?i:PROXY)")


class _ProcessState(Record):
    """A part of each client's cache key, because a program may fork or set a variable between two runs."""

    loop: asyncio.AbstractEventLoop
    variables: frozenset[tuple[str, str]]


class Connection:
    def __init__(self, provider: str, base_url: str, key: str, is_elsewhere: bool, process: _ProcessState) -> None:
        self.sdk, self._loop = import_module(provider), process.loop
        self._client = client = getattr(self.sdk, _CLIENT_CLASSES[provider])(
            # Without a key, the SDK would send its usual one to another server. A local server takes any.
            api_key=key or ("none" if is_elsewhere else None),
            base_url=base_url or None,
            max_retries=0,  # retries are ours, because anthropic's would sleep through a Retry-After of an hour
            http_client=self.sdk.DefaultAsyncHttpxClient(verify=tls_context()),
        )
        weakref.finalize(self, _close, client, process.loop, os.getpid())  # at the latest, when the program ends
        if is_elsewhere:  # both SDKs take these from the environment, and have no argument that keeps them out
            client._custom_headers, client.organization, client.project = {}, None, None
        self._options = {"security": {"bearer_auth": True}} if provider == "openai" else {}  # and never its admin key
        self.url = client.base_url
        self.has_key = any(getattr(client, name, None) for name in ("api_key", "auth_token", "credentials"))

    def post(self, path: str, body: Json, started: float, timeout: float) -> Any:
        """The JSON of the response. The request is cancelled when the time is up or the run is interrupted."""
        raise_if_over(started, timeout)
        # The SDKs' typed methods take longer to load and to run, and compatible servers do not keep to those types.
        request = self._client.post(
            path, body=body, cast_to=httpx2.Response, options={"timeout": timeout, **self._options}
        )
        response = asyncio.run_coroutine_threadsafe(request, self._loop)
        try:
            while not wait([response], TICK_SECONDS).done:
                raise_if_over(started, timeout)
            return response.result().json()
        finally:
            response.cancel()


_connection = lru_cache(Connection)


def connect(provider: str, base_url: str, key: str, *, is_elsewhere: bool) -> Connection:
    """`is_elsewhere` marks a server that the SDK's variables are not meant for. Raises the SDK's own errors."""
    variables = frozenset((name, os.environ[name]) for name in os.environ if _READ_BY_CLIENTS.fullmatch(name))
    return _connection(provider, base_url, key, is_elsewhere, _ProcessState(_event_loop(os.getpid()), variables))


def _close(client: Any, loop: asyncio.AbstractEventLoop, process_id: int) -> None:
    if process_id == os.getpid():  # a forked process has no thread for its parent's loop
        wait([asyncio.run_coroutine_threadsafe(client.close(), loop)], timeout=1)


@cache
def _event_loop(process_id: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="riverceval-models", daemon=True).start()
    return loop
