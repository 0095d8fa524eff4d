"""Keeps credentials out of messages, pages and recordings."""

import os
import re
from functools import lru_cache

HIDDEN = "[hidden]"
GITHUB_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")

_SHORTEST_SECRET = 8
_SECRET_VARIABLE = r"(?i)TOKEN|SECRET|PASSW|CREDENTIAL|API_?KEY|ACCESS_KEY|(?:^|_)(?:KEY|PASS|AUTH|PAT)(?:_?\d*)$"
_TOKEN = (
    r"\b(?P<secret>(?:AKIA|ASIA)[0-9A-Z]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|sk-|AIza|npm_|hf_)"
    r"(?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}|eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,})"
)
_SECRET_NAME = (
    r"(?i:(?:token|secret|passw(?:or)?d|credentials?|(?:api|access|private|secret)[_-]?key)(?:_?(?:base|prod|value))?)"
)
_URL_PASSWORD = r"://[^\s/:@]{1,100}:(?P<secret>[^\s/@\\\"]{1,200})@"
_BEARER = r"\b(?:Bearer|Basic) (?P<secret>(?![a-z]+\b)[\w.~+/=-]{8,})"
_IN_CODE = (
    _TOKEN,
    _URL_PASSWORD,
    _BEARER,
    _SECRET_NAME + r"""["']?(?:: ?\w{1,20})? {0,8}(?::=|[:=]) {0,8}["'`](?P<secret>[^\s"'`]{8,})["'`]""",
    r"""[aA]uth=?\([^,()]{1,60}, ?["'](?P<secret>[^\s"']{4,})["']""",
)
_MAY_HOLD_A_SECRET = r"""["'`][^\s"'`]{4}|@|[A_-][\w-]{15}|eyJ|B[ea]"""  # one quick test that most lines fail
_IN_LOGS = (*_IN_CODE, _SECRET_NAME + r"""["']?(?:=|: (?=\S{0,40}\d))(?P<secret>[^\s"'&]{6,})""")
# Narrower, because a review also suggests code, such as token=os.environ["TOKEN"].
_IN_REPLIES = {
    _TOKEN: ("_", "-", "AKIA", "ASIA", "AIza", "eyJ"),
    _URL_PASSWORD: ("://",),
    _BEARER: ("Bearer ", "Basic "),
    _SECRET_NAME + r"=(?P<secret>[\w+/-]{8,}+)(?![.(\[])": ("=",),
}
"""Each pattern with the texts of which every match holds one. Looking for those first is many times as quick."""


def hide_in_code(code: str) -> str:
    """Source code without token shapes, URL passwords and literals given to secret-like names."""
    return _hide(code, _IN_CODE) if re.search(_MAY_HOLD_A_SECRET, code) else code


def hide_in_log(log: str) -> str:
    """An error or log without anything that looks like a credential."""
    for value in environment_secrets():
        log = log.replace(value, HIDDEN)
    return _hide(log, _IN_LOGS)


def hide_in_reply(reply: str, public: str, of_environment: list[str] | None = None) -> str:
    """A reply without the caller's credentials.

    A value that occurs in `public`, such as the diff, is kept, so that a case can check that a reviewer does not quote
    it. So is a plain word, as in POSTGRES_PASSWORD=password, which a message may well use. The token for GitHub is
    always hidden, because a reply may be posted with it.
    A caller with many replies can ask `environment_secrets` once, and give them as `of_environment`.
    """
    for name in GITHUB_TOKENS:
        if len(token := os.environ.get(name, "").strip()) >= _SHORTEST_SECRET:
            reply = reply.replace(token, HIDDEN)
    patterns = (pattern for pattern, signs in _IN_REPLIES.items() if any(sign in reply for sign in signs))
    found = (value for pattern in patterns for value in re.findall(pattern, reply))
    shaped = (value for value in found if re.search(r"\d|[A-Z]{9}", value))
    for value in dict.fromkeys([*(environment_secrets() if of_environment is None else of_environment), *shaped]):
        if len(value) >= (16 if value.isalpha() or value.isdigit() else 6) and value not in public:
            reply = reply.replace(value, HIDDEN)
    return reply


def environment_secrets() -> list[str]:
    """The values of the variables that are named like secrets, longest first. A path to a key file is none."""
    values = {os.environ.get(name, "").strip() for name in _secret_names(tuple(os.environ))}
    long_enough = (value for value in values if len(value) >= _SHORTEST_SECRET)
    secrets = [value for value in long_enough if not (os.path.isabs(value) and os.path.exists(value))]
    return sorted(secrets, key=len, reverse=True)


@lru_cache(maxsize=1)  # every reply asks, and the variables seldom change
def _secret_names(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if re.search(_SECRET_VARIABLE, name)]


def _hide(text: str, patterns: tuple[str, ...]) -> str:
    for pattern in patterns:
        text = re.sub(pattern, _without_secret, text)
    return text


def _without_secret(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + HIDDEN + match.string[end : match.end()]
