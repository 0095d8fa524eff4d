"""Checks data against the shipped schemas. Clean data passes a quick test; the rest is mended or explained."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from riverceval.errors import InputError, raise_all
from riverceval.loader.schema_checks import Check, check_for, resolved
from riverceval.loader.schema_checks import Schema as Schema

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@cache
def schema_of(name: str) -> Schema:
    schema: Schema = json.loads((Path(__file__).parent / "schemas" / f"{name}.schema.json").read_bytes())
    return schema


def validated(value: Any, name: str, file: str | Path, place: str = "") -> Any:
    """The value in the form that the schema gives, or every error in it."""
    fits = _check(name)
    if fits(value):
        return value
    value = _mended(value, schema_of(name), schema_of(name))
    if not fits(value):
        from riverceval.loader.explanations import explain

        errors = [
            InputError(cause, file=file, place=place, hint=hint) for cause, hint in explain(value, schema_of(name))
        ]
        raise_all(errors or [InputError(f"does not fit {name}.schema.json", file=file, place=place)])
    return value


def misspelt_keys(mapping: dict[str, Any], known: Iterable[str]) -> list[tuple[str, str]]:
    """Each key that is a near miss of a known one, with that one. For formats that allow other keys."""
    known = tuple(known)
    return [
        (key, meant)
        for key in mapping
        if key not in known
        for meant in _near_misses(key, known)
        if _is_near_miss(key, meant, meant in mapping)
    ]


def refuse_misspelt_keys(
    mapping: dict[str, Any], schema: Schema, file: str | Path, place: str, allowed: Callable[[str], bool]
) -> None:
    """Look at the mapping, and at the objects in its lists."""
    parts = [(mapping, schema)]
    for key, inner in schema["properties"].items():
        if "properties" in inner.get("items", ()) and isinstance(mapping.get(key), list):
            parts += [(item, inner["items"]) for item in mapping[key] if isinstance(item, dict)]
    raise_all(
        InputError(f'unknown key "{key}"', file=file, place=place, hint=f'did you mean "{meant}"?')
        for part, part_schema in parts
        for key, meant in misspelt_keys(part, part_schema["properties"])
        if not allowed(key)
    )


@cache
def _near_misses(key: str, known: tuple[str, ...]) -> list[str]:
    """By the looser of the two bounds. Files of one kind share their other keys, so this is asked once for each."""
    return [meant for meant in known if _is_near_miss(key, meant, False)]


@cache
def _is_near_miss(key: str, known: str, has_both: bool) -> bool:
    written, meant = (re.sub(r"[\s_-]", "", word.lower()) for word in (key, known))
    if sorted(written) == sorted(meant):
        return True
    if abs(len(written) - len(meant)) > 3 or len(set(written) ^ set(meant)) > 4:
        return False
    # "link" beside "line" is a label. Without "line", it is a typo.
    least = 0.85 if has_both or len(written) > len(meant) else 0.75
    if 2 * (Counter(written) & Counter(meant)).total() / (len(written) + len(meant)) < least:
        return False  # too few shared letters, which is known without waiting for difflib to load
    from difflib import SequenceMatcher

    return SequenceMatcher(None, written, meant).ratio() >= least


@cache
def _check(name: str) -> Check:
    return check_for(schema_of(name), schema_of(name))


def _mended(value: Any, schema: Schema, root: Schema) -> Any:
    """Undo the liberties that people take, where only one meaning is possible."""
    if isinstance(value, str) and schema.get("type") == "string" and "enum" not in schema:  # most values
        return value
    schema = resolved(schema, root)
    types = schema.get("type", [])
    types = [types] if isinstance(types, str) else types
    if isinstance(value, dict) and "properties" in schema:
        known = schema["properties"]
        return {
            key: _mended(item, known[key], root) if key in known else item
            for key, item in value.items()
            if item is not None or key not in known or key in schema.get("required", ())
        }
    if "array" in types and (isinstance(value, list) or (isinstance(value, str) and "string" not in types)):
        items = value if isinstance(value, list) else value.split(",") if "enum" in schema.get("items", ()) else [value]
        return [_mended(item, schema.get("items", {}), root) for item in items]
    if isinstance(value, dict) and isinstance(schema.get("additionalProperties"), dict):
        return {key: _mended(item, schema["additionalProperties"], root) for key, item in value.items()}
    if isinstance(value, str):
        word = value.strip().lower()
        if word in schema.get("enum", ()):
            return word
        if "integer" in types and re.fullmatch(r"-?[0-9]{1,18}", word):
            return int(word)
        if "number" in types and re.fullmatch(r"[0-9]{1,18}(\.[0-9]+)?", word):
            return float(word)
        if "boolean" in types:
            return _BOOLEANS.get(word, value)
    if type(value) is int and "string" in types:
        return str(value)
    return value
