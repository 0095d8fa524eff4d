"""Finds skill files and reads them into a catalogue."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.core.globs import EVERY_FILE
from riverceval.core.skill import PHASES, Catalogue, Skill
from riverceval.errors import InputError, raise_all
from riverceval.loader.lists import read_globs, read_words
from riverceval.loader.skills.rules import RULES_FILES, with_rules
from riverceval.loader.text import read_text
from riverceval.loader.validation import misspelt_keys, schema_of, validated
from riverceval.loader.yaml_documents import parse_yaml

BUILT_IN = Path(__file__).parents[2] / "skills"
_OTHER_FOLDERS = {"references", "fixtures", "golden", "eval", "prompt", "prompts"}
_OTHER_FILES = {"readme.md", "registry.yaml", "registry.yml", *RULES_FILES}
_GLOB_KEYS = ("applyTo", "files", "path_patterns", "globs")
_OPENING = re.compile(r"(\s*)---[ \t]*(?=\n)")
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")


def load_catalogue(folders: Sequence[str | Path] = ()) -> Catalogue:
    """The skills in the folders. With none given: ./skills if it exists, else the built-in ones."""
    folders = folders or ["skills" if os.path.isdir("skills") else "builtin"]
    roots = {
        os.path.realpath(root): root for root in (BUILT_IN if each == "builtin" else Path(each) for each in folders)
    }
    built_in = {name: skill for skill in _built_in_skills() for name in (skill.id, *skill.aliases)}
    skills: dict[str, Skill] = {}
    errors: list[InputError] = []
    warnings: list[str] = []
    for root in roots.values():
        if root == BUILT_IN:
            skills.update((str(skill.path), with_rules(skill, skill, trusted=True)) for skill in _built_in_skills())
            continue
        found = False
        for path in _skill_files(root, warnings):
            try:
                if skill := _read_skill(path, root, warnings):
                    skills[os.path.abspath(path)] = _with_own_or_borrowed_rules(skill, built_in)
                    found = True
            except InputError as error:
                errors.append(error)
                found = True
        if not found:
            cause = "holds no skills" if root.exists() else "no such folder"
            errors.append(InputError(cause, file=root, hint="a skill is NAME/SKILL.md; or use --skills builtin"))
    raise_all([*errors, *_repeated_names(list(skills.values()))])
    return Catalogue(skills.values(), built_in, warnings, folders)


def read_skill_text(path: Path) -> str:
    return read_text(path, limits.SKILL_BYTES).replace("\r", "\n")


@cache
def _built_in_skills() -> list[Skill]:
    skills = (_read_skill(path, BUILT_IN, []) for path in _skill_files(BUILT_IN, []))
    return [skill for skill in skills if skill]


def _with_own_or_borrowed_rules(skill: Skill, built_in: dict[str, Skill]) -> Skill:
    if skill.path.name.lower() == "skill.md":
        skill = with_rules(skill, skill, trusted=False)
    lender = next((built_in[name] for name in (skill.id, *skill.aliases) if name in built_in), None)
    return with_rules(skill, lender, trusted=True) if lender and not skill.rules_text else skill


def _skill_files(root: Path, warnings: list[str]) -> Iterator[Path]:
    if root.is_file():
        yield root
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in visited:  # a link back to where we have been
            subfolders.clear()
            continue
        visited.add((status.st_dev, status.st_ino))
        subfolders[:] = sorted(name for name in subfolders if name[0] not in "._" and name not in _OTHER_FOLDERS)
        lowered = {name.lower() for name in names}
        if lowered.intersection(RULES_FILES) and "skill.md" not in lowered:
            warnings.append(f"{folder}: its rules file is not used, because no SKILL.md lies beside it")
        for name in sorted(names):
            if (
                name[0] not in "._"
                and name.lower() not in _OTHER_FILES
                and name.lower().endswith((".md", ".yaml", ".yml"))
            ):
                yield Path(folder, name)


def _read_skill(path: Path, root: Path, warnings: list[str]) -> Skill | None:
    is_skill_md, is_markdown = path.name.lower() == "skill.md", path.suffix.lower() == ".md"
    if (
        is_markdown
        and not is_skill_md
        and not read_text(path, limits.SUITE_BYTES, lenient=True).lstrip().startswith("---")
    ):
        return None
    text = read_skill_text(path)
    data, prompt = _from_markdown(text, path) if is_markdown else _from_yaml(text, path)
    known = schema_of("skill")["properties"]
    if not is_markdown and isinstance(data, dict) and not data.keys() & known.keys() and not prompt:
        if "rules" in data:
            raise InputError("holds rules, but is not named rules.yaml", file=path, hint="rename it")
        warnings.append(f"{path}: ignored, because it has none of a skill's keys")
        return None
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
        globs=read_globs(next((data[key] for key in _GLOB_KEYS if data.get(key)), ()), path),
        input_context=read_words(data.get("inputContext", ())),
        dependencies=read_words(data.get("dependencies", ())),
        tags=tuple(tag.lower() for tag in read_words(data.get("tags", ()))),
        model_hint=data.get("modelHint", "balanced"),
    )
    return skill._replace(globs=EVERY_FILE) if data.get("alwaysApply", not skill.globs) else skill


def _from_markdown(text: str, path: Path) -> tuple[Any, str]:
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end()) if opening else None
    if not (opening and closing):
        cause = "its front matter is not closed" if text.lstrip().startswith("---") else "has no front matter"
        raise InputError(cause, file=path, hint="start the file with YAML between two lines of ---")
    data = parse_yaml(text[opening.end() + 1 : closing.start() + 1], path, first_line=opening[1].count("\n") + 2)
    return {} if data is None else data, text[closing.end() :]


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


def _repeated_names(skills: list[Skill]) -> Iterator[InputError]:
    owners: dict[tuple[str, str], Skill] = {}
    for skill in skills:
        for kind, name in [("id", skill.id), *(("alias", alias) for alias in skill.aliases)]:
            owner = owners.setdefault((kind, name), skill)
            if owner is not skill:
                yield InputError(
                    f'the {kind} "{name}" is also that of {owner.path}', file=skill.path, hint="change one of them"
                )
