"""What a reviewer gets and what it gives back."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from riverceval.core.case import Repository
from riverceval.core.diff import Diff
from riverceval.core.finding import Finding
from riverceval.core.skill import Skill

Stats = Mapping[str, object]
NO_STATS: Stats = {}


class Request(NamedTuple):
    """A case without its answers."""

    name: str
    position: int
    repeat: int
    phase: str | None
    diff: Diff | None
    repository: Repository | None
    fixture: Path | None
    skills: tuple[Skill, ...]


class Reply(NamedTuple):
    """A reviewer's raw answer. Parsing comes after, so that a stored reply can be scored again."""

    text: str = ""
    findings: tuple[Finding, ...] | None = None
    """Once the text is parsed. Built-in reviewers give these and no text."""
    folders: tuple[str, ...] = ()
    """Where the reviewer ran, to make its absolute paths relative."""
    exit_code: int = 0
    """Anything but 0 is an error unless the text has findings."""
    ending: str = ""
    """A command's exit code and last words, for that error."""
    stats: Stats = NO_STATS
    duration_ms: int = 0
