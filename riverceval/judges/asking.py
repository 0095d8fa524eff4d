"""The judges that make calls: a model, or any command."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from riverceval.calls import processes
from riverceval.calls.call import with_question
from riverceval.digests import digest
from riverceval.judges.words import Words
from riverceval.model.record import Json
from riverceval.model.reply import Reply
from riverceval.model.review_run import JudgeInfo
from riverceval.reviewers.command_inputs import CommandInputs

if TYPE_CHECKING:
    from riverceval.calls.models import ModelClient


class AskingJudge(Words, ABC):
    @abstractmethod
    def ask(self, question: Json) -> Reply:
        """Raises ReviewerError when there is no answer."""

    @abstractmethod
    def identity(self) -> dict[str, str]:
        """What its verdict depends on besides the question."""

    def prompt_for(self, question: Json) -> str | None:
        return None

    def files_made(self) -> list[str]:
        return []


class ModelJudge(AskingJudge):
    def __init__(self, client: "ModelClient") -> None:
        self.info, self._client = JudgeInfo(client.spec), client
        self._template = Path(__file__).with_name("prompt.md").read_text("utf-8")

    def ask(self, question: Json) -> Reply:
        return self._client.ask(self.prompt_for(question))

    def identity(self) -> dict[str, str]:
        return {**self._client.identity(), "the judge's prompt": self._template}

    def prepare(self) -> None:
        self._client.prepare()

    def prompt_for(self, question: Json) -> str:
        return with_question(self._template, question)


class CommandJudge(AskingJudge):
    def __init__(self, command: str, timeout: float) -> None:
        self._command, self._timeout, self._project = command, timeout, Path.cwd()
        self._inputs = CommandInputs(command, self._project, None)
        self.info = JudgeInfo("command", digest(ascii(sorted(self.identity().items()))))

    def ask(self, question: Json) -> Reply:
        return processes.ask_command(self._command, json.dumps(question), self._timeout, self._project)

    def identity(self) -> dict[str, str]:
        return {"the command": ascii(self._inputs.words), **self._inputs.texts(runs_in_project=True)}

    def prepare(self) -> None:
        processes.require_process_groups()

    def files_read(self) -> Iterable[Path]:
        return self._inputs.files()

    def files_made(self) -> list[str]:
        return self._inputs.made()
