"""A model as a reviewer, and the prompt that it gets."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import UNSET

from riverceval import limits
from riverceval.calls.responders import AsksModel
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.snapshot import Snapshot
from riverceval.model.diff import Diff
from riverceval.model.run import ReviewerSetup
from riverceval.model.skill import Catalogue, Skill
from riverceval.options.groups import ReviewerOptions, VariantOptions
from riverceval.reviewers.base import Request, Reviewer
from riverceval.text import digest, suggest_or_list

if TYPE_CHECKING:
    from riverceval.calls.models import ModelClient

_TEMPLATE = Path(__file__).with_name("prompt.md")
_PLACEHOLDER = r"\{\{\s*(\w+)\s*\}\}"
_PLACEHOLDER_NAMES = ("skills", "diff", "phase")


class Model(AsksModel[Request], Reviewer):
    def __init__(self, client: "ModelClient", template_file: Path | None) -> None:
        super().__init__(client, _load_template(template_file or _TEMPLATE))
        self.name, self.template_file = client.spec, template_file
        self.sees_skills = "skills" in re.findall(_PLACEHOLDER, self.template)
        if not self.sees_skills:
            self.warnings = [f"{template_file} has no {{{{skills}}}}, so {self.name} sees no skill"]

    def at(self, ref: Snapshot, wanted: VariantOptions, options: ReviewerOptions) -> "Model":
        """With the prompt template that a git ref had, which is the default one if it lacks this."""
        template_file = wanted.prompt or options.prompt
        there = template_file and ref.locate(template_file)
        try:
            return Model(self.client, there if there and there.exists() else None)
        except InputError as error:
            raise ref.renamed(error) from None

    def setup(self, catalogue: Catalogue) -> ReviewerSetup:
        common = super().setup(catalogue)
        return common.replace(
            skills=catalogue.whole_digests,
            prompt=digest(self.template),
            max_tokens=self.client.max_tokens,
            temperature=self.client.temperature,
            reasoning_effort=self.client.reasoning_effort or UNSET,
        )

    def home(self) -> Path | None:
        return self.template_file

    def identity(self, request: Request) -> dict[str, str]:
        references = {
            f'{name} of the skill "{skill.id}"': text for skill in request.skills for name, text in skill.further_texts
        }
        own = {**self.client.identity(), "the prompt template": self.template, **references}
        return super().identity(request) | own

    def prompt(self, request: Request) -> str:
        assert request.diff
        context = f"<context>\n{request.context}\n</context>\n\n" if request.context else ""
        values = {
            "skills": "\n\n".join(map(skill_in_prompt, request.skills)),
            "diff": context + with_line_numbers(request.diff),
            "phase": request.phase or "any",
        }
        asked = f"The user's request:\n<request>\n{request.prompt}\n</request>\n\n" if request.prompt else ""
        return asked + re.sub(_PLACEHOLDER, lambda placeholder: values[placeholder[1]], self.template)


def skill_in_prompt(skill: Skill) -> str:
    files = (f'<file path="{name}">\n{text.strip()}\n</file>' for name, text in skill.further_texts)
    parts = filter(None, (skill.name, skill.description, skill.prompt, *files))
    return f'<skill id="{skill.id}">\n' + "\n\n".join(parts) + "\n</skill>"


def reply_format() -> str:
    """The end of the default template, which says what to report and how."""
    return _TEMPLATE.read_text("utf-8").partition("</change>")[2].strip()


def _load_template(path: Path) -> str:
    template = read_text(path, limits.SKILL_BYTES)
    used = re.findall(_PLACEHOLDER, template)
    for name in used:
        if name not in _PLACEHOLDER_NAMES:
            hint = suggest_or_list(name, _PLACEHOLDER_NAMES)
            raise InputError(f"unknown placeholder {{{{{name}}}}}", file=path, hint=hint)
    if "diff" not in used:
        raise InputError("has no {{diff}}", file=path, hint="add it, or the model never sees the change")
    return template


def with_line_numbers(diff: Diff) -> str:
    lines = []
    for file in diff.files:
        lines.append(f"File: {file.path}" + (file.fate and f" ({file.fate})"))
        for hunk in file.hunks:
            lines += ["@@", *(f"{number or '':>5} {line}" for number, line in hunk.numbered())]
        lines.append("")
    return "\n".join(lines)
