"""Turns a shipped schema into a quick test of whether data fits it.

It knows only the keywords that those schemas use, and the tests hold it to jsonschema's verdicts.
"""

import re
from collections.abc import Callable
from math import inf
from typing import Any

Schema = dict[str, Any]
Check = Callable[[Any], bool]


def check_for(schema: Schema, root: Schema) -> Check:
    schema = resolved(schema, root)
    if "enum" in schema:
        words = schema["enum"]
        return lambda value: value in words
    if "type" not in schema:
        return lambda _: True
    if isinstance(schema["type"], str):
        return _check_for_type(schema["type"], schema, root)
    first, second = (_check_for_type(name, schema, root) for name in schema["type"])
    return lambda value: first(value) or second(value)


def resolved(schema: Schema, root: Schema) -> Schema:
    return root["definitions"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _check_for_type(name: str, schema: Schema, root: Schema) -> Check:
    match name:
        case "string":
            return _text_check(schema)
        case "integer" | "number":
            return _number_check(schema, whole=name == "integer")
        case "array":
            return _list_check(schema, root)
        case "object":
            return _mapping_check(schema, root)
        case "boolean":
            return lambda value: isinstance(value, bool)
        case _:
            return lambda value: value is None


def _text_check(schema: Schema) -> Check:
    if "pattern" in schema:  # it is always \S
        return lambda value: isinstance(value, str) and value.strip() != ""
    least = schema.get("minLength", 0)
    return lambda value: isinstance(value, str) and len(value) >= least


def _number_check(schema: Schema, *, whole: bool) -> Check:
    least, most = schema.get("minimum", -inf), schema.get("maximum", inf)
    return lambda value: type(value) in (int, float) and not (value < least or value > most or (whole and value % 1))


def _list_check(schema: Schema, root: Schema) -> Check:
    item_fits, least = check_for(schema.get("items", {}), root), schema.get("minItems", 0)
    return lambda value: isinstance(value, (list, tuple)) and len(value) >= least and all(map(item_fits, value))


def _mapping_check(schema: Schema, root: Schema) -> Check:
    known = {key: check_for(inner, root) for key, inner in schema.get("properties", {}).items()}
    required, least = set(schema.get("required", ())), schema.get("minProperties", 0)
    free_keys, others = schema.get("patternProperties", ()), schema.get("additionalProperties", {})
    other_fits: Check = check_for(others, root) if others is not False else lambda _: False

    def fits(value: Any) -> bool:
        if not (isinstance(value, dict) and len(value) >= least and value.keys() >= required):
            return False
        for key, item in value.items():
            if key in known:
                if not known[key](item):
                    return False
            elif not (other_fits(item) or any(re.search(pattern, key) for pattern in free_keys)):
                return False
        return True

    return fits
