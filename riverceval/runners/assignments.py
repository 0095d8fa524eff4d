"""Gives each review case its skills, and refuses a case that would test nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from riverceval.core.case import ReviewCase
from riverceval.core.review import Request
from riverceval.core.skill import Catalogue, Skill
from riverceval.errors import InputError, raise_all
from riverceval.loader.suite_files import Suite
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
        faults = list(_unknown_skills(case, catalogue))
        if not faults:
            assignments.append(_assignment(case, catalogue, excluded_tags))
            if reader and not case.diff:
                faults.append((f"it has no change for {reader} to review", 'give it "repo" and refs, or a "fixture"'))
            elif uses_rules:
                faults += _missing_rules(assignments[-1], each_needs_a_rule)
        errors += (InputError(cause, file=suite.path, place=case.place, hint=hint) for cause, hint in faults)
    raise_all(errors)
    if uses_rules and not any(skill.rules for skill in catalogue.skills):
        raise InputError("no skill has rules, so the heuristic reviewer would check nothing", hint=_NO_RULES_HINT)
    return assignments


def _assignment(case: ReviewCase, catalogue: Catalogue, excluded_tags: Sequence[str]) -> Assignment:
    named = {each.skill: skill for each in case.expected or () if (skill := catalogue.find(each.skill))}
    if case.plan_skills is not None:
        skills = tuple(dict.fromkeys(filter(None, map(catalogue.find, case.plan_skills))))
        return Assignment(
            case, skills, {name: "it is not in planSkills" for name in named if named[name] not in skills}
        )
    situation = Situation(case.diff.paths if case.diff else (), case.phase, excluded_tags=excluded_tags)
    skills = tuple(select(catalogue.skills, situation))
    reasons = {
        name: "; ".join(reasons_to_skip(skill, situation)) for name, skill in named.items() if skill not in skills
    }
    return Assignment(case, skills, reasons)


def _unknown_skills(case: ReviewCase, catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    for name in (*(case.plan_skills or ()), *(each.skill for each in case.expected or () if each.skill)):
        if not catalogue.find(name):
            yield f'unknown skill "{name}"', catalogue.hint_for(name)


def _missing_rules(assignment: Assignment, needs_a_rule: bool) -> Iterator[tuple[str, str]]:
    case, skills = assignment.case, assignment.skills
    if case.plan_skills:
        yield from (
            (f'the skill "{skill.id}" has no rules to run', _NO_RULES_HINT) for skill in skills if not skill.rules
        )
    elif needs_a_rule and not any(skill.rules for skill in skills):
        yield "no skill with rules applies to it, so it would test nothing", 'name the skill under test in "planSkills"'
