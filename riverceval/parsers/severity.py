"""Reads a severity from a field, a label, or a badge at the head of a text."""

import re
from collections.abc import Callable, Iterator, Sequence

from riverceval.model.finding import SEVERITY_WORDS, severity_of
from riverceval.text import clip

_HEAD_CHARACTERS = 400
_HTML = re.compile(r"<!--.*?-->|</?[a-z]+>")
_LIST_MARK = re.compile(r"\A[#>\- \t]*+(?:\d{1,3}[.)] )?")
_SHORTCODE = re.compile(r"(?<!\w):[a-z_]{3,30}:")  # such as :red_circle:
_STATED_WORD = re.compile(r"[^a-z0-9]*+(?:(?:severity|priority)[^a-z0-9]++)?([a-z0-9]+)")
_OWN_LINE_LABEL = re.compile(
    r"^(?! )[^\w\n]{0,12}_{0,2}(?:severity|priority)[*_]{0,2} ?:(.+)", re.IGNORECASE | re.MULTILINE
)

_EMOJI = "[\u2100-\u2bff\U0001f000-\U0001faff\ufe0f\u200d]"
_COLOURED_DOT = "[🔴🟠🟡🟢🔵🟣⚪🟥🟧🟨🟩🟦]"
# "None" starts too many sentences about code to be a badge.
_WORDS = "|".join(word for word in SEVERITY_WORDS if word != "none")
_LEVEL = rf"(?P<word>{_WORDS}|p[0-9])(?:[ -](?:severity|priority|risk|issue|bug|badge))?"
_STOP = r" ?(?::|[-–—|] |$)"
_BADGES = (
    rf"[*_]*!\[(?:\w+-)?{_LEVEL}\]",  # ![P1 Badge](…)
    rf"[*_`]*(?:\[[\w -]+\] ?){{0,2}}[\[(【](?:{_EMOJI}| )*{_LEVEL}(?:[\])】](?!\()|[,/|:] ?\w)",  # [P1], but no link
    rf"[*_]+(?:{_EMOJI}| )*{_LEVEL}(?:[*_]+(?![\w-])|{_STOP})",  # **High**
    rf"(?!(?-i:Error|Note)\b){_LEVEL}{_STOP}",  # High: …, and a compiler's error: …
    r"[*_`]*(?P<word>p[0-4])(?:[ `]|$)",
)
_BADGES_AFTER_AN_EMOJI = (
    rf"{_LEVEL}{_STOP}",
    r"(?P<word>critical|blocker|(?-i:HIGH|MEDIUM|LOW))\b(?!-)",
)
_BADGE_PATTERNS = (
    *(rf"(?:{_EMOJI}| )*+{badge}" for badge in _BADGES),
    *(rf"(?:{_EMOJI} *)++{badge}" for badge in _BADGES_AFTER_AN_EMOJI),
    rf"{_COLOURED_DOT} *{_LEVEL} (?-i:[^a-z])",
)
_MAY_HOLD_A_BADGE = re.compile(rf"{_WORDS}|p[0-9]")
# Further down than a text's first words, only a badge that stands alone counts.
_LONE_BADGE = rf"[*_]+(?:{_EMOJI}| )*{_LEVEL}[*_]+"


def read_severity(stated: Sequence[object], texts: Sequence[str], warn: Callable[[str], None]) -> str | None:
    """The first severity that is known: among those `stated` in fields and labels, then at the head of `texts`."""
    if stated and isinstance(stated[0], str) and stated[0] in SEVERITY_WORDS:  # as it nearly always is
        return SEVERITY_WORDS[stated[0]]
    for written in _candidates(stated, texts):
        if level := severity_of(written) or severity_of(_stated_word(written)):
            return level
        shown = clip(written.strip().partition("\n")[0].partition(" Confidence:")[0], 40)
        warn(f'the severity "{shown}" is unknown, and counts as unrated; use critical, high, medium, low or info')
    return None


def _candidates(stated: Sequence[object], texts: Sequence[str]) -> Iterator[str]:
    for written in stated:
        if isinstance(written, dict):
            written = written.get("level") or written.get("name") or written.get("value")
        if isinstance(written, str | int | float) and (text := str(written)[:_HEAD_CHARACTERS].strip()):
            yield text
    for text in texts:
        if badge := _badge(text[:_HEAD_CHARACTERS]):
            yield badge
    for text in texts:
        if ":" in text and (label := _OWN_LINE_LABEL.search(text.partition("```")[0])):  # code has such keys too
            yield label[1][:_HEAD_CHARACTERS]


def _stated_word(written: str) -> str:
    word = _STATED_WORD.match(_without_markup(written).lower())
    return word[1] if word else ""


def _badge(head: str) -> str:
    if not _MAY_HOLD_A_BADGE.search(head.lower()):
        return ""
    lines = [line for each in _without_markup(head).split("\n") if (line := _LIST_MARK.sub("", each).rstrip())]
    if not lines:
        return ""
    # The patterns are compiled on first use, because most replies have no badge.
    for pattern in _BADGE_PATTERNS:
        if badge := re.match(pattern, lines[0].removeprefix("* "), re.IGNORECASE):
            return badge["word"]
    for part in (*lines[0].split("|"), *lines[1:2]):
        if badge := re.fullmatch(_LONE_BADGE, part.strip(), re.IGNORECASE):
            return badge["word"]
    return ""


def _without_markup(text: str) -> str:
    return _SHORTCODE.sub("◆", _HTML.sub("", text))
