"""The webhook server of `serve`: from a signed delivery to a place in the review queue."""

import asyncio
import hashlib
import hmac
import json
import logging
import os
import socket
from collections.abc import Iterable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import parse_qs

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from riverceval import limits
from riverceval.commands.review import check_reviewers
from riverceval.errors import InputError, raise_all
from riverceval.github.client import api_url, token
from riverceval.options import Options
from riverceval.options.values import PullRequest
from riverceval.servers.review_queue import ReviewQueue

log = logging.getLogger(__name__)

_SECRET = "RIVERCEVAL_WEBHOOK_SECRET"
_SECONDS_FOR_OPEN_REQUESTS = 3

_NEW_CODE = ("opened", "reopened", "synchronize", "ready_for_review")
_NO_LONGER_WANTED = ("closed", "converted_to_draft")
_BYTES_IN_MEMORY = 2**16
_SECONDS_TO_ARRIVE = 30
_TOO_LARGE = 413, f"the delivery is past the limit of {limits.DELIVERY_BYTES // limits.MIB} MiB"

_Reply = tuple[int, str]
"""An HTTP status, and the text that goes with it and into the log."""


def serve(options: Options) -> bool:
    """Runs until it is interrupted. Returns whether it had finished every review."""
    allowed = [name for names in options.serve.allow for name in names]
    secret = os.environ.pop(_SECRET, "").strip()  # taken out, so that no reviewer's command inherits it
    _check_setup(allowed, secret)
    warnings = check_reviewers(options, f"{allowed[0]}#1")
    queue = ReviewQueue()
    settings = uvicorn.Config(
        _Routes(os.fsencode(secret), allowed, queue).app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        limit_concurrency=limits.CONNECTIONS,
        timeout_graceful_shutdown=_SECONDS_FOR_OPEN_REQUESTS,
    )
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    logging.getLogger("riverceval").setLevel(logging.INFO)
    with _listen(options.serve.host, options.serve.port) as listener:
        queue.start(options)
        with suppress(KeyboardInterrupt):  # uvicorn raises the signal again, once it has stopped
            for warning in warnings:
                log.warning("warning: %s", warning)
            host = f"[{options.serve.host}]" if ":" in options.serve.host else options.serve.host
            log.info("listening on http://%s:%d/webhook for %s", host, listener.getsockname()[1], ", ".join(allowed))
            uvicorn.Server(settings).run([listener])
    has_finished = queue.stop()
    log.info("stopped")
    return has_finished


def _check_setup(allowed: list[str], secret: str) -> None:
    errors = []
    if not allowed:
        errors.append(InputError("serve needs an allowlist", hint="add --allow OWNER/NAME for each repository"))
    if not secret:
        hint = "set it to a long random text, such as that of `openssl rand -hex 32`, and give the webhook the same"
        errors.append(InputError(f"serve needs {_SECRET}", hint=hint))
    for read in api_url, token:
        try:
            read()
        except InputError as error:
            errors.append(error)
    raise_all(errors)


def _listen(host: str, port: int) -> socket.socket:
    """Opened here, because uvicorn would answer a busy port with an exit code of its own."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=limits.CONNECTIONS)
    except (OSError, TypeError, UnicodeError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (while")[0]
        hint = "choose another --host or --port"
        raise InputError(f"cannot listen on {host}, port {port}: {why}", hint=hint) from None


class _Routes:
    def __init__(self, secret: bytes, allowed: Iterable[str], queue: ReviewQueue) -> None:
        self._secret, self._queue = secret, queue
        self._allowed = {name.lower(): name for name in allowed}
        self.app = Starlette(routes=[Route("/webhook", self._deliver, methods=["POST"]), Route("/healthz", _health)])

    async def _deliver(self, request: Request) -> Response:
        try:
            async with asyncio.timeout(_SECONDS_TO_ARRIVE):
                status, text = await self._receive(request)
        except (TimeoutError, ClientDisconnect):
            status, text = 408, "the delivery did not arrive whole"
        log.info("%d %s", status, text)
        return PlainTextResponse(text + "\n", status)

    async def _receive(self, request: Request) -> _Reply:
        if int(request.headers.get("content-length", 0)) > limits.DELIVERY_BYTES:
            return _TOO_LARGE
        signature = hmac.new(self._secret, digestmod=hashlib.sha256)
        # A large body waits on disk, so that many at once take little memory.
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as body:
            async for piece in request.stream():
                if body.tell() + len(piece) > limits.DELIVERY_BYTES:
                    return _TOO_LARGE
                body.write(piece)
                signature.update(piece)
            claimed = request.headers.get("x-hub-signature-256", "").encode("latin-1")
            if not hmac.compare_digest(claimed, f"sha256={signature.hexdigest()}".encode()):
                return 401, f"X-Hub-Signature-256 does not fit {_SECRET}"
            body.seek(0)
            try:
                return self._handle_event(request.headers.get("x-github-event", ""), _payload(body.read()))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                return 400, "the body is not a payload of that event"

    def _handle_event(self, event: str, payload: Any) -> _Reply:
        """Only the repository and the number are taken from a payload. The review asks GitHub for the rest."""
        named = (payload.get("repository") or {}).get("full_name")
        repository = self._allowed.get(str(named).lower())
        if named and not repository:
            return 403, f"{str(named)[:200]!a} is not in --allow"
        if event != "pull_request":
            return 200, "pong" if event == "ping" else "ignored: only pull_request events are reviewed"
        action, details = payload["action"], payload["pull_request"]
        number = details.get("number", payload.get("number"))
        if not repository or type(number) is not int or not 0 < number < 10**10:
            raise ValueError
        pull = PullRequest(repository, number)
        if action in _NO_LONGER_WANTED:
            self._queue.withdraw(pull)
        if action in _NO_LONGER_WANTED or details.get("draft") or details.get("state") == "closed":
            return 200, f"ignored: {pull} is a draft or closed"
        if action not in _NEW_CODE and not (action == "edited" and "base" in (payload.get("changes") or ())):
            return 200, f"ignored: the diff of {pull} is as it was"
        if not self._queue.add(pull):
            return 503, f"{pull} is not queued, because {limits.WAITING_REVIEWS:,} others wait; redeliver it later"
        return 202, f"{pull} is queued"


async def _health(request: Request) -> Response:
    return PlainTextResponse("ok\n")


def _payload(body: bytes) -> Any:
    """A webhook is set up to send either JSON, or a form that holds it."""
    return json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
