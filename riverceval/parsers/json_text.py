"""Finds the JSON in output that may also hold prose, log lines and Markdown."""

import json
import re
from typing import Any

from riverceval.loader.documents import syntax_error, tidy, unique_keys
from riverceval.parsers.fields import check_count, unreadable

# `[INFO] …` and `[1/3] …` start log lines, not arrays.
_LOOKS_LIKE_JSON = r"""(?=\{\s*["'}]|\[\s*[\[{\]"]|[{\[]\s*\Z)"""
_START = re.compile(rf"(?:\A\s*|^|: (?=\{{\s*.findings)){_LOOKS_LIKE_JSON}", re.MULTILINE)
_NEXT = re.compile(rf"\s*{_LOOKS_LIKE_JSON}")
_FENCE = re.compile(r"(?:^[ \t]*|(?<=[.:] ))(```+|~~~+)[ \t]*(\w*)[ \t]*(?:\n|(?=[{\[]))", re.MULTILINE)


def json_values(text: str) -> list[Any]:
    """Each JSON value that starts a line or follows another. One that breaks off is an error, not a shorter review."""
    decode = json.JSONDecoder(object_pairs_hook=unique_keys, parse_constant=str, strict=False).raw_decode
    values, at = [], 0
    while start := _NEXT.match(text, at) or _START.search(text, at):
        try:
            value, at = decode(text, start.end())
        except json.JSONDecodeError as error:
            raise unreadable(syntax_error(text, error, "").headline) from None
        except ValueError as error:
            raise unreadable(str(error)[:80]) from None
        values.append(tidy(value))
        check_count(len(values))
    return values


def fenced_blocks(text: str) -> tuple[list[str], str]:
    """The Markdown fences that may hold a JSON review, and the text outside all fences."""
    if _NEXT.match(text):
        return [], text
    blocks, prose, at = [], [], 0
    while opening := _FENCE.search(text, at):
        prose.append(text[at : opening.start()])
        closing = re.compile(re.escape(opening[1]) + r"[`~]*[ \t]*$", re.MULTILINE).search(text, opening.end())
        block, at = (
            (text[opening.end() : closing.start()], closing.end()) if closing else (text[opening.end() :], len(text))
        )
        if opening[2].lower() in ("", "json", "jsonc", "jsonl", "sarif") and _may_be_a_review(block):
            blocks.append(block)
    return blocks, "".join([*prose, text[at:]])


def _may_be_a_review(block: str) -> bool:
    """False for quoted code, such as the package.json that a finding is about."""
    keys = r'"(?:findings|issues|comments|diagnostics|runs|file|path|result|ok|error|status)"'
    return bool(_NEXT.match(block)) and bool(re.search(keys, block) or re.fullmatch(r"\s*\[\s*\]\s*", block))
