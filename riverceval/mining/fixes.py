"""Tells from a commit's message whether it is a fix, of which commit, and whether it is worth a case."""

import re
from enum import Enum

from riverceval.git.commits import Commit

_ID = r"([0-9a-f]{7,64})\b"
_TRAILER = rf"(?im)^[ \t]*fixes:[ \t]*(?:commit[ \t]+)?{_ID}"
_REVERTED = rf"(?i)\bthis\s+reverts\s+commit\s+{_ID}"
_REVERT = r"(?i)revert\b"
_REAPPLY = r"""(?i)reapply\b|revert:? ["']?revert\b"""

# What may stand before the verb: "net: tcp: ", "[parser] ", "ABC-12 " or an emoji.
_AREAS = r"(?:[^\s:]+(?:, ?[^\s:,]+)?: +|\[[^\]]*\] *|[A-Z]+-\d+ +|[^\w\s\[]+ +){0,4}"
_FIX = (
    rf"(?i)(?!feat\b)(?P<areas>{_AREAS})\[?(?:bug ?|hot)?fix(?:e[sd])?(?![\w-])\]?"
    r"(?:\((?P<scope>[^)]*)\))?!?:?\s*(?P<what>.*)"
)

_CHORE_AREA = r"(?i)docs?|documentation|readme|changelog|man\d?|tests?|testsuite|e2e|ci|lint|style|typos?"
_TYPO = r"(?i)\b(typos?|spelling|misspel\w+|gramm[ae]r|wording|docstrings?|cod(e|ing)[ -]style)\b"
_CLUTTER = r"(?i)\b((duplicated?|unused|redundant) (include|import|header|variable)s?|dead code)\b"
_HARM = r"(?i)\b(crash|caus|br[eo]a?k|fail|leak|prevent|regress|overflow)"
# The whole of what is fixed must be the chore: "comments" is one, and "comments endpoint" is not.
_CHORE = (
    r"(?i)((a|an|the|some|more|minor|small|few|broken|failing|flaky|unit|code)\s+)*"
    r"(docs?|documentation|readme|changelog|comments?|tests?|ci|lint(ing|er)?|eslint|flake8|ruff|clippy|mypy|prettier"
    r"|version( ?#| number| string)?|format(ting)?|style|white ?space|indent(ation)?)"
    r"(\s+(errors?|issues?|warnings?|failures?))?\s*(\(#\d+\))?\.?"
)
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
    return re.findall(_TRAILER, commit.message)


def named_as_reverted(commit: Commit) -> list[str]:
    """The commit ids after "This reverts commit", as written."""
    return re.findall(_REVERTED, commit.message)


def is_revert(commit: Commit) -> bool:
    return bool(re.match(_REVERT, commit.subject) or named_as_reverted(commit)) and not re.match(
        _REAPPLY, commit.subject
    )


def is_fix(commit: Commit) -> bool:
    names_a_commit = bool(named_by_trailers(commit) or named_as_reverted(commit))
    return names_a_commit or is_revert(commit) or bool(re.match(_FIX, commit.subject))


def reason_to_pass_over(commit: Commit) -> Reason | None:
    """Why the message alone shows that no reviewer should be marked down for missing this."""
    subject = commit.subject
    fix = re.match(_FIX, subject)
    leading = re.match(_AREAS, subject)
    written = f"{fix['areas']} {fix['scope'] or ''}" if fix else leading[0] if leading else ""
    areas = re.findall(r"[\w-]+", written)
    if any(re.fullmatch(_CHORE_AREA, area) for area in areas) or (fix and re.fullmatch(_CHORE, fix["what"])):
        return Reason.NO_DEFECT
    if (re.search(_TYPO, subject) or re.search(_CLUTTER, subject)) and not re.search(_HARM, subject):
        return Reason.NO_DEFECT
    if any(re.fullmatch(_BUILD_AREA, area) for area in areas) or re.search(_BUILD_SUBJECT, subject):
        return Reason.BUILD
    if "warning" in subject.lower() and re.search(_COMPILER_WARNING, commit.message):
        return Reason.BUILD
    return None
