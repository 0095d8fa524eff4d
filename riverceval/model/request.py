"""What a reviewer gets."""

from pathlib import Path

from riverceval.model.case import Repository
from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.model.skill import Skill


class Request(Record):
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
