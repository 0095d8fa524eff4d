"""What becomes of a fix: a defect, or a reason to pass over it."""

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
