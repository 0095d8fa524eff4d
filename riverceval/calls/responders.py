"""Whoever answers questions: a reviewer, a judge or a ranker, be it a model, a command or built in."""

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from riverceval.errors import AccessDeniedError, ReviewerError
from riverceval.model.record import Record
from riverceval.model.reply import NO_STATS, Reply, Stats
from riverceval.model.results import Problem
from riverceval.options.groups import CallOptions, VariantOptions

if TYPE_CHECKING:
    from riverceval.calls.inputs import CommandInputs
    from riverceval.calls.models import ModelClient
    from riverceval.loader.snapshot import Snapshot

Question = TypeVar("Question")

# By session and login. It is kept where the calls are made, so that a cluster's worker also spares those it has queued.
_denials: dict[Hashable, ReviewerError] = {}


class Kind(Enum):
    BUILT_IN = auto()
    """The skills' rules, or one of our rankers."""
    BLIND = auto()
    SAVED = auto()
    HOSTED = auto()
    MODEL = auto()
    COMMAND = auto()
    AGENT = auto()
    """Claude Code, Codex or Gemini CLI."""


INSTANT = (Kind.BUILT_IN, Kind.BLIND, Kind.SAVED)
"""They answer in this process at once, so they need no thread, worker or time-out."""
USES_SKILLS = (Kind.BUILT_IN, Kind.MODEL, Kind.COMMAND, Kind.AGENT)
PROMPTED = (Kind.MODEL, Kind.AGENT)
"""We write their prompts, so they know of no skill but those that they are given."""
NEEDS_A_DIFF = (Kind.BUILT_IN, Kind.BLIND, *PROMPTED)
"""A command reads a diff if there is one, and can do without."""


class LocalInputs:
    """The files that a responder reads. No report may replace them."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self._files = list(files)

    def files(self) -> Iterable[str | Path]:
        return self._files

    def generated_files(self) -> list[str]:
        """Files that a command wrote, which are left out of the recording key."""
        return []

    def changed_files(self) -> list[str]:
        """Inputs that have changed since the first call."""
        return []

    def surroundings(self) -> str:
        """What may sway a reply, though no recording's key has it. A stopped run resumes only while it is the same."""
        return ascii(sorted(each for each in os.environ.items() if each[0].endswith(("_BASE_URL", "_MODEL"))))


class Responder(ABC, Generic[Question]):
    """It may travel to a cluster's worker with its question, so neither holds more than it may see."""

    kind: Kind
    inputs = LocalInputs()
    sees_skills = True
    """False for a model whose template leaves them out."""

    @abstractmethod
    def ask(self, question: Question) -> Reply:
        """Raises ReviewerError when there is no answer."""

    def identity(self, question: Question) -> dict[str, str]:
        """All that the reply depends on, each part under a name that reads well in "… changed".

        It is the key of the reply's recording. Users commit those, so the names and the texts must stay as they are.
        """
        return {}

    def fault_in(self, question: Question, recorded: Reply) -> str:
        """Why a recorded reply would be refused if it came now. Empty for a sound one."""
        return ""

    def prepare(self) -> None:
        """Raise InputError if it could not be called from here. A replay never asks."""

    def prompt(self, question: Question) -> str | None:
        """What a model would be sent."""
        return None

    def lock(self, question: Question) -> Hashable | None:
        """Two calls with the same lock never run at once."""
        return None

    def login(self) -> Hashable | None:
        """The server that it asks, and as whom. Once a call is denied access, none with the same login is made."""
        return None


class AsksModel(Responder[Question]):
    kind = Kind.MODEL

    def __init__(self, client: "ModelClient", template: str) -> None:
        self.client, self.template = client, template

    @abstractmethod
    def prompt(self, question: Question) -> str: ...

    def ask(self, question: Question) -> Reply:
        return self.client.ask(self.prompt(question))

    def fault_in(self, question: Question, recorded: Reply) -> str:
        return self.client.sign_of_truncation(self.prompt(question), recorded.stats.get("inputTokens"))

    def prepare(self) -> None:
        self.client.prepare()

    def login(self) -> Hashable:
        return self.client.login()

    def fill_with_json(self, question: Mapping[str, object]) -> str:
        """JSON keeps each text on its own line, and the escaped slash keeps it from closing the tag around it."""
        text = json.dumps(question, indent=1, ensure_ascii=False).replace("</", "<\\/")
        return self.template.replace("{{question}}", text)


class AsksCommand(Responder[Question]):
    """A command that reads one question as JSON, and prints one answer."""

    kind = Kind.COMMAND
    inputs: "CommandInputs"
    _scratch = ""

    def __init__(self, command: str, folder: Path, timeout: float) -> None:
        from riverceval.calls.inputs import CommandInputs

        self._command, self._timeout, self._project = command, timeout, folder.resolve()
        self.inputs = CommandInputs(command, self._project, None)

    def at(self, ref: "Snapshot", command: str) -> Self:
        """In a git ref's checkout, with the words that it had there."""
        from copy import copy  # slow to load, and only --against needs it

        other = copy(self)
        other._project, other._scratch = ref.same_folder(self._project), str(ref.scratch)
        other._command, other.inputs = self.inputs.at(command or self._command, ref)
        return other

    @abstractmethod
    def as_json(self, question: Question) -> Mapping[str, object]: ...

    def own_identity(self) -> dict[str, str]:
        return {"the command": ascii(self.inputs.words), **self.inputs.texts(runs_in_project=True)}

    def ask(self, question: Question) -> Reply:
        from riverceval.calls.processes import ask_command

        asked = json.dumps(self.as_json(question))
        return ask_command(self._command, asked, self._timeout, self._project, hidden=self._scratch)

    def prepare(self) -> None:
        from riverceval.calls.processes import require_process_groups

        require_process_groups()


class Failure(Record):
    """In place of a reply, when there is none."""

    problem: Problem
    stats: Stats = NO_STATS
    duration_ms: int = 0
    exit_code: int = -1

    @staticmethod
    def of(error: ReviewerError, duration_ms: int = 0) -> "Failure":
        return Failure(Problem(error.code, str(error), error.hint), error.stats, duration_ms, error.exit_code)


Outcome = Reply | Failure


def attempt(responder: Responder[Any], question: object, session: str) -> Outcome:
    """One timed call, whose failure is a value. It is not made if its server has denied access in this `session`."""
    login = session, responder.login()
    if denial := _denials.get(login):
        return Failure(Problem(denial.code, f"not sent, because on an earlier call {denial}", denial.hint))
    started = time.perf_counter()
    outcome: Outcome
    try:
        outcome = responder.ask(question)
    except ReviewerError as error:
        if isinstance(error, AccessDeniedError):
            _denials[login] = error.with_traceback(None)
        outcome = Failure.of(error)
    return outcome.replace(duration_ms=int((time.perf_counter() - started) * 1000))


def model_client(spec: str, options: CallOptions, variant: VariantOptions | None = None) -> "ModelClient":
    """A named reviewer's own settings go before the run's."""
    from riverceval.calls.models import ModelClient

    own = variant or VariantOptions()
    return ModelClient(
        spec,
        max_tokens=own.max_tokens or options.max_tokens,
        timeout=options.timeout,
        temperature=options.temperature if own.temperature is None else own.temperature,
        reasoning_effort=own.reasoning_effort,
        base_url=own.base_url,
        api_key_env=own.api_key_env,
    )
