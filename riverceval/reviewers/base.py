"""What the pipeline needs from a reviewer."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from riverceval.model.record import Json
from riverceval.model.reply import Reply
from riverceval.model.request import Request


class Reviewer(ABC):
    name: str
    """What it is called unless its variant has a name."""
    instant = True
    """It answers in this process at once, and makes no call."""
    reads_the_change = True
    needs_diff = True
    """A command reads a change if there is one, and can do without."""
    runs_rules = False
    needs_skills = False
    """It is told nothing but the skills, so a case without any tests none."""
    home: Path | None = None
    """Its own prompt or folder. Runs that differ in it do not prune each other's recordings."""
    notes: Sequence[str] = ()
    """Warnings that are known before the run."""

    @property
    def uses_skills(self) -> bool:
        """Saved output and blind guesses are the same whatever the skills say."""
        return self.runs_rules or not self.instant

    @property
    def may_overlook_skills(self) -> bool:
        """Nothing shows that it reads the skills which it is handed."""
        return False

    def with_prompt(self, prompt: Path | None) -> "Reviewer":
        """Itself with another version of its prompt template."""
        return self

    @abstractmethod
    def review(self, request: Request) -> Reply:
        """Raises ReviewerError when there is no usable answer."""

    def setup(self) -> Json:
        """How it is set up, for the saved run."""
        return {"reviewer": self.name}

    def identity(self, request: Request) -> dict[str, str]:
        """What its reply depends on besides the request. A recording is stale when one of these changes."""
        return {}

    def earlier_identity(self, request: Request) -> dict[str, str]:
        """The identity as the first release worked it out."""
        return self.identity(request)

    def shipped_inputs(self, request: Request) -> list[str]:
        """The parts of its identity that come with riverceval."""
        return []

    def prompt_for(self, request: Request) -> str | None:
        """What a model would be sent."""
        return None

    def files_read(self) -> Iterable[Path]:
        """No report may replace these."""
        return ()

    def files_made(self) -> Sequence[str]:
        """The parts of its identity that its own calls have brought into being."""
        return ()

    def warnings(self) -> Iterable[str]:
        """Asked after its replies were recorded."""
        return ()

    def prepare(self) -> None:  # noqa: B027
        """Raise InputError if it could not be called here. A replay never asks."""

    def exclusive_use_of(self, request: Request) -> Hashable | None:
        """Two reviews that name the same thing never run at once."""
        return None
