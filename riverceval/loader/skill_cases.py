"""The cases that lie beside skills: which skills a `--cases` path stands for, and the suites of each."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from riverceval.errors import InputError
from riverceval.globs import matches
from riverceval.loader.skills import load_catalogue
from riverceval.loader.skills.places import (
    CASES_FILE,
    case_files,
    markdown_fixtures,
    promptfoo_files,
    skill_files,
    unclaimed_case_files,
    usual_places,
)
from riverceval.loader.suites import is_a_corpus, load_suite
from riverceval.loader.suites.labels import with_labels
from riverceval.loader.suites.markdown_fixtures import read_fixtures
from riverceval.loader.suites.reading import CaseFilter, Suite, cases_file, json_files_in
from riverceval.model.case import ReviewCase
from riverceval.model.skill import SKILL_FILE, Catalogue, Skill
from riverceval.text import clip, plural, relative, suggest

Owners = list[tuple[Skill, Path | None]]
"""Skills whose cases are to run, each with the one file of them that was named, if any."""


def may_name_skills(path: Path) -> bool:
    """Whether the path could stand for skills. If not it is a central suite, and no skills need be searched."""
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


def owners_of(path: Path, catalogue: Catalogue) -> Owners:
    """The skills whose cases the path stands for. Empty for a central suite."""
    if not may_name_skills(path):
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
    owner = _owner_of_file(path, catalogue) or (_owner_of_file(path, load_catalogue(homes[:1])) if homes else None)
    return [(owner, path)] if owner else []


def check_unclaimed_cases(
    owners: Owners, named: Collection[Path], catalogue: Catalogue, errors: list[InputError]
) -> list[str]:
    """Warnings about files of cases that lie nearby but would not run. One that has lost its skill goes to `errors`."""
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


def suites_beside(
    skill: Skill, case_filter: CaseFilter, errors: list[InputError], only: Path | None = None
) -> list[Suite[ReviewCase]]:
    """The suites beside a skill, with the skill applied to each case. `only` picks one of its files."""
    suites: list[Suite[ReviewCase]] = []
    for read in [partial(load_suite, only)] if only else _readers(skill, suites):
        chosen = sum(len(suite.cases) for suite in suites)
        try:
            suite = read(case_filter.after(chosen).replace(prefix=f"{skill.id}: "))
        except InputError as error:
            errors.append(error)
            return suites  # which fixtures it uses is unknown
        cases = [_with_skill(skill, case) for case in suite.cases]
        suites.append(suite.replace(cases=cases, warnings=[*suite.warnings, *_unreachable_warnings(skill, cases)]))
        errors += suite.errors
    return suites


def _owner_of_file(path: Path, catalogue: Catalogue) -> Skill | None:
    real = os.path.realpath(path)
    for skill in catalogue.skills:
        if real in map(os.path.realpath, (*case_files(skill), *promptfoo_files(skill))):
            return skill
    return None


def _readers(skill: Skill, read: Sequence[Suite[ReviewCase]]) -> Iterator[Callable[[CaseFilter], Suite[ReviewCase]]]:
    """A function to read each suite of the skill. The caller adds to `read`, which tells what fixtures are in use."""
    yield from (partial(load_suite, path) for path in (*case_files(skill), *promptfoo_files(skill)))
    if fixtures := markdown_fixtures(skill):
        used = {os.path.realpath(path) for suite in read for path in suite.files()}
        if unused := [path for path in fixtures if os.path.realpath(path) not in used]:
            yield lambda case_filter: with_labels(read_fixtures(unused, case_filter), case_filter)


def _with_skill(skill: Skill, case: ReviewCase) -> ReviewCase:
    return case.replace(
        own_skill=skill.id,
        plan_skills=tuple(dict.fromkeys((skill.id, *(case.plan_skills or ())))),
        phase=case.phase if case.phase in skill.phases or not skill.phases else skill.phases[0],
        format_check=bool(case.format_check),
    )


def _unreachable_warnings(skill: Skill, cases: Sequence[ReviewCase]) -> Iterator[str]:
    """Warn of cases with no file that the skill's rules look at, because such a guard could not fail."""
    outside = [case for case in cases if case.diff and not any(matches(skill.globs, path) for path in case.diff.paths)]
    if outside and skill.rules:
        example = "" if outside[0].held_out else f', such as "{clip(outside[0].name, 80)}"'
        yield f'the rules of "{skill.id}" skip {plural(len(outside), "case")}{example}: no file there fits its globs'
