"""Finds the JSON in output that may also hold prose, log lines and Markdown."""

import json
import re
from collections.abc import Callable
from typing import Any

from riverceval.loader.documents import syntax_error, tidy, unique_keys
from riverceval.parsers.fields import check_count, unreadable
from riverceval.parsers.json_repair import repair

# `[INFO] …` and `[1/3] …` start log lines, not arrays.
_LOOKS_LIKE_JSON = r"""(?=\{\s*+["'}]|\[\s*+[\[{\]"]|[{\[]\s*+\Z)"""
_START = re.compile(rf"(?:\A\s*+|^|: (?=\{{\s*.findings)){_LOOKS_LIKE_JSON}", re.MULTILINE)
_NEXT = re.compile(rf"\s*+{_LOOKS_LIKE_JSON}")
_FENCE = re.compile(r"(?:^[ \t]*+|(?<=[.:] ))(```++|~~~++)[ \t]*+(\w*+)[ \t]*+(?:\n|(?=[{\[]))", re.MULTILINE)
_CLOSING_FENCE = re.compile(r"(?<![`~])[`~]{3,}+[ \t]*+$", re.MULTILINE)
_KEY_OF_A_REVIEW = re.compile(
    r'"(?:findings|issues|comments|diagnostics|runs|file|path|result|ok|error|status|review_?[cC]ompleted?)"'
)
_KEY_OF_A_FINDING = re.compile(
    r'"(?:\w{0,20}file(?:_?path|_?name)?|\w{0,20}location|severity|priority|comment|issue|finding|problem)"\s*+:',
    re.IGNORECASE,
)
_MOST_REPAIRS = 200  # each error that the decoder raises costs a pass over the text


def json_values(text: str, warn: Callable[[str], None] | None = None) -> list[Any]:
    """Each JSON value that starts a line or follows another. One that breaks off is an error, not a shorter review.

    With `warn`, trailing commas and lone backslashes are repaired, and it is told so.
    """
    values, at, repairs = [], 0, 0
    while start := _NEXT.match(text, at) or _START.search(text, at):
        try:
            value, at = _DECODER.raw_decode(text, start.end())
        except json.JSONDecodeError as error:
            repairs += 1
            repaired = _repaired(text, start.end(), warn) if warn and repairs <= _MOST_REPAIRS else None
            if repaired is None:
                raise unreadable(syntax_error(text, error, "").headline) from None
            value, at = repaired
        except ValueError as error:
            raise unreadable(str(error)[:80]) from None
        values.append(tidy(value))
        check_count(len(values))
    return values


def starts_with_json(text: str) -> bool:
    return _NEXT.match(text) is not None


def without_fences(text: str) -> str:
    """For an answer that is no review: the JSON in each fence then starts a line."""
    return text if starts_with_json(text) else _FENCE.sub("\n", text)


def fenced_blocks(text: str) -> tuple[list[str], str]:
    """The Markdown fences that may hold a JSON review, and the text outside all fences."""
    if starts_with_json(text):
        return [], text
    blocks, prose, at = [], [], 0
    while opening := _FENCE.search(text, at):
        prose.append(text[at : opening.start()])
        closing = next((each for each in _CLOSING_FENCE.finditer(text, opening.end()) if opening[1] in each[0]), None)
        block = text[opening.end() : closing.start() if closing else None]
        at = closing.end() if closing else len(text)
        is_json = opening[2].lower() in ("", "json", "jsonc", "jsonl", "sarif") and starts_with_json(block)
        if is_json and _may_be_a_review(block):
            blocks.append(block)
            check_count(len(blocks))
        elif is_json and not closing:
            json_values(block)  # raises if it broke off before the keys that would show it to be a review
    return blocks, "".join([*prose, text[at:]])


def _may_be_a_review(block: str) -> bool:
    """False for quoted code, such as the package.json that a finding is about."""
    if _KEY_OF_A_REVIEW.search(block) or re.fullmatch(r"\s*+\[\s*+\]\s*+", block):
        return True
    return block.lstrip().startswith("[") and _KEY_OF_A_FINDING.search(block) is not None


def _repaired(text: str, start: int, warn: Callable[[str], None]) -> tuple[Any, int] | None:
    mended = repair(text, start)
    if mended is None:
        return None
    try:
        value = _DECODER.decode(mended.text)
    except ValueError:
        return None
    for slip in mended.slips:
        warn(f"its JSON has {slip}, which was repaired")
    return value, mended.end


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    # Codex gives each of its web searches two ids.
    return mapping if len(mapping) == len(pairs) or mapping.get("type") == "web_search" else unique_keys(pairs)


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=str, strict=False)
