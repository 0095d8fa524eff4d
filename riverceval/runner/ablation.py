"""`--ablate`: each case again without each of its skills, and what that changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from riverceval.model.ablation import Ablated
from riverceval.model.case_result import CaseResult
from riverceval.model.metrics import Ratio
from riverceval.model.review_run import ReviewRun
from riverceval.model.skill import Skill
from riverceval.reviewers.prompt import skill_text
from riverceval.runner.plan import Trial
from riverceval.scoring.verdicts import verdict_on
from riverceval.text import tokens_in

Pairs = Sequence[tuple[CaseResult, CaseResult]]
"""The repeats of one case, without the skill and with it."""


def trials_without(trials: Sequence[Trial]) -> Iterator[Trial]:
    for trial in trials:
        reviewer, skills = trial.variant.reviewer, trial.assignment.skills
        for skill in skills if reviewer.uses_skills and not trial.is_skipped else ():
            if skill.rules or not reviewer.runs_rules:
                rest = tuple(each for each in skills if each is not skill)
                yield trial.replace(assignment=trial.assignment.replace(skills=rest))


def ablation_of(run: ReviewRun) -> list[Ablated]:
    """The skills that change the least come first, and among those the costliest."""
    whole = {(each.name, result.case.name, result.repeat): result for each in run.reviewers for result in each.results}
    cases: dict[tuple[str, Skill], dict[str, list[tuple[CaseResult, CaseResult]]]] = defaultdict(dict)
    for reviewer in run.side:
        for without in reviewer.results:
            with_it = whole[reviewer.name, without.case.name, without.repeat]
            (skill,) = set(with_it.skills) - set(without.skills)
            by_name = cases[reviewer.name, skill]
            if "error" not in (without.status, with_it.status):
                by_name.setdefault(without.case.name, []).append((without, with_it))
    ablation = [_ablated(skill, reviewer, list(own.values())) for (reviewer, skill), own in cases.items()]
    return sorted(ablation, key=lambda each: (not each.cases, each.changed > 0, -each.tokens, each.skill))


def _ablated(skill: Skill, reviewer: str, cases: Sequence[Pairs]) -> Ablated:
    rates = [(_pass_rate([old for old, _ in pairs]), _pass_rate([new for _, new in pairs])) for pairs in cases]
    p_value, verdict = verdict_on(rates)
    return Ablated(
        skill=skill.id,
        reviewer=reviewer,
        cases=len(cases),
        changed=sum(
            sorted(_outcome(old) for old, _ in pairs) != sorted(_outcome(new) for _, new in pairs) for pairs in cases
        ),
        with_it=Ratio.sum(new for _, new in rates).value,
        without_it=Ratio.sum(old for old, _ in rates).value,
        verdict=verdict,
        p_value=p_value,
        tokens=tokens_in(skill_text(skill)),
    )


def _pass_rate(repeats: Sequence[CaseResult]) -> Ratio:
    return Ratio(sum(result.meets_its_checks for result in repeats) / len(repeats), 1)


def _outcome(result: CaseResult) -> tuple[bool, int, int]:
    return result.meets_its_checks, result.counts.matched, result.counts.false_positives
