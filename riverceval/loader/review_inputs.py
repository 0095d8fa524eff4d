"""Finds the cases of a review run, which are in central suites or lie beside skills, and the skills that they test."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from riverceval.errors import InputError, raise_all
from riverceval.globs import matches
from riverceval.loader.inputs import (
    INIT_HINT,
    NO_DEFAULT_SUITE,
    Inputs,
    inputs_from,
    load_catalogues,
    load_inputs,
    read_suites,
)
from riverceval.loader.project import DEFAULT_CASES, project_folder
from riverceval.loader.skills import load_catalogue, own_folders
from riverceval.loader.skills.places import (
    CASES_FILE,
    case_files,
    file_identity,
    has_cases,
    is_markdown,
    markdown_fixtures,
    new_case_file,
    skill_files,
    suite_files,
    unclaimed_case_files,
    usual_places,
)
from riverceval.loader.suites import is_a_corpus, load_fixtures, load_suite
from riverceval.loader.suites.reading import CASES_FILES, EVERY_CASE, CaseFilter, Suite, cases_file, json_files_in
from riverceval.model.case import ReviewCase
from riverceval.model.skill import SKILL_FILE, Catalogue, Skill, SkillFolders
from riverceval.text import clip, plural, relative, suggest

Owners = list[tuple[Skill, Path | None]]
"""Skills whose cases are to run, each with the one file of them that was named, if any."""


class SkillCache:
    """Reads the project's skills once for the suites that are loaded together. It never sees a later edit."""

    def __init__(self) -> None:
        self.own_folders = cache(own_folders)
        self.catalogue = cache(load_catalogue)
        self.by_location = cache(_by_location)
        self.by_suite_file = cache(_by_suite_file)


def load_review_inputs(
    paths: Sequence[Path],
    skill_sets: Sequence[SkillFolders],
    case_filter: CaseFilter = EVERY_CASE,
    standing: SkillFolders = (),
    project: Path | None = None,
    skills: SkillCache | None = None,
) -> Inputs[ReviewCase]:
    """Load the suites that were named, or else the default one and the cases beside the first set of skills.

    A skill that a path names takes the place of its namesake in the default folders, and in the `standing` ones. Any
    other set was chosen to be tested on that skill's cases, and keeps its own version. `project` is for a git ref's
    checkout.
    """
    skills = skills or SkillCache()
    if paths and not any(map(_may_name_skills, paths)):
        return load_inputs(load_suite, paths, skill_sets, case_filter, skills.catalogue)
    default = (project or project_folder()) / DEFAULT_CASES
    if not paths and default.exists():
        return _load_default_suite(default, skill_sets, case_filter)
    folders = skill_sets[0] or skills.own_folders()
    if not (paths or folders):
        raise InputError(NO_DEFAULT_SUITE, file=default, hint=INIT_HINT)
    catalogue = skills.catalogue(folders)
    named = {path: _owners_of(path, catalogue, skills) for path in paths}
    central = [path for path in paths if not named[path]]
    if paths and len(central) == len(paths):
        return load_inputs(load_suite, paths, skill_sets, case_filter, skills.catalogue)
    owners = [each for path in paths for each in named[path]] or [(skill, None) for skill in catalogue.skills]
    errors: list[InputError] = []
    suites = _suites_of(owners, read_suites(load_suite, central, case_filter, errors), case_filter, errors)
    warnings = _check_unclaimed_cases(owners, named, catalogue, errors)
    if not any(suite.names for suite in suites):
        raise_all(errors)
        raise _no_cases_error([skill for skill, _ in owners], suites, named_one=bool(paths), default=default)
    if central and not skill_sets[0]:
        catalogue = load_catalogue()  # a central suite may count on the built-in skills
    elif not skill_sets[0] and not any(_is_in(catalogue, skill) for skill, _ in owners):
        catalogue = Catalogue([])  # skills from elsewhere are tested by themselves
    is_chosen = skill_sets[0] not in ((), standing)
    catalogue = _with_owners(catalogue, [skill for skill, _ in owners if not (is_chosen and catalogue.find(skill.id))])
    others = load_catalogues((each for each in skill_sets if each and each != skill_sets[0]), errors, skills.catalogue)
    return inputs_from(suites, dict.fromkeys(skill_sets, catalogue) | others, errors, case_filter).replace(
        warnings=warnings,
        named=tuple(map(relative, paths or folders)),
        skills_without_cases=_skills_without_cases(owners, suites),
    )


