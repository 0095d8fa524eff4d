"""A model as a reviewer."""

import re
from pathlib import Path

from riverceval.calls.models import ModelClient
from riverceval.digests import digest
from riverceval.model.record import Json
from riverceval.model.reply import Reply
from riverceval.model.request import Request
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.prompt import fill, load_template


class Model(Reviewer):
    instant = False
    needs_skills = True

    def __init__(self, client: ModelClient, prompt: Path | None) -> None:
        self.name, self.client, self.template = client.spec, client, load_template(prompt)
        self.home = prompt
        if not re.search(r"\{\{\s*skills\s*\}\}", self.template):
            self.notes = [f"{prompt} has no {{{{skills}}}}, so {self.name} sees no skill"]

    def with_prompt(self, prompt: Path | None) -> Reviewer:
        other = Model(self.client, prompt)
        other.home = self.home
        return self if other.template == self.template else other

    def setup(self) -> Json:
        return {
            "reviewer": self.name,
            "prompt": digest(self.template),
            "maxTokens": self.client.max_tokens,
            "temperature": self.client.temperature,
        }

    def identity(self, request: Request) -> dict[str, str]:
        references = {
            f'{name} of the skill "{skill.id}"': text for skill in request.skills for name, text in skill.references
        }
        return {**self.earlier_identity(request), **references}

    def earlier_identity(self, request: Request) -> dict[str, str]:
        return {**self.client.identity(), "the prompt template": self.template}

    def prompt_for(self, request: Request) -> str:
        return fill(self.template, request)

    def prepare(self) -> None:
        self.client.prepare()

    def review(self, request: Request) -> Reply:
        return self.client.ask(self.prompt_for(request))
