"""The cases that lie beside skills, each of which runs with its skill applied."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from riverceval.errors import InputError
from riverceval.globs import matches
from riverceval.loader.skills.beside import case_files, markdown_fixtures, promptfoo_files
from riverceval.loader.suites import labelled, load_suite
from riverceval.loader.suites.reading import CaseFilter, Suite
from riverceval.model.case import ReviewCase
from riverceval.model.skill import Catalogue, Skill
from riverceval.text import clip, plural


def suites_beside(
    skill: Skill, case_filter: CaseFilter, errors: list[InputError], only: Path | None = None
) -> list[Suite[ReviewCase]]:
    """`only` is one of its files of cases."""
    suites: list[Suite[ReviewCase]] = []
    for read in [partial(load_suite, only)] if only else _readers(skill, suites):
        chosen = sum(len(suite.cases) for suite in suites)
        try:
            suite = read(case_filter.after(chosen).replace(prefix=f"{skill.id}: "))
        except InputError as error:
            errors.append(error)
            return suites  # which fixtures it uses is unknown
        cases = [_applied(skill, case) for case in suite.cases]
        suites.append(suite.replace(cases=cases, warnings=[*suite.warnings, *_out_of_reach(skill, cases)]))
        errors += suite.errors
    return suites


def owner_of_file(path: Path, catalogue: Catalogue) -> Skill | None:
    real = os.path.realpath(path)
    for skill in catalogue.skills:
        if real in map(os.path.realpath, (*case_files(skill), *promptfoo_files(skill))):
            return skill
    return None


def _readers(skill: Skill, read: Sequence[Suite[ReviewCase]]) -> Iterator[Callable[[CaseFilter], Suite[ReviewCase]]]:
    """`read` grows while this runs, and tells which fixtures the other cases use."""
    yield from (partial(load_suite, path) for path in (*case_files(skill), *promptfoo_files(skill)))
    if fixtures := markdown_fixtures(skill):
        from riverceval.loader.suites.markdown_fixtures import read_fixtures

        used = {os.path.realpath(path) for suite in read for path in suite.files()}
        if unused := [path for path in fixtures if os.path.realpath(path) not in used]:
            yield lambda case_filter: labelled(read_fixtures(unused, case_filter), case_filter)


def _applied(skill: Skill, case: ReviewCase) -> ReviewCase:
    return case.replace(
        own_skill=skill.id,
        plan_skills=tuple(dict.fromkeys((skill.id, *(case.plan_skills or ())))),
        phase=case.phase if case.phase in skill.phases or not skill.phases else skill.phases[0],
        format_check=bool(case.format_check),
    )


def _out_of_reach(skill: Skill, cases: Sequence[ReviewCase]) -> Iterator[str]:
    """A guard on a file that the rules never look at could not fail."""
    outside = [case for case in cases if case.diff and not any(matches(skill.globs, path) for path in case.diff.paths)]
    if outside and skill.rules:
        example = "" if outside[0].held_out else f', such as "{clip(outside[0].name, 80)}"'
        yield f'the rules of "{skill.id}" skip {plural(len(outside), "case")}{example}: no file there fits its globs'
