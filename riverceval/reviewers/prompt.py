"""Builds what a model is asked."""

import re
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.model.diff import Diff
from riverceval.model.request import Request
from riverceval.model.skill import Skill
from riverceval.text import suggest_or_list

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_NAMES = ("skills", "diff", "phase")


def load_template(path: Path | None) -> str:
    path = path or Path(__file__).with_name("prompt.md")
    template = read_text(path, limits.SKILL_BYTES)
    used = _PLACEHOLDER.findall(template)
    for name in used:
        if name not in _NAMES:
            raise InputError(f"unknown placeholder {{{{{name}}}}}", file=path, hint=suggest_or_list(name, _NAMES))
    if "diff" not in used:
        raise InputError("has no {{diff}}", file=path, hint="add it, or the model never sees the change")
    return template


def fill(template: str, request: Request) -> str:
    assert request.diff
    skills = map(skill_text, request.skills)
    context = f"<context>\n{request.context}\n</context>\n\n" if request.context else ""
    values = {"skills": "\n\n".join(skills), "diff": context + _numbered(request.diff), "phase": request.phase or "any"}
    return _PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], template)


def skill_text(skill: Skill) -> str:
    files = (f'<file path="{name}">\n{text.strip()}\n</file>' for name, text in skill.references)
    parts = filter(None, (skill.name, skill.description, skill.prompt, *files))
    return f'<skill id="{skill.id}">\n' + "\n\n".join(parts) + "\n</skill>"


def _numbered(diff: Diff) -> str:
    lines = []
    for file in diff.files:
        lines.append(f"File: {file.path}" + (file.fate and f" ({file.fate})"))
        for hunk in file.hunks:
            lines += ["@@", *(f"{number or '':>5} {line}" for number, line in hunk.numbered())]
        lines.append("")
    return "\n".join(lines)
