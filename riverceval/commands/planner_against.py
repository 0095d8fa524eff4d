"""`planner --against REF`: today's cases once more, with the skills of a git ref."""

from collections.abc import Sequence

from riverceval.commands.against import committed_recordings, compared, skills_gone
from riverceval.loader.snapshot import Snapshot
from riverceval.model.case import PlannerCase
from riverceval.model.planner_run import PlannerRun, PlanResult
from riverceval.model.record import Record
from riverceval.runner.planner import Planner


class OldPlanner(Record):
    planner: Planner
    differing: list[PlannerCase]
    added: set[str]
    """The cases that name a skill which the ref lacks."""
    warnings: list[str]

    def compared_with(self, run: PlannerRun, side: Sequence[PlanResult]) -> PlannerRun:
        """A case that the planner sees alike on both sides has one plan, which serves both."""
        own = {(result.case.name, result.repeat): result for result in side}
        then = (
            own.get((each.case.name, each.repeat), each) for each in run.results if each.case.name not in self.added
        )
        before = run.replace(results=tuple(then)).to_json()
        run = run.replace(side=tuple(side), warnings=(*run.warnings, *self.warnings))
        return compared(before, run, self.planner.options)


def old_planner(today: Planner, cases: Sequence[PlannerCase], old: Snapshot) -> OldPlanner:
    then = Planner(old.catalogue(today.catalogue), today.options)
    then.committed = committed_recordings(old, today.options)
    added = {
        case.name
        for case in cases
        for name in (*case.expected_any, *case.expected_top1, *case.expected_none)
        if today.catalogue.find(name) and not then.catalogue.find(name)
    }
    differing = [case for case in cases if case.name not in added and _seen(then, case) != _seen(today, case)]
    return OldPlanner(then, differing, added, skills_gone(old, then.catalogue, today.catalogue))


def _seen(planner: Planner, case: PlannerCase) -> object:
    if planner.options.planner.ranker_is_a_model:
        return {skill.id: skill.description for skill in planner.select(case)}
    return [(skill.id, skill.text, skill.phases) for skill in planner.catalogue.skills]
