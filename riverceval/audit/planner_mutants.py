"""Removes each skill, and widens its globs, and sees whether a planner case notices."""

from collections.abc import Iterable, Iterator, Sequence

from riverceval.globs import EVERY_FILE
from riverceval.model.audit_run import MutantResult
from riverceval.model.case import Source
from riverceval.model.planner_run import PlanResult
from riverceval.model.skill import Skill
from riverceval.planning.ranking import RankedSkills
from riverceval.planning.selection import Selector, excluded_by
from riverceval.runner.planner import Planner
from riverceval.text import relative

_AS_WIDE_AS_CAN_BE = {"**", "**/*"}


class _PassingCase:
    """Tells whether it would still pass with a skill less or more, mostly without ranking all of its skills again."""

    def __init__(self, planner: Planner, plan: PlanResult) -> None:
        self._planner, self._plan = planner, plan
        self.name, self.situation, self.selected = plan.case.name, planner.situation(plan.case), set(plan.selected)
        self._ranking = self._rank(planner.select(plan.case))

    def passes_without(self, skill: Skill) -> bool:
        ranked = self._ranking.skills
        if self._plan.expected_top1 and skill in self._ranking.yardsticks:
            ranked = self._rank([each for each in ranked if each is not skill]).skills
        leaders = [each.id for each in ranked[:2]]
        return self._passes([id for id in (*leaders, *self._plan.expected_any) if id != skill.id])

    def passes_with(self, skill: Skill) -> bool:
        leader = []
        if self._plan.expected_top1:
            ranking = self._rank([self._ranking.skills[0], *self._ranking.yardsticks, skill])
            if skill in ranking.yardsticks:
                ranking = self._rank([*self._ranking.skills, skill])
            leader = [ranking.skills[0].id]
        return self._passes([*leader, skill.id, *self._plan.expected_any])

    def _rank(self, skills: Sequence[Skill]) -> RankedSkills:
        case = self._plan.case
        return self._planner.ranker(skills, case.diff, self._plan.impact_tags, case.prompt)

    def _passes(self, selected: Sequence[str]) -> bool:
        """Only the first skill and those that the case names bear on that, so `selected` may lack the rest."""
        return self._planner.judge(self._plan.case, selected, impact=self._plan.impact_tags).status == "pass"


def try_mutants(planner: Planner, skills: Iterable[Skill], passing: Sequence[PlanResult]) -> Iterator[MutantResult]:
    cases = [_PassingCase(planner, plan) for plan in passing]
    for skill in skills:
        if excluded_by(skill, planner.options.skills.excluded_tags):
            continue  # it is never selected, so no case could notice
        source = Source(relative(skill.path))
        killers = (case.name for case in cases if skill.id in case.selected and not case.passes_without(skill))
        remedy = "add a planner case with it in expectedAny"
        yield MutantResult(skill.id, None, "remove the skill", next(killers, None), remedy, source)
        if not _AS_WIDE_AS_CAN_BE.issuperset(skill.globs) or not skill.globs:
            wide = skill.replace(globs=EVERY_FILE)
            selector = Selector([wide])
            gaining = (case for case in cases if skill.id not in case.selected and selector.select(case.situation))
            killers = (case.name for case in gaining if not case.passes_with(wide))
            remedy = "add a planner case of its phase that changes other files, with it in expectedNone"
            yield MutantResult(skill.id, None, "widen applyTo to every file", next(killers, None), remedy, source)
