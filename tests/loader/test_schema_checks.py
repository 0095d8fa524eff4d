from pathlib import Path

import pytest
from jsonschema import Draft7Validator

import riverceval.loader
from riverceval.loader.schema_checks import check_for, resolved
from riverceval.loader.validation import schema_of

SCHEMAS = (Path(riverceval.loader.__file__).parent / "schemas").iterdir()
NAMES = sorted({path.name.split(".")[0] for path in SCHEMAS} - {"suite"})  # that one is for editors alone
KEYWORDS = {
    *("$schema", "title", "description", "definitions", "type", "enum", "minimum", "maximum", "pattern", "minLength"),
    *("items", "minItems", "required", "properties", "patternProperties", "additionalProperties", "minProperties"),
}
SCALARS = [None, True, False, -1, 0, 1, 2, 10**13, 1.0, 0.5, "", " \u3000", "x", "high", "midstream", "pass"]
VALUES = [*SCALARS, [], {}, *([each] for each in SCALARS), *({"en": each} for each in SCALARS)]


def parts_of(schema, root):
    schema = resolved(schema, root)
    yield schema
    for inner in (*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from parts_of(inner, root)


def least_valid(schema, root):
    schema = resolved(schema, root)
    if "required" in schema:
        return {key: least_valid(schema["properties"][key], root) for key in schema["required"]}
    if schema.get("minProperties") and isinstance(schema.get("additionalProperties"), dict):
        return {"own": least_valid(schema["additionalProperties"], root)}
    if schema.get("minItems"):
        return [least_valid(schema.get("items", {}), root)]
    return next(filter(check_for(schema, root), schema.get("enum", VALUES)))


def trials(schema, root):
    valid = least_valid(schema, root)
    yield from (valid, *VALUES)
    if isinstance(valid, dict):
        yield from ({key: item for key, item in valid.items() if key != gone} for gone in valid)
        yield from (valid | {key: each} for key in (*schema.get("properties", ()), "x-own", "own") for each in VALUES)


@pytest.mark.parametrize("name", NAMES)
def test_a_schema_uses_only_what_the_checks_know(name):
    for part in parts_of(schema_of(name), schema_of(name)):
        assert part.keys() <= KEYWORDS
        assert part.get("pattern", r"\S") == r"\S"
        assert not any(part.get("patternProperties", {}).values())


@pytest.mark.parametrize("name", NAMES)
def test_the_checks_agree_with_jsonschema(name):
    root = schema_of(name)
    for part in parts_of(root, root):
        fits, theirs = check_for(part, root), Draft7Validator(root).evolve(schema=part)
        for value in trials(part, root):
            assert fits(value) == theirs.is_valid(value), (part, value)
