"""Finds and reads riverceval.toml, or [tool.riverceval] in pyproject.toml."""

import os
import re
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import normalize, too_deep
from riverceval.model.record import Record

SETTINGS_FILES = ("riverceval.toml", "pyproject.toml")


class Settings(Record):
    file: str
    values: dict[str, Any]


def load_settings() -> Settings | None:
    if os.path.exists("riverceval.toml"):
        return Settings("riverceval.toml", _parse(read_text("riverceval.toml", limits.SKILL_BYTES), "riverceval.toml"))
    if not os.path.isfile("pyproject.toml"):
        return None
    # Looked for first, so that a file which is none of our business can neither slow nor fail a run.
    text = read_text("pyproject.toml", limits.SKILL_BYTES, lenient=True)
    if not re.search(r"""tool["']?\s*\.\s*["']?riverceval|^\s*\[tool\]""", text, re.MULTILINE):
        return None
    tools = _parse(text, "pyproject.toml").get("tool")
    values = tools.get("riverceval") if isinstance(tools, dict) else None
    if values is not None and not isinstance(values, dict):
        raise InputError("tool.riverceval is not a table", file="pyproject.toml", hint="write [tool.riverceval]")
    return None if values is None else Settings("pyproject.toml", values)


def _parse(text: str, file: str) -> dict[str, Any]:
    import tomllib

    try:
        values: dict[str, Any] = normalize(tomllib.loads(text + "\n"))
    except RecursionError:
        raise too_deep(file) from None
    except ValueError as error:
        cause, _, where = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", where)
        hint = (
            "put Windows paths in single quotes"
            if "'\\'" in cause or "hex" in cause
            else "check its quotes, commas and brackets"
        )
        if line and ("overwrite" in cause or "twice" in cause):
            key = text.split("\n")[int(line[1]) - 1].partition("=")[0].strip()
            cause, hint = f'the key "{key}" is repeated', "keep one of the two"
        raise InputError(f"invalid TOML: {cause}", file=file, place=line[0] if line else "", hint=hint) from None
    return values
