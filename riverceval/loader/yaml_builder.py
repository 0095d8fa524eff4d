"""Builds plain data from PyYAML's events.

PyYAML's own builder reads `no` as false, lets a repeated key win in silence, and has no bound on aliases.
"""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from riverceval import limits
from riverceval.errors import InputError
from riverceval.loader.documents import repeated_key, tidy, too_deep

Parser: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Builder:
    def __init__(self, text: str, file: str | Path, first_line: int) -> None:
        self.next_event, self.file, self.first_line = Parser(text).get_event, file, first_line
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0
        self.most = max(limits.YAML_VALUES, len(text))  # only aliases give more values than characters

    def document(self) -> Any:
        found = None
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (value := self.value(event, 0)) is not None:
                if found is not None:
                    raise _refusal("a second document", event)
                found = value
        return found

    def value(self, event: Any, depth: int) -> Any:
        kind, size_before = type(event), self.size
        if kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                raise _refusal(f"*{event.anchor} names no earlier anchor", event)
            value, size = self.anchors[event.anchor]
            self.size += size
        elif event.tag and event.tag != "tag:yaml.org,2002:str":
            raise _refusal(f"the tag {event.tag} means nothing here", event)
        elif kind is yaml.ScalarEvent:
            value = _plain(event.value) if event.implicit[0] else tidy(event.value)
        elif depth >= limits.NESTING:
            raise too_deep(self.file)
        else:
            value = self.mapping(depth + 1) if kind is yaml.MappingStartEvent else self.sequence(depth + 1)
        self.size += 1
        if self.size > self.most:
            cause = f"is past the limit of {self.most:,} values once its aliases are expanded"
            raise InputError(cause, file=self.file, hint="use fewer aliases")
        if event.anchor and kind is not yaml.AliasEvent:
            self.anchors[event.anchor] = value, self.size - size_before
        return value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            items.append(self.value(event, depth))
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := self.next_event()) is not yaml.MappingEndEvent:
            key = str(self.value(event, depth))
            if key in mapping:
                raise repeated_key(key, self.file, self.first_line + event.start_mark.line)
            mapping[key] = self.value(self.next_event(), depth)
        merged = mapping.get("<<")
        for other in merged if isinstance(merged, list) else [merged]:
            if isinstance(other, dict):
                mapping = {**other, **mapping}
                mapping.pop("<<", None)
        return mapping


@lru_cache(maxsize=2**10)  # skills share their keys and most of their words
def _plain(text: str) -> Any:
    """A value without quotes. `no`, `on`, `1.10`, `007` and dates stay the text that they look like."""
    if _INTEGER.fullmatch(text):
        return int(text)
    return _CONSTANTS.get(text.lower(), text) if len(text) <= len("false") else text


def _refusal(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
