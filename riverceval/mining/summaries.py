"""Turns a commit's message into words about the defect alone: no trailers, names or addresses."""

import re
from collections.abc import Collection

from riverceval.git.commits import Commit
from riverceval.text import clip, nfc, strip_colour

_MAX_CHARACTERS = 2_000
_ANYONE = "someone"

_TRAILER_KEY = (
    r"[a-z]+(?:-[a-z]+)*-(?:by|to|id|on|url|bug|with)|(?:co-?|signed[ -]off[ -])?(?:author(?:ed|s)?|by)|reviewers?"
    r"|fixes|closes|resolves|refs?|references|related|see-also|link|buglink|bug|issue|ticket|cc|from|thanks|credits?"
)
# With its further lines: those that are indented, or the rest of a quoted subject.
_TRAILER = rf"""(?im)^[ \t]*(?:{_TRAILER_KEY}):(?:.*\("[^")\n]*\n.*"\)|.*)(?:\n[ \t]+\S.*)*\n?"""
_CLOSING_TRAILERS = r"(?m)(?:^[A-Z]\w*(?:-\w+)+: .*\n?)+\s*\Z"
_BOOKKEEPING = (
    r"(?im)\(cherry[ -]picked from commit \w+\)|\bthis\s+reverts\s+commit\s+[0-9a-f]{7,}\.?"
    r"|^(?:signed-off|acked|reviewed|tested|reported|co-authored)-by .*|^(?:fix|clos|resolv)\w* #\d+\.?$| \(#\d+\)$"
)
_EMAIL = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*"
_ADDRESS = rf"[<(]?(?:\b(?:https?|ftp|ssh|git)://[^\s>)]+|\bwww\.[^\s>)]+|{_EMAIL})[>)]?"
_NAME = r"[A-ZÀ-ÞĀ-Ž][\w'-]*(?: [A-ZÀ-ÞĀ-Ž][\w'-]*){0,3}"
_NAME_WITH_EMAIL = rf"\b({_NAME}) *<{_EMAIL}>"
_NAME_IN_TRAILER = r"(?im)^[ \t]*(?:[\w-]+-by|cc): *([^<\n]*[^<\s])"
_CREDIT = (
    r"\b((?i:(?:reported|noticed|suggested|spotted|found|pointed out|reviewed|patch)\s+by|thanks(?:\s+to)?,?|cc:?)\s+)"
    rf"(?:@[\w-]+|{_NAME})"
)
_REPORTER = rf"(?:@[\w-]+|\b{_NAME})(?= (?:reported|noticed|suggested|spotted|pointed out)\b)"


def summary_of(fix: Commit, authors: Collection[str]) -> str:
    """The fix's message, as a known defect's summary. `authors` are the names to take out of it."""
    start = fix.message[: 4 * _MAX_CHARACTERS].replace("\r", "")
    subject, _, body = re.sub(_BOOKKEEPING, "", start).partition("\n")
    text = _anonymous(f"{subject}\n{re.sub(_CLOSING_TRAILERS, '', re.sub(_TRAILER, '', body))}", fix, authors)
    return clip(re.sub(r"\n{3,}", "\n\n", text), _MAX_CHARACTERS) or "The fix gives no reason."


def title_of(commit: Commit, authors: Collection[str]) -> str:
    return clip(" ".join(_anonymous(commit.subject[:_MAX_CHARACTERS], commit, authors).split()), 72)


def _anonymous(text: str, commit: Commit, authors: Collection[str]) -> str:
    """The text without addresses, and with "someone" for each person's name."""
    text = "".join(each for each in nfc(strip_colour(text)).expandtabs(4) if each.isprintable() or each.isspace())
    involved = {nfc(name) for name in (*commit.people, *re.findall(_NAME_IN_TRAILER, commit.message)) if name.strip()}
    text = re.sub(_ADDRESS, "", re.sub(_NAME_WITH_EMAIL, _ANYONE, text))
    on_one_line = " ".join(text.split())
    mentioned = {name for name in (*authors, *involved) if name in on_one_line and (" " in name or not name.isascii())}
    for name in sorted(mentioned, key=lambda name: (-len(name), name)):
        text = re.sub(r"\s+".join(map(re.escape, name.split())), _ANYONE, text)
    text = re.sub(_REPORTER, _ANYONE, re.sub(_CREDIT, rf"\1{_ANYONE}", text))
    # One word of a name may be a plain word too, as Mark is. Within a sentence, its capital letter tells.
    for word in sorted({word for name in involved for word in name.split() if len(word) > 2 and word.istitle()}):
        text = re.sub(rf"(?<=[\w,] ){re.escape(word)}\b", _ANYONE, text)
    return "\n".join(line.rstrip() for line in text.splitlines()).strip()
