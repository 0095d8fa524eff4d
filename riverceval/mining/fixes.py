"""What becomes of a fix: a defect, or a reason to pass over it."""

import re
from enum import Enum
from typing import Literal

from riverceval.git.commits import Commit
from riverceval.model.record import Record

Basis = Literal["trailer", "revert", "blame", "neighbour"]


class Reason(Enum):
    """Each value reads on from a number of fixes."""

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


class Place(Record):
    """In the faulty commit. It may be a file alone, or nothing."""

    path: str = ""
    line: int | None = None
    end_line: int | None = None


class Defect(Record):
    fix: Commit
    faulty: Commit
    basis: Basis
    place: Place


_ID = r"([0-9a-f]{7,64})\b"
_TRAILER = re.compile(rf"(?im)^[ \t]*fixes:[ \t]*(?:commit[ \t]+)?{_ID}")
_REVERTED = re.compile(rf"(?i)\bthis\s+reverts\s+commit\s+{_ID}")
_REVERT = re.compile(r"(?i)revert\b")
_REAPPLY = re.compile(r"""(?i)reapply\b|revert:? ["']?revert\b""")

# What may stand before the verb: "net: tcp: ", "[parser] ", "ABC-12 " or an emoji.
_AREAS = r"(?:[^\s:]+(?:, ?[^\s:,]+)?: +|\[[^\]]*\] *|[A-Z]+-\d+ +|[^\w\s\[]+ +){0,4}"
_FIX = re.compile(
    rf"(?i)(?!feat\b)(?P<areas>{_AREAS})\[?(?:bug ?|hot)?fix(?:e[sd])?(?![\w-])\]?"
    r"(?:\((?P<scope>[^)]*)\))?!?:?\s*(?P<what>.*)"
)
_LEADING_AREAS = re.compile(_AREAS)

_CHORE_AREA = re.compile(r"(?i)docs?|documentation|readme|changelog|man\d?|tests?|testsuite|e2e|ci|lint|style|typos?")
_TYPO = re.compile(r"(?i)\b(typos?|spelling|misspel\w+|gramm[ae]r|wording|docstrings?|cod(e|ing)[ -]style)\b")
_CLUTTER = re.compile(r"(?i)\b((duplicated?|unused|redundant) (include|import|header|variable)s?|dead code)\b")
_HARM = re.compile(r"(?i)\b(crash|caus|br[eo]a?k|fail|leak|prevent|regress|overflow)")
# The whole of what is fixed must be the chore: "comments" is one, and "comments endpoint" is not.
_CHORE = re.compile(
    r"(?i)((a|an|the|some|more|minor|small|few|broken|failing|flaky|unit|code)\s+)*"
    r"(docs?|documentation|readme|changelog|comments?|tests?|ci|lint(ing|er)?|eslint|flake8|ruff|clippy|mypy|prettier"
    r"|version( ?#| number| string)?|format(ting)?|style|white ?space|indent(ation)?)"
    r"(\s+(errors?|issues?|warnings?|failures?))?\s*(\(#\d+\))?\.?"
)
_BUILD_AREA = re.compile(r"(?i)build|deps(-dev)?")
_BUILD_SUBJECT = re.compile(
    r"(?i)\bfix\w*:? (a |the )?(build|compil(e|ation))( (on|with|for|under|when)\b|$)"
    r"|\b(build|compil\w+) (errors?|failures?|issues?|warnings?|breakage|problems?)\b"
    r"|\b(gcc|clang|msvc|compiler|deprecation|unused\S*( \w+)?)[ \d-]* warnings?\b|\s-W[a-z]"
    r"|\bfix\w*:? (a |the )?warnings? (from|with) "
    r"|\b(with|on|for|under) (musl|gcc|clang|msvc)\b"
    r"|\b(bump|upgrade|update|pin) (\S+ (from \S+ )?to v?\d+\.|dependenc|deps\b)"
)
_COMPILER_WARNING = re.compile(r"\[-W(?!analyzer)")  # the analyzer's findings are defects


def named_by_trailers(commit: Commit) -> list[str]:
    return _TRAILER.findall(commit.message)


def named_as_reverted(commit: Commit) -> list[str]:
    return _REVERTED.findall(commit.message)


def is_revert(commit: Commit) -> bool:
    return bool(_REVERT.match(commit.subject) or named_as_reverted(commit)) and not _REAPPLY.match(commit.subject)


def is_fix(commit: Commit) -> bool:
    names_a_commit = bool(named_by_trailers(commit) or named_as_reverted(commit))
    return names_a_commit or is_revert(commit) or bool(_FIX.match(commit.subject))


def reason_to_pass_over(commit: Commit) -> Reason | None:
    """Why the message alone shows that no reviewer should be marked down for missing this."""
    subject = commit.subject
    fix = _FIX.match(subject)
    leading = _LEADING_AREAS.match(subject)
    written = f"{fix['areas']} {fix['scope'] or ''}" if fix else leading[0] if leading else ""
    areas = re.findall(r"[\w-]+", written)
    if any(map(_CHORE_AREA.fullmatch, areas)) or (fix and _CHORE.fullmatch(fix["what"])):
        return Reason.NO_DEFECT
    if (_TYPO.search(subject) or _CLUTTER.search(subject)) and not _HARM.search(subject):
        return Reason.NO_DEFECT
    if any(map(_BUILD_AREA.fullmatch, areas)) or _BUILD_SUBJECT.search(subject):
        return Reason.BUILD
    if "warning" in subject.lower() and _COMPILER_WARNING.search(commit.message):
        return Reason.BUILD
    return None
