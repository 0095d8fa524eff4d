"""What a reviewer is, and what it gets."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from riverceval.calls.responders import Responder
from riverceval.loader.project import from_project
from riverceval.model.case import Repository, ReviewCase
from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.model.run import ReviewerSetup
from riverceval.model.skill import Catalogue, Skill
from riverceval.options.groups import ReviewerOptions, VariantOptions

if TYPE_CHECKING:
    from riverceval.loader.snapshot import Snapshot


class Request(Record):
    """All that a reviewer may see: a case without its answers."""

    name: str
    position: int
    repeat: int
    phase: str | None
    diff: Diff | None
    repository: Repository | None
    fixture: Path | None
    context: str
    skills: tuple[Skill, ...]
    prompt: str = ""
    """The user's request, if the case has one."""

    @staticmethod
    def of(case: ReviewCase, skills: tuple[Skill, ...], repeat: int = 0) -> "Request":
        return Request(
            name=case.source.name,
            position=case.source.position,
            repeat=repeat,
            phase=case.phase,
            diff=case.diff,
            repository=case.repository,
            fixture=case.fixture,
            context=case.context,
            skills=skills,
            prompt=case.prompt,
        )


class Reviewer(Responder[Request]):
    name: str
    """What it is called unless the user has named it."""
    warnings: Sequence[str] = ()
    """Those that are known before the run."""

    def identity(self, request: Request) -> dict[str, str]:
        """The request's part. Each reviewer adds its own."""
        parts = {
            "the case's name": request.name,
            "the diff": request.diff.text if request.diff else "",
            "the phase": request.phase or "",
            "the repeat": str(request.repeat),
            **{f'the skill "{skill.id}"': skill.text for skill in request.skills},
        }
        if request.context:
            parts["the context"] = request.context
        if request.prompt:
            parts["the case's prompt"] = request.prompt
        if request.repository and not request.diff:
            parts["the repository"] = request.repository.url or from_project(request.repository.path)
        return parts

    def at(self, ref: "Snapshot", wanted: VariantOptions, options: ReviewerOptions) -> "Reviewer":
        """As it was at a git ref, which had these settings."""
        return self

    def setup(self, catalogue: Catalogue) -> ReviewerSetup:
        """What a run notes of it."""
        return ReviewerSetup(reviewer=self.name, skills=catalogue.digests, skills_from=catalogue.homes)

    def home(self) -> Path | None:
        """Its own prompt or folder."""
        return None