def _load_default_suite(
    default: Path, skill_sets: Sequence[SkillFolders], case_filter: CaseFilter
) -> Inputs[ReviewCase]:
    """With the cases beside skills that are in our own format. Other tools' are only counted: most need a judge."""
    errors: list[InputError] = []
    central = read_suites(load_suite, [default], case_filter, errors)
    catalogues = load_catalogues(skill_sets, errors)
    catalogue = catalogues[skill_sets[0]]
    skills = [skill for skill in catalogue.skills if skill.home != "builtin"]
    owners: Owners = [(skill, file) for skill in skills for file in case_files(skill)]
    suites = _suites_of(owners, central, case_filter, errors)
    warnings = _check_unclaimed_cases(owners, (), catalogue, errors) if owners else []
    return inputs_from(suites, catalogues, errors, case_filter).replace(
        warnings=warnings,
        named=(relative(default), *dict.fromkeys(skill.home for skill, _ in owners)),
        cases_left_out=sum(map(_count_other_tools_cases, skills)),
    )


def _count_other_tools_cases(skill: Skill) -> int:
    ours = case_files(skill)
    if suite_files(skill) == ours and not markdown_fixtures(skill):
        return 0
    return sum(len(suite.names) for suite in suites_beside(skill, CaseFilter(limit=0), []) if suite.path not in ours)


def has_cases_beside_skills(folders: SkillFolders) -> bool:
    own = [each for each in folders or own_folders() if each != "builtin"]
    return bool(own) and any(map(has_cases, load_catalogue(own).skills))


def _with_owners(catalogue: Catalogue, owners: Sequence[Skill]) -> Catalogue:
    """The catalogue with these very skills, each in the place of any other that has its id."""
    by_id: dict[str, Skill] = {}
    for skill in owners:
        other = by_id.setdefault(skill.id, skill)
        if other is not skill and other.content != skill.content:
            cause = f'the id "{skill.id}" is also that of {other.path}'
            raise InputError(cause, file=skill.path, hint="test the two in separate runs")
    outsiders = [skill for skill in by_id.values() if not _is_in(catalogue, skill)]
    return catalogue.with_skills(outsiders) if outsiders else catalogue


def _is_in(catalogue: Catalogue, skill: Skill) -> bool:
    known = catalogue.find(skill.id)
    return known is not None and known.path == skill.path


def _skills_without_cases(owners: Owners, suites: Sequence[Suite[ReviewCase]]) -> list[str]:
    with_cases = {name.partition(": ")[0] for suite in suites for name in suite.names}
    return sorted({skill.id for skill, _ in owners if skill.id.partition(": ")[0] not in with_cases})


def _suites_of(
    owners: Owners, central: list[Suite[ReviewCase]], case_filter: CaseFilter, errors: list[InputError]
) -> list[Suite[ReviewCase]]:
    """The central suites, and then those beside each owner."""
    suites = {os.path.realpath(suite.path): suite for suite in central}
    for skill, only in dict.fromkeys(owners):
        for suite in suites_beside(skill, case_filter.after(suites.values()), errors, only):
            suites.setdefault(f"{os.path.realpath(suite.path)} of {skill.id}", suite)
    return list(suites.values())


def _no_cases_error(
    skills: list[Skill], suites: list[Suite[ReviewCase]], *, named_one: bool, default: Path
) -> InputError:
    who = f'"{skills[0].id}" has no' if len(skills) == 1 else f"none of the {len(skills):,} skills has"
    cause = "; ".join([f"{who} cases beside it", *(warning for suite in suites for warning in suite.warnings[:1])])
    write = f"write {relative(new_case_file(skills[0]))}"
    if named_one:  # `init` writes no case if another skill has some
        return InputError(cause, hint=f"{write}, or make a case of a real change with `riverceval add`")
    hint = f"{write}, or run `riverceval init` for a start"
    return InputError(f"{cause}, and there is no {relative(default)}", hint=hint)


def _may_name_skills(path: Path) -> bool:
    """Whether the path could stand for skills. If not it is a central suite, and no skills need be searched."""
    if path.is_file():
        if path.name.lower() in CASES_FILES:  # central suites have these names too
            return bool(_skill_above(path))
        is_beside_one = CASES_FILE.fullmatch(path.name) or path.stem == "promptfoo" or path.name == "evals.json"
        return is_markdown(path) or bool(is_beside_one)
    if not path.is_dir():
        return not path.suffix and len(path.parts) == 1
    if any(name.lower() == SKILL_FILE for name in os.listdir(path)):
        return True
    is_a_suite = cases_file(path).exists() or is_a_corpus(path)
    return not is_a_suite and (bool(usual_places(path)) or _holds_skills(path))


def _holds_skills(folder: Path) -> bool:
    files = skill_files(folder, [])
    return any(file.name.lower() == SKILL_FILE for file in files) if json_files_in(folder) else any(files)


