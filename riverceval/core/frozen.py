"""A base for frozen, keyword-only classes. Importing `dataclasses` would add 7% to a short run."""

from typing import NoReturn, Self, dataclass_transform


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Frozen:
    """Each annotation of a subclass is a field, and a value beside it is its default."""

    def __init__(self, **values: object) -> None:
        fields = type(self).__annotations__
        given = {name: getattr(self, name) for name in fields if hasattr(self, name)} | values
        if wrong := given.keys() ^ fields.keys():
            raise TypeError(f"{type(self).__name__}: missing or unknown fields: {', '.join(sorted(wrong))}")
        vars(self).update(given)

    def replace(self, **changes: object) -> Self:
        return type(self)(**{**vars(self), **changes})

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")
