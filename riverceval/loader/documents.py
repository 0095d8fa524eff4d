"""Parses JSON, YAML and TOML as plain data, refusing what is ambiguous or boundless, and finds the lines of cases."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from riverceval import limits
from riverceval.errors import InputError
from riverceval.text import nfc

_GAP = re.compile(r"[\s,:]*")
_STRING = r'"(?:[^"\\]|\\.)*"'
YamlParser: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# In YAML, " #" starts a comment. But whoever writes "charge #2" in a sentence means the words.
_WORDS_AFTER_A_HASH = re.compile(r" #\S(?:(?! #\s).)*")
_SENTENCE_KEYS = {"context", "description", "finding", "fix", "impact", "instruction", "knownFailure", "message"}
_SENTENCE_KEYS |= {"prompt", "reason", "rubric", "summary"}
_PHRASE_KEYS = {"at", "mustInclude", "mustIncludeAny", "mustMatch", "mustNotInclude", "pattern", "unless", "value"}
_TEXT_KEYS = _SENTENCE_KEYS | _PHRASE_KEYS

ItemLines = dict[int, list[int]]
"""For the `id` of each list in a document, the first line of each of its items."""


class RepeatedKeyError(ValueError):
    pass


def parse_json(text: str, file: str | Path) -> Any:
    if not text.strip():
        raise InputError("the file is empty", file=file, hint="it should hold JSON")
    try:
        return normalize(json.loads(text, object_pairs_hook=unique_keys, parse_constant=str))  # so NaN is no number
    except json.JSONDecodeError as error:
        raise syntax_error(text, error, file) from None
    except RepeatedKeyError:
        key, line = next(_repeated_keys(text))
        raise repeated_key(key, file, line) from None
    except RecursionError:
        raise too_deep(file) from None
    except ValueError:
        raise InputError("holds a number with too many digits", file=file) from None


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` that refuses a repeated key."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise RepeatedKeyError(f'the key "{key}" is repeated')
    return mapping


def normalize(value: Any, depth: int = 0) -> Any:
    """Put text in NFC, which escapes can bypass, and drop what JSON cannot write back. Lists change in place."""
    if isinstance(value, str):
        return value if value.isascii() else nfc(value.encode(errors="replace").decode())
    if not isinstance(value, (dict, list)):
        return None if isinstance(value, float) and not math.isfinite(value) else value
    if depth >= limits.NESTING:
        raise RecursionError
    if isinstance(value, dict) and not "".join(value).isascii():
        value = {normalize(key): item for key, item in value.items()}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if not (item.isascii() if isinstance(item, str) else isinstance(item, int)):  # most need nothing
            value[key] = normalize(item, depth + 1)
    return value


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The mappings in what should be a list of them, but has not been checked."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def refuse_other_version(document: Any, version: int, file: str | Path) -> None:
    written = document.get("formatVersion", version) if isinstance(document, dict) else version
    if str(written).strip().removesuffix(".0") != str(version):
        cause = f"has formatVersion {written}, and this riverceval reads {version}"
        raise InputError(cause, file=file, hint="upgrade riverceval")


def repeated_key(key: object, file: str | Path, line: int) -> InputError:
    return InputError(f'the key "{key}" is repeated', file=file, place=f"line {line}", hint="keep one of the two")


def too_deep(file: str | Path) -> InputError:
    return InputError(f"is past the limit of {limits.NESTING} levels of nesting", file=file, hint="flatten it")


def json_item_lines(text: str, name_key: str, list_key: str = "cases") -> list[int]:
    """The line of each case's name, in valid JSON that is an array of cases or has one under `list_key`."""
    scan = json.JSONDecoder().raw_decode

    def skip_gap(at: int) -> int:
        gap = _GAP.match(text, at)
        return gap.end() if gap else at

    at = skip_gap(0)
    if text[at] == "{":
        key, at = scan(text, skip_gap(at + 1))
        while key != list_key:
            key, at = scan(text, skip_gap(scan(text, skip_gap(at))[1]))
        at = skip_gap(at)
    lines: list[int] = []
    line, counted, quoted_key = 1, 0, f'"{name_key}"'
    start = skip_gap(at + 1)
    while text[start] != "]":
        end = scan(text, start)[1]
        named = max(start, text.find(quoted_key, start, end))
        line += text.count("\n", counted, named)
        lines.append(line)
        counted, start = named, skip_gap(end)
    return lines


def syntax_error(text: str, error: json.JSONDecodeError, file: str | Path) -> InputError:
    """A JSON error in a user's words, with a hint for the usual slips."""
    cause, at = error.msg.removesuffix(" at").removesuffix(" starting"), error.pos
    hint = "check the commas and brackets"
    before, here = text[:at].rstrip(), text[at : at + 7]
    if "trailing comma" in cause or (before.endswith(",") and here.startswith(("]", "}"))):
        cause, at, hint = "a trailing comma", text.rindex(",", 0, at + 1), "remove it"
    elif here.startswith(("//", "/*", "#")):
        cause, hint = "a comment", 'JSON has none; use a key such as "description"'
    elif here.startswith(("'", "“", "”")):
        cause, hint = "the wrong kind of quote", 'use straight double quotes: "'
    elif here in ("<<<<<<<", "=======", ">>>>>>>"):
        cause, hint = "a merge conflict marker", "resolve the conflict"
    elif "escape" in cause:
        hint = "write a backslash as \\\\, or use / in paths"
    line = text.count("\n", 0, at) + 1
    return InputError(f"invalid JSON: {cause}", file=file, place=f"line {line}", hint=hint)


