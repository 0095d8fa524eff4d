"""`serve`: checks all that a review will need, listens for webhooks, and says what it left undone."""

import logging
import os
import socket
from contextlib import suppress

from riverceval import limits
from riverceval.commands.changes import check_reviewers
from riverceval.errors import InputError, missing_extra, raise_all
from riverceval.github import access
from riverceval.options import Options
from riverceval.servers.review_queue import ReviewQueue
from riverceval.servers.review_workers import Workers, log_unfinished, start_logging

log = logging.getLogger(__name__)

_SECRET = "RIVERCEVAL_WEBHOOK_SECRET"
_SECONDS_FOR_OPEN_REQUESTS = 3


def serve(options: Options) -> bool:
    """Runs until it is interrupted. Returns whether it had finished every review."""
    allowed = [name for names in options.serve.allow for name in names]
    secret = os.environ.pop(_SECRET, "").strip()  # taken out, so that no reviewer's command inherits it
    _check(allowed, secret)
    try:
        import uvicorn

        from riverceval.servers.webhooks import Webhooks
    except ImportError:
        raise missing_extra("serve", "serve") from None
    warnings = check_reviewers(options, f"{allowed[0]}#1")
    queue = ReviewQueue()
    settings = uvicorn.Config(
        Webhooks(os.fsencode(secret), allowed, queue).app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        limit_concurrency=limits.CONNECTIONS,
        timeout_graceful_shutdown=_SECONDS_FOR_OPEN_REQUESTS,
    )
    start_logging()
    with _listening(options.serve.host, options.serve.port) as listener:
        workers = Workers(options, queue)
        with suppress(KeyboardInterrupt):  # uvicorn raises the signal again, once it has stopped
            for warning in warnings:
                log.warning("warning: %s", warning)
            host = f"[{options.serve.host}]" if ":" in options.serve.host else options.serve.host
            log.info("listening on http://%s:%d/webhook for %s", host, listener.getsockname()[1], ", ".join(allowed))
            uvicorn.Server(settings).run([listener])
    unfinished = queue.close()
    for pull in unfinished:
        log_unfinished(pull, "the server is stopping")
    workers.stop()
    log.info("stopped")
    return not unfinished


def _check(allowed: list[str], secret: str) -> None:
    errors = []
    if not allowed:
        errors.append(InputError("serve needs an allowlist", hint="add --allow OWNER/NAME for each repository"))
    if not secret:
        hint = "set it to a long random text, such as that of `openssl rand -hex 32`, and give the webhook the same"
        errors.append(InputError(f"serve needs {_SECRET}", hint=hint))
    for read in access.api, access.token:
        try:
            read()
        except InputError as error:
            errors.append(error)
    raise_all(errors)


def _listening(host: str, port: int) -> socket.socket:
    """Opened here, because uvicorn would answer a busy port with an exit code of its own."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=limits.CONNECTIONS)
    except (OSError, TypeError, UnicodeError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"cannot listen on {host}, port {port}: {why}", hint="choose another --host or --port"
        ) from None
