"""Which mutants a suite answers for: all of the user's own, and of the built-in ones those that it has to do with."""

from collections.abc import Collection, Iterable, Sequence

from riverceval.model.audit_run import MutantResult
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.skill import Catalogue

Subject = tuple[str, str | None]
"""What is mutated: a skill's id and the id of one of its rules, or None for the skill's selection."""


def unrelated_rules(
    catalogue: Catalogue, cases: Sequence[ReviewCase], fired: Collection[Subject], mutants: Iterable[MutantResult]
) -> list[Subject]:
    """Built-in rules that fire in no case and that no case needs, of skills that no case names."""
    named = {catalogue.id_of(name) for case in cases for name in _skills_named_by(case)}
    used = {*fired, *_noticed(mutants)}
    return [
        (skill.id, rule.id)
        for skill in catalogue.skills
        for rule in skill.rules
        if rule.built_in and skill.id not in named and (skill.id, rule.id) not in used
    ]


def unrelated_skills(
    catalogue: Catalogue, cases: Sequence[PlannerCase], mutants: Iterable[MutantResult]
) -> list[Subject]:
    """Built-in skills that no planner case names or needs."""
    names = (name for case in cases for name in (*case.expected_any, *case.expected_top1, *case.expected_none))
    used = {*map(catalogue.id_of, names), *(skill for skill, _ in _noticed(mutants))}
    return [(skill.id, None) for skill in catalogue.skills if skill.home == "builtin" and skill.id not in used]


def without(subjects: Iterable[Subject], mutants: Iterable[MutantResult]) -> list[MutantResult]:
    unwanted = set(subjects)
    return [mutant for mutant in mutants if (mutant.skill, mutant.rule) not in unwanted]


def skills_that_count(catalogue: Catalogue, cases: Sequence[ReviewCase], mutants: Iterable[MutantResult]) -> set[str]:
    """The ids of the user's own skills, and of the built-in ones that a case names or that have a mutant."""
    own = (skill.id for skill in catalogue.skills if skill.home != "builtin")
    named = (catalogue.id_of(name) for case in cases for name in _skills_named_by(case))
    return {*own, *named, *(mutant.skill for mutant in mutants)}


def _skills_named_by(case: ReviewCase) -> list[str]:
    return [case.own_skill, *(case.plan_skills or ()), *(each.skill for each in case.expected or ())]


def _noticed(mutants: Iterable[MutantResult]) -> list[Subject]:
    return [(mutant.skill, mutant.rule) for mutant in mutants if mutant.killed_by is not None]
