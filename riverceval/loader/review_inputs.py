"""The review suites of a run: those that were named, the default one, or the cases beside skills."""

import os
from collections.abc import Sequence
from pathlib import Path

from riverceval.errors import InputError, raise_all
from riverceval.loader.inputs import (
    INIT_HINT,
    Inputs,
    gathered,
    load_catalogues,
    load_inputs,
    read_suites,
)
from riverceval.loader.owners import Owners, may_name_skills, never_run, owners_of
from riverceval.loader.skills import default_folders, load_catalogue
from riverceval.loader.skills.beside import has_cases, new_case_file
from riverceval.loader.suites import load_suite
from riverceval.loader.suites.beside_skills import suites_beside
from riverceval.loader.suites.reading import EVERY_CASE, CaseFilter, Suite
from riverceval.model.case import ReviewCase
from riverceval.model.skill import Catalogue, Skill, SkillFolders
from riverceval.text import plural, relative


def load_review_inputs(
    paths: Sequence[Path], default: Path, skill_sets: Sequence[SkillFolders], case_filter: CaseFilter = EVERY_CASE
) -> Inputs[ReviewCase]:
    """The first set of skills is where cases are looked for."""
    if not paths and default.exists():
        inputs = load_inputs(load_suite, [default], skill_sets, case_filter)
        return inputs.replace(warnings=_left_out(inputs.catalogues[skill_sets[0]]))
    if paths and not any(map(may_name_skills, paths)):
        return load_inputs(load_suite, paths, skill_sets, case_filter)
    folders = skill_sets[0] or tuple(default_folders(look_around=True))
    if not paths and not skill_sets[0] and folders == ("builtin",):
        raise InputError("there is no suite in the default place", file=default, hint=INIT_HINT)
    catalogue = load_catalogue(folders)
    named = {path: owners_of(path, catalogue) for path in paths}
    central = [path for path in paths if not named[path]]
    if paths and len(central) == len(paths):
        return load_inputs(load_suite, paths, skill_sets, case_filter)
    owners = [each for path in paths for each in named[path]] or [(skill, None) for skill in catalogue.skills]
    errors: list[InputError] = []
    suites = _suites_of(owners, read_suites(load_suite, central, case_filter, errors), case_filter, errors)
    warnings = never_run(owners, named, catalogue, errors)
    if not any(suite.names for suite in suites):
        raise_all(errors)
        raise _no_cases([skill for skill, _ in owners], suites, named_one=bool(paths), default=default)
    needed = _folders_with(owners, catalogue, folders, were_named=bool(skill_sets[0]), has_central=bool(central))
    wanted = {each: needed if each == skill_sets[0] else each or needed for each in skill_sets}
    loaded = {folders: catalogue} | load_catalogues((each for each in wanted.values() if each != folders), errors)
    return gathered(suites, {each: loaded[wanted[each]] for each in wanted}, errors, case_filter).replace(
        warnings=warnings, named=tuple(map(relative, paths or needed)), skills_without_cases=_untested(owners, suites)
    )


def has_cases_beside_skills(folders: SkillFolders) -> bool:
    own = [each for each in folders or default_folders(look_around=True) if each != "builtin"]
    return bool(own) and any(map(has_cases, load_catalogue(own).skills))


def _folders_with(
    owners: Owners, catalogue: Catalogue, folders: SkillFolders, *, were_named: bool, has_central: bool
) -> SkillFolders:
    """Where to load skills from, so that each owner is among them. Those from elsewhere stand alone if they can."""
    strangers = [skill for skill, _ in owners if not _is_in(catalogue, skill, by_id=were_named)]
    if not strangers:
        return folders
    kept = folders if were_named or has_central or len(strangers) < len(owners) else ()
    return *kept, *dict.fromkeys(skill.home for skill in strangers)


def _untested(owners: Owners, suites: Sequence[Suite[ReviewCase]]) -> list[str]:
    with_cases = {name.partition(": ")[0] for suite in suites for name in suite.names}
    return sorted({skill.id for skill, _ in owners if skill.id.partition(": ")[0] not in with_cases})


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
