"""Reads the value of an option, from a flag or from the settings."""

import math
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from riverceval.core.finding import SEVERITIES, severity_of
from riverceval.core.text import suggest_or_list
from riverceval.errors import InputError
from riverceval.loader.lists import read_words
from riverceval.loader.text import respell

FORMATS = ("text", "json", "miucr", "junit", "markdown", "github", "html", "sarif")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = r"(\d+(?:\.\d+)?|\.\d+)\s*(ms|s|m|h)"


def _refused(written: str, hint: str) -> InputError:
    return InputError(f'cannot be "{written}"', hint=hint)


def text(written: str) -> str:
    if not written.strip():  # most often an unset shell variable
        raise InputError("is empty", hint="give it a value, or leave it out")
    return written


def path(written: str) -> Path:
    if not os.path.exists(text(written)):
        written = os.path.expanduser(written.strip().replace("\\", "/"))
    return Path(respell(written))


def file_to_write(written: str) -> Path:
    if written.endswith(("/", "\\")):
        raise _refused(written, "name a file, not a folder")
    return path(written)


def skills(written: str) -> str | Path:
    return "builtin" if written == "builtin" else path(written)


def one_of(known: Sequence[str]) -> Callable[[str], str]:
    def read(written: str) -> str:
        if written.strip().lower() not in known:
            raise _refused(written, suggest_or_list(written, known))
        return written.strip().lower()

    return read


def count(written: str) -> int:
    if not re.fullmatch(r"\s*0*[1-9][0-9]{0,8}\s*", written):
        raise _refused(written, "give a whole number from 1")
    return int(written)


def fraction(written: str) -> float:
    try:
        value = float(written)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise _refused(written, "give a fraction from 0 to 1, such as 0.9")
    return value


def duration(written: str) -> float:
    spelt = written.strip().lower()
    spelt += "s" * bool(re.fullmatch(r"[\d.]+", spelt))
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


def tool(written: str) -> tuple[str, str]:
    """A name without a command refers to the settings."""
    name, equals, command = written.partition("=")
    if not re.fullmatch(r"[^\s'\"$|;&<>]+", name.strip()) or (equals and not command.strip()):
        raise InputError("is not NAME=COMMAND", hint="for example: --tool 'lint=ruff check --output-format sarif'")
    return name.strip(), command


def price(written: str) -> tuple[str, tuple[float, float]]:
    parts = re.fullmatch(r"(?:(?:openai|anthropic):)?(.+)=\s*(\d*\.?\d+)\s*,\s*(\d*\.?\d+)\s*", written)
    if not parts:
        raise _refused(written, "write MODEL=IN,OUT in US dollars for a million tokens, such as my-model=3,15")
    return parts[1], (float(parts[2]), float(parts[3]))


def output(written: str) -> tuple[str, Path | None]:
    name, equals, destination = written.partition("=")
    name = one_of((*FORMATS, "pretty"))(name).replace("pretty", "text")
    return name, file_to_write(destination) if equals and destination != "-" else None
