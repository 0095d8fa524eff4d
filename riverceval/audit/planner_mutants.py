"""Removes each skill, and widens its globs, and sees whether a planner case notices."""

from collections.abc import Iterable, Iterator, Sequence

from riverceval.core.audit_run import MutantResult
from riverceval.core.case import Source
from riverceval.core.globs import EVERY_FILE
from riverceval.core.planner_run import PlanResult
from riverceval.core.skill import Catalogue, Skill
from riverceval.core.text import relative
from riverceval.pipeline.planner import Planner
from riverceval.planning.selection import excluded_by, select

_AS_WIDE_AS_CAN_BE = {"**", "**/*"}


def try_mutants(planner: Planner, passing: Sequence[PlanResult]) -> Iterator[MutantResult]:
    for skill in planner.catalogue.skills:
        if excluded_by(skill, planner.config.excluded_tags):
            continue  # it is never selected, so no case could notice
        source = Source(relative(skill.path))
        killer = _killer(planner, skill, None, (plan for plan in passing if skill.id in plan.selected))
        yield MutantResult(
            skill.id, None, "remove the skill", killer, "add a planner case with it in expectedAny", source
        )
        if not _AS_WIDE_AS_CAN_BE.issuperset(skill.globs) or not skill.globs:
            wide = skill._replace(globs=EVERY_FILE)
            gaining = (
                plan
                for plan in passing
                if skill.id not in plan.selected and select([wide], planner.situation(plan.case))
            )
            remedy = "add a planner case of its phase that changes other files, with it in expectedNone"
            yield MutantResult(
                skill.id, None, "widen applyTo to every file", _killer(planner, skill, wide, gaining), remedy, source
            )


def _killer(planner: Planner, skill: Skill, mutant: Skill | None, affected: Iterable[PlanResult]) -> str | None:
    skills = filter(None, (mutant if each is skill else each for each in planner.catalogue.skills))
    mutated = Planner(Catalogue(skills), planner.config, planner.ranker)
    return next((plan.case.name for plan in affected if mutated.plan(plan.case).status != "pass"), None)
