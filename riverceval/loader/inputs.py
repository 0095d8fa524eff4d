"""Suites together with their skills, so that the errors of all are reported at once."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Generic

from riverceval.errors import InputError, raise_all
from riverceval.loader.skill_cases import Owners, may_name_skills, never_run, owners_of, suites_beside
from riverceval.loader.skills import default_folders, load_catalogue
from riverceval.loader.skills.places import case_files, has_cases, new_case_file
from riverceval.loader.skills.rules import RULES_FILES
from riverceval.loader.suites import load_suite
from riverceval.loader.suites.reading import EVERY_CASE, Case, CaseFilter, Suite, cases_file
from riverceval.model.case import ReviewCase
from riverceval.model.record import Record
from riverceval.model.skill import Catalogue, Skill, SkillFolders
from riverceval.text import plural, relative

INIT_HINT = "name your own suite, or run `riverceval init` for a working example"


class Inputs(Record, Generic[Case]):
    suites: list[Suite[Case]]
    cases: list[Case]
    catalogues: Mapping[SkillFolders, Catalogue]
    errors: list[InputError]
    """Of single cases. They wait, so that those which need the skills can join them."""
    named: tuple[str, ...] = ()
    """The skills or folders whose cases these are."""
    skills_without_cases: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @property
    def suite_names(self) -> tuple[str, ...]:
        return self.named or tuple(relative(suite.path) for suite in self.suites)

    @property
    def case_names(self) -> set[str]:
        """As the suites have them, chosen or not."""
        return {name for suite in self.suites for name in suite.names}

    def files(self) -> Iterator[str | Path]:
        """Every file and folder that a run of these suites reads, whichever cases it picks."""
        for suite in self.suites:
            yield from suite.files()
        yield from files_of_skills(self.catalogues.values())


def files_of_skills(catalogues: Iterable[Catalogue]) -> Iterator[Path]:
    for catalogue in catalogues:
        for skill in catalogue.skills:
            yield from (skill.path, *map(skill.path.with_name, RULES_FILES), *skill.prompt_folders, *case_files(skill))


def or_default(paths: Sequence[Path], default: Path) -> Sequence[Path]:
    if not paths and not default.exists():
        raise InputError("there is no suite in the default place", file=default, hint=INIT_HINT)
    return paths or [default]


def load_inputs(
    load: Callable[[Path, CaseFilter], Suite[Case]],
    paths: Sequence[Path],
    skill_sets: Iterable[SkillFolders],
    case_filter: CaseFilter = EVERY_CASE,
) -> Inputs[Case]:
    errors: list[InputError] = []
    suites = read_suites(load, paths, case_filter, errors)
    catalogues = load_catalogues(skill_sets, errors)
    return gathered(suites, catalogues, errors, case_filter)


def read_suites(
    load: Callable[[Path, CaseFilter], Suite[Case]],
    paths: Sequence[Path],
    case_filter: CaseFilter,
    errors: list[InputError],
) -> list[Suite[Case]]:
    suites: list[Suite[Case]] = []
    for path in {os.path.realpath(cases_file(path)): path for path in paths}.values():
        try:
            suites.append(load(path, case_filter.after(sum(len(suite.cases) for suite in suites))))
            errors += suites[-1].errors
        except InputError as error:
            errors.append(error)
    return suites


def gathered(
    suites: list[Suite[Case]],
    catalogues: Mapping[SkillFolders, Catalogue],
    errors: list[InputError],
    case_filter: CaseFilter,
) -> Inputs[Case]:
    cases = _with_unique_names(suites)
    if not cases:
        raise_all(errors)
        cause = f'no case has "{case_filter.keyword}" in its name'
        raise InputError(cause, file=suites[0].path if len(suites) == 1 else "", hint="check the text given to -k")
    return Inputs(suites, cases, catalogues, errors)


def load_catalogues(
    skill_sets: Iterable[SkillFolders], earlier_errors: Sequence[InputError] = ()
) -> dict[SkillFolders, Catalogue]:
    catalogues, errors = {}, []
    for folders in dict.fromkeys(skill_sets):
        try:
            catalogues[folders] = load_catalogue(folders)
        except InputError as error:
            errors.append(error)
    raise_all([*earlier_errors, *errors] if errors else [])
    return catalogues


def names_in(suites: Sequence[Suite[Case]]) -> Iterator[tuple[Suite[Case], str, str]]:
    """Each case's suite, its name there, and its name in the run, which has the suite's too where two share it."""
    uses = Counter(name for suite in suites for name in suite.names)
    for suite in suites:
        yield from (
            (suite, name, f"{name} ({relative(suite.path)})" if uses[name] > 1 else name) for name in suite.names
        )


def _with_unique_names(suites: Sequence[Suite[Case]]) -> list[Case]:
    if len(suites) == 1:
        return suites[0].cases
    names = {(suite.path, name): unique for suite, name, unique in names_in(suites)}
    return [case.replace(name=names[suite.path, case.name]) for suite in suites for case in suite.cases]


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
