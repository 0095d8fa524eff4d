"""The base of every data type."""

from typing import Any, Self, dataclass_transform

import msgspec

Json = dict[str, Any]
Unset = msgspec.UnsetType
"""The type of a field that is left out of the JSON while it is `UNSET`, which is false like None."""


@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))  # mypy does not pass `frozen` on
class Record(msgspec.Struct, frozen=True, rename="camel"):
    """Immutable data that is also its JSON, where the keys are in camelCase."""

    def replace(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)
