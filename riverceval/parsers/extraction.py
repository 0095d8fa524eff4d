"""Takes the answer out of what a model wrote around it: its reasoning, prose, log lines and Markdown."""

import json
import re
from collections.abc import Callable
from typing import Any

from riverceval.fences import split_loose_blocks, without_opening_fences
from riverceval.loader.documents import normalize, syntax_error, unique_keys
from riverceval.parsers.reading import check_count, unreadable

# `[INFO] …` and `[1/3] …` start log lines, not arrays.
_LOOKS_LIKE_JSON = r"""(?=\{\s*+["'}]|\[\s*+[\[{\]"]|[{\[]\s*+\Z)"""
_START = rf"(?m)(?:\A\s*+|^|: (?=\{{\s*.findings)){_LOOKS_LIKE_JSON}"
_START_AFTER_WORDS = rf"(?m)(?:\A\s*+|^|[.:!][*_]*+[ \t]++|`){_LOOKS_LIKE_JSON}"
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

_REASONING_TAGS = "(?:seed:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)"
_TAG = rf"(?i:<(?P<slash>/?)(?P<name>{_REASONING_TAGS})(?: [^<>\n]{{0,100}})?>)|\[(?P<bracket_slash>/?)THINK\]"

_LABEL = r"[ \t*_-]{0,12}(?:Finding|Evidence|Impact|Fix|Severity|Confidence)[*_]{0,2}:"
_TEXT_FINDING = r"(?:[^\s:\"{<][^:\n\"{<]{0,300}:[0-9][0-9:-]{0,30}[`*]{0,3}:(?![0-9])|- \[P[0-9]\] )"
# Where a tag is only quoted.
_QUOTATIONS = (
    # a JSON string, even one that breaks off
    r'[:\[,]\s*+"(?:[^"\\]++|\\[\s\S]?)*+(?:"(?=\s*+(?:[,}\]]|\Z))|\Z)',
    # a finding or a label, with the paragraph that its colon leads to, or else its indented lines
    rf"^(?:{_TEXT_FINDING}|{_LABEL}).*+(?:(?:(?<=:)|(?<=:\*\*))(?:\n.++)*+|(?:\n[ \t].*+)*+)",
    r"`[^`\n]{1,200}+`",
)
_FENCE = r"^[ \t]*+(?:```|~~~)[`~]*+|(?<!`)```++(?=[ \t]*+(?:\w*+\n|\Z))"
_REASONING_TOKEN = "|".join((_TAG, f"(?P<fence>{_FENCE})", *_QUOTATIONS))
_ANSWER_START = r"\s{0,20}(?:[{\[]|```|NO_ISSUES|[^\s:]{1,300}:[0-9]+)"


def json_values(text: str, warn: Callable[[str], None] | None = None, *, after_words: bool = False) -> list[Any]:
    """Each JSON value that starts a line or follows another. One that breaks off is an error, not a shorter review.

    With `warn`, trailing commas and lone backslashes are repaired, and it is told so.
    With `after_words`, a value may also follow a colon, a sentence or a backtick.
    """
    next_value, line_start = re.compile(_NEXT), re.compile(_START_AFTER_WORDS if after_words else _START)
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
    """The array or object at `start` and its end, if its only mistakes are trailing commas and lone backslashes."""
    pieces: list[str] = []
    mistakes: set[str] = set()
    depth, copied = 0, start
    for token in re.compile(_JSON_TOKEN).finditer(text, start):
        kind = token.lastgroup
        if kind in ("opening", "closing"):
            depth += 1 if kind == "opening" else -1
            if depth == 0:
                break
        elif kind == "comma" or not re.fullmatch(_VALID_STRING, token[0]):
            mistakes.add("a trailing comma" if kind == "comma" else "a lone backslash")
            pieces += [text[copied : token.start()], "" if kind == "comma" else _escape_lone_backslashes(token[0])]
            copied = token.end()
    else:
        return None  # it breaks off, and nothing is ever closed or completed
    try:
        value = _DECODER.decode("".join(pieces) + text[copied : token.end()])
    except ValueError:
        return None
    for mistake in sorted(mistakes):
        warn(f"its JSON has {mistake}, which was repaired")
    return value, token.end()


