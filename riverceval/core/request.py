"""What a reviewer gets."""

from pathlib import Path
from typing import NamedTuple

from riverceval.core.case import Repository
from riverceval.core.diff import Diff
from riverceval.core.skill import Skill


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
    context: str = ""
