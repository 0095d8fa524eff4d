"""Loads what a run needs: its suites, which are central or lie beside skills, and its skills.

The errors of all of them are reported at once.
"""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Generic

from riverceval.errors import InputError, raise_all
from riverceval.globs import matches
from riverceval.loader.project import DEFAULT_CASES, DEFAULT_DATASET, OWN_PLACE, from_project, project_folder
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
from riverceval.loader.suites.cases import load_dataset
from riverceval.loader.suites.reading import CASES_FILES, EVERY_CASE, Case, CaseFilter, Suite, cases_file, json_files_in
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.record import Record
from riverceval.model.skill import RULES_FILES, SKILL_FILE, Catalogue, Skill, SkillFolders
from riverceval.secrets import secrets_in_names
from riverceval.text import clip, plural, relative, suggest

_NO_DEFAULT_SUITE = "there is no suite in the default place"
INIT_HINT = "name your own suite, or run `riverceval init` for a working example"


Owners = list[tuple[Skill, Path | None]]
"""Skills whose cases are to run, each with the one file of them that was named, if any."""


class SkillCache:
    """Reads the project's skills once for the suites that are loaded together. It never sees a later edit."""

    def __init__(self) -> None:
        self.own_folders = cache(own_folders)
        self.catalogue = cache(load_catalogue)
        self.by_location = cache(_by_location)
        self.by_suite_file = cache(_by_suite_file)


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
            raise InputError(_NO_DEFAULT_SUITE, file=paths[0], hint=hint)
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
    return [case for suite in _read_suites(load_dataset, datasets, EVERY_CASE, []) for case in suite.cases]


def homes_taking_part(found: Catalogue, cases: Iterable[PlannerCase], project: Path) -> set[str]:
    """Every further skill changes a ranking, so these are only ./skills and those with a skill that a case names."""
    names = tuple({name for case in cases for name in case.skill_names})
    return {relative(project / OWN_PLACE), *(skill.home for skill in found.find_all(names))}


def load_inputs(
    load: Callable[[Path, CaseFilter], Suite[Case]],
    paths: Sequence[Path],
    skill_sets: Iterable[SkillFolders],
    case_filter: CaseFilter = EVERY_CASE,
    skills: SkillCache | None = None,
) -> Inputs[Case]:
    """Load the suites at these paths, each with `load`, and the skills."""
    errors: list[InputError] = []
    suites = _read_suites(load, paths, case_filter, errors)
    catalogues = load_catalogues(skill_sets, errors, skills)
    return _combine(suites, catalogues, errors, case_filter)


def _read_suites(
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


def _combine(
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
    skill_sets: Iterable[SkillFolders], earlier_errors: Sequence[InputError] = (), skills: SkillCache | None = None
) -> dict[SkillFolders, Catalogue]:
    """If one cannot be loaded, `earlier_errors` are raised along with its own."""
    catalogues, errors = {}, []
    for folders in dict.fromkeys(skill_sets):
        try:
            catalogues[folders] = skills.catalogue(folders) if skills else load_catalogue(folders)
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


# Cases beside skills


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
        return load_inputs(load_suite, paths, skill_sets, case_filter, skills)
    default = (project or project_folder()) / DEFAULT_CASES
    if not paths and default.exists():
        return _load_default_suite(default, skill_sets, case_filter)
    folders = skill_sets[0] or skills.own_folders()
    if not (paths or folders):
        raise InputError(_NO_DEFAULT_SUITE, file=default, hint=INIT_HINT)
    catalogue = skills.catalogue(folders)
    named = {path: _owners_of(path, catalogue, skills) for path in paths}
    central = [path for path in paths if not named[path]]
    if paths and len(central) == len(paths):
        return load_inputs(load_suite, paths, skill_sets, case_filter, skills)
    owners = [each for path in paths for each in named[path]] or [(skill, None) for skill in catalogue.skills]
    errors: list[InputError] = []
    suites = _suites_of(owners, _read_suites(load_suite, central, case_filter, errors), case_filter, errors)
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
    others = load_catalogues((each for each in skill_sets if each and each != skill_sets[0]), errors, skills)
    return _combine(suites, dict.fromkeys(skill_sets, catalogue) | others, errors, case_filter).replace(
        warnings=warnings,
        named=tuple(map(relative, paths or folders)),
        skills_without_cases=_skills_without_cases(owners, suites),
    )


def _load_default_suite(
    default: Path, skill_sets: Sequence[SkillFolders], case_filter: CaseFilter
) -> Inputs[ReviewCase]:
    """With the cases beside skills that are in our own format. Other tools' are only counted: most need a judge."""
    errors: list[InputError] = []
    central = _read_suites(load_suite, [default], case_filter, errors)
    catalogues = load_catalogues(skill_sets, errors)
    catalogue = catalogues[skill_sets[0]]
    skills = [skill for skill in catalogue.skills if skill.home != "builtin"]
    owners: Owners = [(skill, file) for skill in skills for file in case_files(skill)]
    suites = _suites_of(owners, central, case_filter, errors)
    warnings = _check_unclaimed_cases(owners, (), catalogue, errors) if owners else []
    return _combine(suites, catalogues, errors, case_filter).replace(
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
