"""Checks the settings file against the options, and gives one command its share."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from riverceval.cli.options import COMMANDS, OPTIONS
from riverceval.core.text import nfc, suggest_or_list
from riverceval.errors import InputError, raise_all
from riverceval.loader.settings import load_settings


class CommandSettings(NamedTuple):
    values: dict[str, Any]
    tools: dict[str, str]
    """Commands by name, from [tools]."""


def settings_for(command: str) -> CommandSettings:
    """The whole file is checked, so that a typo in another command's table does not wait for CI."""
    result = CommandSettings({}, {})
    settings = load_settings()
    if not settings:
        return result
    tables = {key: value for key, value in settings.values.items() if key in COMMANDS and isinstance(value, dict)}
    top = {key: value for key, value in settings.values.items() if key not in tables}
    errors = []
    for table, written in {"": top, **tables}.items():
        known = COMMANDS[table].options if table else list(OPTIONS)
        if table == command and written.keys() & {"tool", "reviewer"}:
            result.values.update(tool=[], reviewer=[])
        for key, value in written.items():
            try:
                read = _read(key, value, known, suggestions=[*known, "tools", *(() if table else COMMANDS)])
            except InputError as error:
                errors.append(error.within(settings.file, table and f"[{table}]"))
            else:
                if table in ("", command):
                    (result.tools if key == "tools" else result.values).update(read if key == "tools" else {key: read})
    raise_all(errors)
    return result


def _read(key: str, value: Any, known: Sequence[str], suggestions: Sequence[str]) -> Any:
    if key != "tools" and key not in known:
        raise InputError(f'unknown key "{key}"', hint=suggest_or_list(key, suggestions))
    try:
        if key == "tools":
            tools = dict(_read("tool", value, ["tool"], ()))
            if not all(tools.values()):
                raise InputError("needs a command for each name", hint='write [tools], and NAME = "COMMAND" under it')
            return tools
        option = OPTIONS[key]
        if not option.metavar:
            if str(value).strip().lower() not in ("true", "false"):
                raise InputError("must be true or false")
            return str(value).strip().lower() == "true"
        texts = list(_texts(value))
        if option.repeatable:
            return list(map(option.read, texts))
        if len(texts) != 1 and key != "excluded-tags":
            raise InputError("takes one value")
        return option.read(",".join(texts))
    except InputError as error:
        raise InputError(
            f'"{key}" {error.cause}' if key != "tools" else f"[tools] {error.cause}", hint=error.hint
        ) from None


def _texts(value: Any) -> Iterator[str]:
    """A value as flags would give it. A table stands for NAME=VALUE pairs."""
    pairs = (
        value.items()
        if isinstance(value, dict)
        else (("", item) for item in (value if isinstance(value, list) else [value]))
    )
    for name, item in pairs:
        if isinstance(item, bool) or not isinstance(item, str | int | float):
            raise InputError("must be text or a number")
        yield f"{nfc(name)}={item}" if name else str(item)
