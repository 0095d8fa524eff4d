"""Side trials: a plan's cases again with the skills of a git ref (`--against`), or without one (`--ablate`)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from riverceval.calls.responders import USES_SKILLS, Kind
from riverceval.errors import InputError
from riverceval.loader.inputs import suites_beside
from riverceval.loader.snapshot import Snapshot, snapshot
from riverceval.loader.suites.reading import CaseFilter
from riverceval.model.metrics import Ratio
from riverceval.model.results import CaseResult
from riverceval.model.run import Ablated
from riverceval.model.skill import Catalogue, Skill
from riverceval.reviewers.command import Command
from riverceval.reviewers.model import Model, skill_in_prompt
from riverceval.reviewers.variants import Variant
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.task import AnyTask, AnyTrial, Plan
from riverceval.scoring.verdicts import verdict_on
from riverceval.text import clip, tokens_in

_Repeats = list[tuple[CaseResult, CaseResult]]
"""The repeats of one case, each without a skill and with it."""


@contextmanager
def with_side_trials(plan: Plan) -> Iterator[Plan]:
    """The files of a ref last as long as this context does."""
    task, asked = plan.task, plan.task.options.comparison
    if asked.against:
        _check_variants(task, "--against")
        with _snapshot(task, asked.against) as ref:
            yield _plan_at_ref(plan, ref)
    elif asked.ablate:
        _check_variants(task, "--ablate")
        if not (side := [each for trial in plan.trials for each in _without_each_skill(trial)]):
            raise InputError("--ablate has nothing to leave out, because no skill applies to any case")
        yield plan.replace(side=side)
    else:
        yield plan


def results_at_ref(plan: Plan, own: Sequence[Any], side: Sequence[Any]) -> tuple[list[AnyTrial], list[Any]]:
    """The trials and results of the ref's run. A case that is the same on both sides has one result for both."""
    differing = dict(zip(map(_position, plan.side), side, strict=True))
    kept = [each for each in zip(plan.trials, own, strict=True) if _position(each[0])[:2] not in plan.new_cases]
    return [trial for trial, _ in kept], [differing.get(_position(trial), result) for trial, result in kept]


def ablation_of(plan: Plan, own: Sequence[CaseResult], side: Sequence[CaseResult]) -> tuple[Ablated, ...]:
    """What each skill adds. Those that change the least come first, and among them the costliest."""
    whole = {_position(trial): (trial, result) for trial, result in zip(plan.trials, own, strict=True)}
    cases: dict[tuple[str, Skill], dict[str, _Repeats]] = {}
    for trial, without in zip(plan.side, side, strict=True):
        whole_trial, with_it = whole[_position(trial)]
        (skill,) = set(whole_trial.question.skills) - set(trial.question.skills)
        by_name = cases.setdefault((trial.variant.name, skill), {})
        if "error" not in (without.status, with_it.status):
            by_name.setdefault(without.name, []).append((without, with_it))
    ablation = [_ablated(skill, reviewer, list(own.values())) for (reviewer, skill), own in cases.items()]
    return tuple(sorted(ablation, key=lambda each: (not each.cases, each.changed > 0, -each.tokens, each.skill)))


def _position(trial: AnyTrial) -> tuple[str, str, int]:
    return trial.variant.name, trial.case.name, trial.repeat


def _check_variants(task: AnyTask, flag: str) -> None:
    if not any(variant.responder.kind in USES_SKILLS for variant in task.variants):
        cause = f"{flag} changes the skills, and {task.variants[0].name} does not use them"
        raise InputError(cause, hint="use heuristic, a model or a command as the reviewer")
    task.warnings += (
        f"{variant.name} does not seem to read $RIVERCEVAL_SKILLS, which is all that {flag} changes for a command"
        for variant in task.variants
        if isinstance(variant.responder, Command) and not variant.responder.seems_to_read_skills()
    )


# --against


@contextmanager
def _snapshot(task: AnyTask, ref: str) -> Iterator[Snapshot]:
    sources = [folder for variant in task.variants for folder in variant.catalogue.folders]
    models = (variant.responder for variant in task.variants if isinstance(variant.responder, Model))
    sources += (model.template_file for model in models if model.template_file)
    with snapshot(ref, [*sources, *filter(None, [task.options.calls.recordings])]) as old:
        if not any(map(old.holds, sources)):
            cause = f"--against has nothing to compare, because no skill or prompt of this run is in {old.repository}"
            raise InputError(cause, hint="name your own skills with --skills DIR")
        yield old


