"""Gives each review case its skills, and refuses a case that would test nothing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from riverceval.core.case import ReviewCase
from riverceval.core.request import Request
from riverceval.core.skill import Catalogue, Skill
from riverceval.errors import InputError, raise_all
from riverceval.loader.suites.reading import Suite
from riverceval.planning.selection import Situation, reasons_to_skip, select
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.heuristic import Heuristic

_NO_RULES_HINT = "add a rules.yaml beside the SKILL.md, or use a model or --tool as the reviewer"


class Assignment(NamedTuple):
    case: ReviewCase
    skills: tuple[Skill, ...]
    unselected: Mapping[str, str]
    """Why each skill that an expected finding names is not among them."""

    def request(self, repeat: int = 0) -> Request:
        case = self.case
        return Request(
            name=case.name,
            position=case.source.position,
            repeat=repeat,
            phase=case.phase,
            diff=case.diff,
            repository=case.repository,
            fixture=case.fixture,
            skills=self.skills,
        )


def assign(
    suite: Suite[ReviewCase],
    catalogue: Catalogue,
    excluded_tags: Sequence[str],
    reviewers: Sequence[Reviewer] = (),
    *,
    each_needs_a_rule: bool = False,
) -> list[Assignment]:
    """Raises every error of the suite at once, those from reading it included."""
    assignments, errors = [], list(suite.errors)
    uses_rules = any(isinstance(reviewer, Heuristic) for reviewer in reviewers)
    reader = next((reviewer.name for reviewer in reviewers if reviewer.needs_diff), None)
    for case in suite.cases:
        assignment = _assignment(case, catalogue, excluded_tags)
        faults = _unknown_skills(case, catalogue)
        if reader and not case.diff:
            faults.append((f"it has no change for {reader} to review", 'give it "repo" and refs, or a "fixture"'))
        elif uses_rules and not faults:
            faults = _missing_rules(assignment, each_needs_a_rule)
        for cause, hint in faults:
            errors.append(InputError(cause, file=suite.path, place=case.place, hint=hint))
        assignments.append(assignment)
    raise_all(errors)
    if uses_rules and not any(skill.rules for skill in catalogue.skills):
        raise InputError("no skill has rules, so the heuristic reviewer would check nothing", hint=_NO_RULES_HINT)
    return assignments


def _assignment(case: ReviewCase, catalogue: Catalogue, excluded_tags: Sequence[str]) -> Assignment:
    situation = None
    if case.plan_skills is None:
        situation = Situation(case.diff.paths if case.diff else (), case.phase, excluded_tags=excluded_tags)
    skills = tuple(select(catalogue.skills, situation)) if situation else catalogue.find_all(case.plan_skills or ())
    unselected = {}
    for expected in case.expected or ():
        if (skill := catalogue.find(expected.skill)) and skill not in skills:
            reasons = reasons_to_skip(skill, situation) if situation else ["it is not in planSkills"]
            unselected[expected.skill] = "; ".join(reasons)
    return Assignment(case, skills, unselected)


def _unknown_skills(case: ReviewCase, catalogue: Catalogue) -> list[tuple[str, str]]:
    names = list(case.plan_skills or ())
    if case.expected:
        names += (each.skill for each in case.expected if each.skill)
    return [(f'unknown skill "{name}"', catalogue.hint_for(name)) for name in names if not catalogue.find(name)]


def _missing_rules(assignment: Assignment, needs_a_rule: bool) -> list[tuple[str, str]]:
    without = [skill.id for skill in assignment.skills if not skill.rules]
    if assignment.case.plan_skills:
        return [(f'the skill "{id}" has no rules to run', _NO_RULES_HINT) for id in without]
    if needs_a_rule and len(without) == len(assignment.skills):
        return [("no skill with rules applies to it, so it would test nothing", 'name its skill in "planSkills"')]
    return []
