"""Parses JSON, refusing what is ambiguous, and finds places in it."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.text import nfc

_GAP = re.compile(r"[\s,:]*")
_STRING = r'"(?:[^"\\]|\\.)*"'
_NEEDS_NOTHING = {int, bool, type(None)}


class RepeatedKeyError(ValueError):
    pass


def parse_json(text: str, file: str | Path) -> Any:
    if not text.strip():
        raise InputError("the file is empty", file=file, hint="it should hold JSON")
    try:
        return tidy(json.loads(text, object_pairs_hook=unique_keys, parse_constant=str))  # so NaN is no number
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
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise RepeatedKeyError(f'the key "{key}" is repeated')
    return mapping


def tidy(value: Any, depth: int = 0) -> Any:
    """The value with its text in NFC, which escapes can bypass, and with nothing that JSON cannot write back."""
    kind = type(value)
    if kind is str:
        return value if value.isascii() else _tidy_text(value)
    if kind is not dict and kind is not list:
        return None if kind is float and not math.isfinite(value) else value
    if depth >= limits.NESTING:
        raise RecursionError
    for key, item in value.items() if kind is dict else enumerate(value):
        if type(item) is str:
            if not item.isascii():
                value[key] = _tidy_text(item)
        elif type(item) not in _NEEDS_NOTHING:
            value[key] = tidy(item, depth + 1)
    return value


def _tidy_text(text: str) -> str:
    return nfc(text.encode(errors="replace").decode())


def refuse_other_version(document: Any, version: int, file: str | Path) -> None:
    written = document.get("formatVersion", version) if isinstance(document, dict) else version
    if str(written).strip().removesuffix(".0") != str(version):
        cause = f"has formatVersion {written}, and this riverceval reads {version}"
        raise InputError(cause, file=file, hint="upgrade riverceval")


def repeated_key(key: object, file: str | Path, line: int) -> InputError:
    return InputError(f'the key "{key}" is repeated', file=file, place=f"line {line}", hint="keep one of the two")


def too_deep(file: str | Path) -> InputError:
    return InputError(f"is past the limit of {limits.NESTING} levels of nesting", file=file, hint="flatten it")


def case_lines(text: str, name_key: str, count: int) -> list[int]:
    """The line of each case's name, in valid JSON that is an array of cases or has one under "cases"."""
    if len(between_names := text.split(f'"{name_key}"')) == count + 1:  # as is usual, nothing else has that key
        return list(accumulate((piece.count("\n") for piece in between_names[:-1]), initial=1))[1:]
    scan = json.JSONDecoder().raw_decode

    def skip_gap(at: int) -> int:
        gap = _GAP.match(text, at)
        return gap.end() if gap else at

    at = skip_gap(0)
    if text[at] == "{":
        key, at = scan(text, skip_gap(at + 1))
        while key != "cases":
            key, at = scan(text, skip_gap(scan(text, skip_gap(at))[1]))
        at = skip_gap(at)
    lines: list[int] = []
    line, counted = 1, 0
    while text[start := skip_gap(at + (not lines))] != "]":
        at = scan(text, start)[1]
        named = max(start, text.find(f'"{name_key}"', start, at))
        line += text.count("\n", counted, named)
        counted = named
        lines.append(line)
    return lines


def syntax_error(text: str, error: json.JSONDecodeError, file: str | Path) -> InputError:
    cause, at, hint = (
        error.msg.removesuffix(" at").removesuffix(" starting"),
        error.pos,
        "check the commas and brackets",
    )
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