def _plan_at_ref(plan: Plan, ref: Snapshot) -> Plan:
    task, recordings = plan.task, plan.task.options.calls.recordings
    catalogues = {today: ref.catalogue(today) for today in dict.fromkeys(each.catalogue for each in task.variants)}
    old_variants = {each.name: _variant_at_ref(each, catalogues[each.catalogue], ref) for each in task.variants}
    committed = ref.locate(recordings) if recordings and ref.holds(recordings) else None
    side, new_cases = [], set()
    for trial in plan.trials:
        old = old_variants[trial.variant.name]
        if task.needs_a_new_skill(trial.case, old.catalogue, trial.variant.catalogue):
            new_cases.add((old.name, trial.case.name))
        elif then := task.at_ref(trial, old):
            side.append(then.replace(owner=trial.owner, committed=committed))
    for today, old_catalogue in catalogues.items():
        if gone := [skill.id for skill in old_catalogue.skills if not today.find(skill.id)]:
            listed = clip(", ".join(gone), 400)
            task.warnings.append(f"these skills of {ref.ref} are gone, and any cases beside them too: {listed}")
    if isinstance(task, ReviewTask):
        task.warnings += (line for each in catalogues.items() for line in _untested_edits(plan, *each, ref.ref))
        if not (side or new_cases):
            task.warnings.append(
                f"the skills of these cases are the same as at {ref.ref}, so the two sides cannot differ"
            )
    return plan.replace(side=side, new_cases=frozenset(new_cases))


def _variant_at_ref(variant: Variant, catalogue: Catalogue, ref: Snapshot) -> Variant:
    """With the ref's skills, and the ref's prompt template if that differs."""
    old, model = variant.replace(catalogue=catalogue), variant.responder
    if not (isinstance(model, Model) and model.template_file):
        return old
    template_file = ref.locate(model.template_file)
    try:
        old_model = Model(model.client, template_file if template_file.exists() else None)
    except InputError as error:
        raise ref.renamed(error) from None
    return old if old_model.template == model.template else old.replace(responder=old_model)


def _untested_edits(plan: Plan, today: Catalogue, then: Catalogue, ref: str) -> Iterator[str]:
    """An edit looks harmless when the cases that would show its harm are gone."""
    tested = {skill.id for trial in plan.trials if trial.is_asked for skill in trial.question.skills}
    for skill in today.skills:
        earlier = then.find(skill.id)
        if earlier and earlier.content != skill.content:
            if gone := sorted(_case_names(earlier) - _case_names(skill)):
                yield f'"{skill.id}" was edited, and these cases of {ref} are gone: {clip("; ".join(gone), 400)}'
            elif skill.id not in tested and not plan.task.options.suite.is_partial:
                yield f'"{skill.id}" was edited, and no case of this run tests it'


def _case_names(skill: Skill) -> set[str]:
    return {name for suite in suites_beside(skill, CaseFilter(limit=0), []) for name in suite.names}


# --ablate


def _without_each_skill(trial: AnyTrial) -> Iterator[AnyTrial]:
    kind, skills = trial.variant.responder.kind, trial.question.skills
    for skill in skills if kind in USES_SKILLS and trial.is_asked else ():
        if skill.rules or kind is not Kind.BUILT_IN:
            rest = tuple(each for each in skills if each is not skill)
            yield trial.replace(question=trial.question.replace(skills=rest))


def _ablated(skill: Skill, reviewer: str, cases: Sequence[_Repeats]) -> Ablated:
    sides = [tuple(zip(*repeats, strict=True)) for repeats in cases]
    rates = [(_pass_rate(without), _pass_rate(with_it)) for without, with_it in sides]
    p_value, verdict = verdict_on(rates)
    return Ablated(
        skill=skill.id,
        reviewer=reviewer,
        cases=len(cases),
        changed=sum(_outcomes(without) != _outcomes(with_it) for without, with_it in sides),
        with_it=Ratio.sum(with_it for _, with_it in rates).value,
        without_it=Ratio.sum(without for without, _ in rates).value,
        verdict=verdict,
        p_value=p_value,
        tokens=tokens_in(skill_in_prompt(skill)),
    )


def _pass_rate(repeats: Sequence[CaseResult]) -> Ratio:
    return Ratio(sum(result.meets_its_checks for result in repeats) / len(repeats), 1)


def _outcomes(repeats: Sequence[CaseResult]) -> list[tuple[bool, int, int]]:
    return sorted((each.meets_its_checks, each.counts.matched, each.counts.false_positives) for each in repeats)
