"""Reads a commit's message: whether it is a fix that is worth a case, of which commit, and of what defect."""

import re
from collections.abc import Collection
from enum import Enum

from riverceval.git.commits import Commit
from riverceval.secrets import Secrets, secrets_in_prose
from riverceval.text import clip, nfc, strip_colour

_ID = r"([0-9a-f]{7,64})\b"
_FIXES_TRAILER = rf"(?im)^[ \t]*fixes:[ \t]*(?:commit[ \t]+)?{_ID}"
_REVERTED = rf"(?i)\bthis\s+reverts\s+commit\s+{_ID}"
_REVERT = r"(?i)revert\b"
_REAPPLY = r"""(?i)reapply\b|revert:? ["']?revert\b"""
# A squash lists its drafts under git's heading or in GitHub's spaced bullets, or has a revert's subject in its body.
_SQUASH = (
    r"(?m)^(?:Squashed commit of the following:|# This is a combination of)"
    r"""|\A.*\n\s*\* (?s:.*?)\n\r?\n\* |\n[-*+ ]*Revert ["']"""
)

# What may stand before the verb: "net: tcp: ", "Merged PR 12: ", "[parser] ", "ABC-12 " or an emoji.
_AREAS = r"(?:[^\s:]+(?: [^\s:]+){0,2}: +|\[[^\]]*\] *|[A-Z]+-\d+ +|[^\w\s\[]+ +){0,4}"
_FIX = (
    rf"(?i)(?!feat\b)(?P<areas>{_AREAS})\[?(?:bug ?|hot)?fix(?:e[sd])?(?![\w-])\]?"
    r"(?:\((?P<scope>[^)]*)\))?!?:?\s*(?P<what>.*)"
)

_CHORE_AREA = r"(?i)docs?|documentation|readme|changelog|man\d?|tests?|testsuite|e2e|ci|lint|style|typos?"
_TYPO = r"(?i)\b(typos?|spelling|misspel\w+|gramm[ae]r|wording|docstrings?|cod(e|ing)[ -]style)\b"
_CLUTTER = r"(?i)\b((duplicated?|unused|redundant) (include|import|header|variable)s?|dead code)\b"
_LINT = r"(?i)\bfix\w*:? (an? |the |some )?(eslint|flake8|ruff|clippy|pylint) ([a-z]+\d+|errors?|warnings?)\b"
_HARM = r"(?i)\b(crash|caus|br[eo]a?k|fail|leak|prevent|regress|overflow)"
# The whole of what is fixed must be the chore: "comments" is one, and "comments endpoint" is not.
_CHORE = (
    r"(?i)((a|an|the|some|more|minor|small|few|broken|failing|flaky|unit|code)\s+)*"
    r"((docs?|documentation|readme|changelog|comments?|tests?|ci|lint(ing|er)?|eslint|flake8|ruff|clippy|mypy|prettier"
    r"|version( ?#| number| string)?|format(ting)?|style|white ?space|indent(ation)?)(?!\w)(,? and |, )?)+"
    r"(\s+(errors?|issues?|warnings?|failures?))?\s*(\(#\d+\))?\.?"
)
_HELP = r"(?i)(?<![\w/])(help|epilog)\b|\b(fix\w*:? (the )?usage\b(?! of)|usage(:| (text|message|string|line|output)))"
_BUILD_AREA = r"(?i)build|deps(-dev)?"
_BUILD_SUBJECT = (
    r"(?i)\bfix\w*:? (a |the )?(build|compil(e|ation))( (on|with|for|under|when)\b|$)"
    r"|\b(build|compil\w+) (errors?|failures?|issues?|warnings?|breakage|problems?)\b"
    r"|\b(gcc|clang|msvc|compiler|deprecation|unused\S*( \w+)?)[ \d-]* warnings?\b|\s-W[a-z]"
    r"|\bfix\w*:? (a |the )?warnings? (from|with) "
    r"|\b(with|on|for|under) (musl|gcc|clang|msvc)\b"
    r"|\b(bump|upgrade|update|pin) (\S+ (from \S+ )?to v?\d+\.|dependenc|deps\b)"
)
_COMPILER_WARNING = r"\[-W(?!analyzer)"  # the analyzer's findings are defects

# What a summary leaves out: trailers, names and addresses.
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

_ANYONE = "someone"
_MAX_CHARACTERS = 2_000


