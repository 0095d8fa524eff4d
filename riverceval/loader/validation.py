"""Turns parsed JSON or YAML into typed records, and says what is wrong when it cannot.

A format is declared once, as a record type. msgspec converts clean data. Other data is mended, and what is still wrong
is explained by jsonschema, against the schema that is generated from the type. After changing a type, run
scripts/generate_schemas.py, which publishes those schemas for editors.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast, get_args

import msgspec
from msgspec import Meta

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.globs import Globs, check_braces
from riverceval.model.record import Record
from riverceval.text import clip, suggest_or_list

if TYPE_CHECKING:
    from jsonschema import ValidationError

Schema = dict[str, Any]
_Decoded = TypeVar("_Decoded")

_REFUSALS = (msgspec.ValidationError, UnicodeEncodeError)  # the latter for a lone surrogate in a key
_USERS_OWN_KEY = "^([$_]|x-)"
_SEPARATOR = re.compile(r"\\(?![][()])")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a set of keys and values",
    "string": "text",
}


class Format(Record, omit_defaults=True):
    """A part of a file that users write. A null counts as a key that was left out.

    The `description` in a field's `Meta` is both the help in an editor and the hint of an error. With
    `forbid_unknown_fields`, keys that start with `$`, `_` or `x-` are still allowed, and ignored.
    """

    @classmethod
    @cache
    def attributes(cls) -> dict[str, str]:
        """The attribute for each key."""
        return {field.encode_name: field.name for field in msgspec.structs.fields(cls)}


Text = Annotated[str, Meta(pattern=r"\S")]
"""A string that is not blank."""
Texts = tuple[Text, ...]
Count = Annotated[int, Meta(ge=0)]
LineNumber = Annotated[int, Meta(ge=1)]


def one_of(words: Iterable[str]) -> Meta:
    """Like a Literal, for words that are listed elsewhere. Their order is kept in hints."""
    choices = list(words)
    return Meta(pattern=rf"^(?:{'|'.join(choices)})\Z", extra_json_schema={"enum": choices})


def refused(why: str) -> Meta:
    """For `Annotated[None, ...]`: a key of another tool that riverceval can neither honour nor pass over."""
    return Meta(description=why)


def decode(value: object, kind: type[_Decoded], file: str | Path = "") -> _Decoded:
    """The value as a `kind`. Raises every error in it at once."""
    try:
        return msgspec.convert(value, kind)
    except _REFUSALS:
        schema = schema_for(cast(Any, kind))  # mypy doubts that a type can be hashed
    value = _mend(value, schema)
    try:
        return msgspec.convert(value, kind)
    except _REFUSALS as refusal:
        raise_all(_explain(value, schema, file))
        raise InputError(str(refusal), file=file) from None


@cache
def schema_for(kind: Any) -> Schema:
    """The JSON Schema of a type, in draft 7, which editors know best."""
    schema = msgspec.json.schema(kind)
    return _simplify(schema, schema.pop("$defs", {}), keep_null=not _is_a_format(kind))


def _is_a_format(kind: Any) -> bool:
    """Whether the type is or holds a `Format`. Its schema leaves null out, which a saved run's must allow."""
    return any(map(_is_a_format, get_args(kind))) or (isinstance(kind, type) and issubclass(kind, Format))


