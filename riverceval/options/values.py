"""How an option's value is read. A flag, a setting and a keyword all become text first, and so share one check.

A function of `written` parses that text, or raises an InputError whose cause reads on from the option's name.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from riverceval.errors import InputError
from riverceval.files import respell
from riverceval.loader.validation import read_words
from riverceval.model.finding import SEVERITIES, severity_of
from riverceval.model.record import Record
from riverceval.model.reply import Price
from riverceval.model.skill import LANGUAGES, MODEL_HINTS, PHASES
from riverceval.reports.formats import FORMATS
from riverceval.text import nfc, suggest_or_list

AGENTS = ("claude-code", "codex", "gemini")
MODEL_PREFIXES = ("openai:", "anthropic:")

_KEYWORDS = {"from": "from_", "reviewer": "reviewers", "tool": "tools"}
_NAME = r"[^\s'\"$|;&<>]+"
_DOLLARS = r"\s*\$?(\d*\.?\d+(?:e-?\d+)?)\s*"
_REPOSITORY = r"[A-Za-z0-9_][A-Za-z0-9_-]*/(?!\.\.?(?![\w.-]))[A-Za-z0-9_.-]+"
_PULL_NUMBER = r"0*(?P<number>[1-9][0-9]{0,9})"
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_AGE_UNITS = {"h": "hours", "d": "days", "w": "weeks", "y": "years"}
_DURATION_PART = r"(\d+(?:\.\d+)?|\.\d+)\s*(ms|s|m|h)"


class PullRequest(Record, order=True):
    repository: str
    """OWNER/NAME."""
    number: int
    host: str = ""
    """Where it was named by its URL."""

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


def _refused(written: str, hint: str) -> InputError:
    return InputError(f'cannot be "{written}"', hint=hint)


def text(written: str) -> str:
    if not written.strip():  # most often an unset shell variable
        raise InputError("is empty", hint="give it a value, or leave it out")
    return written


class Option(Record):
    """The declaration of an option, in the annotation of the field that holds its value."""

    help: str
    metavar: str = ""
    """What the help calls the value. Empty for a switch, which takes none."""
    parse: Callable[..., object] = text
    name: str = ""
    """The name of the flag and of the setting, where it is not the field's."""
    short: str = ""
    repeatable: bool = False
    joins_lists: bool = False
    """A list is read as one text with commas."""
    is_also_a_switch: bool = False
    """Its value may be left out."""
    help_for_opposite: str = ""
    """For a switch that is often on already. The help hides the opposites of the others."""
    why_no_setting: str = ""
    """For an option that the settings may not turn on: what would go wrong."""

    @property
    def flag(self) -> str:
        return f"-{self.name}" if len(self.name) == 1 else f"--{self.name}"

    @property
    def opposite(self) -> str:
        """The name that turns a switch off."""
        return self.name.removeprefix("no-") if self.name.startswith("no-") else f"no-{self.name}"

    @property
    def keyword(self) -> str:
        """Its name in the Python API."""
        return _KEYWORDS.get(self.name, self.name.replace("-", "_"))

    def read(self, written: object, spelling: str, folder: Path = Path()) -> Any:
        """Check a value from any source. A repeatable option gives a tuple.

        Errors call the option `spelling`, and a relative path starts at `folder`.
        """
        parse = partial(self.parse, folder=folder) if self.parse in _READ_A_PATH else self.parse
        try:
            if not self.metavar or (self.is_also_a_switch and str(written).lower() in ("true", "false")):
                return _switch(written)
            texts = list(_as_texts(written))
            if self.repeatable:
                return tuple(map(parse, texts))
            if len(texts) != 1 and not self.joins_lists:
                raise InputError("takes one value")
            return parse(",".join(texts))
        except InputError as error:
            raise InputError(f"{spelling} {error.cause}", hint=error.hint) from None


def _switch(written: object) -> bool:
    word = str(written).strip().lower()
    if word not in ("true", "false"):
        raise InputError("must be true or false")
    return word == "true"


def _as_texts(written: object) -> Iterator[str]:
    """A setting or a keyword as the texts that flags would give. A table becomes NAME=VALUE pairs."""
    if isinstance(written, Mapping):
        yield from (f"{nfc(str(name))}={','.join(_as_texts(item))}" for name, item in written.items())
    elif isinstance(written, bool):
        raise InputError("must be text or a number")
    elif isinstance(written, str | int | float):
        yield str(written)
    elif isinstance(written, os.PathLike):
        yield os.fsdecode(written)
    elif isinstance(written, Iterable) and not isinstance(written, bytes):
        yield from (text for item in written for text in _as_texts(item))
    else:
        raise InputError("must be text or a number")


def stripped(written: str) -> str:
    return text(written).strip()


