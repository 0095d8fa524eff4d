"""Reads the settings file and the API's keywords into layers of checked options, which `assembly.py` merges."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from riverceval.errors import InputError, raise_all
from riverceval.loader.project import load_settings, project_folder
from riverceval.model.record import Record
from riverceval.options import OPTIONS, declared_in
from riverceval.options.commands import COMMANDS
from riverceval.options.groups import VariantOptions
from riverceval.options.values import MODEL_PREFIXES, is_an_agent
from riverceval.text import nfc, suggest, suggest_or_list

TOP = ""
"""The name of the layer for what stands in the settings outside any command's table."""

_VARIANT_KEYS = {option.name: (field, option) for field, option in declared_in(VariantOptions)}
_KEYS_FOR_MODELS = ("prompt", "max-tokens", "temperature", "reasoning-effort", "base-url")
_UNSET_WHEN_EMPTY = ("phase", "compare", "skills")


class Layer(Record):
    """The checked options of one source: the flags, the keywords, or one table of the settings."""

    values: dict[str, Any] = msgspec.field(default_factory=dict)
    """By the options' names. `reviewer` holds the tools too, in the order written, and some may be only a name."""
    defined: dict[str, VariantOptions] = msgspec.field(default_factory=dict)
    """The reviewers that can be chosen by name, from `[reviewers.NAME]` and `[tools]`."""
    folder: Path = Path()
    """Where its relative paths start, and its commands run."""

    def add(self, name: str, written: object, spelling: str) -> None:
        """Check a value and keep it. `spelling` is how this source writes the option's name."""
        option = OPTIONS[name]
        value = option.read(written, spelling, self.folder)
        if name == "reviewer":
            value = [VariantOptions(name=label, reviewer=spec, folder=self.folder) for label, spec in value]
        elif name == "tool":
            name = "reviewer"
            value = [VariantOptions(name=label, command=command, folder=self.folder) for label, command in value]
        if option.repeatable:
            value = (*self.values.get(name, ()), *value)
        elif option.metavar and self.values.get(name, value) != value:
            for_prompts = "to test both, give each its own [reviewers.NAME] in the settings"
            hint = for_prompts if name == "prompt" else "keep one"
            raise InputError(f"{spelling} is given twice, and takes one value", hint=hint)
        self.values[name] = value

    def define(self, variant: VariantOptions) -> None:
        if variant.name in self.defined:
            raise InputError(f'"{variant.name}" is under both [tools] and [reviewers]', hint="keep one of the two")
        self.defined[variant.name] = variant


def read_settings(project: Path | None = None) -> dict[str, Layer]:
    """A layer for the top of the settings, and one for each command's table.

    All tables are checked, whichever command runs, so that a typo does not wait for CI.
    """
    settings = load_settings(project or project_folder())
    if not settings:
        return {}
    tables = {key: value for key, value in settings.values.items() if key in COMMANDS and isinstance(value, dict)}
    tables[TOP] = {key: value for key, value in settings.values.items() if key not in tables}
    layers = {table: Layer(folder=settings.file.parent) for table in sorted(tables)}
    errors = []
    for table, layer in layers.items():
        for key, written in tables[table].items():
            if key == "reviewers" and isinstance(written, Mapping):
                errors += _define_reviewers(layer, written, settings.file)
                continue
            try:
                _add_setting(layer, table, key, written)
            except InputError as error:
                errors.append(error.within(settings.file, f"[{table}]" if table else ""))
    raise_all(errors)
    return layers


def _add_setting(layer: Layer, table: str, key: str, written: object) -> None:
    known = COMMANDS[table].options if table else list(OPTIONS)
    if key == "tools":
        _define_tools(layer, written)
    elif key == "reviewers":
        raise InputError('"reviewers" is not a table', hint="write [reviewers.NAME], or list them as reviewer = [...]")
    elif key in known:
        layer.add(key, written, f'"{key}"')
        if (reason := OPTIONS[key].why_no_setting) and layer.values[key]:
            hint = f"remove it, and give --{key} when you want it"
            raise InputError(f'"{key}" cannot be a setting: {reason}', hint=hint)
    else:
        suggestions = [*known, "tools", "reviewers", *(() if table else COMMANDS)]
        raise InputError(f'unknown key "{key}"', hint=suggest_or_list(key, suggestions))


