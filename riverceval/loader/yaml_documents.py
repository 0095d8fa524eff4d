"""Parses YAML as plain data, refusing what is ambiguous or boundless.

The data is built from PyYAML's events. Its own builder reads `no` as false, lets a repeated key win in silence, and
has no bound on aliases.
"""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from riverceval import limits
from riverceval.errors import InputError
from riverceval.loader.documents import repeated_key, tidy, too_deep

_Parser: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def parse_yaml(text: str, file: str | Path, first_line: int = 1) -> Any:
    try:
        builder = _Builder(text, file, first_line)
        document = builder.document()
        return tidy(document) if builder.anchors else document  # aliases nest further than the text shows
    except RecursionError:
        raise too_deep(file) from None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may reach its own limit first
            raise too_deep(file) from None
        raise _syntax_error(text, error, file, first_line) from None
    except yaml.YAMLError as error:
        raise InputError(f"invalid YAML: {str(error).splitlines()[0]}", file=file) from None


class _Builder:
    def __init__(self, text: str, file: str | Path, first_line: int) -> None:
        self.next_event, self.file, self.first_line = _Parser(text).get_event, file, first_line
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


def _syntax_error(text: str, error: yaml.MarkedYAMLError, file: str | Path, first_line: int) -> InputError:
    lines = text.rstrip("\n").split("\n")
    index = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    cause, hint = error.problem, "check the indentation, brackets and quotes"
    if glob := re.search(r"(?:^\s*-\s|:\s|[\[,])\s*((?:\*[*./]|\*$|![^!\s]*[*/]|\{\S*\}[/.*])[^\s\]]*)", lines[index]):
        cause, hint = f"{glob[1].rstrip(',')} is not in quotes", f'put globs in quotes: "{glob[1].rstrip(",")}"'
    elif re.search(r"\[[^'\"]*\*[*./]", lines[index]):
        cause, hint = "a glob is not in quotes", 'put each glob in quotes: ["src/**/*.{ts,js}"]'
    elif "\t" in lines[index]:
        cause, hint = "a tab", "indent with spaces"
    elif "escape" in str(cause):
        hint = "put patterns and Windows paths in single quotes"
    elif "mapping values" in str(cause):
        hint = 'put a value that holds ": " in quotes, and check the indentation'
    return InputError(f"invalid YAML: {cause}", file=file, place=f"line {first_line + index}", hint=hint)
