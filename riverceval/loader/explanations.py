"""Puts schema errors into words. Imported only for bad input, because jsonschema is slow to load."""

import json
import re
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from riverceval.text import clip, suggest_or_list

_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a set of keys and values",
    "string": "text",
}


def explain(value: Any, schema: dict[str, Any]) -> list[tuple[str, str]]:
    """The cause of each error, with a hint."""
    errors = Draft7Validator(schema).iter_errors(value)
    return list(dict.fromkeys(words for error in errors for words in _in_words(error)))


def _in_words(error: ValidationError) -> Iterator[tuple[str, str]]:
    schema: Any = error.schema
    wanted: Any = error.validator_value
    value: Any = error.instance
    path = ", ".join(f"item {step + 1}" if isinstance(step, int) else f'"{step}"' for step in error.absolute_path)
    inside, subject = (f" in {path}", path) if path else ("", "it")
    shown = clip(json.dumps(value, ensure_ascii=False, default=str), 60)
    hint = schema.get("description", "")
    match error.validator:
        case "additionalProperties":
            for key in value:
                allowed = any(re.search(pattern, key) for pattern in schema.get("patternProperties", ()))
                if key not in schema["properties"] and not allowed:
                    yield f'unknown key "{key}"{inside}', suggest_or_list(key, schema["properties"])
        case "required":
            for key in wanted:
                if key not in value:
                    yield f'missing key "{key}"{inside}', schema["properties"][key].get("description", "add it")
        case "enum":
            yield f"{subject} cannot be {shown}", suggest_or_list(str(value), wanted)
        case "type":
            names = [_TYPE_NAMES[name] for name in ([wanted] if isinstance(wanted, str) else wanted)]
            yield f"{subject} must be {' or '.join(names)}, not {shown}", hint
        case "minimum" | "maximum":
            yield f"{subject} must be at {'least' if error.validator == 'minimum' else 'most'} {wanted}", hint
        case "pattern" | "minLength" | "minItems" | "minProperties":
            yield f"{subject} is empty", hint or "fill it in, or remove it"
        case _:
            yield f"{subject}: {clip(error.message, 200)}", hint