def path(written: str, folder: Path = Path()) -> Path:
    """A path that does not exist as written is tried with `~` expanded, and with a Windows path's slashes turned."""
    if written == "-":  # stdin
        return Path(written)
    if not os.path.exists(folder / text(written)):
        written = os.path.expanduser(written.strip().replace("\\", "/"))
    return Path(respell(folder / written))


def file_to_write(written: str, folder: Path = Path()) -> Path:
    if written.endswith(("/", "\\")):
        raise _refused(written, "name a file, not a folder")
    return path(written, folder)


def run(written: str, folder: Path = Path()) -> Path:
    """A path, or else what may be an id in the history, or a file beside the suite."""
    found = path(written, folder)
    return found if os.path.exists(found) else path(written)


def skills(written: str, folder: Path = Path()) -> str | Path:
    return "builtin" if written == "builtin" else path(written, folder)


def cases(written: str, folder: Path = Path()) -> Path:
    """A path, or else one word, which may be a skill's id."""
    found = path(written, folder)
    return path(written) if re.fullmatch(r"[\w:-]+", written) and not os.path.exists(found) else found


def defect(written: str) -> tuple[str, int, str]:
    parts = re.fullmatch(r"(?s)(.+?):0*([1-9][0-9]{0,8})\s*(?:=(.*))?", written.strip())
    if not parts:
        raise _refused(written, 'write FILE:LINE or FILE:LINE=SUMMARY, as in "src/app.py:12=The lock is never freed"')
    return parts[1], int(parts[2]), (parts[3] or "").strip()


def one_of(*known: str) -> Callable[[str], str]:
    """A choice, in any case. Where `openai:MODEL` is among the choices, any model's name may follow the colon."""

    def read(written: str) -> str:
        kind, colon, model = written.strip().partition(":")
        if (f"{kind.lower()}:MODEL" if model else kind.lower() + colon) not in known:
            raise _refused(written, suggest_or_list(written, known))
        return kind.lower() + colon + model.strip()

    return read


phase = one_of(*PHASES)
reasoning_effort = one_of("none", "minimal", "low", "medium", "high", "xhigh", "max")
language = one_of(*LANGUAGES)
model_hint = one_of(*MODEL_HINTS)
judge = one_of("place+words", "place", "words", "openai:MODEL", "anthropic:MODEL")
vetter = one_of("ask", "openai:MODEL", "anthropic:MODEL")
model = one_of("openai:MODEL", "anthropic:MODEL")
ranker = one_of("tags", "content", "openai:MODEL", "anthropic:MODEL", *AGENTS, *(f"{name}:MODEL" for name in AGENTS))


def is_an_agent(spec: str) -> bool:
    return spec.partition(":")[0] in AGENTS


def asks_a_model(spec: str) -> bool:
    """Whether a reviewer or a ranker does, by itself or through an agent."""
    return spec.startswith(MODEL_PREFIXES) or is_an_agent(spec)


def model_in(spec: str) -> str:
    """The name of the model that a spec such as openai:MODEL has, or "" if it has none."""
    return spec.partition(":")[2] if asks_a_model(spec) else ""


def count(written: str) -> int:
    return _whole_number(written, range(1, 10**9), "give a whole number from 1")


def count_or_zero(written: str) -> int:
    return _whole_number(written, range(10**9), "give a whole number from 0")


def port(written: str) -> int:
    return _whole_number(written, range(2**16), "give a number up to 65535, or 0 for any free port")


def _whole_number(written: str, allowed: range, hint: str) -> int:
    if not re.fullmatch(r"[0-9]{1,99}", written.strip()) or int(written) not in allowed:
        raise _refused(written, hint)
    return int(written)


def date(written: str) -> str:
    """A date or an age, in a form that git reads exactly. It would take any other text for some date."""
    if short := re.fullmatch(r"(\d{1,4}) ?([hdwy])", written.strip().lower()):
        return f"{short[1]} {_AGE_UNITS[short[2]]} ago"
    if re.fullmatch(r"\d{1,4}[ .](hour|day|week|month|year)s?([ .]ago)?|yesterday", written.strip().lower()):
        return written.strip().lower()
    try:
        moment = datetime.fromisoformat(written.strip())
        return f"@{max(0, int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()))} +0000"
    except ValueError:
        raise _refused(written, "give a date such as 2024-01-31, or an age such as 7d or '6 months ago'") from None


def pattern(written: str) -> str:
    try:
        re.compile(text(written))
    except (re.error, OverflowError, RecursionError) as error:
        raise _refused(written, f"give a regular expression ({error})") from None
    return written


def fraction(written: str) -> float:
    return _number(written, 1, "give a fraction from 0 to 1, such as 0.9")


def temperature(written: str) -> float:
    return _number(written, 2, "give a number from 0 to 2, such as 0.2")


