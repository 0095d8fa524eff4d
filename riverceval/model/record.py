"""The base of every data type, and the way from there to JSON."""

import json
from typing import TYPE_CHECKING, Any, Self, dataclass_transform

import msgspec

Json = dict[str, Any]
Unset = msgspec.UnsetType
"""The type of a field that is left out of the JSON while it is `UNSET`, which is false like None."""


@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))  # mypy does not pass `frozen` on
class Record(msgspec.Struct, frozen=True, rename="camel"):
    """Immutable data that is also its JSON, where the keys are in camelCase."""

    if TYPE_CHECKING:

        def replace(self, **changes: object) -> Self: ...

    else:
        replace = msgspec.Struct.__replace__

    def to_json(self) -> Json:
        """The record as plain dicts and lists."""
        document: Json = json.loads(encode_json(self))
        return document


def encode_json(value: object, indent: int | None = None) -> bytes:
    """Records and plain data as JSON in UTF-8. A file name that is not Unicode keeps its `\\udcff` escapes."""
    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:  # msgspec neither writes nor reads those escapes
        text = json.dumps(msgspec.to_builtins(value), indent=indent, ensure_ascii=False)
        return text.encode(errors="backslashreplace")
    return msgspec.json.format(data, indent=indent) if indent else data
