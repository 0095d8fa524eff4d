"""`--ablate`: each case again without each of its skills, and what that shows."""

from collections.abc import Iterator, Sequence

from riverceval.calls.responders import USES_SKILLS, Kind
from riverceval.errors import InputError
from riverceval.model.metrics import Ratio
from riverceval.model.results import CaseResult
from riverceval.model.run import Ablated
from riverceval.model.skill import Skill
from riverceval.reviewers.command import Command
from riverceval.reviewers.model import skill_in_prompt
from riverceval.runner.task import AnyTrial, Plan
from riverceval.scoring.verdicts import verdict_on
from riverceval.text import tokens_in

_Repeats = list[tuple[CaseResult, CaseResult]]
"""The repeats of one case, each without a skill and with it."""


def plan_ablation(plan: Plan) -> Plan:
    if not (side := [each for trial in plan.trials for each in without_each_skill(trial)]):
        raise InputError("--ablate has nothing to leave out, because no skill applies to any case")
    plan.task.warnings += (
        f"{variant.name} does not seem to read $RIVERCEVAL_SKILLS, which is all that --ablate changes for a command"
        for variant in plan.task.variants
        if isinstance(variant.responder, Command) and not variant.responder.seems_to_read_skills()
    )
    return plan.replace(side=side)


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


def without_each_skill(trial: AnyTrial) -> Iterator[AnyTrial]:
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