def _number(written: str, most: float, hint: str) -> float:
    with suppress(ValueError):
        if 0 <= float(written) <= most:
            return float(written)
    raise _refused(written, hint)


def duration(written: str) -> float:
    spelt = written.strip().lower()
    if re.fullmatch(r"[\d.]+", spelt):
        spelt += "s"
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, spelt))
    if re.sub(_DURATION_PART, "", spelt).strip() or not 0 < seconds < 1e8:
        raise _refused(written, "give a time such as 500ms, 90s, 10m or 1h30m")
    return seconds


def gate(written: str) -> str | None:
    if written.strip().lower() == "none":
        return None
    if not (level := severity_of(written)):
        raise _refused(written, suggest_or_list(written, (*SEVERITIES, "none")))
    return level


def tags(written: str) -> tuple[str, ...]:
    return read_words(written.lower())


def names(written: str) -> tuple[str, ...]:
    return read_words(text(written))


def tool(written: str) -> tuple[str, str]:
    """NAME=COMMAND as a pair. The command is empty for a name alone, which refers to the settings."""
    name, equals, command = written.partition("=")
    if not re.fullmatch(_NAME, name.strip()) or (equals and not command.strip()):
        raise InputError("is not NAME=COMMAND", hint="for example: --tool 'lint=ruff check --output-format sarif'")
    return name.strip(), command


def reviewer(written: str) -> tuple[str, str]:
    """[NAME=]SPEC as a pair, whose name may be empty."""
    name, equals, spec = text(written).partition("=")
    if not equals or ":" in name:  # as in saved:runs/t=0
        return "", written.strip()
    if not (name.strip() and spec.strip()):
        raise InputError("is not SPEC or NAME=SPEC", hint="for example: --reviewer rules=heuristic")
    return name.strip(), spec.strip()


def price(written: str) -> Price:
    parts = re.fullmatch(rf"(?:.+=)?{_DOLLARS},{_DOLLARS}", written)
    if not parts:
        raise _refused(written, "write IN,OUT in US dollars for a million tokens, such as 3,15")
    return Price(float(parts[1]), float(parts[2]))


def price_of_model(written: str) -> tuple[str, Price]:
    parts = re.fullmatch(rf"(?:(?:openai|anthropic):)?(.+)={_DOLLARS},{_DOLLARS}", written)
    if not parts:
        raise _refused(written, "write MODEL=IN,OUT in US dollars for a million tokens, such as my-model=3,15")
    return parts[1].strip(), price(written)


def address(written: str) -> str:
    # The error does not quote the value, which may be a key in the wrong place.
    if not re.fullmatch(r"https?://[^\s/]\S*", written.strip(), re.IGNORECASE):
        raise InputError("is not an address", hint="write it as http://localhost:8080/v1")
    return written.strip()


def pull_request(written: str) -> PullRequest:
    url = rf"(?:https?://)?(?P<host>[^\s/@]+)/(?P<name>{_REPOSITORY})/pull/{_PULL_NUMBER}(?:[/?#]\S*)?"
    for form in rf"(?P<host>)(?P<name>{_REPOSITORY})#{_PULL_NUMBER}", url:
        if parts := re.fullmatch(form, stripped(written), re.IGNORECASE):
            return PullRequest(parts["name"], int(parts["number"]), parts["host"].lower().removeprefix("www."))
    shown = re.sub(r"//[^/]*@", "//", written)  # a URL may hold a token
    raise _refused(shown, "write OWNER/NAME#NUMBER, as in octo/app#12, or the URL of the pull request")


def repositories(written: str) -> tuple[str, ...]:
    listed = tuple(text(written).replace(",", " ").split())
    if not listed or not all(re.fullmatch(_REPOSITORY, each) for each in listed):
        raise _refused(written, "write OWNER/NAME, as in octo/app, for each repository")
    return listed


def variable_name(written: str) -> str:
    # The error does not quote the value, which may be the key itself.
    if not re.fullmatch(r"[A-Za-z_]\w*", written.strip(), re.ASCII):
        raise InputError("is not the name of a variable", hint="name the variable that holds the key, such as MY_KEY")
    return written.strip()


def output(written: str, folder: Path = Path()) -> tuple[str, Path | None]:
    """FORMAT[=PATH] as a pair. The path is None for stdout."""
    name, equals, destination = written.partition("=")
    if not equals and (ending := name.rpartition(".")[2]) != name:
        raise _refused(written, f"name the format too, as in {ending if ending in FORMATS else 'FORMAT'}={written}")
    name = one_of(*FORMATS, "pretty")(name).replace("pretty", "text")
    return name, file_to_write(destination, folder) if equals and destination != "-" else None


_READ_A_PATH = (path, file_to_write, run, skills, cases, output)
