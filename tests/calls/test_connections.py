"""The connections that the calls of one process share."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from riverceval.calls.models import ModelClient
from riverceval.errors import ReviewerError

pytestmark = pytest.mark.parametrize("spec", ["openai:m", "anthropic:m"])


def ask(spec, timeout=30, **settings):
    return ModelClient(spec, max_tokens=50, timeout=timeout, **settings).ask("hello")


def test_calls_share_a_connection(served, spec, monkeypatch):
    accepted = []
    monkeypatch.setattr(served.RequestHandlerClass, "protocol_version", "HTTP/1.1")
    monkeypatch.setattr(served, "verify_request", lambda _, address: not accepted.append(address))
    for _ in range(3):
        ask(spec)
    assert (len(served.requests), len(accepted)) == (3, 1)


def test_a_key_that_changes_between_runs_is_used(served, spec, monkeypatch):
    ask(spec)
    monkeypatch.setenv(f"{spec.partition(':')[0].upper()}_API_KEY", "second")
    ask(spec)
    assert served.keys == ["dummy-key-0001", "second"]


def test_a_cookie_does_not_reach_another_server_of_the_same_host(served, spec):
    served.replies = [{"headers": {"Set-Cookie": "login=dummy-cookie; Path=/"}}]
    ask(spec)
    ask(spec, base_url=f"http://127.0.0.1:{served.server_port}/other")
    assert "dummy-" not in served.headers[1]


def test_a_call_that_times_out_hangs_up(served, spec):
    ask(spec)  # which loads the SDK
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(1) as thread:
        silent.settimeout(30)
        call = thread.submit(ask, spec, timeout=1, base_url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        connection, _ = silent.accept()
        connection.settimeout(30)
        with connection, connection.makefile("rb") as until_it_is_closed:
            assert b"hello" in until_it_is_closed.read()
        with pytest.raises(ReviewerError, match="timed out"):
            call.result()
