"""Keeps credentials out of messages, pages and recordings."""

import os
import re
from functools import cache

HIDDEN = "[hidden]"

_SECRET_VARIABLE = r"(?i)(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?|AUTH|PAT)(?:$|_)"
_TOKEN = (
    r"\b(?P<secret>(?:AKIA|ASIA)[0-9A-Z]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|sk-|AIza|npm_|hf_)"
    r"(?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}|eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,})"
)
_SECRET_NAME = r"(?i:token|secret|passw(?:or)?d|credentials?|(?:api|access|private|secret)[_-]?key)"
_IN_CODE = (
    _TOKEN,
    _SECRET_NAME + r"""["']?(?:: ?\w{1,20})? {0,8}(?::=|[:=]) {0,8}["'`](?P<secret>[^\s"'`]{8,})["'`]""",
    r"://[^\s/:@]{1,100}:(?P<secret>[^\s/@]{1,200})@",
)
_MAY_HOLD_A_SECRET = r"""["'`][^\s"'`]{8}|@|[A_-][\w-]{15}|eyJ"""  # much quicker than the three above
_IN_LOGS = (
    *_IN_CODE,
    r"\b(?:Bearer|Basic) (?P<secret>(?![a-z]+\b)[\w.~+/=-]{8,})",
    _SECRET_NAME + r"""["']?(?:=|: (?=\S{0,40}\d))(?P<secret>[^\s"'&]{6,})""",
)


def hide_in_code(code: str) -> str:
    """Source code without token shapes, URL passwords and literals given to secret-like names."""
    return _hide(code, _IN_CODE) if _compiled(_MAY_HOLD_A_SECRET).search(code) else code


def hide_in_log(log: str) -> str:
    """An error or log without anything that looks like a credential."""
    for value in _environment_secrets():
        log = log.replace(value, HIDDEN)
    return _hide(log, _IN_LOGS)


def hide_in_reply(reply: str, diff: str) -> str:
    """A reply without the caller's credentials.

    What the diff itself holds stays, so that a case can check that a reviewer does not quote it. So does a plain
    word, such as the value in POSTGRES_PASSWORD=password, which a message may well use.
    """
    values = [value for value in _environment_secrets() if not value.isalpha() or len(value) >= 16]
    for value in dict.fromkeys([*values, *_compiled(_TOKEN).findall(reply)]):
        if value not in diff:
            reply = reply.replace(value, HIDDEN)
    return reply


def _environment_secrets() -> list[str]:
    values = {value.strip() for name, value in os.environ.items() if _compiled(_SECRET_VARIABLE).search(name)}
    secrets = [value for value in values if len(value) >= 8 and not (os.path.isabs(value) and os.path.exists(value))]
    return sorted(secrets, key=len, reverse=True)


def _hide(text: str, patterns: tuple[str, ...]) -> str:
    for pattern in patterns:
        text = _compiled(pattern).sub(_without_secret, text)
    return text


def _without_secret(match: re.Match[str]) -> str:
    return (
        match.string[match.start() : match.start("secret")] + HIDDEN + match.string[match.end("secret") : match.end()]
    )


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
