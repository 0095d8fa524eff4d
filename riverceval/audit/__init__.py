"""Tests the suites themselves. It calls no command and no model."""

from collections.abc import Sequence
from typing import NamedTuple

from riverceval.audit import blind, planner_mutants, rule_mutants, warnings
from riverceval.config import Config
from riverceval.core.audit_run import BlindResult, MutantResult
from riverceval.core.case import PlannerCase, ReviewCase
from riverceval.core.skill import Catalogue
from riverceval.core.text import plural
from riverceval.judges.choosing import make_judge, without_rubric
from riverceval.pipeline.plan import assign
from riverceval.pipeline.planner import Planner
from riverceval.reviewers.heuristic import Heuristic
from riverceval.scoring.checks import Strictness


class Audited(NamedTuple):
    mutants: list[MutantResult]
    blind: list[BlindResult]
    warnings: list[str]


def audit_review_cases(cases: Sequence[ReviewCase], catalogue: Catalogue, config: Config) -> Audited:
    strictness = Strictness(max_span=config.max_span)
    # Words stand in for a judge that would make calls.
    offline = config.replace(judge="words", judge_command="") if config.judge_makes_calls else config
    judge = make_judge(offline, some_defects_lack_a_file=any(case.has_unplaced_defects for case in cases))
    ruled = sum(bool(case.rubric) for case in cases)
    cases = [case for case in map(without_rubric, cases) if not case.is_skipped]
    with_diffs = [case._replace(phase=config.phase or case.phase) for case in cases if case.diff]
    assignments = [assign(case, catalogue, config.excluded_tags) for case in with_diffs]
    tester = rule_mutants.Tester(Heuristic(config.lang), strictness, judge)
    passing = list(filter(tester.passes, assignments))
    return Audited(
        mutants=list(tester.try_mutants(catalogue, passing)),
        blind=list(blind.try_blind_reviewers(with_diffs, strictness, judge)),
        warnings=[
            *catalogue.warnings,
            *warnings.failing_already(with_diffs, [each.case for each in passing]),
            *([f"the rubrics of {plural(ruled, 'case')} are not audited"] if ruled else []),
            *warnings.about_review_suite(cases, assignments, catalogue),
        ],
    )


def audit_planner_cases(cases: Sequence[PlannerCase], catalogue: Catalogue, config: Config) -> Audited:
    planner = Planner(catalogue, config)
    passing = [plan for plan in map(planner.plan, cases) if plan.status == "pass"]
    return Audited(
        mutants=list(planner_mutants.try_mutants(planner, passing)),
        blind=[],
        warnings=[
            *catalogue.warnings,
            *warnings.failing_already(cases, [plan.case for plan in passing]),
            *warnings.about_dataset(cases, catalogue),
        ],
    )