def _escape_lone_backslashes(string: str) -> str:
    backslash = _BACKSLASH_IN_TEXT if " " in string else _BACKSLASH_IN_A_WORD
    return re.sub(backslash, lambda found: found[1] or "\\\\", string)


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    # Codex gives each of its web searches two ids.
    return mapping if len(mapping) == len(pairs) or mapping.get("type") == "web_search" else unique_keys(pairs)


_DECODER = json.JSONDecoder(object_pairs_hook=_object_with_unique_keys, parse_constant=str, strict=False)


def strip_reasoning(text: str) -> str:
    """The text without its <think> blocks and their kin. Raises ReviewerError if it ends before its answer."""
    if not re.search(_TAG, text):
        return text
    tokens = re.compile(_REASONING_TOKEN, re.MULTILINE)
    kept: list[str] = []
    kept_from = at = tags = 0
    in_fence = False
    while token := tokens.search(text, at):
        at = token.end()
        if token["fence"]:
            in_fence = not in_fence
        if in_fence or not re.fullmatch(_TAG, token[0]):
            continue
        tags += 1
        check_count(tags)
        if not _is_closing(token):
            if _opens_reasoning(token):
                kept.append(text[kept_from : token.start()])
                kept_from = at = _end_of_block(token)
            elif closing := re.search(_TAG, text[at : at + 200].partition("\n")[0]):
                at += closing.end()  # a sentence that mentions both tags
        elif _closes_reasoning(token):
            # Some chat templates put the opening tag in the prompt, so all that came before was reasoning.
            is_stray = bool(kept) and not re.compile(r"\s*+\S").match(text, at)
            kept = [*kept, text[kept_from : token.start()]] if is_stray else []
            kept_from = at
    answer = "\n".join(part.lstrip(" \t") for part in (*kept, text[kept_from:]))
    if not answer.strip():
        raise unreadable("it holds reasoning, and no answer")
    return answer


def _is_closing(tag: re.Match[str]) -> bool:
    return bool(tag["slash"] or tag["bracket_slash"])


def _around(tag: re.Match[str]) -> tuple[str, str]:
    """The nearest text before the tag on its line, and after it."""
    before = tag.string[max(tag.start() - 40, 0) : tag.start()].rpartition("\n")[2]
    return before, tag.string[tag.end() : tag.end() + 400]


def _opens_reasoning(tag: re.Match[str]) -> bool:
    """False for a tag in the middle of a sentence."""
    before, after = _around(tag)
    return not before.strip() or before.rstrip().endswith((":", ".", "]", "}", ">")) or after.startswith("\n")


def _closes_reasoning(tag: re.Match[str]) -> bool:
    """False for a tag in the middle of a sentence, or of a finding."""
    before, after = _around(tag)
    if re.match(r"\s*" + _LABEL, after) or before.strip() in ("+", "-", ">"):
        return False
    if not before.strip() or re.match(_ANSWER_START, after):
        return True
    sentence_goes_on = re.match(r" ?[a-z,.;)'\"]", after)
    return not sentence_goes_on and not re.search(r"[\w,:] $", before)


def _end_of_block(opening: re.Match[str]) -> int:
    text, name = opening.string, (opening["name"] or "").lower()
    for tag in re.compile(_TAG).finditer(text, opening.end()):
        before, after = text[tag.start() - 1], text[tag.end() : tag.end() + 1]
        is_quoted = before == after and before in "`'\""
        if _is_closing(tag) and (tag["name"] or "").lower() == name and not is_quoted:
            return tag.end()
    raise unreadable(f"it breaks off inside its reasoning: {opening[0]} is never closed")
