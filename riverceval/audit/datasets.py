"""Audits a planner dataset: removes each skill and widens its globs, and sees whether a case notices."""

from collections.abc import Iterable, Iterator, Sequence

from riverceval.audit import Audited, diff_warnings, failing_already, mutant_of, target_of, with_progress
from riverceval.calls.caller import Progress, no_progress
from riverceval.globs import EVERY_FILE
from riverceval.model.case import PlannerCase
from riverceval.model.results import Location
from riverceval.model.run import REMOVE_THE_SKILL, WIDEN_THE_SKILL, Mutant, MutationTarget
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import Options
from riverceval.planning import RankedSkills, Selector, excluded_by, impact_tags
from riverceval.runner.planner import SelectionCheck, refuse_prompts
from riverceval.runner.rankers import BuiltInRanker
from riverceval.text import relative

_AS_WIDE_AS_CAN_BE = {"**", "**/*"}


class _PlannedCase:
    """Tells whether it would still pass with a skill less or more, mostly without ranking all of its skills again."""

    def __init__(self, case: PlannerCase, check: SelectionCheck, ranker: BuiltInRanker) -> None:
        self.case, self._check, self._ranker, self._impact = case, check, ranker, impact_tags(case.diff)
        self._expected, self._unwanted = check.ids_of(case.expected_any), check.ids_of(case.expected_none)
        self._ranked = self._rank(check.offered(case))
        self.situation, self.selected = check.situation(case), {skill.id for skill in self._ranked.skills}
        self.passes = self._passes([skill.id for skill in self._ranked.skills])

    def passes_without(self, skill: Skill) -> bool:
        ranked = self._ranked.skills
        if self.case.expected_top1 and skill in self._ranked.yardsticks:
            ranked = self._rank([each for each in ranked if each is not skill]).skills
        leaders = [each.id for each in ranked[:2]]
        return self._passes([id for id in (*leaders, *self._expected) if id != skill.id])

    def could_mind(self, skill: Skill) -> bool:
        """Whether gaining the skill could fail it."""
        return skill.id not in self.selected and (skill.id in self._unwanted or bool(self.case.expected_top1))

    def passes_with(self, skill: Skill) -> bool:
        leader = []
        if self.case.expected_top1:
            ranked = self._rank([self._ranked.skills[0], *self._ranked.yardsticks, skill])
            if skill in ranked.yardsticks:
                ranked = self._rank([*self._ranked.skills, skill])
            leader = [ranked.skills[0].id]
        return self._passes([*leader, skill.id, *self._expected])

    def _rank(self, skills: Sequence[Skill]) -> RankedSkills:
        return self._ranker.rank(skills, self.case.diff, self._impact, self.case.prompt)

    def _passes(self, selected: Sequence[str]) -> bool:
        """Only the first skill and those that the case names bear on that, so `selected` may lack the rest."""
        return not any(self._check.problems(self.case, selected))


def audit_planner_cases(
    cases: Sequence[PlannerCase], catalogue: Catalogue, options: Options, progress: Progress = no_progress
) -> Audited:
    if options.planner.ranker == "tags":
        refuse_prompts(cases)
    check, ranker = SelectionCheck(catalogue, options), BuiltInRanker(options.planner, catalogue)
    planned = (_PlannedCase(case, check, ranker) for case in with_progress(cases, progress))
    passing = [each for each in planned if each.passes]
    # A skill with an excluded tag is never selected, so no case could notice.
    skills = [skill for skill in catalogue.skills if not excluded_by(skill, options.skills.excluded_tags)]
    mutants = list(_try_mutants(with_progress(skills, progress), passing))
    left_out = _unrelated_skills(catalogue, cases, mutants)
    return Audited(
        mutants=[mutant for mutant in mutants if target_of(mutant) not in left_out],
        left_out=left_out,
        warnings=[
            *catalogue.warnings,
            *failing_already(cases, [each.case for each in passing]),
            *_loose_top1(cases, catalogue),
            *diff_warnings(cases),
        ],
    )


def _try_mutants(skills: Iterable[Skill], cases: Sequence[_PlannedCase]) -> Iterator[Mutant]:
    for skill in skills:
        target, source = MutationTarget(skill.id, None), Location(relative(skill.path))
        killers = (each.case.name for each in cases if skill.id in each.selected and not each.passes_without(skill))
        remedy = "add a planner case with it in expectedAny"
        yield mutant_of(target, REMOVE_THE_SKILL, next(killers, None), remedy, source)
        if not _AS_WIDE_AS_CAN_BE.issuperset(skill.globs) or not skill.globs:
            wide = skill.replace(globs=EVERY_FILE)
            selector = Selector([wide])
            gaining = (each for each in cases if each.could_mind(skill) and selector.select(each.situation))
            killers = (each.case.name for each in gaining if not each.passes_with(wide))
            remedy = "add a planner case of its phase that changes other files, with it in expectedNone"
            yield mutant_of(target, WIDEN_THE_SKILL, next(killers, None), remedy, source)


def _unrelated_skills(
    catalogue: Catalogue, cases: Sequence[PlannerCase], mutants: Sequence[Mutant]
) -> list[MutationTarget]:
    """The built-in skills that no case names or needs."""
    names = (name for case in cases for name in case.skill_names)
    used = {*map(catalogue.id_of, names), *(mutant.skill for mutant in mutants if mutant.killed)}
    return [
        MutationTarget(each.id, None) for each in catalogue.skills if each.home == "builtin" and each.id not in used
    ]


def _loose_top1(cases: Sequence[PlannerCase], catalogue: Catalogue) -> Iterator[str]:
    for case in cases:
        expected = set(map(catalogue.id_of, case.expected_any))
        if others := [name for name in case.expected_top1 if catalogue.id_of(name) not in expected]:
            yield f'"{case.name}": expectedTop1 accepts skills outside expectedAny: {", ".join(others)}'
