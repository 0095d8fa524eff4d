"""The skills' rules as a reviewer, with no model."""

from msgspec.structs import astuple

from riverceval.model.reply import Reply
from riverceval.model.request import Request
from riverceval.reviewers.base import Reviewer
from riverceval.rules.engine import apply_rules


class Heuristic(Reviewer):
    name = "heuristic"
    runs_rules = True

    def __init__(self, language: str = "en") -> None:
        self.language = language

    def identity(self, request: Request) -> dict[str, str]:
        return {"--lang": self.language, **{f'the rules of "{skill.id}"': skill.rules_text for skill in request.skills}}

    def shipped_inputs(self, request: Request) -> list[str]:
        return [f'the rules of "{skill.id}"' for skill in request.skills if skill.has_built_in_rules]

    def review(self, request: Request) -> Reply:
        assert request.diff
        findings, ignored = astuple(apply_rules(request.diff, request.skills, self.language))
        return Reply(findings=findings, stats={"ignored": ignored}) if ignored else Reply("", findings)
