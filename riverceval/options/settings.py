"""Checks the settings file against the options. All of it is checked, so that a typo does not wait for CI."""

from collections.abc import Mapping
from typing import Any

from riverceval.errors import InputError, raise_all
from riverceval.loader.settings import load_settings
from riverceval.model.record import Record
from riverceval.options import VariantOptions
from riverceval.options.commands import COMMANDS
from riverceval.options.table import OPTIONS
from riverceval.options.variants import asked_for, read_variant
from riverceval.text import suggest_or_list

TOP = ""
_EACH_TIME_ONLY = {
    "dry-run": "every gate would pass with nothing checked",
    "refresh": "no recording would ever be used",
    "show-prompt": "no case would ever run",
    "post": "a review would write on GitHub unasked",
    "force": "every head would be reviewed again",
    "yes": "runs would be deleted unasked",
    **dict.fromkeys(("accept", "reject"), "it decides one finding"),
    **dict.fromkeys(("clean", "expect", "name"), "it describes one case"),
}


class Layer(Record):
    """The checked options of one source: the flags, the keywords, or a table of the settings."""

    values: dict[str, Any]
    asked: list[VariantOptions]
    """From `reviewer` and `tool`, in the order typed."""
    defined: dict[str, VariantOptions]
    """From `[reviewers.NAME]` and `[tools]`."""

    @staticmethod
    def empty() -> "Layer":
        return Layer({}, [], {})

    def ask(self, variants: list[VariantOptions]) -> None:
        if variants:
            self.values.setdefault("reviewer", ())
            self.asked.extend(variants)

    def add(self, name: str, written: object, called: str) -> None:
        """`called` is how its source spells the option."""
        option = OPTIONS[name]
        value = option.read(written, called)
        if name in ("reviewer", "tool"):
            self.asked.extend(asked_for(name, *each) for each in value)
        if option.repeatable:
            value = (*self.values.get(name, ()), *value)
        elif option.metavar and self.values.get(name, value) != value:
            hint = (
                "to test both, give each its own [reviewers.NAME] in the settings" if name == "prompt" else "keep one"
            )
            raise InputError(f"{called} is given twice, and takes one value", hint=hint)
        self.values[name] = value


def read_settings() -> dict[str, Layer]:
    """A layer for the top of the file, and one for each command's table."""
    settings = load_settings()
    if not settings:
        return {}
    tables = {key: value for key, value in settings.values.items() if key in COMMANDS and isinstance(value, dict)}
    tables[TOP] = {key: value for key, value in settings.values.items() if key not in tables}
    layers, errors = {}, []
    for table in sorted(tables):
        layers[table] = layer = Layer.empty()
        for key, written in tables[table].items():
            for place, error in _add(layer, table, key, written):
                errors.append(error.within(settings.file, place))
    raise_all(errors)
    return layers


def _add(layer: Layer, table: str, key: str, written: object) -> list[tuple[str, InputError]]:
    """Returns the errors, each with its place."""
    if key == "reviewers" and isinstance(written, Mapping):
        return _add_variants(layer, written)
    try:
        if key == "tools":
            _add_tools(layer, written)
        else:
            _add_option(layer, table, key, written)
    except InputError as error:
        return [(f"[{table}]" if table else "", error)]
    return []


def _add_option(layer: Layer, table: str, key: str, written: object) -> None:
    known = COMMANDS[table].options if table else list(OPTIONS)
    if key == "reviewers":
        raise InputError('"reviewers" is not a table', hint="write [reviewers.NAME], or list them as reviewer = [...]")
    if key not in known:
        suggestions = [*known, "tools", "reviewers", *(() if table else COMMANDS)]
        raise InputError(f'unknown key "{key}"', hint=suggest_or_list(key, suggestions))
    layer.add(key, written, f'"{key}"')
    if key in _EACH_TIME_ONLY and layer.values[key]:
        cause = f'"{key}" cannot be a setting: {_EACH_TIME_ONLY[key]}'
        raise InputError(cause, hint=f"remove it, and give --{key} when you want it")


def _add_tools(layer: Layer, written: object) -> None:
    for name, command in OPTIONS["tool"].read(written, "[tools]"):
        if not command:
            hint = 'write [tools], and NAME = "COMMAND" under it'
            raise InputError("[tools] needs a command for each name", hint=hint)
        _define(layer, VariantOptions(name=name, command=command))


def _add_variants(layer: Layer, tables: Mapping[str, object]) -> list[tuple[str, InputError]]:
    errors = []
    for name, table in tables.items():
        try:
            _define(layer, read_variant(name, table))
        except InputError as error:
            errors.append((f"[reviewers.{name}]", error))
    return errors


def _define(layer: Layer, variant: VariantOptions) -> None:
    if layer.defined.setdefault(variant.name, variant) is not variant:
        raise InputError(f'"{variant.name}" is under both [tools] and [reviewers]', hint="keep one of the two")