def _simplify(schema: Schema, definitions: Schema, *, keep_null: bool) -> Schema:
    """Inline each `$ref` and merge each `anyOf`, so that an error is about one value and has its hint at hand."""

    def simplify(part: Schema) -> Schema:
        return _simplify(part, definitions, keep_null=keep_null)

    schema = {keyword: value for keyword, value in schema.items() if keyword != "default" and value != []}
    if schema.get("$ref", "").startswith("#"):
        record = definitions[schema.pop("$ref").rpartition("/")[2]]
        record = {keyword: value for keyword, value in record.items() if keyword not in ("title", "description")}
        if record.get("additionalProperties") is False:
            record["patternProperties"] = {_USERS_OWN_KEY: {}}
        # Errors come in the order of the keywords.
        order = dict.fromkeys(each for each in ("type", "required", "properties") if each in record)
        return simplify(order | record | schema)
    if options := schema.pop("anyOf", None):
        return _merge([simplify(each) for each in options if keep_null or each != {"type": "null"}]) | schema
    if "enum" in schema:
        return {keyword: value for keyword, value in schema.items() if keyword not in ("type", "pattern")}
    if "properties" in schema:
        schema["properties"] = {key: simplify(part) for key, part in schema["properties"].items()}
    for keyword in "items", "additionalProperties":
        if isinstance(schema.get(keyword), dict):
            schema[keyword] = simplify(schema[keyword])
    if "prefixItems" in schema:
        schema["items"] = list(map(simplify, schema.pop("prefixItems")))
    return schema


def _merge(options: list[Schema]) -> Schema:
    """One schema for a union. A keyword applies only to values of its own type, so they can stand side by side."""
    merged = {keyword: value for option in options for keyword, value in option.items()}
    types = [name for option in options for name in _types_in(option)]
    if len(options) == 1:
        return merged
    if len(set(types)) == len(options):
        return merged | {"type": types}
    if len(options) == 2 and "enum" in options[0] and types == ["null"]:
        return options[0] | {"enum": [*options[0]["enum"], None]}
    return {"anyOf": options}


