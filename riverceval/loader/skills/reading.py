"""Reads one skill file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.globs import EVERY_FILE
from riverceval.loader.lists import read_globs, read_words
from riverceval.loader.skills.front_matter import GLOB_KEYS, split_front_matter
from riverceval.loader.skills.places import is_in_a_usual_place, is_rule_file
from riverceval.loader.validation import misspelt_keys, schema_of, validated
from riverceval.loader.yaml_documents import parse_yaml
from riverceval.model.skill import PHASES, SKILL_FILE, Skill

_NOT_OURS = (("dependencies", dict), ("trigger", list))


def read_skill_text(path: Path) -> str:
    return read_text(path, limits.SKILL_BYTES).replace("\r", "\n")


def read_skill(path: Path, root: Path, warnings: list[str]) -> Skill | None:
    """None for a file that turns out to be something else."""
    is_skill_md, is_markdown = path.name.lower() == SKILL_FILE, path.suffix.lower() in (".md", ".mdc")
    may_be_a_page = is_markdown and not (is_skill_md or path == root or is_rule_file(path))
    if may_be_a_page and not read_text(path, limits.SUITE_BYTES, lenient=True).lstrip().startswith("---"):
        return None
    text = read_skill_text(path)
    data: Any
    if not is_markdown:
        data, prompt = _from_yaml(text, path)
    elif text.lstrip().startswith("---") or (is_skill_md and not (text.strip() and is_in_a_usual_place(path))):
        data, prompt = split_front_matter(text, path)
    else:
        data, prompt = {}, text
    known = schema_of("skill")["properties"]
    if not is_markdown and isinstance(data, dict) and not data.keys() & known.keys() and not prompt:
        if "rules" in data:
            raise InputError("holds rules, but is not named rules.yaml", file=path, hint="rename it")
        warnings.append(f"{path}: ignored, because it has none of a skill's keys")
        return None
    if isinstance(data, dict):  # other tools give these two other shapes
        data = {key: value for key, value in data.items() if (key, type(value)) not in _NOT_OURS}
    data = validated(data, "skill", path)
    warnings += [f'{path}: "{key}" is ignored; did you mean "{meant}"?' for key, meant in misspelt_keys(data, known)]
    if isinstance(data.get("trigger"), dict):  # other tools put a word there
        data = {**data["trigger"], **data}
    name = data.get("name", "").strip()
    skill = Skill(
        id=data.get("id", "").strip()
        or name
        or (Path(os.path.abspath(path)).parent.name if is_skill_md else path.stem),
        path=path,
        text=text,
        prompt=prompt.strip(),
        name=name,
        description=data.get("description", "").strip(),
        aliases=read_words(data.get("aliases", ())),
        phases=_phases(data, path.parts[max(len(root.parts) - 1, 0) : -1]),
        globs=read_globs(next((data[key] for key in GLOB_KEYS if data.get(key)), ()), path),
        input_context=read_words(data.get("inputContext", ())),
        dependencies=read_words(data.get("dependencies", ())),
        tags=tuple(tag.lower() for tag in read_words(data.get("tags", ()))),
        model_hint=data.get("modelHint", "balanced"),
    )
    return skill.replace(globs=EVERY_FILE) if data.get("alwaysApply", not skill.globs) else skill


def _from_yaml(text: str, path: Path) -> tuple[Any, str]:
    data = parse_yaml(text, path)
    if not isinstance(data, dict):
        return data, ""
    if isinstance(data.get("metadata"), dict):
        data = {**data, **data["metadata"]}
    return data, str(data.get("instruction") or "")


def _phases(data: dict[str, Any], folders: Sequence[str]) -> tuple[str, ...]:
    category = str(data.get("category", "")).strip().lower()
    if category == "core":
        return PHASES
    if category in PHASES:
        return (category,)
    return tuple(data.get("phase") or [folder for folder in folders if folder in PHASES][-1:] or PHASES)
