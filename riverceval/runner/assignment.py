"""Gives each review case its skills, and refuses a case that would test nothing."""

from collections.abc import Iterator, Mapping, Sequence

from riverceval.calls.responders import INSTANT, NEEDS_A_DIFF, PROMPTED, Kind
from riverceval.errors import InputError, raise_all
from riverceval.model.case import ReviewCase
from riverceval.model.results import SKILL_NOT_USED, Problem
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import Options
from riverceval.planning import Selector, Situation, reasons_to_skip
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.variants import Variant
from riverceval.text import clip, plural

_NO_RULES_HINT = "add a rules.yaml beside the SKILL.md, or use a model or --tool as the reviewer"
_NAME_A_REVIEWER = (
    "name a model with --reviewer openai:MODEL or --reviewer anthropic:MODEL, an agent such as --reviewer claude-code, "
    "or a command with --tool"
)
_NO_SKILL_HINT = 'name its skill in "planSkills"; `riverceval skills check PATH` says why none applies'

Fault = tuple[str, str]
"""A cause and a hint."""


class Assigner:
    """The skills of each case, from one catalogue: those that it names, or else those that the planner selects."""

    def __init__(self, catalogue: Catalogue, excluded_tags: Sequence[str]) -> None:
        self._catalogue, self._excluded_tags = catalogue, excluded_tags
        self._selector = Selector(catalogue.skills)
        self._selected: dict[str, tuple[Skill, ...]] = {}

    def skills_for(self, case: ReviewCase) -> tuple[Skill, ...]:
        if case.plan_skills is not None:
            return self._catalogue.find_all(case.plan_skills)
        if case.name not in self._selected:
            self._selected[case.name] = tuple(self._selector.select(self._situation(case)))
        return self._selected[case.name]

    def unselected(self, case: ReviewCase) -> dict[str, str]:
        """Why each skill that a known defect names is not among the case's skills."""
        reasons = {}
        for name in (defect.skill for defect in case.expected or () if defect.skill):
            if (skill := self._catalogue.find(name)) and skill not in self.skills_for(case):
                by_planner = case.plan_skills is None
                why = reasons_to_skip(skill, self._situation(case)) if by_planner else ["it is not in planSkills"]
                reasons[name] = "; ".join(why)
        return reasons

    def why_unused(self, case: ReviewCase) -> Problem | None:
        """Why a real review would not use the skill that the case lies beside, where the case needs it to."""
        skill = self._catalogue.find(case.own_skill)
        if not skill or not case.must_be_selected or case.is_guard:
            return None
        # Other tools' cases do not say whether they expect a finding, and their paths may be made up.
        if not (case.expects_a_finding or skill.skipped_because):
            return None
        paths = case.diff.paths if case.diff and case.expects_a_finding else None
        situation = Situation(paths, case.phase if case.names_its_phase else None, excluded_tags=self._excluded_tags)
        if reason := "; ".join(reasons_to_skip(skill, situation)):
            hint = f"mend the skill or the case; or, to apply it regardless, give the case planSkills: [{skill.id}]"
            return _unused(skill, reason, hint)
        return None

    def _situation(self, case: ReviewCase) -> Situation:
        return Situation(case.diff.paths if case.diff else (), case.phase, excluded_tags=self._excluded_tags)


def why_untested(case: ReviewCase, variant: Variant, assigner: Assigner, options: Options) -> Problem | None:
    """What fails a case before anybody is asked, because no answer could show that its skill works."""
    if problem := assigner.why_unused(case):
        return problem
    reviewer = variant.responder
    if isinstance(reviewer, Reviewer) and not reviewer.sees_skills:
        must_test_a_skill = case.own_skill or options.gates.every_case_must_pass
        for skill in assigner.skills_for(case) if must_test_a_skill else ():
            if case.plan_skills or skill.home != "builtin":
                reason = f"{reviewer.home()} has no {{{{skills}}}}"
                return _unused(skill, reason, "add it to the template, or score the template alone with eval")
    return None


def _unused(skill: Skill, reason: str, hint: str) -> Problem:
    message = f'a review would not use the skill "{skill.id}" here: {reason}'
    return Problem(SKILL_NOT_USED, message, hint, subject=skill.id, reason=reason)


def has_only_a_prompt(case: ReviewCase, variant: Variant) -> bool:
    """Its own skill has no rules, and the reviewer runs nothing else."""
    skill = case.own_skill and variant.catalogue.find(case.own_skill)
    return bool(skill and not skill.rules and variant.responder.kind is Kind.BUILT_IN)


