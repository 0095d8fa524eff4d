"""What a secret looks like in code, in a reply, in a command and in the environment, and how it is hidden."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property

from riverceval.text import lines_with

HIDDEN = "[hidden]"
GITHUB_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")

_SHORTEST_VARIABLE = 8
_SECRET_VARIABLE = r"(?i)TOKEN|SECRET|PASSW|CREDENTIAL|API_?KEY|ACCESS_KEY|(?:^|_)(?:KEY|PASS|AUTH|PAT)(?:_?\d*)$"
_PLACEHOLDER = r"\$[{(].*|\$[A-Z_][A-Z_0-9]*|[{<].*[}>]|.*\[hidden\].*"
_KEY_BLOCK = r"(?s)BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(.*?)(?:-----END|\Z)"
_LINE_OF_A_KEY = r"(?<!\n)[A-Za-z0-9+/=]{24,}"  # without the sign that starts a line of a diff
_JOINED_WORDS = r"(?:[a-z]+[_-])+[a-z]*\d{0,4}"  # such as npm_install_without_a_lock_2
_FEW, _ENDING = 200, 6

_NAME = (
    r"(?i:(?=[tspca])"  # the first letters, which halve the time to search
    r"(?:token|secret|passw(?:or)?d|credentials?|(?:api|access|private|secret)[_-]?key)(?:_?(?:base|prod|value))?)"
)
_TOKEN = (
    r"\b(?P<secret>(?:AKIA|ASIA)[0-9A-Z]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|sk-|AIza|npm_|hf_)"
    r"(?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}|eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,})"
)
_URL_PASSWORD = r"://[^\s/:@]{1,100}:(?P<secret>[^\s/@\\\"]{1,200})@"
_URL_QUERY = r"(?i)[?&][\w-]{0,30}(?:key|sig|signature|auth|pass|pwd)=(?P<secret>[\w%+/=~-]{8,}+)(?![(\[])"
_BEARER = r"\b(?:Bearer|Basic) (?P<secret>(?![a-z]+\b)[\w.~+/=-]{8,})"
_LITERAL = _NAME + r"""["']?(?:: ?\w{1,20})? {0,8}(?::=|[:=]) {0,8}["'`](?P<secret>[^\s"'`]{8,})["'`]"""
_LOGIN = r"""[aA]uth=?\([^,()]{1,60}, ?["'](?P<secret>[^\s"']{4,})["']"""
_ASSIGNED = _NAME + r"=(?P<secret>[\w+/-]{8,}+)(?![.(\[])"  # and so not token=os.environ["TOKEN"]
_SETTING = _NAME + r"(?:: | = )(?P<secret>(?=\S{0,40}\d[a-zA-Z]{1,20}\d)[\w+/=-]{10,})(?m:$)"
_LOGGED = _NAME + r"""["']?(?:=|: (?=\S{0,40}\d))(?P<secret>[^\s"'&]{6,})"""
_FLAG = rf"""(?<![\w-])--?(?:[\w-]{{0,30}}{_NAME}|key|pass|pwd|auth) +["']?(?!-)(?P<secret>[^\s"';|&]{{6,}})"""
_USER_FLAG = r"""(?<![\w-])(?:-u|--user)[ =]["']?[^\s:"']{1,100}:(?P<secret>[^\s"';|&]{6,})"""

_IN_CODE = (_TOKEN, _URL_PASSWORD, _BEARER, _LITERAL, _LOGIN)
_IN_CODE_IF_RANDOM = (_URL_QUERY, _ASSIGNED, _SETTING)  # because these also match ordinary values
_IN_REPLIES = (_TOKEN, _URL_PASSWORD, _URL_QUERY, _BEARER, _ASSIGNED)  # fewer, because a review also suggests code
_IN_LOGS = (*_IN_CODE, _URL_QUERY, _LOGGED)
_IN_COMMANDS = (*_IN_LOGS, _FLAG, _USER_FLAG)

_NAMES = ("token", "secret", "passw", "credential", "key")
_GITHUB_PREFIXES = ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_")
_SIGNS = {
    _TOKEN: (*_GITHUB_PREFIXES, "akia", "asia", "aiza", "eyj", "sk-", "xox", "glpat-", "k_live_", "npm_", "hf_"),
    _URL_PASSWORD: ("://",),
    _URL_QUERY: ("key=", "sig=", "signature=", "auth=", "pass=", "pwd="),
    _BEARER: ("bearer ", "basic "),
    _LOGIN: ("auth(", "auth=("),
    _FLAG: (*_NAMES, "-pass", "-pwd", "-auth"),
    _USER_FLAG: ("-u ", "-u=", "--user"),
    **dict.fromkeys((_LITERAL, _ASSIGNED, _SETTING, _LOGGED), _NAMES),
}
"""A pattern is tried only on a text that holds one of its signs. Looking for those first is many times as quick."""


class Secrets:
    """Texts that must not be shown, each with what is shown in its place."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self.replacements = replacements

    @staticmethod
    def of(values: Iterable[str]) -> "Secrets":
        return Secrets(dict.fromkeys(values, HIDDEN))

    def within(self, text: str) -> list[str]:
        """Those that the text holds, longest first."""
        candidates: Iterable[str] = self.replacements
        if len(self.replacements) > _FEW:  # or the time would grow with their number times the text's length
            endings = self._by_ending.keys() & (text[at : at + _ENDING] for at in range(len(text)))
            candidates = (secret for ending in endings for secret in self._by_ending[ending])
        return sorted((secret for secret in candidates if secret in text), key=lambda each: (-len(each), each))

    def hide(self, text: str) -> str:
        for secret in self.within(text):
            text = text.replace(secret, self.replacements[secret])
        return text

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for secret in self.replacements:
            index[secret[-_ENDING:]].append(secret)
        return index


def secrets_in_code(code: str) -> dict[str, str]:
    """The replacements for a diff. A plain word is replaced only in its setting, as in `password = "sesame"`."""
    found = {}
    for match in _matches(code, _IN_CODE_IF_RANDOM + _IN_CODE):
        if match.re.pattern in _IN_CODE_IF_RANDOM:
            if _is_random(match["secret"]):
                found[match["secret"]] = HIDDEN
        elif is_distinctive(match["secret"]):
            found[match["secret"]] = HIDDEN
        else:
            found[match[0]] = _without_secret(match)
    for block in re.findall(_KEY_BLOCK, code) if "PRIVATE KEY" in code else ():
        found |= dict.fromkeys(re.findall(_LINE_OF_A_KEY, block), HIDDEN)
    return found


def secrets_in_reply(reply: str) -> list[str]:
    """Those that cannot be anything else."""
    return _random_values(reply, _IN_REPLIES)


def secrets_in_prose(text: str) -> list[str]:
    """Also those in the code that it quotes."""
    return _random_values(text, (*_IN_REPLIES, _LITERAL, _LOGIN))


def secrets_in_names(names: Iterable[str]) -> Secrets:
    """Tokens and passwords in the names of cases. Each is shown with a few digits of its own, so that names differ."""
    values = _random_values("\n".join(names), (_TOKEN, _URL_PASSWORD))
    random = (value for value in values if not re.fullmatch(_JOINED_WORDS, value))
    digests = {value: hashlib.sha256(ascii(value).encode()).hexdigest() for value in random}
    return Secrets({value: f"[hidden {digest[:4]}]" for value, digest in digests.items()})


def known_secrets(commands: Iterable[str] = (), variables: Iterable[str] = ()) -> list[str]:
    """The credentials in the environment and in these commands or addresses. `variables` hold one, by any name."""
    named = {*variables, *(name for name in os.environ if re.search(_SECRET_VARIABLE, name))}
    values = [value for name in named if len(value := os.environ.get(name, "").strip()) >= _SHORTEST_VARIABLE]
    values = [value for value in values if is_distinctive(value) or not (value.isalpha() or value.isdigit())]
    settings = (value for name, value in os.environ.items() if "://" in value or name.endswith("_HEADERS"))
    values += (value for text in (*commands, *settings) for value in _secrets_in_command(text))
    return [value for value in values if not os.path.exists(value)]  # the path of a key file is no secret


def is_distinctive(value: str) -> bool:
    """Whether it can be hidden wherever it stands. A plain word cannot, since a message may well use it."""
    return len(value) >= (6 if re.search(r"\d", value) and not value.isdigit() else 16)


def hide_in_code(code: str) -> str:
    """Source code without token shapes, URL passwords and literals given to secret-like names."""
    return _hide(code, _IN_CODE)


def hide_in_log(log: str) -> str:
    """An error or log without anything that looks like a credential."""
    return _hide(Secrets.of(known_secrets()).hide(log), _IN_LOGS)


def hide_in_command(command: str) -> str:
    """A command line without its credentials. A variable that stands for one stays, so that the line still works."""
    for match in _matches(command, _IN_COMMANDS):
        command = command.replace(match[0], _without_secret(match))
    return Secrets.of(known_secrets()).hide(command)


def hide_in_error(message: str) -> str:
    """A message of ours without the credentials in the command, address or code that it quotes."""
    return Secrets.of(_secrets_in_command(message)).hide(message)


def could_be_same(one: str, other: str) -> bool:
    """Whether two texts are equal, but for secrets that are hidden in only one of them."""
    hidden, shown = (one, other) if one.count(HIDDEN) > other.count(HIDDEN) else (other, one)
    if HIDDEN not in hidden:
        return one == other
    first, *middle, last = map(re.escape, hidden.split(HIDDEN))
    return bool(re.fullmatch(first + "".join(rf"(?>\S+?{part})" for part in middle) + rf"\S+{last}", shown))


def _signs_in(lowered: str, patterns: tuple[str, ...]) -> set[str]:
    return {sign for sign in _signs_of(patterns) if sign in lowered}


@cache
def _signs_of(patterns: tuple[str, ...]) -> set[str]:
    return {sign for pattern in patterns for sign in _SIGNS[pattern]}


def _matches(text: str, patterns: tuple[str, ...]) -> Iterator[re.Match[str]]:
    """Only the lines that hold a sign are searched."""
    lowered = text.lower()
    if not (signs := _signs_in(lowered, patterns)):
        return
    lines = text.split("\n")
    suspects = "\n".join([lines[index] for index in lines_with(lowered, signs)])
    for pattern in patterns:
        if not signs.isdisjoint(_SIGNS[pattern]):
            for match in re.finditer(pattern, text if pattern == _LOGIN else suspects):  # a call may span lines
                if not re.fullmatch(_PLACEHOLDER, match["secret"]):
                    yield match


def _secrets_in_command(command: str) -> list[str]:
    return [match["secret"] for match in _matches(command, _IN_COMMANDS) if is_distinctive(match["secret"])]


def _random_values(text: str, patterns: tuple[str, ...]) -> list[str]:
    return [match["secret"] for match in _matches(text, patterns) if _is_random(match["secret"])]


def _is_random(value: str) -> bool:
    return bool(re.search(r"\d|[A-Z]{9}", value)) and is_distinctive(value)


def _hide(text: str, patterns: tuple[str, ...]) -> str:
    signs = _signs_in(text.lower(), patterns)
    for pattern in patterns:
        if not signs.isdisjoint(_SIGNS[pattern]):
            text = re.sub(pattern, _without_secret, text)
    return text


def _without_secret(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + HIDDEN + match.string[end : match.end()]
