"""Loads what a run needs: its suites and its skills.

The errors of all of them are reported at once.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Generic

from riverceval.errors import InputError, raise_all
from riverceval.loader.project import DEFAULT_DATASET, OWN_PLACE, from_project, project_folder
from riverceval.loader.skills import load_catalogue
from riverceval.loader.skills.places import (
    case_files,
)
from riverceval.loader.suites.cases import load_dataset
from riverceval.loader.suites.reading import EVERY_CASE, Case, CaseFilter, Suite, cases_file
from riverceval.model.case import PlannerCase
from riverceval.model.record import Record
from riverceval.model.skill import RULES_FILES, Catalogue, Skill, SkillFolders
from riverceval.secrets import secrets_in_names
from riverceval.text import relative

NO_DEFAULT_SUITE = "there is no suite in the default place"
INIT_HINT = "name your own suite, or run `riverceval init` for a working example"


class Inputs(Record, Generic[Case]):
    """The suites of a run, its chosen cases, and a catalogue for each set of skill folders."""

    suites: list[Suite[Case]]
    cases: list[Case]
    catalogues: Mapping[SkillFolders, Catalogue]
    errors: list[InputError]
    """Errors in single cases. The caller raises them, together with those that it finds against the skills."""
    named: tuple[str, ...] = ()
    """The skills or folders that were named, when the cases lie beside skills."""
    skills_without_cases: Sequence[str] = ()
    cases_left_out: int = 0
    """How many cases beside skills, in other tools' formats, the default suite's run leaves out."""
    warnings: Sequence[str] = ()

    @property
    def suite_names(self) -> tuple[str, ...]:
        return self.named or tuple(relative(suite.path) for suite in self.suites)

    @property
    def case_names(self) -> Counter[str]:
        """How many cases have each name in the suites, chosen or not."""
        return Counter(name for suite in self.suites for name in suite.names)

    @property
    def skills_named(self) -> set[str]:
        """When all its cases lie beside skills: the ids of those, and of the ones among them that have none."""
        return {*(name.partition(": ")[0] for name in self.case_names), *self.skills_without_cases}

    def files(self) -> Iterator[str | Path]:
        """Every file and folder that a run of these suites reads, whichever cases it picks."""
        for suite in self.suites:
            yield from suite.files()
        for catalogue in self.catalogues.values():
            for skill in catalogue.skills:
                yield from _files_of(skill)


def _files_of(skill: Skill) -> list[Path]:
    """Every file and folder that belongs to the skill, or would if it existed."""
    return [skill.path, *map(skill.path.with_name, RULES_FILES), *skill.prompt_folders, *case_files(skill)]


def load_planner_inputs(
    paths: Sequence[Path], folders: SkillFolders, case_filter: CaseFilter = EVERY_CASE
) -> Inputs[PlannerCase]:
    """Load the datasets that were named, or else the default one, and the skills that take part."""
    if not paths:
        paths = [project_folder() / DEFAULT_DATASET]
        if not paths[0].exists():
            hint = "name your own with --dataset; to see a working example, run `riverceval init` in an empty folder"
            raise InputError(NO_DEFAULT_SUITE, file=paths[0], hint=hint)
    inputs = load_inputs(load_dataset, paths, [folders], case_filter)
    found = inputs.catalogues[folders]
    if folders or len(found.homes) == 1:
        return inputs
    cases = inputs.cases if case_filter == EVERY_CASE else every_planner_case(paths)
    homes = homes_taking_part(found, cases, project_folder())
    used = [folder for folder in found.folders if relative(folder) in homes]
    return inputs.replace(catalogues={folders: load_catalogue(used)})


def every_planner_case(datasets: Sequence[Path]) -> list[PlannerCase]:
    """Whatever `-k` and `--limit` choose. One that cannot be read is left out."""
    return [case for suite in read_suites(load_dataset, datasets, EVERY_CASE, []) for case in suite.cases]


def homes_taking_part(found: Catalogue, cases: Iterable[PlannerCase], project: Path) -> set[str]:
    """Every further skill changes a ranking, so these are only ./skills and those with a skill that a case names."""
    names = tuple({name for case in cases for name in case.skill_names})
    return {relative(project / OWN_PLACE), *(skill.home for skill in found.find_all(names))}


def load_inputs(
    load: Callable[[Path, CaseFilter], Suite[Case]],
    paths: Sequence[Path],
    skill_sets: Iterable[SkillFolders],
    case_filter: CaseFilter = EVERY_CASE,
    load_skills: Callable[[SkillFolders], Catalogue] = load_catalogue,
) -> Inputs[Case]:
    """Load the suites at these paths, each with `load`, and the skills."""
    errors: list[InputError] = []
    suites = read_suites(load, paths, case_filter, errors)
    catalogues = load_catalogues(skill_sets, errors, load_skills)
    return inputs_from(suites, catalogues, errors, case_filter)


def read_suites(
    load: Callable[[Path, CaseFilter], Suite[Case]],
    paths: Sequence[Path],
    case_filter: CaseFilter,
    errors: list[InputError],
) -> list[Suite[Case]]:
    """Read each suite once, however many paths lead to it. What is wrong goes to `errors`."""
    suites: list[Suite[Case]] = []
    for path in {os.path.realpath(cases_file(path)): path for path in paths}.values():
        try:
            suites.append(load(path, case_filter.after(suites)))
            errors += suites[-1].errors
        except InputError as error:
            errors.append(error)
    return suites


def inputs_from(
    suites: list[Suite[Case]],
    catalogues: Mapping[SkillFolders, Catalogue],
    errors: list[InputError],
    case_filter: CaseFilter,
) -> Inputs[Case]:
    """Put the parts together, and refuse a run that has no case."""
    cases = _named_as_in_the_run(suites)
    if not cases:
        raise_all(errors)
        cause = f'no case has "{case_filter.keyword}" in its name'
        raise InputError(cause, file=suites[0].path if len(suites) == 1 else "", hint="check the text given to -k")
    return Inputs(suites, cases, catalogues, errors)


def load_catalogues(
    skill_sets: Iterable[SkillFolders],
    earlier_errors: Sequence[InputError] = (),
    load_skills: Callable[[SkillFolders], Catalogue] = load_catalogue,
) -> dict[SkillFolders, Catalogue]:
    """If one cannot be loaded, `earlier_errors` are raised along with its own."""
    catalogues, errors = {}, []
    for folders in dict.fromkeys(skill_sets):
        try:
            catalogues[folders] = load_skills(folders)
        except InputError as error:
            errors.append(error)
    if errors:
        raise_all([*earlier_errors, *errors])
    return catalogues


def names_in(suites: Sequence[Suite[Case]]) -> Iterator[tuple[Suite[Case], str, str]]:
    """For each case: its suite, its name there, and its name in the run, which has no secret and is unique."""
    uses = Counter(name for suite in suites for name in suite.names)
    secrets = secrets_in_names(uses)
    for suite in suites:
        place = from_project(suite.path) if any(uses[name] > 1 for name in suite.names) else ""
        for name in suite.names:
            shown = secrets.hide(name) if secrets.replacements else name
            yield suite, name, f"{shown} ({place})" if uses[name] > 1 else shown


def _named_as_in_the_run(suites: Sequence[Suite[Case]]) -> list[Case]:
    renamed = {(suite.path, name): shown for suite, name, shown in names_in(suites) if shown != name}
    if not renamed:
        return [case for suite in suites for case in suite.cases]
    cases = ((suite.path, case) for suite in suites for case in suite.cases)
    return [case.replace(name=renamed.get((path, case.name), case.name)) for path, case in cases]
