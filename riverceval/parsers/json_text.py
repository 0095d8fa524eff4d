"""Finds the JSON in output that may also hold prose, log lines and Markdown."""

import json
import re
from collections.abc import Callable
from typing import Any

from riverceval.fences import split_loose_blocks, without_opening_fences
from riverceval.loader.documents import normalize, syntax_error, unique_keys
from riverceval.model.record import Record
from riverceval.parsers.reading import check_count, unreadable

# `[INFO] …` and `[1/3] …` start log lines, not arrays.
_LOOKS_LIKE_JSON = r"""(?=\{\s*+["'}]|\[\s*+[\[{\]"]|[{\[]\s*+\Z)"""
_START = rf"(?m)(?:\A\s*+|^|: (?=\{{\s*.findings)){_LOOKS_LIKE_JSON}"
_NEXT = rf"\s*+{_LOOKS_LIKE_JSON}"
_JSON_LANGUAGES = ("", "json", "jsonc", "jsonl", "sarif")
_KEY_OF_A_REVIEW = (
    r'"(?:findings|issues|comments|diagnostics|runs|file|path|result|ok|error|status|review_?[cC]ompleted?)"'
)
_KEY_OF_A_FINDING = (
    r'(?i)"(?:\w{0,20}file(?:_?path|_?name)?|\w{0,20}location|severity|priority|comment|issue|finding|problem)"\s*+:'
)
_MOST_REPAIRS = 200  # each error that the decoder raises costs a pass over the text

_JSON_TOKEN = (
    r'(?s)(?P<string>"(?:[^"\\]++|\\.)*+(?:"|\\?\Z))'
    r"|(?P<opening>[\[{](?:\s*+,)?)"  # a comma that follows nothing is no trailing comma: something was lost
    r"|(?P<closing>[\]}])"
    r"|(?P<comma>,(?=\s*+[\]}]))"
)
_VALID_ESCAPE = r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})'
_VALID_STRING = rf"(?:[^\\]++|{_VALID_ESCAPE})*+"
# A writer who forgets to escape means a regex's \b rather than a backspace, and in a path \n starts a name.
_BACKSLASH_IN_TEXT = r'(\\(?:["\\/nrt]|u[0-9a-fA-F]{4}))|\\'
_BACKSLASH_IN_A_WORD = r'(\\["\\/])|\\'


def json_values(text: str, warn: Callable[[str], None] | None = None) -> list[Any]:
    """Each JSON value that starts a line or follows another. One that breaks off is an error, not a shorter review.

    With `warn`, trailing commas and lone backslashes are repaired, and it is told so.
    """
    next_value, line_start = re.compile(_NEXT), re.compile(_START)
    values, at, repairs = [], 0, 0
    while start := next_value.match(text, at) or line_start.search(text, at):
        try:
            value, at = _DECODER.raw_decode(text, start.end())
        except json.JSONDecodeError as error:
            repairs += 1
            repaired = _decode_repaired(text, start.end(), warn) if warn and repairs <= _MOST_REPAIRS else None
            if repaired is None:
                raise unreadable(syntax_error(text, error, "").headline) from None
            value, at = repaired
        except ValueError as error:
            raise unreadable(str(error)[:80]) from None
        values.append(normalize(value))
        check_count(len(values))
    return values


def starts_with_json(text: str) -> bool:
    return re.match(_NEXT, text) is not None


def without_fences(text: str) -> str:
    """Prepares any answer in Markdown for `json_values`: the JSON in each fence then starts a line."""
    return text if starts_with_json(text) else without_opening_fences(text)


def split_json_blocks(text: str) -> tuple[list[str], str]:
    """The code blocks that may hold a JSON review, and the text outside all code blocks."""
    if starts_with_json(text):
        return [], text
    blocks, prose = [], []
    for block in split_loose_blocks(text):
        if block.code is None:
            prose.append(block.text)
        elif block.language in _JSON_LANGUAGES and starts_with_json(block.code):
            if _may_be_a_review(block.code):
                blocks.append(block.code)
                check_count(len(blocks))
            elif not block.is_closed:
                json_values(block.code)  # raises if it broke off before the keys that would show it to be a review
    return blocks, "".join(prose)


def _may_be_a_review(block: str) -> bool:
    """False for quoted code, such as the package.json that a finding is about."""
    if re.search(_KEY_OF_A_REVIEW, block) or re.fullmatch(r"\s*+\[\s*+\]\s*+", block):
        return True
    return block.lstrip().startswith("[") and re.search(_KEY_OF_A_FINDING, block) is not None


def _decode_repaired(text: str, start: int, warn: Callable[[str], None]) -> tuple[Any, int] | None:
    """The value at `start` and its end, if its only mistakes are trailing commas and lone backslashes."""
    repair = _repair(text, start)
    if repair is None:
        return None
    try:
        value = _DECODER.decode(repair.text)
    except ValueError:
        return None
    for mistake in repair.mistakes:
        warn(f"its JSON has {mistake}, which was repaired")
    return value, repair.end


class _Repair(Record):
    text: str
    end: int
    """Where the value ends in the original."""
    mistakes: tuple[str, ...]


def _repair(text: str, start: int) -> _Repair | None:
    """The array or object at `start`, repaired. None if it breaks off: nothing is ever closed or completed."""
    pieces: list[str] = []
    mistakes: set[str] = set()
    depth, copied = 0, start
    for token in re.compile(_JSON_TOKEN).finditer(text, start):
        kind = token.lastgroup
        if kind == "opening":
            depth += 1
        elif kind == "closing":
            depth -= 1
            if depth == 0:
                return _Repair("".join([*pieces, text[copied : token.end()]]), token.end(), tuple(sorted(mistakes)))
        elif kind == "comma" or not re.fullmatch(_VALID_STRING, token[0]):
            mistakes.add("a trailing comma" if kind == "comma" else "a lone backslash")
            pieces += [text[copied : token.start()], "" if kind == "comma" else _escape_lone_backslashes(token[0])]
            copied = token.end()
    return None


def _escape_lone_backslashes(string: str) -> str:
    backslash = _BACKSLASH_IN_TEXT if " " in string else _BACKSLASH_IN_A_WORD
    return re.sub(backslash, lambda found: found[1] or "\\\\", string)


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    # Codex gives each of its web searches two ids.
    return mapping if len(mapping) == len(pairs) or mapping.get("type") == "web_search" else unique_keys(pairs)


_DECODER = json.JSONDecoder(object_pairs_hook=_object_with_unique_keys, parse_constant=str, strict=False)