def _owners_of(path: Path, catalogue: Catalogue, skills: SkillCache) -> Owners:
    """The skills whose cases the path stands for. Empty for a central suite."""
    if not _may_name_skills(path):
        return []
    if str(path) == "builtin" and not path.exists():
        return [(skill, None) for skill in load_catalogue(["builtin"]).skills]
    if not path.exists():
        skill = catalogue.find(str(path))
        if not skill and (meant := suggest(str(path), [each.id for each in catalogue.skills])):
            raise InputError("no such file or skill", file=path, hint=meant)
        return [(skill, None)] if skill else []
    if path.is_dir() or is_markdown(path):
        known = skills.by_location(catalogue)  # where it may have another id
        named = load_catalogue([path], may_be_empty=True).skills
        return [(known.get(_location(skill), skill), None) for skill in named]
    owner = skills.by_suite_file(catalogue).get(os.path.realpath(path))
    if not owner and (above := _skill_above(path)):
        owner = _by_suite_file(load_catalogue([above])).get(os.path.realpath(path))
    return [(owner, path)] if owner else []


def _skill_above(file: Path) -> Path | None:
    """The SKILL.md beside a file of cases, or beside its folder."""
    folders = (file.parent, Path(os.path.normpath(file.parent / "..")))
    return next(
        filter(os.path.isfile, (folder / name for folder in folders for name in ("SKILL.md", SKILL_FILE))), None
    )


def _by_suite_file(catalogue: Catalogue) -> dict[str, Skill]:
    """A file that two skills share goes to the first."""
    return {os.path.realpath(file): skill for skill in reversed(catalogue.skills) for file in suite_files(skill)}


def _by_location(catalogue: Catalogue) -> dict[object, Skill]:
    return {_location(skill): skill for skill in catalogue.skills}


def _location(skill: Skill) -> tuple[object, str]:
    return file_identity(skill.path.parent), skill.path.name


def _check_unclaimed_cases(
    owners: Owners, named: Collection[Path], catalogue: Catalogue, errors: list[InputError]
) -> list[str]:
    """Warnings about files of cases that lie nearby but would not run. One that has lost its skill goes to `errors`."""
    skills = [*(skill for skill, _ in owners), *catalogue.skills]
    homes = dict.fromkeys(skill.home for skill in catalogue.skills if skill.home not in ("builtin", "."))
    folders = [path for path in named if path.is_dir() and str(path) != "."] if named else list(map(Path, homes))
    others = [] if named else [place for place in map(Path, own_folders()) if relative(place) not in homes]
    warnings = []
    for path in unclaimed_case_files([*folders, *others], skills):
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
    case_filter = case_filter.replace(prefix=f"{skill.id}: ")
    suites: list[Suite[ReviewCase]] = []
    try:
        for path in [only] if only else suite_files(skill):
            suites.append(load_suite(path, case_filter.after(suites)))
            errors += suites[-1].errors
        if not only and (pages := _unused_fixtures(skill, suites)):
            suites.append(load_fixtures(pages, case_filter.after(suites)))
            errors += suites[-1].errors
    except InputError as error:  # which fixtures that suite uses is unknown, so nothing more is read
        errors.append(error)
    return [_with_skill(skill, suite) for suite in suites]


def _unused_fixtures(skill: Skill, suites: Sequence[Suite[ReviewCase]]) -> list[Path]:
    """The skill's Markdown fixtures that none of its suites reads. Each is a case of its own."""
    pages = markdown_fixtures(skill)
    used = {os.path.realpath(path) for suite in suites for path in suite.files()} if pages else set()
    return [page for page in pages if os.path.realpath(page) not in used]


def _with_skill(skill: Skill, suite: Suite[ReviewCase]) -> Suite[ReviewCase]:
    cases = [
        case.replace(
            own_skill=skill.id,
            plan_skills=tuple(dict.fromkeys((skill.id, *(case.plan_skills or ())))),
            must_be_selected={skill.id, *skill.aliases}.isdisjoint(case.plan_skills or ()),
            phase=case.phase
            if case.names_its_phase or case.phase in skill.phases or not skill.phases
            else skill.phases[0],
            format_check=bool(case.format_check),
        )
        for case in suite.cases
    ]
    return suite.replace(cases=cases, warnings=[*suite.warnings, *_unreachable_warnings(skill, cases)])


def _unreachable_warnings(skill: Skill, cases: Sequence[ReviewCase]) -> Iterator[str]:
    """Warn of guards with no file that the skill's rules look at, because they could not fail."""
    guards = (case for case in cases if not (case.must_be_selected and case.expects_a_finding))
    outside = [case for case in guards if case.diff and not any(matches(skill.globs, path) for path in case.diff.paths)]
    if outside and skill.rules:
        example = "" if outside[0].held_out else f', such as "{clip(outside[0].name, 80)}"'
        yield f'the rules of "{skill.id}" skip {plural(len(outside), "case")}{example}: no file there fits its globs'