class Reason(Enum):
    """Why a fix gives no case. Each value completes a phrase such as "3 fixes …"."""

    NO_DEFECT = "of typos, docs, tests, lint, CI or formatting"
    BUILD = "of the build, compiler warnings or dependencies"
    ELSEWHERE = "only of files that the faulty commit left alone"
    SEVERAL_COMMITS = "pointing at several commits"
    NO_LINES = "with no line to trace"
    ROOT = "pointing at a root commit"
    MERGE = "pointing at a merge"
    SHALLOW_EDGE = "pointing at the edge of this shallow clone"
    IGNORED = "pointing at a commit in .git-blame-ignore-revs"
    REVERT = "undoing a revert"
    LARGE_CHANGE = "pointing at a change past --max-lines"
    LARGE_FIX = "too large to trace"
    REPEATED = "repeating another fix"
    UNREADABLE = "that git could not read"


def named_by_trailers(commit: Commit) -> list[str]:
    """The commit ids in its `Fixes:` trailers, as written."""
    return re.findall(_FIXES_TRAILER, commit.message)


def named_as_reverted(commit: Commit) -> list[str]:
    """The commit ids after "This reverts commit", as written. What a squashed draft reverted does not count."""
    is_from_a_draft = re.search(_SQUASH, commit.message) and not re.match(_REVERT, commit.subject)
    return [] if is_from_a_draft else re.findall(_REVERTED, commit.message)


def is_revert(commit: Commit) -> bool:
    reverts = re.match(_REVERT, commit.subject) or named_as_reverted(commit)
    return bool(reverts) and not re.match(_REAPPLY, commit.subject)


def is_fix(commit: Commit) -> bool:
    """A squash goes by its subject, because the drafts of a feature mend and revert each other."""
    has_trailer = named_by_trailers(commit) and not re.search(_SQUASH, commit.message)
    return bool(has_trailer or named_as_reverted(commit) or is_revert(commit) or re.match(_FIX, commit.subject))


def reason_to_pass_over(commit: Commit) -> Reason | None:
    """Why the message alone shows that no reviewer should be marked down for missing this."""
    subject = commit.subject
    fix = re.match(_FIX, subject)
    leading = re.match(_AREAS, subject)
    written = f"{fix['areas']} {fix['scope'] or ''}" if fix else leading[0] if leading else ""
    areas = re.findall(r"[\w-]+", written)
    if any(re.fullmatch(_CHORE_AREA, area) for area in areas) or (fix and re.fullmatch(_CHORE, fix["what"])):
        return Reason.NO_DEFECT
    if any(re.search(chore, subject) for chore in (_TYPO, _CLUTTER, _LINT)) and not re.search(_HARM, subject):
        return Reason.NO_DEFECT
    if any(re.fullmatch(_BUILD_AREA, area) for area in areas) or re.search(_BUILD_SUBJECT, subject):
        return Reason.BUILD
    if "warning" in subject.lower() and re.search(_COMPILER_WARNING, commit.message):
        return Reason.BUILD
    return None


def mentions_help(text: str) -> bool:
    """Whether a subject, or some code, is about the help of a command line."""
    return bool(re.search(_HELP, text))


def summary_of(fix: Commit, authors: Collection[str]) -> str:
    """The fix's message, as a known defect's summary. `authors` are the names to take out of it."""
    start = fix.message[: 4 * _MAX_CHARACTERS].replace("\r", "")
    subject, _, body = re.sub(_BOOKKEEPING, "", start).partition("\n")
    text = _anonymous(f"{subject}\n{re.sub(_CLOSING_TRAILERS, '', re.sub(_TRAILER, '', body))}", fix, authors)
    return clip(re.sub(r"\n{3,}", "\n\n", text), _MAX_CHARACTERS) or "The fix gives no reason."


def title_of(commit: Commit, authors: Collection[str]) -> str:
    return clip(" ".join(_anonymous(commit.subject[:_MAX_CHARACTERS], commit, authors).split()), 72)


def _anonymous(text: str, commit: Commit, authors: Collection[str]) -> str:
    """The text without credentials and addresses, and with "someone" for each person's name."""
    text = "".join(each for each in nfc(strip_colour(text)).expandtabs(4) if each.isprintable() or each.isspace())
    text = Secrets.of(secrets_in_prose(text)).hide(text)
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