def _repeated_keys(text: str) -> Iterator[tuple[str, int]]:
    """Each repeated key in JSON, with its line."""
    open_objects: list[set[str]] = []
    for token in re.finditer(rf"({_STRING})(\s*:)?|[{{}}]", text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            key = json.loads(token[1])
            if key in open_objects[-1]:
                yield key, text.count("\n", 0, token.start()) + 1
            open_objects[-1].add(key)


def parse_yaml(text: str, file: str | Path, first_line: int = 1) -> Any:
    """`first_line` is where the text starts in its file."""
    return parse_yaml_with_lines(text, file, first_line)[0]


def parse_yaml_with_lines(text: str, file: str | Path, first_line: int = 1) -> tuple[Any, ItemLines]:
    try:
        builder = _YamlBuilder(text, file, first_line)
        document = builder.document()
        if builder.anchors:
            document = normalize(document)  # aliases nest further than the text shows
        return document, builder.item_lines
    except RecursionError:
        raise too_deep(file) from None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may reach its own limit first
            raise too_deep(file) from None
        raise _yaml_syntax_error(text, error, file, first_line) from None
    except yaml.YAMLError as error:
        raise InputError(f"invalid YAML: {str(error).splitlines()[0]}", file=file) from None


def _yaml_syntax_error(text: str, error: yaml.MarkedYAMLError, file: str | Path, first_line: int) -> InputError:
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


class _YamlBuilder:
    """Builds plain data from PyYAML's events.

    PyYAML's own builder reads `no` as false, lets a repeated key win in silence, and has no bound on aliases.
    """

    def __init__(self, text: str, file: str | Path, first_line: int) -> None:
        self.next_event, self.file, self.first_line = YamlParser(text).get_event, file, first_line
        self.text = text
        self.item_lines: ItemLines = {}
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0
        self.most = max(limits.YAML_VALUES, len(text))  # only aliases give more values than characters

    def document(self) -> Any:
        found = None
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (value := self.value(event, 0)) is not None:
                if found is not None:
                    raise _yaml_error("a second document", event)
                found = value
        return found

    def value(self, event: Any, depth: int, key: str = "") -> Any:
        """`key` is that of the value, or of the list that it is in."""
        kind, size_before = type(event), self.size
        if kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                raise _yaml_error(f"*{event.anchor} names no earlier anchor", event)
            value, size = self.anchors[event.anchor]
            self.size += size
        elif event.tag and event.tag != "tag:yaml.org,2002:str":
            raise _yaml_error(f"the tag {event.tag} means nothing here", event)
        elif kind is yaml.ScalarEvent:
            if event.implicit[0]:
                value = _unquoted_value(self.uncut(event, key) if key in _TEXT_KEYS else event.value)
            else:
                value = normalize(event.value)
        elif depth >= limits.NESTING:
            raise too_deep(self.file)
        else:
            value = self.mapping(depth + 1) if kind is yaml.MappingStartEvent else self.sequence(depth + 1, key)
        self.size += 1
        if self.size > self.most:
            cause = f"is past the limit of {self.most:,} values once its aliases are expanded"
            raise InputError(cause, file=self.file, hint="use fewer aliases")
        if event.anchor and kind is not yaml.AliasEvent:
            self.anchors[event.anchor] = value, self.size - size_before
        return value

    def uncut(self, event: Any, key: str) -> str:
        """The text of a value without quotes. A phrase to search for is refused, since either reading may be meant."""
        text: str = event.value
        if not (text and (rest := _WORDS_AFTER_A_HASH.match(self.text, event.end_mark.index))):
            return text
        if key in _SENTENCE_KEYS:
            return text + rest[0].rstrip()
        place = f"line {self.first_line + event.end_mark.line}"
        hint = "put the whole value in quotes, or a space after the # of a comment"
        raise InputError(f'"{key}" would be cut at "{rest[0].split()[0]}"', file=self.file, place=place, hint=hint)

    def sequence(self, depth: int, key: str) -> list[Any]:
        items, lines = [], []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            items.append(self.value(event, depth, key))
            lines.append(self.first_line + event.start_mark.line)
        self.item_lines[id(items)] = lines
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := self.next_event()) is not yaml.MappingEndEvent:
            key = str(self.value(event, depth))
            if key in mapping:
                raise repeated_key(key, self.file, self.first_line + event.start_mark.line)
            mapping[key] = self.value(self.next_event(), depth, key)
        merged = mapping.get("<<")
        for other in merged if isinstance(merged, list) else [merged]:
            if isinstance(other, dict):
                mapping = {**other, **mapping}
                mapping.pop("<<", None)
        return mapping


@lru_cache(maxsize=2**10)  # most are keys
def _unquoted_value(text: str) -> Any:
    """`no`, `on`, `1.10`, `007` and dates stay the text that they look like."""
    if _INTEGER.fullmatch(text):
        return int(text)
    return _CONSTANTS.get(text.lower(), text)


def _yaml_error(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def parse_toml(text: str, file: str) -> dict[str, Any]:
    import tomllib  # slow to load, and many projects have no settings

    try:
        values: dict[str, Any] = normalize(tomllib.loads(text + "\n"))
    except RecursionError:
        raise too_deep(file) from None
    except ValueError as error:
        cause, _, where = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", where)
        hint = (
            "put Windows paths in single quotes"
            if "'\\'" in cause or "hex" in cause
            else "check its quotes, commas and brackets"
        )
        if line and ("overwrite" in cause or "twice" in cause):
            key = text.split("\n")[int(line[1]) - 1].partition("=")[0].strip()
            cause, hint = f'the key "{key}" is repeated', "keep one of the two"
        raise InputError(f"invalid TOML: {cause}", file=file, place=line[0] if line else "", hint=hint) from None
    return values
