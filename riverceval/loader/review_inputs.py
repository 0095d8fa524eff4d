"""The review suites of a run: those that were named, the default one, or the cases beside skills."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from riverceval.core.case import ReviewCase
from riverceval.core.skill import SKILL_FILE, Catalogue, Skill, SkillFolders
from riverceval.core.text import plural, relative, suggest
from riverceval.errors import InputError, raise_all
from riverceval.loader.inputs import (
    INIT_HINT,
    Inputs,
    gathered,
    load_catalogues,
    load_inputs,
    read_suites,
)
from riverceval.loader.skills import default_folders, load_catalogue
from riverceval.loader.skills.beside import has_cases, new_case_file, unclaimed_case_files
from riverceval.loader.skills.places import CASES_FILE, skill_files, usual_places
from riverceval.loader.suites import is_a_corpus, load_suite
from riverceval.loader.suites.beside_skills import owner_of_file, suites_beside
from riverceval.loader.suites.reading import EVERY_CASE, CaseFilter, Suite, cases_file, json_files_in

Owners = list[tuple[Skill, Path | None]]
"""Skills whose cases are to run, each with the one file of them that was named, if any."""


def load_review_inputs(
    paths: Sequence[Path], default: Path, skill_sets: Sequence[SkillFolders], case_filter: CaseFilter = EVERY_CASE
) -> Inputs[ReviewCase]:
    """The first set of skills is where cases are looked for."""
    if not paths and default.exists():
        inputs = load_inputs(load_suite, [default], skill_sets, case_filter)
        return inputs._replace(warnings=_left_out(inputs.catalogues[skill_sets[0]]))
    if paths and not any(map(_may_name_skills, paths)):
        return load_inputs(load_suite, paths, skill_sets, case_filter)
    folders = skill_sets[0] or tuple(default_folders(look_around=True))
    if not paths and not skill_sets[0] and folders == ("builtin",):
        raise InputError("there is no suite in the default place", file=default, hint=INIT_HINT)
    catalogue = load_catalogue(folders)
    named = {path: _owners(path, catalogue) for path in paths}
    central = [path for path in paths if not named[path]]
    if paths and len(central) == len(paths):
        return load_inputs(load_suite, paths, skill_sets, case_filter)
    owners = [each for path in paths for each in named[path]] or [(skill, None) for skill in catalogue.skills]
    strangers = [skill for skill, _ in owners if not _is_in(catalogue, skill, by_id=bool(skill_sets[0]))]
    if strangers:
        # Skills from elsewhere stand alone, unless more were asked for.
        kept = folders if skill_sets[0] or central or len(strangers) < len(owners) else ()
        folders = (*kept, *dict.fromkeys(skill.home for skill in strangers))
    errors: list[InputError] = []
    suites = _suites_of(owners, read_suites(load_suite, central, case_filter, errors), case_filter, errors)
    warnings = _never_run(owners, named, catalogue, errors)
    if not any(suite.names for suite in suites):
        raise_all(errors)
        raise _no_cases([skill for skill, _ in owners], suites, named_one=bool(paths), default=default)
    wanted = {each: folders if each == skill_sets[0] else each or folders for each in skill_sets}
    known = {} if strangers else {folders: catalogue}
    loaded = known | load_catalogues((each for each in wanted.values() if each not in known), errors)
    with_cases = {name.partition(": ")[0] for suite in suites for name in suite.names}
    return gathered(suites, {each: loaded[wanted[each]] for each in wanted}, errors, case_filter)._replace(
        warnings=warnings,
        named=tuple(map(relative, paths or folders)),
        skills_without_cases=sorted({skill.id for skill, _ in owners if skill.id.partition(": ")[0] not in with_cases}),
    )


def has_cases_beside_skills(folders: SkillFolders) -> bool:
    own = [each for each in folders or default_folders(look_around=True) if each != "builtin"]
    return bool(own) and any(map(has_cases, load_catalogue(own).skills))


def _may_name_skills(path: Path) -> bool:
    """A quick look, which spares a central suite the search."""
    if path.is_file():
        is_beside_one = CASES_FILE.fullmatch(path.name) or path.stem == "promptfoo"
        return path.suffix.lower() in (".md", ".mdc") or (bool(is_beside_one) and path.suffix.lower() != ".json")
    if not path.is_dir():
        return not path.suffix and len(path.parts) == 1
    if any(name.lower() == SKILL_FILE for name in os.listdir(path)):
        return True
    is_a_suite = cases_file(path).exists() or is_a_corpus(path)
    return not is_a_suite and (bool(usual_places(path)) or _holds_skills(path))


def _holds_skills(folder: Path) -> bool:
    files = skill_files(folder, [])
    return any(file.name.lower() == SKILL_FILE for file in files) if json_files_in(folder) else any(files)


def _owners(path: Path, catalogue: Catalogue) -> Owners:
    """None for a central suite."""
    if not _may_name_skills(path):
        return []
    if str(path) == "builtin" and not path.exists():
        return [(skill, None) for skill in load_catalogue(["builtin"]).skills]
    if not path.exists():
        skill = catalogue.find(str(path))
        if not skill and (meant := suggest(str(path), [each.id for each in catalogue.skills])):
            raise InputError("no such file or skill", file=path, hint=meant)
        return [(skill, None)] if skill else []
    if path.is_dir() or path.suffix.lower() in (".md", ".mdc"):
        return [(skill, None) for skill in load_catalogue([path], may_be_empty=True).skills]
    homes = [folder / "SKILL.md" for folder in (path.parent, path.parent.parent) if (folder / "SKILL.md").exists()]
    owner = owner_of_file(path, catalogue) or (owner_of_file(path, load_catalogue(homes[:1])) if homes else None)
    return [(owner, path)] if owner else []


def _is_in(catalogue: Catalogue, skill: Skill, *, by_id: bool) -> bool:
    """With `by_id`, another version of it will do, because that version was asked for."""
    known = catalogue.find(skill.id)
    return known is not None and (by_id or known.content == skill.content)


def _suites_of(
    owners: Owners, central: list[Suite[ReviewCase]], case_filter: CaseFilter, errors: list[InputError]
) -> list[Suite[ReviewCase]]:
    suites = {os.path.realpath(suite.path): suite for suite in central}
    for skill, only in dict.fromkeys(owners):
        chosen = sum(len(suite.cases) for suite in suites.values())
        for suite in suites_beside(skill, case_filter.after(chosen), errors, only):
            suites.setdefault(f"{os.path.realpath(suite.path)} of {skill.id}", suite)
    return list(suites.values())


def _never_run(owners: Owners, named: Collection[Path], catalogue: Catalogue, errors: list[InputError]) -> list[str]:
    """Warnings about cases that lie nearby and are not in the run. Those that lost their skill are errors."""
    skills = [*catalogue.skills, *(skill for skill, _ in owners)]
    homes = dict.fromkeys(skill.home for skill, _ in owners if skill.home not in ("builtin", "."))
    folders = [path for path in named if path.is_dir() and str(path) != "."] if named else list(map(Path, homes))
    others = [] if named else [place for place in usual_places() if relative(place) not in homes]
    warnings = []
    for path in (each for folder in (*folders, *others) for each in unclaimed_case_files(folder, skills)):
        if any(map(path.is_relative_to, others)):
            warnings.append(f"{path}: is not run, because its folder is not among this run's skills; --cases names it")
        elif path.stem.lower().endswith(".cases") and path not in named:
            hint = "name it as its skill's file, or as cases.yaml beside a SKILL.md"
            errors.append(InputError("belongs to no skill, so it would never run", file=path, hint=hint))
        elif path not in named:
            warnings.append(f"{path}: is not run, because it is not where a skill keeps its cases")
    return warnings


def _no_cases(skills: list[Skill], suites: list[Suite[ReviewCase]], *, named_one: bool, default: Path) -> InputError:
    who = f'"{skills[0].id}" has no' if len(skills) == 1 else f"none of the {len(skills):,} skills has"
    cause = "; ".join([f"{who} cases beside it", *(warning for suite in suites for warning in suite.warnings[:1])])
    hint = f"write {relative(new_case_file(skills[0]))}, or run `riverceval init` for a start"
    if named_one:
        return InputError(cause, hint=hint)
    return InputError(f"there is no suite in the default place, and {cause}", file=default, hint=hint)


def _left_out(catalogue: Catalogue) -> list[str]:
    own = [skill for skill in catalogue.skills if skill.home != "builtin" and has_cases(skill)]
    if not own:
        return []
    return [
        f"the cases beside {plural(len(own), 'skill')} are not in the default suite; --cases {own[0].home} runs them"
    ]
