"""Finds the skills of some folders, and makes them a catalogue."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.files import read_text
from riverceval.loader.skills.places import (
    OWN_PLACE,
    case_files,
    has_cases,
    is_in_a_usual_place,
    read_references,
    skill_files,
    usual_places,
)
from riverceval.loader.skills.reading import read_skill
from riverceval.loader.skills.rules import with_rules
from riverceval.model.skill import SKILL_FILE, Catalogue, Skill
from riverceval.text import relative

BUILT_IN = Path(__file__).parents[2] / "skills"


def default_folders(*, look_around: bool) -> list[str | Path]:
    """./skills, else with `look_around` the places where agents keep theirs, else the built-in skills."""
    if os.path.isdir(OWN_PLACE):
        return [OWN_PLACE]
    return [*(usual_places() if look_around else ())] or ["builtin"]


def load_catalogue(
    folders: Sequence[str | Path] = (), *, look_around: bool = False, may_be_empty: bool = False
) -> Catalogue:
    """The skills in these folders, or in the default ones. `builtin` stands for those that come with riverceval."""
    warnings: list[str] = []
    if not folders:
        folders = default_folders(look_around=look_around)
        if folders == ["builtin"] and (passed_over := usual_places()):
            flags = " ".join(f"--skills {place}" for place in passed_over)
            names = ", ".join(map(str, passed_over))
            warnings.append(f"the built-in skills are used, not those in {names}; to use those, give {flags}")
    built_in = {name: skill for skill in _built_in_skills() for name in (skill.id, *skill.aliases)}
    skills: dict[object, Skill] = {}
    errors: list[InputError] = []
    for folder in dict.fromkeys(folders):
        if folder == "builtin":
            found = [with_rules(skill, skill, built_in=True) for skill in _built_in_skills()]
        else:
            errors_before = len(errors)
            found = list(_skills_in(Path(folder), built_in, errors, warnings))
            is_optional = may_be_empty or (len(folders) > 1 and Path(folder) in usual_places())
            if not (found or is_optional or len(errors) > errors_before):
                cause = "holds no skills" if os.path.exists(folder) else "no such folder"
                errors.append(InputError(cause, file=folder, hint="a skill is NAME/SKILL.md; or use --skills builtin"))
        for skill in found:
            _keep_one(skills, _file_identity(skill.path), skill)
    distinct = _without_copies(list(skills.values()))
    raise_all([*errors, *_repeated_names(distinct)])
    if not (distinct or may_be_empty):
        raise InputError("holds no skills", file=folders[0], hint="a skill is NAME/SKILL.md; or use --skills builtin")
    return Catalogue(distinct, built_in, dict.fromkeys(warnings), folders)


@cache
def _built_in_skills() -> list[Skill]:
    skills = (read_skill(path, BUILT_IN, []) for path in skill_files(BUILT_IN, []))
    return [skill.replace(home="builtin") for skill in skills if skill]


def _skills_in(
    root: Path, built_in: dict[str, Skill], errors: list[InputError], warnings: list[str]
) -> Iterator[Skill]:
    """The skills under a folder, and in its agents' folders if it is a project. What is wrong goes to the lists."""
    places = usual_places(root)
    for folder in root, *places:
        home = relative(folder)
        for path in skill_files(folder, warnings):
            # At the top of a project, most loose files are its own settings and pages.
            is_doubtful = bool(places) and folder == root and not _is_meant_as_a_skill(path, root)
            try:
                skill = read_skill(path, folder, [] if is_doubtful else warnings)
                if skill and not (is_doubtful and not (skill.description and (skill.name or skill.id != path.stem))):
                    yield _with_files_beside(skill.replace(home=home), built_in, warnings)
            except InputError as error:
                if not is_doubtful:
                    errors.append(error)


def _is_meant_as_a_skill(path: Path, project: Path) -> bool:
    return path.name.lower() == SKILL_FILE or path.is_relative_to(project / OWN_PLACE)


def _with_files_beside(skill: Skill, built_in: dict[str, Skill], warnings: list[str]) -> Skill:
    """Add its rules and references. Without rules of its own, it gets those of the built-in skill of its name."""
    if skill.has_a_folder:
        skill = with_rules(skill, skill, built_in=False)
        if references := read_references(skill, warnings):
            skill = skill.replace(references=references)
    lender = next((built_in[name] for name in (skill.id, *skill.aliases) if name in built_in), None)
    return with_rules(skill, lender, built_in=True) if lender and not skill.rules_text else skill


def _file_identity(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _keep_one(skills: dict[object, Skill], key: object, skill: Skill) -> None:
    """Store the skill under the key. Of two paths to one skill, keep the one that has its cases."""
    if key not in skills or (has_cases(skill) and not has_cases(skills[key])):
        skills[key] = skill


def _without_copies(skills: list[Skill]) -> list[Skill]:
    """Drop the copies that agents keep in their own folders, and name rule files of one name by their paths."""
    distinct: dict[object, Skill] = {}
    uses = Counter(skill.id for skill in skills)
    for skill in skills:
        may_be_a_copy = uses[skill.id] > 1 and is_in_a_usual_place(skill.path)
        key = skill.content if may_be_a_copy else id(skill)
        if key in distinct and len({_case_texts(skill), _case_texts(distinct[key])} - {()}) > 1:
            cause = f"is a copy of {distinct[key].path}, but has other cases beside it"
            raise InputError(cause, file=skill.path, hint="keep the cases in one of the two places")
        _keep_one(distinct, key, skill)
    uses = Counter(skill.id for skill in distinct.values())
    return [
        skill.replace(id=_path_as_id(skill.path))
        if uses[skill.id] > 1 and skill.id == skill.path.stem and is_in_a_usual_place(skill.path)
        else skill
        for skill in distinct.values()
    ]


def _case_texts(skill: Skill) -> tuple[str, ...]:
    return tuple(read_text(path, limits.SUITE_BYTES, lenient=True) for path in case_files(skill))


def _path_as_id(path: Path) -> str:
    """The path from the agent's folder on, such as .cursor/rules/style."""
    parts = Path(os.path.abspath(path)).with_suffix("").parts
    return "/".join(parts[max(index for index, part in enumerate(parts) if part.startswith(".")) :])


def _repeated_names(skills: list[Skill]) -> Iterator[InputError]:
    owners: dict[tuple[str, str], Skill] = {}
    for skill in skills:
        for kind, name in [("id", skill.id), *(("alias", alias) for alias in skill.aliases)]:
            owner = owners.setdefault((kind, name), skill)
            if owner is not skill:
                yield InputError(
                    f'the {kind} "{name}" is also that of {owner.path}', file=skill.path, hint="change one of them"
                )
