"""Suites together with their skills, so that the errors of all are reported at once."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Generic

from riverceval.errors import InputError, raise_all
from riverceval.loader.skills import load_catalogue
from riverceval.loader.skills.beside import case_files
from riverceval.loader.skills.rules import RULES_FILES
from riverceval.loader.suites.files import cases_file
from riverceval.loader.suites.reading import EVERY_CASE, Case, CaseFilter, Suite
from riverceval.model.record import Record
from riverceval.model.skill import Catalogue, SkillFolders
from riverceval.text import relative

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
