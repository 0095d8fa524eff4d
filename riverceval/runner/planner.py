"""The task of `planner`: are the right skills selected, and does the right one come first?"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import UNSET
from msgspec.structs import asdict

from riverceval.calls.caller import Answer, Caller
from riverceval.calls.responders import PROMPTED, Kind, Responder
from riverceval.errors import InputError, raise_all
from riverceval.loader.inputs import Inputs, every_planner_case, homes_taking_part, load_inputs
from riverceval.loader.project import DEFAULT_DATASET, project_folder
from riverceval.loader.skills import load_catalogue
from riverceval.loader.suites.cases import load_dataset
from riverceval.loader.suites.reading import CaseFilter
from riverceval.model.case import NO_CHANGE, PlannerCase
from riverceval.model.reply import Reply, Usage, with_cost
from riverceval.model.results import Gate, Location, PlanResult, Problem, SkippedSkill, by_case, worst_repeat
from riverceval.model.run import Attachments, PlannerMeta, PlannerRun, PlannerSummary, planner_ratios
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import Options
from riverceval.options.groups import DEFAULT_MIN_TOP1
from riverceval.options.values import is_an_agent
from riverceval.parsers.reading import unreadable
from riverceval.planning import Selector, Situation, excluded_by, reasons_to_skip
from riverceval.redaction import DIFF_CHARACTERS, conceal
from riverceval.reviewers.variants import Variant
from riverceval.runner.rankers import CommandRanker, PlanRequest, ranker_for, read_ids
from riverceval.runner.task import Task, Trial
from riverceval.scoring.gates import no_check_gates, threshold_gate
from riverceval.secrets import secrets_in_code
from riverceval.text import plural

if TYPE_CHECKING:
    from riverceval.loader.snapshot import Snapshot

PlanTrial = Trial[PlannerCase, PlanRequest]
Selection = Mapping[str, str]
"""The ids of the selected skills, best first. A built-in ranker gives a reason for each of the leading ones."""


class SelectionCheck:
    """Offers each case its skills from one catalogue, and says what is wrong with a selection."""

    def __init__(self, catalogue: Catalogue, options: Options) -> None:
        self.catalogue, self._excluded_tags = catalogue, options.skills.excluded_tags
        self._is_by_command = bool(options.planner.command)
        self._is_by_agent = not self._is_by_command and is_an_agent(options.planner.ranker)
        self._selector = Selector(catalogue.skills)

    def offered(self, case: PlannerCase) -> list[Skill]:
        if self._is_by_agent or self._is_by_command:
            return [skill for skill in self.catalogue.skills if not self._why_not_offered(skill)]
        return self._selector.select(self.situation(case))

    def situation(self, case: PlannerCase) -> Situation:
        paths = None if case.diff is NO_CHANGE else case.diff.paths
        return Situation(paths, case.phase, case.contexts, case.dependencies, self._excluded_tags)

    def ids_of(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.catalogue.id_of, names)))

    def problems(self, case: PlannerCase, selected: Sequence[str]) -> Iterator[Problem]:
        for id in self.ids_of(case.expected_any):
            if id not in selected:
                reason = "; ".join(self.why_skipped(id, case))
                yield Problem("skill-not-selected", f'"{id}" was not selected: {reason}', subject=id, reason=reason)
        for name in case.expected_none:
            if not self.catalogue.find(name):  # a typo here could never fail otherwise
                message = f'expectedNone names "{name}", but {self.why_skipped(name, case)[0]}'
                yield Problem("unwanted-skill", message, subject=name)
            elif self.catalogue.id_of(name) in selected:
                yield Problem("unwanted-skill", f'"{name}" was selected, and is in expectedNone', subject=name)
        if (leaders := self.ids_of(case.expected_top1)) and not (selected and selected[0] in leaders):
            first = f'"{selected[0]}"' if selected else "no skill"
            yield Problem("wrong-top1", f"{first} came first; expected {' or '.join(leaders)}")

    def why_skipped(self, name: str, case: PlannerCase) -> list[str]:
        skill = self.catalogue.find(name)
        if not skill:
            return [f"there is no such skill; {self.catalogue.hint_for(name)}"]
        if self._is_by_agent:
            return [self._why_not_offered(skill) or "the agent did not load it"]
        if self._is_by_command:
            return [self._why_not_offered(skill) or "the planner command left it out"]
        return reasons_to_skip(skill, self.situation(case)) or ["the model saw its description, and left it out"]

    def _why_not_offered(self, skill: Skill) -> str:
        """To an agent or a command, which get all the other skills and do their own selecting."""
        if tags := excluded_by(skill, self._excluded_tags):
            return f"excluded tag: {', '.join(tags)}"
        return "an agent loads only a SKILL.md" if self._is_by_agent and not skill.has_a_folder else ""


class PlannerTask(Task[PlannerCase, PlanRequest, Selection, PlanResult]):
    def __init__(self, options: Options, inputs: Inputs[PlannerCase]) -> None:
        raise_all(inputs.errors)
        planner, catalogue = options.planner, inputs.catalogues[options.skills.folders]
        name = "command" if planner.command else planner.ranker
        price = options.calls.price_of(name.partition(":")[2] or name)
        self._ranker = cache(lambda catalogue: ranker_for(catalogue, planner, options.calls))
        self._check = cache(lambda catalogue: SelectionCheck(catalogue, options))
        super().__init__(options, inputs, [Variant(name, self._ranker(catalogue), catalogue, price)])
        if name == "tags":
            refuse_prompts(inputs.cases)
        self.warnings += [*catalogue.warnings, *self._weak_cases(name)]

    def trial(self, variant: Variant, case: PlannerCase, repeat: int) -> PlanTrial:
        request = PlanRequest.of(case, self._check(variant.catalogue).offered(case), repeat)
        owner = ""
        if folder := self.options.calls.recordings:
            owner = self._owner_of(folder, case.source.suite, tuple(variant.catalogue.folders), None, None)
        has_no_choice = variant.responder.kind in PROMPTED and not request.skills
        return Trial(variant, case, repeat, request, not has_no_choice, owner)

    def parse(self, trial: PlanTrial, reply: Reply) -> tuple[Reply, Selection]:
        if reply.ranking is not None:
            return reply, reply.ranking
        offered = {each.id for each in trial.question.skills}
        # Only its ids are read, so no secret that it quotes needs to come back in a replay.
        quotable = secrets_in_code(f"{trial.case.prompt}\n{trial.case.diff.text[:DIFF_CHARACTERS]}")
        public = "\n".join(skill.id for skill in trial.variant.catalogue.skills)
        reply = conceal(reply, "", (each for each in (*self.secrets, *quotable) if each not in public), public)
        reply, ids = read_ids(reply, trial.variant.catalogue)
        if trial.variant.responder.kind is Kind.MODEL and (others := [id for id in ids if id not in offered]):
            raise unreadable(f'it names the skill "{others[0]}", which was not offered for this case')
        return reply, dict.fromkeys(ids, "")

    def score(
        self, trials: Sequence[PlanTrial], answers: Sequence[Answer[Selection]], caller: Caller
    ) -> list[PlanResult]:
        return [self._result(trial, answer) for trial, answer in zip(trials, answers, strict=True)]

    def summarize(self, results: Mapping[str, Sequence[PlanResult]]) -> PlannerRun:
        ranker, repeats = self.variants[0].name, self.options.calls.repeat
        cases = tuple(results.get(ranker, ()))
        ratios, errors = planner_ratios(cases), sum(case.status == "error" for case in cases)
        return PlannerRun(
            status="error" if errors else "pass",
            meta=PlannerMeta(
                **asdict(self.meta),
                suite=", ".join(self.meta.suites),
                has_recordings=bool(self.options.calls.recordings) or UNSET,
                partial=self.options.suite.is_partial or UNSET,
                ranker=ranker,
                repeats=repeats,
            ),
            summary=PlannerSummary(
                cases=len(cases) // repeats,
                errors=errors,
                top1_match_cases=int(ratios["top1Match"].total) // repeats,
                coverage=ratios["coverage"].value,
                top1_match=ratios["top1Match"].value,
                strict_top1=ratios["strictTop1"].value,
                mean_reciprocal_rank=ratios["meanReciprocalRank"].value,
                mean_selected=ratios["meanSelected"].value,
            ),
            cases=cases,
        )

    def conclude(self, run: PlannerRun, side: Sequence[PlanResult]) -> PlannerRun:
        if calls := [call for result in (*run.cases, *side) if (call := result.call)]:
            run = run.replace(usage=Usage.of(calls))
        return run.with_gates(self._gates(run.cases))

    def attachments(self, cases: Sequence[PlannerCase], results: Mapping[str, Sequence[PlanResult]]) -> Attachments:
        by_name, repeats = {case.name: case for case in cases}, by_case(*results.values())

        def left_out(name: str) -> list[tuple[str, str]]:
            shown, check = worst_repeat(repeats[name]), self._check(self.catalogue)
            if shown.status == "error":
                return []
            others = (skill.id for skill in self.catalogue.skills if skill.id not in shown.selected_ids)
            return [(id, "; ".join(check.why_skipped(id, by_name[name]))) for id in others]

        return Attachments(
            diffs={case.name: case.diff for case in cases if case.diff.files},
            contexts={case.name: case.prompt for case in cases if case.prompt},
            left_out=left_out,
            skill_files=self.skill_files,
        )

    def inputs_at(self, ref: "Snapshot") -> Inputs[PlannerCase] | None:
        suite = self.options_at(ref).suite
        load = partial(load_inputs, load_dataset, skill_sets=[], case_filter=CaseFilter(suite.k, suite.limit))
        return ref.inputs(load, self._datasets_at(ref))

    def catalogue_at(self, variant: Variant, ref: "Snapshot") -> Catalogue:
        """Of the default folders, those take part that the ref's own datasets call for."""
        datasets = [path for path in map(ref.locate, self._datasets_at(ref)) if path.exists()]
        if not datasets or self.options.skills.folders or self.options_at(ref).skills.folders:
            return super().catalogue_at(variant, ref)
        found = super().catalogue_at(variant.replace(catalogue=self._every_skill), ref)
        homes = homes_taking_part(found, every_planner_case(datasets), ref.project) if found.homes[1:] else found.homes
        return Catalogue((skill for skill in found.skills if skill.home in homes), folders=self.catalogue.folders)

    def with_skills_of(self, old: Variant, variant: Variant) -> Variant:
        left_out = (skill.id for skill in old.catalogue.skills if not self.catalogue.find(skill.id))
        if not (skills := self._every_skill.find_all(tuple(left_out))):
            return variant
        catalogue = Catalogue([*self.catalogue.skills, *skills], folders=self.catalogue.folders)
        return self.with_catalogue(variant, catalogue)

    def with_catalogue(self, variant: Variant, catalogue: Catalogue) -> Variant:
        return variant.replace(catalogue=catalogue, responder=self._ranker(catalogue))

    def responder_at(self, variant: Variant, catalogue: Catalogue, ref: "Snapshot") -> Responder[PlanRequest]:
        ranker = variant.responder
        if isinstance(ranker, CommandRanker):
            return ranker.at(ref, self.options_at(ref).planner.command)
        return self._ranker(catalogue)

    def seen_in(self, trial: PlanTrial) -> Hashable:
        ranker = trial.variant.responder
        if ranker.kind is Kind.MODEL:
            return tuple((skill.id, skill.description) for skill in trial.question.skills)
        if ranker.kind is Kind.AGENT:
            return tuple(skill.content for skill in trial.question.skills)
        scripts = ranker.inputs.texts(runs_in_project=True) if isinstance(ranker, CommandRanker) else {}
        return *((skill.id, skill.text, skill.phases) for skill in trial.variant.catalogue.skills), *scripts.items()

    def recorded_as(self, variant: Variant) -> str:
        return f"planner {variant.name}"

    @cached_property
    def _every_skill(self) -> Catalogue:
        """With those that take no part."""
        return load_catalogue(self.options.skills.folders)

    def _datasets_at(self, ref: "Snapshot") -> Sequence[Path]:
        return self.options_at(ref).suite.dataset or [project_folder() / DEFAULT_DATASET]

    def _result(self, trial: PlanTrial, answer: Answer[Selection]) -> PlanResult:
        case, check, selection = trial.case, self._check(trial.variant.catalogue), answer.value or {}
        selected, reasons = tuple(selection), tuple(filter(None, selection.values()))
        expected_any, expected_top1 = check.ids_of(case.expected_any), check.ids_of(case.expected_top1)
        missing = tuple(id for id in expected_any if id not in selection)
        problems = (answer.problem,) if answer.problem else tuple(check.problems(case, selected))
        skipped = (
            () if answer.problem else dict.fromkeys(id for id in expected_any + expected_top1 if id not in selection)
        )
        result = PlanResult(
            name=case.name,
            repeat=trial.repeat,
            status="error" if answer.problem else "fail" if problems else "pass",
            source=Location(case.source.file, case.source.line),
            fingerprint=case.fingerprint(),
            problems=problems,
            phase=case.phase,
            prompt=case.prompt or None,
            changed_files=tuple(case.diff.paths),
            impact_tags=trial.question.impact_tags,
            available_contexts=case.contexts,
            available_dependencies=case.dependencies,
            expected_any=expected_any,
            expected_top1=expected_top1,
            expected_none=case.expected_none,
            selected_ids=selected,
            top1=selected[0] if selected else None,
            top1_reason=reasons[0] if reasons else None,
            rank_reasons=reasons or UNSET,
            coverage=(len(expected_any) - len(missing)) / len(expected_any)
            if expected_any
            else float(not answer.problem),
            top1_match=int(bool(selected) and selected[0] in expected_top1) if expected_top1 else None,
            missing_expected=missing,
            skipped=tuple(SkippedSkill(id, tuple(check.why_skipped(id, case))) for id in skipped),
            held_out=case.held_out or UNSET,
        )
        if trial.is_asked and trial.variant.responder.kind in PROMPTED:
            stats = with_cost(answer.stats, trial.variant.price)
            return result.replace(stats=stats, duration_ms=answer.duration_ms, replayed=answer.replayed)
        return result

    def _gates(self, results: Sequence[PlanResult]) -> Iterator[Gate]:
        ratios, gates = planner_ratios(results), self.options.gates
        yield threshold_gate("--min-coverage", "coverage", ratios["coverage"], gates.min_coverage)
        if ratios["top1Match"].total or gates.min_top1 is not None:
            bound = DEFAULT_MIN_TOP1 if gates.min_top1 is None else gates.min_top1
            yield threshold_gate("--min-top1", "top1Match", ratios["top1Match"], bound)
        if any(result.expected_none for result in results):
            broken = {each.name for each in results for problem in each.problems if problem.code == "unwanted-skill"}
            yield Gate("expectedNone", not broken, f"{plural(len(broken), 'case')} broke expectedNone")
        yield from no_check_gates([results], self.unchecked_cases)

    def _weak_cases(self, ranker: str) -> Iterator[str]:
        unknown = {name for case in self.inputs.cases for name in case.expected_top1 if not self.catalogue.find(name)}
        for name in sorted(unknown):
            yield f'expectedTop1 names the unknown skill "{name}"; {self.catalogue.hint_for(name)}'
        untested = sum(bool(case.prompt) and not case.expected_top1 for case in self.inputs.cases)
        if ranker == "content" and untested:
            yield (
                f"the prompt decides nothing in {plural(untested, 'case')}, because the content ranker only puts "
                "skills in order; add expectedTop1, or use --ranker openai:MODEL or anthropic:MODEL"
            )


def refuse_prompts(cases: Sequence[PlannerCase]) -> None:
    """For the tags ranker."""
    if case := next((case for case in cases if case.prompt), None):
        hint = "use --ranker content; planner also takes a model or an agent as its --ranker, or --planner-command"
        cause = 'it has a "prompt", which the tags ranker cannot read'
        raise InputError(cause, file=case.source.file, place=case.place, hint=hint)