def has_only_prompts(case: ReviewCase, variants: Sequence[Variant]) -> bool:
    """No reviewer is asked, so no judge is either."""
    return bool(case.own_skill) and all(has_only_a_prompt(case, variant) for variant in variants)


def unknown_skills(case: ReviewCase, catalogue: Catalogue) -> list[Fault]:
    unknown = (name for name in case.skill_names if not catalogue.find(name))
    return [(f'unknown skill "{name}"', catalogue.hint_for(name)) for name in unknown]


def refuse_idle_cases(
    cases: Sequence[ReviewCase],
    variants: Sequence[Variant],
    assigners: Mapping[Catalogue, Assigner],
    options: Options,
    earlier_errors: Sequence[InputError],
) -> None:
    """Raise every error of the suites at once, those from reading them included."""
    errors, must_test_a_skill = list(earlier_errors), options.gates.every_case_must_pass
    for case in cases:
        for variant in variants:
            skills = assigners[variant.catalogue].skills_for(case)
            faults = unknown_skills(case, variant.catalogue) or _faults(case, skills, variant, must_test_a_skill)
            for cause, hint in faults:
                whose = f" (with the skills of {variant.name})" if len(assigners) > 1 else ""
                errors.append(InputError(cause + whose, file=case.source.file, place=case.place, hint=hint))
    raise_all(errors)
    for variant in variants:
        is_idle = all(case.is_skipped or has_only_a_prompt(case, variant) for case in cases)
        if is_idle and any(map(assigners[variant.catalogue].why_unused, cases)):
            continue  # that case fails
        if is_idle:
            cause = f"no case can run, because the reviewer {variant.name} only applies rules, and tests no prompt"
            raise InputError(cause, hint=_NAME_A_REVIEWER)
        has_rules = options.skills.disable or any(skill.rules for skill in variant.catalogue.skills)
        if variant.responder.kind is Kind.BUILT_IN and not has_rules:
            raise InputError("no skill has rules, so the heuristic reviewer would check nothing", hint=_NO_RULES_HINT)


def weak_cases(
    cases: Sequence[ReviewCase], variants: Sequence[Variant], assigners: Mapping[Catalogue, Assigner], options: Options
) -> Iterator[str]:
    """Warnings about cases that test less than they seem to."""
    must_pass = options.gates.every_case_must_pass
    diffs = [case.diff for case in cases if case.diff and not case.held_out]
    if paths := list(dict.fromkeys(file.path for diff in diffs for file in diff.files if file.is_binary)):
        yield f"not read, because the diff shows {plural(len(paths), 'file')} as binary: {clip(', '.join(paths), 600)}"
    yield from (warning for variant in variants for warning in variant.warnings)
    if must_pass and (idle := [case for case in cases if not case.has_checks]):
        yield f"any review passes {plural(len(idle), 'case')} with no check, such as {_named(idle[0])}"
    for variant in variants:
        kind, skills_for = variant.responder.kind, assigners[variant.catalogue].skills_for
        is_told_of_skills = kind in PROMPTED or (must_pass and kind not in INSTANT)
        if not is_told_of_skills:
            continue
        if bare := [each for each in cases if each.diff and each.source.suite and not skills_for(each)]:
            which = f"{plural(len(bare), 'case')}, such as {_named(bare[0])}"
            yield f"no skill applies to {which}, so {variant.name} gets none"


def _faults(case: ReviewCase, skills: Sequence[Skill], variant: Variant, must_test_a_skill: bool) -> list[Fault]:
    kind = variant.responder.kind
    if case.is_skipped:
        return []
    if kind in NEEDS_A_DIFF and not case.diff:
        return [(f"it has no change for {variant.name} to review", 'give it "repo" and refs, or a "fixture"')]
    if kind is Kind.BUILT_IN and not case.own_skill:
        if case.plan_skills:
            return [
                (f'the skill "{skill.id}" has no rules to run', _NO_RULES_HINT) for skill in skills if not skill.rules
            ]
        if must_test_a_skill and not any(skill.rules for skill in skills):
            return [("no skill with rules applies to it, so it would test nothing", _NO_SKILL_HINT)]
    elif kind in PROMPTED and must_test_a_skill and not skills:
        return [("no skill applies to it, so it would test nothing", _NO_SKILL_HINT)]
    return []


def _named(case: ReviewCase) -> str:
    return "a held-out one" if case.held_out else f'"{clip(case.name, 80)}"'
