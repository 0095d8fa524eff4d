"""The planner runner: are the right skills selected, and does the right one come first?"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from riverceval.errors import InputError
from riverceval.model.case import NO_CHANGE, PlannerCase
from riverceval.model.metrics import Ratio
from riverceval.model.planner_run import PlannerRun, PlanResult
from riverceval.model.run import Gate, Origin, Problem
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import DEFAULT_MIN_TOP1, Options
from riverceval.planning.impact import impact_tags
from riverceval.planning.ranking import make_ranker
from riverceval.planning.selection import Selector, Situation, excluded_by, reasons_to_skip
from riverceval.scoring.gates import threshold_gate
from riverceval.text import plural


class Planner:
    """Plans cases and judges the plans, for one catalogue."""

    def __init__(self, catalogue: Catalogue, options: Options) -> None:
        self.catalogue, self.options = catalogue, options
        self.ranker = make_ranker(options.planner.ranker, catalogue.skills, options.planner.model_hint)
        self._selector = Selector(catalogue.skills)
        self.committed: Path | None = None
        """Recordings from a git ref, which are looked at before the run's own."""

    def plan(self, case: PlannerCase) -> PlanResult:
        """With a built-in ranker."""
        if case.prompt and self.options.planner.ranker == "tags":
            cause = 'it has a "prompt", which the tags ranker cannot read'
            hint = (
                "use --ranker content; planner also takes --ranker openai:MODEL, anthropic:MODEL or --planner-command"
            )
            raise InputError(cause, file=case.source.file, place=case.place, hint=hint)
        impact = impact_tags(case.diff)
        ranking = self.ranker(self.select(case), case.diff, impact, case.prompt)
        return self.judge(case, [skill.id for skill in ranking.skills], ranking.why, impact)

    def select(self, case: PlannerCase) -> list[Skill]:
        return self._selector.select(self.situation(case))

    def situation(self, case: PlannerCase) -> Situation:
        paths = None if case.diff is NO_CHANGE else case.diff.paths
        return Situation(paths, case.phase, case.contexts, case.dependencies, self.options.skills.excluded_tags)

    def judge(
        self, case: PlannerCase, selected: Sequence[str], why: Sequence[str] = (), impact: Sequence[str] | None = None
    ) -> PlanResult:
        """`impact` saves working the tags out again."""
        expected_any, expected_top1 = (
            tuple(dict.fromkeys(map(self.catalogue.id_of, names))) for names in (case.expected_any, case.expected_top1)
        )
        skipped = {id: self._why_skipped(id, case) for id in (*expected_any, *expected_top1) if id not in selected}
        problems = tuple(self._problems(case, selected, {id: skipped[id] for id in expected_any if id in skipped}))
        if expected_top1 and not (selected and selected[0] in expected_top1):
            first = f'"{selected[0]}"' if selected else "no skill"
            problems += (Problem("wrong-top1", f"{first} came first; expected {' or '.join(expected_top1)}"),)
        return PlanResult(
            case=case,
            status="fail" if problems else "pass",
            expected_any=expected_any,
            expected_top1=expected_top1,
            impact_tags=impact_tags(case.diff) if impact is None else tuple(impact),
            selected=tuple(selected),
            why=tuple(why),
            skipped=skipped,
            problems=problems,
            left_out=partial(self._left_out, case, selected),
        )

    def failed(self, case: PlannerCase, problem: Problem) -> PlanResult:
        """The command or model gave no usable answer."""
        return self.judge(case, []).replace(status="error", problems=(problem,), skipped={}, left_out=tuple)

    def summarise(
        self, results: Sequence[PlanResult], suites: tuple[str, ...], origin: Origin, of_calls: Sequence[str] = ()
    ) -> PlannerRun:
        """`of_calls` are the warnings that came up while a model was asked."""
        cases = [result.case for result in results]
        stale = sorted({name for case in cases for name in case.expected_top1 if not self.catalogue.find(name)})
        warnings = [f'expectedTop1 names the unknown skill "{name}"; {self.catalogue.hint_for(name)}' for name in stale]
        if not any(case.expected_any or case.expected_top1 or case.expected_none for case in cases):
            warnings.append("no case expects anything, so any selection passes")
        warnings += self._about_prompts(results)
        by_case = [result.ratios() for result in results]
        run = PlannerRun(
            ratios={name: Ratio.sum(ratios[name] for ratios in by_case) for name in by_case[0]},
            suites=suites,
            origin=origin,
            ranker="command" if self.options.planner.command else self.options.planner.ranker,
            results=tuple(results),
            repeats=self.options.calls.repeat,
            has_recordings=bool(self.options.calls.recordings),
            warnings=(*self.catalogue.warnings, *warnings, *dict.fromkeys(of_calls)),
        )
        return run.replace(gates=tuple(self._gates(run)))

    def _about_prompts(self, results: Sequence[PlanResult]) -> Iterator[str]:
        untested = sum(bool(each.case.prompt) and not each.expected_top1 for each in results)
        if untested and self.options.planner.ranker == "content" and not self.options.planner.command:
            yield (
                f"the prompt decides nothing in {plural(untested, 'case')}, because the content ranker only puts "
                "skills in order; add expectedTop1, or use --ranker openai:MODEL or anthropic:MODEL"
            )

    def _left_out(self, case: PlannerCase, selected: Sequence[str]) -> list[tuple[str, str]]:
        chosen = set(selected)
        others = (skill.id for skill in self.catalogue.skills if skill.id not in chosen)
        return [(id, "; ".join(self._why_skipped(id, case))) for id in others]

    def _why_skipped(self, name: str, case: PlannerCase) -> list[str]:
        skill = self.catalogue.find(name)
        if not skill:
            return [f"there is no such skill; {self.catalogue.hint_for(name)}"]
        if self.options.planner.command:
            tags = excluded_by(skill, self.options.skills.excluded_tags)  # the command is never told of such a skill
            return [f"excluded tag: {', '.join(tags)}" if tags else "the planner command left it out"]
        return reasons_to_skip(skill, self.situation(case)) or ["the model saw its description, and left it out"]

    def _problems(
        self, case: PlannerCase, selected: Sequence[str], missing: Mapping[str, list[str]]
    ) -> Iterator[Problem]:
        for id, reasons in missing.items():
            yield Problem("skill-not-selected", f'"{id}" was not selected: {"; ".join(reasons)}')
        for name in case.expected_none:
            if not self.catalogue.find(name):  # a typo here could never fail otherwise
                yield Problem("unwanted-skill", f'expectedNone names "{name}", but {self._why_skipped(name, case)[0]}')
            elif self.catalogue.id_of(name) in selected:
                yield Problem("unwanted-skill", f'"{name}" was selected, and is in expectedNone')

    def _gates(self, run: PlannerRun) -> Iterator[Gate]:
        yield threshold_gate("--min-coverage", "coverage", run.ratios["coverage"], self.options.gates.min_coverage)
        top1, bound = run.ratios["top1Match"], self.options.gates.min_top1
        if top1.total or bound is not None:
            yield threshold_gate("--min-top1", "top1Match", top1, DEFAULT_MIN_TOP1 if bound is None else bound)
        if any(result.case.expected_none for result in run.results):
            broken = (each for each in run.results if any(one.code == "unwanted-skill" for one in each.problems))
            count = len({each.case.name for each in broken})
            yield Gate("expectedNone", not count, f"{plural(count, 'case')} broke expectedNone")