def _types_in(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else types


def _mend(value: Any, schema: Schema) -> Any:
    """Undo the liberties that people take, where only one meaning is possible."""
    if not schema:  # anything goes
        return value
    types = _types_in(schema)
    if isinstance(value, dict):
        return _mend_mapping(value, schema)
    if isinstance(value, str) and "array" in types and "string" not in types:
        value = value.split(",") if "enum" in schema.get("items", ()) else [value]
    if isinstance(value, list | tuple):
        items = schema.get("items", {})
        if isinstance(items, dict):
            return [_mend(item, items) for item in value]
        return [*map(_mend, value, items), *value[len(items) :]]
    if isinstance(value, str):
        return _mend_word(value, schema)
    if type(value) is float and "integer" in types and value.is_integer():
        return int(value)
    if type(value) is int and "string" in types and not {"integer", "number"}.intersection(types):
        return str(value)
    return value


def _mend_mapping(mapping: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Also drops the keys that are not read, and those whose null stands for their default."""
    others = schema.get("additionalProperties", {})
    if "properties" not in schema:
        return {key: _mend(item, others) for key, item in mapping.items()}
    mended = {}
    for key, item in mapping.items():
        if (known := schema["properties"].get(key)) is None:
            if others is False and not re.search(_USERS_OWN_KEY, key):
                mended[key] = item
        elif item is not None or key in schema.get("required", ()) or _allows_null(known):
            mended[key] = _mend(item, known)
    return mended


def _mend_word(written: str, schema: Schema) -> object:
    word, types = written.strip().lower(), _types_in(schema)
    if word in schema.get("enum", ()):
        return word
    if "string" in types:
        return written
    if "integer" in types and re.fullmatch(r"-?[0-9]{1,18}", word):
        return int(word)
    if "number" in types and re.fullmatch(r"(?:[0-9]{1,18}(\.[0-9]+)?|\.[0-9]+)(e[+-]?[0-9]{1,2})?", word):
        return float(word)
    return _BOOLEANS.get(word, written) if "boolean" in types else written


def _allows_null(schema: Schema) -> bool:
    return None in schema["enum"] if "enum" in schema else "null" in (_types_in(schema) or ["null"])


def _explain(value: Any, schema: Schema, file: str | Path) -> Iterator[InputError]:
    """Every error in the value, in a user's words."""
    from jsonschema import Draft7Validator  # slow to load, and needed only for bad input

    for error in Draft7Validator(schema).iter_errors(value):
        for cause, hint in _describe(error):
            yield InputError(cause, file=file, hint=hint)


def _describe(error: "ValidationError") -> Iterator[tuple[str, str]]:
    """The error in a user's words: a cause and a hint for each key that it is about."""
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
                if key not in schema["properties"]:
                    usable = [known for known, part in schema["properties"].items() if part.get("type") != "null"]
                    yield f'unknown key "{key}"{inside}', suggest_or_list(key, usable)
        case "required":
            for key in wanted:
                if key not in value:
                    yield f'missing key "{key}"{inside}', _hint_for_missing(schema["properties"][key])
        case "enum":
            yield f"{subject} cannot be {shown}", suggest_or_list(str(value), [str(each) for each in wanted if each])
        case "type" if wanted == "null":
            yield f"{subject} is not supported", hint
        case "type":
            names = [_TYPE_NAMES[name] for name in _types_in(schema)]
            yield f"{subject} must be {' or '.join(names)}, not {shown}", hint
        case "minimum" | "maximum":
            yield f"{subject} must be at {'least' if error.validator == 'minimum' else 'most'} {wanted}", hint
        case "pattern" | "minLength" | "minItems" | "minProperties":
            yield f"{subject} is empty", hint or "fill it in, or remove it"
        case _:
            yield f"{subject}: {clip(error.message, 200)}", hint


def _hint_for_missing(schema: Schema) -> str:
    """The description of a key with several types only lists them, and does not say what is missing."""
    return "add it" if len(_types_in(schema)) > 1 else schema.get("description", "add it")


def misspelt_keys(mapping: dict[str, Any], known: Collection[str]) -> list[tuple[str, str]]:
    """Each key that is a near miss of a known one, with that one. For formats that allow other keys."""
    return [
        (key, meant)
        for key in mapping
        if key not in known
        for meant in _near_misses(key, tuple(known))
        if _is_near_miss(key, meant, has_both=meant in mapping)
    ]


@cache
def bare_key(key: str) -> str:
    """The same for `endLine`, `end_line` and `End line`."""
    return re.sub(r"[\s_-]", "", key.lower())


@cache
def _near_misses(key: str, known: tuple[str, ...]) -> list[str]:
    """Many files have the same keys of their own, and most of those are near nothing."""
    return [meant for meant in known if _is_near_miss(key, meant, has_both=False)]


def _is_near_miss(key: str, known: str, *, has_both: bool) -> bool:
    written, meant = bare_key(key), bare_key(known)
    if sorted(written) == sorted(meant):
        return True
    if abs(len(written) - len(meant)) > 3 or len(set(written) ^ set(meant)) > 4:
        return False
    # "link" beside "line" is a label. Without "line", it is a typo.
    least = 0.85 if has_both or len(written) > len(meant) else 0.75
    return SequenceMatcher(None, written, meant).ratio() >= least


def read_words(written: str | Iterable[str]) -> tuple[str, ...]:
    """The distinct words of a list, or of one string with commas."""
    words = written.split(",") if isinstance(written, str) else written
    return tuple(dict.fromkeys(filter(None, map(str.strip, words))))


def read_globs(written: str | Iterable[str], file: str | Path = "") -> Globs:
    """The globs of a list, or of one string with commas."""
    parts = _split_outside_braces(written) if isinstance(written, str) else written
    globs = tuple(map(_with_slashes, read_words(parts)))
    for glob in globs:
        if len(glob) > limits.GLOB_CHARACTERS or glob.count("(") > limits.NESTING:
            cause = f"a glob is past the limit of {limits.GLOB_CHARACTERS:,} characters or {limits.NESTING} groups"
            raise InputError(cause, file=file, hint="split it into several")
        try:
            check_braces(glob)
        except InputError as error:
            raise error.within(file) from None
    return globs


def _split_outside_braces(text: str) -> list[str]:
    parts, depth = [""], 0
    for piece in re.split(r"([{},\n])", text):
        depth = max(0, depth + (piece == "{") - (piece == "}"))
        if piece in (",", "\n") and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def _with_slashes(glob: str) -> str:
    """A backslash is a Windows separator, unless it escapes a bracket."""
    return _SEPARATOR.sub("/", glob).removeprefix("./")
