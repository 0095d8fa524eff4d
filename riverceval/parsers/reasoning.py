"""Takes a model's reasoning out of its reply, so that drafts are not read as the answer."""

import re

from riverceval.parsers.reading import check_count, unreadable

_NAMES = "(?:seed:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)"
_TAG = rf"(?i:<(?P<slash>/?)(?P<name>{_NAMES})(?: [^<>\n]{{0,100}})?>)|\[(?P<bracket_slash>/?)THINK\]"
_ANY_TAG = _TAG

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
_TOKEN = "|".join((_TAG, f"(?P<fence>{_FENCE})", *_QUOTATIONS))
_ANSWER_START = r"\s{0,20}(?:[{\[]|```|NO_ISSUES|[^\s:]{1,300}:[0-9]+)"


def strip_reasoning(text: str) -> str:
    """The text without its <think> blocks and their kin. Raises ReviewerError if it ends before its answer."""
    if ("<" not in text and "THINK]" not in text) or not re.search(_ANY_TAG, text):
        return text
    tokens = re.compile(_TOKEN, re.MULTILINE)
    kept: list[str] = []
    kept_from = at = tags = 0
    in_fence = False
    while token := tokens.search(text, at):
        at = token.end()
        if token["fence"]:
            in_fence = not in_fence
        if in_fence or not re.fullmatch(_ANY_TAG, token[0]):
            continue
        tags += 1
        check_count(tags)
        if not _is_closing(token):
            if _opens_reasoning(token):
                kept.append(text[kept_from : token.start()])
                kept_from = at = _end_of_block(token)
            elif (closing := re.compile(_ANY_TAG).search(text, at, at + 200)) and "\n" not in text[
                at : closing.start()
            ]:
                at = closing.end()  # a sentence that mentions both tags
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
    for tag in re.compile(_ANY_TAG).finditer(text, opening.end()):
        before, after = text[tag.start() - 1], text[tag.end() : tag.end() + 1]
        is_quoted = before == after and before in "`'\""
        if _is_closing(tag) and (tag["name"] or "").lower() == name and not is_quoted:
            return tag.end()
    raise unreadable(f"it breaks off inside its reasoning: {opening[0]} is never closed")
