"""A model or a command that is asked one JSON object, as a judge, a vetter and an editor are."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from riverceval.calls.responders import AsksCommand, AsksModel
from riverceval.model.record import Json

if TYPE_CHECKING:
    from riverceval.calls.models import ModelClient


class JsonQuestion(Protocol):
    @property
    def content(self) -> Json: ...

    def identity(self) -> dict[str, str]: ...


class JsonModel(AsksModel[Any]):
    def __init__(self, client: "ModelClient", role: str, template: Path) -> None:
        super().__init__(client, template.read_text("utf-8"))
        self._role = role

    def identity(self, question: JsonQuestion) -> dict[str, str]:
        return {**self.client.identity(), f"the {self._role}'s prompt": self.template, **question.identity()}

    def prompt(self, question: JsonQuestion) -> str:
        return self.fill_with_json(question.content)


class JsonCommand(AsksCommand[Any]):
    def identity(self, question: JsonQuestion) -> dict[str, str]:
        return self.own_identity() | question.identity()

    def as_json(self, question: JsonQuestion) -> Json:
        return question.content
