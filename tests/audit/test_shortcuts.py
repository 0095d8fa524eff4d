"""The audit's quick ways must agree with running each mutant in full."""

import random
from pathlib import Path

import pytest

from riverceval.audit.datasets import audit_planner_cases
from riverceval.audit.reviews import audit_review_cases
from riverceval.diffs.parser import parse_diff
from riverceval.globs import EVERY_FILE
from riverceval.model.case import PlannerCase, ReviewCase, Source
from riverceval.model.skill import MODEL_HINTS, PHASES, Catalogue, Rule, Skill
from riverceval.options import Options
from riverceval.options.groups import PlannerOptions
from riverceval.rules.engine import apply_rules
from riverceval.runner.planner import SelectionCheck
from riverceval.runner.rankers import BuiltInRanker, PlanRequest

from support import added

WORDS = ("token", "sleep", "query", "retry", "cache", "lock")
PATHS = ("src/a.py", "api/b.ts", "tests/c.py", "docs/d.md")
GLOBS = ("**/*.py", "src/**", "api/b.ts", "**/*.{ts,md}", "**")


def some_skill(chance, id):
    globs, words = (chance.choice(GLOBS),), " ".join(chance.choices(WORDS, k=chance.randint(1, 9)))
    rules = tuple(some_rule(chance, rule, globs) for rule in chance.sample("xyz", 2))
    tags = tuple(chance.sample(("python", "api", "tests", "security"), chance.randint(0, 2)))
    return Skill(id, Path(id), "", words, id, "", (), PHASES, globs, (), (), tags, chance.choice(MODEL_HINTS), rules)


def some_rule(chance, id, globs):
    conditions = {"unless": "ok", "skip_comments": True, "secret": True, "max_findings": 1, "files": ("src/**",)}
    chosen = dict(chance.sample(sorted(conditions.items()), 2))
    pattern = chance.choice(WORDS) + chance.choice(("", "$"))
    return Rule(id, pattern, {"en": "Bad."}, {"en": ""}, {"en": "Mend."}, "low", "high", globs, False, **chosen)


def some_diff(chance):
    ends = ("", "", " ok", " # lock", f" # riverceval:ignore s{chance.randrange(6)}/{chance.choice('xyz')}")
    lines = [chance.choice(("", " " * 170)).join(chance.sample(WORDS[:4], 2)) + chance.choice(ends) for _ in range(2)]
    return parse_diff("".join(added(path, *lines) for path in chance.sample(PATHS, chance.randint(1, 2))), "a.diff")


@pytest.mark.parametrize("seed", range(25))
def test_leaving_out_idle_rules_changes_no_mutants_fate(seed, monkeypatch):
    chance = random.Random(seed)
    catalogue = Catalogue(some_skill(chance, f"s{n}") for n in range(6))
    cases = []
    for n in range(3):
        diff = some_diff(chance)
        said = tuple(each.message for each in apply_rules(diff, catalogue.skills, "en").findings)
        limits = {"min_findings": len(said), "max_findings": len(said), "must_include": said}
        cases.append(ReviewCase(f"c{n}", Source("c"), diff, plan_skills=tuple(f"s{n}" for n in range(6)), **limits))
    quick = audit_review_cases(cases, catalogue, Options(command="audit"))
    assert not any("fails already" in warning for warning in quick.warnings)
    monkeypatch.setattr("riverceval.audit.reviews.without_idle_rules", lambda diff, skills: skills)
    assert quick == audit_review_cases(cases, catalogue, Options(command="audit"))


@pytest.mark.parametrize("ranker", ["tags", "content"])
@pytest.mark.parametrize("seed", range(25))
def test_a_planner_mutant_dies_where_a_whole_new_plan_fails(seed, ranker):
    chance, config = random.Random(seed), Options(command="audit", planner=PlannerOptions(ranker=ranker))
    catalogue = Catalogue(some_skill(chance, f"s{n}") for n in range(10))
    check, ranker, cases = SelectionCheck(catalogue, config), BuiltInRanker(config.planner, catalogue), []

    def selection(check, case):
        return tuple(ranker.ask(PlanRequest.of(case, check.offered(case))).ranking)

    for n in range(3):
        case = PlannerCase(f"p{n}", Source("p"), some_diff(chance), None, ())
        selected = selection(check, case)
        others = tuple(skill.id for skill in catalogue.skills if skill.id not in selected)
        top1 = selected[: chance.randint(0, 2)]
        cases.append(case.replace(expected_any=selected[-1:], expected_top1=top1, expected_none=others[:1]))
    for mutant in audit_planner_cases(cases, catalogue, config).mutants:
        skills = [skill for skill in catalogue.skills if skill.id != mutant.skill]
        if mutant.change.startswith("widen"):
            skills.append(catalogue.find(mutant.skill).replace(globs=EVERY_FILE))
        mutated = SelectionCheck(Catalogue(skills), config)
        # Only a case whose selection gains or loses the skill can kill its mutant.
        affected = (case for case in cases if len(mutated.offered(case)) != len(check.offered(case)))
        killers = (case.name for case in affected if any(mutated.problems(case, selection(mutated, case))))
        assert mutant.killed_by == next(killers, None)


def test_progress_counts_the_cases_and_then_the_skills():
    chance, told = random.Random(0), []
    catalogue = Catalogue(some_skill(chance, f"s{n}") for n in range(2))
    cases = [ReviewCase("c", Source("c"), some_diff(chance))]
    audit_review_cases(cases, catalogue, Options(command="audit"), lambda *counts: told.append(counts))
    assert told == [(0, 1), (1, 1), (0, 2), (1, 2), (2, 2)]
