"""Tests the suites themselves. It calls no command and no model."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from riverceval.audit import blind, planner_mutants, relevance, rule_mutants, warnings
from riverceval.calls.caller import Progress, no_progress
from riverceval.judges.choosing import make_judge, without_rubric
from riverceval.model.audit_run import BlindResult, MutantResult
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.record import Record
from riverceval.model.skill import Catalogue
from riverceval.options import Options
from riverceval.reviewers.heuristic import Heuristic
from riverceval.runner.plan import Assigner, Assignment
from riverceval.runner.planner import Planner
from riverceval.scoring.checks import Strictness
from riverceval.text import plural

_Step = TypeVar("_Step")


class Audited(Record):
    mutants: list[MutantResult]
    blind: list[BlindResult]
    warnings: list[str]
    left_out: list[relevance.Subject]
    prompt_only: list[str]


def audit_review_cases(
    cases: Sequence[ReviewCase], catalogue: Catalogue, options: Options, progress: Progress = no_progress
) -> Audited:
    strictness = Strictness(max_span=options.gates.max_span)
    # Words stand in for a judge that would make calls.
    offline = (
        options.replace(judge=options.judge.replace(spec="words", command="")) if options.judge.makes_calls else options
    )
    judge = make_judge(offline, some_defects_lack_a_file=any(case.has_unplaced_defects for case in cases))
    ruled = sum(bool(case.rubric) for case in cases)
    named_in = cases
    cases = [case for case in map(without_rubric, cases) if not case.is_skipped]
    with_diffs = [case.replace(phase=options.skills.phase or case.phase) for case in cases if case.diff]
    assignments = list(map(Assigner(catalogue, options.skills.excluded_tags).assign, with_diffs))
    tester = rule_mutants.Tester(Heuristic(options.skills.lang), strictness, judge)
    reviews = [tester.review(rule_mutants.narrowed(each)) for each in _counted(assignments, progress)]
    passing = [review.assignment for review in reviews if review.passes]
    tried = list(tester.try_mutants(_counted(catalogue.skills, progress), passing))
    fired = {(each.skill or "", each.rule) for review in reviews for each in review.findings}
    left_out = relevance.unrelated_rules(catalogue, named_in, fired, tried)
    mutants = relevance.without(left_out, tried)
    counting = relevance.skills_that_count(catalogue, named_in, mutants)
    skills = [skill for skill in catalogue.skills if skill.id in counting]
    # A case that is meant for a model fails under rules as a matter of course.
    for_rules = [each.case for each in assignments if mutants and not _has_only_prompts(each)]
    return Audited(
        mutants=mutants,
        blind=list(blind.try_blind_reviewers(with_diffs, strictness, judge)),
        warnings=[
            *catalogue.warnings,
            *warnings.failing_already(for_rules, [each.case for each in passing]),
            *([f"the rubrics of {plural(ruled, 'case')} are not audited"] if ruled else []),
            *warnings.about_review_suite(cases, assignments, skills),
        ],
        left_out=left_out,
        prompt_only=[skill.id for skill in skills if not skill.rules],
    )


def audit_planner_cases(
    cases: Sequence[PlannerCase], catalogue: Catalogue, options: Options, progress: Progress = no_progress
) -> Audited:
    planner = Planner(catalogue, options)
    passing = [plan for plan in map(planner.plan, _counted(cases, progress)) if plan.status == "pass"]
    tried = list(planner_mutants.try_mutants(planner, _counted(catalogue.skills, progress), passing))
    left_out = relevance.unrelated_skills(catalogue, cases, tried)
    return Audited(
        mutants=relevance.without(left_out, tried),
        blind=[],
        warnings=[
            *catalogue.warnings,
            *warnings.failing_already(cases, [plan.case for plan in passing]),
            *warnings.about_dataset(cases, catalogue),
        ],
        left_out=left_out,
        prompt_only=[],
    )


def _has_only_prompts(assignment: Assignment) -> bool:
    return bool(assignment.skills) and not any(skill.rules for skill in assignment.skills)


def _counted(steps: Sequence[_Step], progress: Progress) -> Iterator[_Step]:
    for done, step in enumerate(steps):
        progress(done, len(steps))
        yield step
    progress(len(steps), len(steps))
