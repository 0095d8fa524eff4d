"""Named variants, and which of them a run tests."""

from collections.abc import Mapping, Sequence

from riverceval.errors import InputError, raise_all
from riverceval.options import MODEL_PREFIXES, VariantOptions, values
from riverceval.options.table import OPTIONS, Option, field
from riverceval.text import nfc, suggest, suggest_or_list

_KEYS = {
    "reviewer": Option("", "SPEC", lambda written: values.text(written).strip()),
    "command": Option("", "COMMAND"),
    "inputs": Option("", "PATH", repeatable=True),
    **{name: OPTIONS[name] for name in ("skills", "prompt", "max-tokens", "temperature")},
    "base-url": Option("", "URL", values.address),
    "api-key-env": Option("", "VARIABLE", values.variable_name),
    "price": Option("", "IN,OUT", values.price, joins_lists=True),
}
_FOR_MODELS = ("prompt", "max-tokens", "temperature", "base-url", "api-key-env")


def read_variant(name: str, table: object) -> VariantOptions:
    """One `[reviewers.NAME]`. A text in place of the table is its `reviewer`."""
    keys = {"reviewer": table} if isinstance(table, str) else table
    if not isinstance(keys, Mapping):
        raise InputError("is not a table", hint='write reviewer = "SPEC" or command = "COMMAND" under it')
    fields, errors = {}, []
    for key, written in keys.items():
        try:
            if key not in _KEYS:
                raise InputError(f'unknown key "{key}"', hint=suggest_or_list(key, _KEYS))
            fields[field(key)] = _KEYS[key].read(written, f'"{key}"')
        except InputError as error:
            errors.append(error)
    raise_all(errors)
    variant = VariantOptions(name=nfc(name), **fields)
    if bool(variant.reviewer) == bool(variant.command):
        raise InputError('needs either "reviewer" or "command"', hint='for example: reviewer = "openai:MODEL"')
    if not variant.reviewer.startswith(MODEL_PREFIXES) and (idle := [key for key in _FOR_MODELS if key in keys]):
        raise InputError(f'"{idle[0]}" is only for a model', hint='remove it, or write reviewer = "openai:MODEL"')
    if "inputs" in keys and not variant.command:
        raise InputError('"inputs" is only for a command', hint="remove it")
    return variant


def asked_for(option: str, name: str, text: str) -> VariantOptions:
    """One `--tool` or `--reviewer`, before the names in it are looked up."""
    return VariantOptions(name=name, command=text) if option == "tool" else VariantOptions(name=name, reviewer=text)


def look_up(asked: Sequence[VariantOptions], defined: Mapping[str, VariantOptions]) -> tuple[VariantOptions, ...]:
    """The variants in the order in which they were typed."""
    known = {**defined, **{each.name: each for each in asked if each.command}}
    variants = []
    for each in asked:
        if not (each.reviewer or each.command or each.name in known):
            hint = suggest(each.name, known) or "write --tool NAME=COMMAND, or name it under [tools] in riverceval.toml"
            raise InputError(f'the tool "{each.name}" has no command', hint=hint)
        found = None if each.command else known.get(each.reviewer or each.name)
        variants.append(found.replace(name=each.name or found.name) if found else each)
    return tuple(variants)
