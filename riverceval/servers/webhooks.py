"""The routes of `serve`: from a signed delivery to a place in the queue."""

import asyncio
import hashlib
import hmac
import json
import logging
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from riverceval import limits
from riverceval.options.values import PullRequest
from riverceval.servers.review_queue import ReviewQueue

log = logging.getLogger(__name__)

_NEW_CODE = ("opened", "reopened", "synchronize", "ready_for_review")
_NO_LONGER_WANTED = ("closed", "converted_to_draft")
_BYTES_IN_MEMORY = 2**16
_SECONDS_TO_ARRIVE = 30
_TOO_LARGE = 413, f"the delivery is past the limit of {limits.DELIVERY_BYTES // limits.MIB} MiB"
_BAD_SIGNATURE = 401, "X-Hub-Signature-256 does not fit RIVERCEVAL_WEBHOOK_SECRET"

Answer = tuple[int, str]


class Webhooks:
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

    async def _receive(self, request: Request) -> Answer:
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
                return _BAD_SIGNATURE
            body.seek(0)
            try:
                return self._act(request.headers.get("x-github-event", ""), _payload(body.read()))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                return 400, "the body is not a payload of that event"

    def _act(self, event: str, payload: Any) -> Answer:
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