def _define_tools(layer: Layer, written: object) -> None:
    for name, command in OPTIONS["tool"].read(written, "[tools]"):
        if not command:
            hint = 'write [tools], and NAME = "COMMAND" under it'
            raise InputError("[tools] needs a command for each name", hint=hint)
        layer.define(VariantOptions(name=name, command=command, folder=layer.folder))


def _define_reviewers(layer: Layer, tables: Mapping[str, object], file: Path) -> list[InputError]:
    """Define each valid `[reviewers.NAME]`, and return the errors of the others."""
    errors = []
    for name, table in tables.items():
        try:
            layer.define(_read_variant(name, table, layer.folder))
        except InputError as error:
            errors.append(error.within(file, f"[reviewers.{name}]"))
    return errors


def _read_variant(name: str, table: object, folder: Path = Path()) -> VariantOptions:
    """Read one `[reviewers.NAME]`. A text in place of the table is short for its `reviewer` key."""
    keys = {"reviewer": table} if isinstance(table, str) else table
    if not isinstance(keys, Mapping):
        raise InputError("is not a table", hint='write reviewer = "SPEC" or command = "COMMAND" under it')
    fields, errors = {}, []
    for key, written in keys.items():
        try:
            if key not in _VARIANT_KEYS:
                raise InputError(f'unknown key "{key}"', hint=suggest_or_list(key, _VARIANT_KEYS))
            field, option = _VARIANT_KEYS[key]
            fields[field] = option.read(written, f'"{key}"', folder)
        except InputError as error:
            errors.append(error)
    raise_all(errors)
    variant = VariantOptions(name=nfc(name), folder=folder, **fields)
    if bool(variant.reviewer) == bool(variant.command):
        raise InputError('needs either "reviewer" or "command"', hint='for example: reviewer = "openai:MODEL"')
    for key in _KEYS_FOR_MODELS:
        if key in keys and not variant.reviewer.startswith(MODEL_PREFIXES):
            raise InputError(f'"{key}" is only for a model', hint='remove it, or write reviewer = "openai:MODEL"')
    if "api-key-env" in keys and not (variant.command or variant.reviewer.startswith(MODEL_PREFIXES)):
        raise InputError('"api-key-env" is only for a model or a command', hint="remove it")
    if "max-turns" in keys and not is_an_agent(variant.reviewer):
        raise InputError('"max-turns" is only for an agent', hint="remove it")
    if "allowed-tools" in keys and variant.reviewer.partition(":")[0] not in ("claude-code", "gemini"):
        hint = "remove it; Codex has a shell that can only read, and needs no more"
        raise InputError('"allowed-tools" is only for claude-code and gemini', hint=hint)
    if "inputs" in keys and not variant.command:
        raise InputError('"inputs" is only for a command', hint="remove it")
    return variant


def keywords_of(command: str) -> dict[str, str]:
    """The keywords of a command's function, each with its option's name. Functions print nothing, so lack `json`."""
    return {OPTIONS[name].keyword: name for name in COMMANDS[command].options if name != "json"}


def read_keywords(command: str, keywords: Mapping[str, Any]) -> Layer:
    """Check the keywords of an API function. None, or an empty list, leaves an option as it is."""
    known = keywords_of(command)
    layer = Layer()
    for keyword, value in sorted(keywords.items(), key=lambda item: item[0] == "tools"):  # tools follow reviewers
        name = known.get(keyword, keyword)  # a flag's own name will do too, as in `reviewer=`
        if name not in known.values() or "-" in keyword:
            raise TypeError(f'{command} takes no keyword "{keyword}"; {suggest(keyword, known) or "see its --help"}')
        if value is None or (not value and name in _UNSET_WHEN_EMPTY):
            continue
        if name in ("reviewer", "tool") and isinstance(value, Mapping):
            for label, written in value.items():
                variant = _variant_from_keyword(keyword, label, written)
                layer.values["reviewer"] = (*layer.values.get("reviewer", ()), variant)
        elif value not in ((), []) or not OPTIONS[name].repeatable:
            layer.add(name, value, keyword)
    return layer


def _variant_from_keyword(keyword: str, name: str, written: object) -> VariantOptions:
    if isinstance(written, Mapping):
        written = {key.replace("_", "-"): value for key, value in written.items() if value is not None}
    try:
        return _read_variant(name, {"command": written} if keyword.startswith("tool") else written)
    except InputError as error:
        raise error.within("", f'{keyword}["{name}"]') from None
