import pytest

from riverceval.secrets import hide_in_code, hide_in_log, hide_in_reply

VALUE = "a1" * 18


@pytest.mark.parametrize(
    "line", [f"x('ghp_{VALUE}')", f"use ghp_{VALUE}", f'apiKey: "{VALUE}"', f"db = postgres://me:{VALUE}@host/x"]
)
def test_code_loses_its_secrets(line):
    assert hide_in_code(line) in (line.replace(VALUE, "[hidden]"), line.replace(f"ghp_{VALUE}", "[hidden]"))


@pytest.mark.parametrize("line", [f"Authorization: Bearer {VALUE}", f"GET /?token={VALUE}&x=1", f"password: {VALUE}"])
def test_logs_lose_their_secrets(line):
    assert hide_in_log(line) == line.replace(VALUE, "[hidden]")


def test_a_reply_loses_the_callers_key_but_not_what_the_diff_or_the_language_holds(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", VALUE)
    monkeypatch.setenv("POSTGRES_PASSWORD", "password")
    reply = f"{VALUE} password AKIAIOSFODNN7EXAMPLE"
    assert hide_in_reply(reply, "+AKIAIOSFODNN7EXAMPLE") == "[hidden] password AKIAIOSFODNN7EXAMPLE"
    assert hide_in_reply(reply, "") == "[hidden] password [hidden]"
