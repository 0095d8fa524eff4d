"""The classes of `core` as JSON, and back. Fields go by name, so a run still opens after a class gains or loses one.

A tuple is a list. Anything else that JSON lacks is an object with one key, which says what it is.
"""

import json
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any

from riverceval import model as core
from riverceval.model.record import Json, Record
from riverceval.model.saved_run import CaseScore

Shapes = dict[str, list[str]]
"""The fields of each class, in the order in which their values are written."""

_PLAIN = frozenset((str, int, float, bool, type(None)))


class _List(list[Any]):
    """One that was a list, and so must not become a tuple."""


_READERS: dict[str, Callable[[Any], object]] = {
    "list": _List,
    "set": frozenset,
    "on demand": lambda values: lambda: values[0],
    "map": lambda items: dict(zip(items[::2], items[1::2], strict=True)),
    "path": lambda parts: Path(*parts),
}


dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Writer:
    def __init__(self, special: Mapping[type, Callable[[Any], object]]) -> None:
        """`special` writes the values of some types in a way of its own."""
        self.shapes: Shapes = {}
        self._special = special

    def write(self, value: Any) -> object:
        return self._special.get(type(value), self.as_usual)(value)

    def as_usual(self, value: Any) -> object:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is tuple:
            return self._each(value)
        if isinstance(value, tuple | Record):
            if kind.__name__ not in self.shapes:
                self.shapes[kind.__name__] = _fields(kind)
            values = value if isinstance(value, tuple) else (getattr(value, name) for name in _fields(kind))
            return {kind.__name__: self._each(values)}
        if isinstance(value, Mapping):
            return {"map": self._each([each for item in value.items() for each in item])}
        if isinstance(value, PurePath):
            return {"path": [str(value)]}
        if isinstance(value, set | frozenset):
            return {"set": self._each(sorted(value))}
        if isinstance(value, list):
            return {"list": self._each(value)}
        if callable(value):  # a field that is worked out on demand
            return {"on demand": self._each([value()])}
        raise TypeError(f"a {kind.__name__} cannot be stored")

    def _each(self, values: Any) -> list[object]:
        return [value if type(value) in _PLAIN else self.write(value) for value in values]


def read(text: str, shapes: Shapes, special: Mapping[str, Callable[[Any], object]]) -> Any:
    """It makes nothing but the data classes of `core`, whatever the text says."""
    readers = {**_READERS, **{name: _maker(_classes()[name], fields) for name, fields in shapes.items()}, **special}

    def build(written: Json) -> object:
        ((kind, values),) = written.items()
        return readers[kind](_tuples(values))

    return _tuples([json.loads(text, object_hook=build)])[0]


def _tuples(values: list[Any]) -> tuple[Any, ...]:
    return tuple([_tuples(value) if type(value) is list else value for value in values])


def _maker(kind: type, written: list[str]) -> Callable[[Any], object]:
    known = _fields(kind)
    if written == known and issubclass(kind, tuple):
        return lambda values: kind(*values)
    return lambda values: kind(**{name: value for name, value in zip(written, values, strict=True) if name in known})


def _fields(kind: type) -> list[str]:
    return list(getattr(kind, "_fields", None) or getattr(kind, "__struct_fields__", ()))


@cache
def _classes() -> dict[str, type]:
    import pkgutil  # slow to load, and saving does without it

    modules = [import_module(each.name) for each in pkgutil.iter_modules(core.__path__, f"{core.__name__}.")]
    return {
        name: kind
        for module in modules
        for name, kind in vars(module).items()
        if isinstance(kind, type) and issubclass(kind, tuple | Record) and kind.__module__ == module.__name__
    } | {"Record": CaseScore}
