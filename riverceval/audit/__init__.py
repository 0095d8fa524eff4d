"""Tests the suites themselves. It calls no command and no model."""

from riverceval.audit import blind, planner_mutants, rule_mutants, warnings
from riverceval.core.audit_run import AuditRun, BlindResult, MutantResult
from riverceval.core.case import PlannerCase, ReviewCase
from riverceval.core.skill import Catalogue
from riverceval.core.text import relative
from riverceval.loader.suites.reading import Suite
from riverceval.reviewers.heuristic import Heuristic
from riverceval.runners.assignments import assign
from riverceval.runners.planner import Planner, PlannerOptions
from riverceval.scoring.checks import Standard
from riverceval.scoring.gates import threshold_gate


def run_audit(
    review: Suite[ReviewCase] | None,
    dataset: Suite[PlannerCase] | None,
    catalogue: Catalogue,
    *,
    planner_options: PlannerOptions,
    standard: Standard,
    lang: str,
    min_score: float | None,
) -> AuditRun:
    mutants: list[MutantResult] = []
    guessers: list[BlindResult] = []
    notes = list(catalogue.warnings)
    if review:
        assignments = [each for each in assign(review, catalogue, planner_options.excluded_tags) if each.case.diff]
        tester = rule_mutants.Tester(Heuristic(lang), standard)
        passing = list(filter(tester.passes, assignments))
        mutants += tester.try_mutants(catalogue, passing)
        guessers += blind.try_blind_reviewers([each.case for each in assignments], standard)
        notes += warnings.failing_already([each.case for each in assignments], [each.case for each in passing])
        notes += warnings.about_review_suite(review.cases, assignments, catalogue)
    if dataset:
        planner = Planner(catalogue, planner_options)
        plans = [plan for plan in planner.run(dataset).results if plan.status == "pass"]
        mutants += planner_mutants.try_mutants(planner, plans)
        notes += warnings.failing_already(dataset.cases, [plan.case for plan in plans])
        notes += warnings.about_dataset(dataset.cases, catalogue)
    suites = tuple(relative(suite.path) for suite in (review, dataset) if suite)
    run = AuditRun(suites=suites, mutants=tuple(mutants), blind=tuple(guessers), warnings=tuple(notes))
    return (
        run
        if min_score is None
        else run._replace(gates=(threshold_gate("--min-score", "score", run.score, min_score),))
    )
