"""The first stage: gives each case its skills, and refuses a case that would test nothing."""

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path

from msgspec.structs import astuple

from riverceval.errors import InputError, raise_all
from riverceval.model.case import ReviewCase
from riverceval.model.record import Record
from riverceval.model.request import Request
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import Options
from riverceval.planning.selection import Selector, Situation, reasons_to_skip
from riverceval.reviewers.variants import Variant
from riverceval.text import clip, plural

_NO_RULES_HINT = "add a rules.yaml beside the SKILL.md, or use a model or --tool as the reviewer"
_NAME_A_REVIEWER = "name a model with --reviewer openai:MODEL or --reviewer anthropic:MODEL, or a command with --tool"
_NO_SKILL_HINT = 'name its skill in "planSkills"; `riverceval skills check PATH` says why none applies'

_SKILL, _RULES = attrgetter("skill"), attrgetter("rules")

Fault = tuple[str, str]
"""A cause and a hint."""


class Assignment(Record):
    case: ReviewCase
    skills: tuple[Skill, ...]
    unselected: Mapping[str, str]
    """Why each skill that an expected finding names is not among them."""

    def request(self, repeat: int = 0) -> Request:
        case = self.case
        source = case.source
        return Request(
            source.name,
            source.position,
            repeat,
            case.phase,
            case.diff,
            case.repository,
            case.fixture,
            self.skills,
            case.context,
        )


class Trial(Record):
    """One variant on one case, once."""

    variant: Variant
    assignment: Assignment
    repeat: int
    committed: Path | None = None
    """Recordings from a git ref, which are looked at before the run's own."""

    @property
    def case(self) -> ReviewCase:
        return self.assignment.case

    @property
    def is_skipped(self) -> bool:
        case = self.assignment.case
        if not (case.skipped_rubrics or case.own_skill):
            return False
        return case.is_skipped or has_only_a_prompt(case, self.variant)


class Plan(Record):
    variants: Sequence[Variant]
    trials: list[Trial]
    warnings: list[str]
    side: Sequence[Trial] = ()
    """Made only to be compared with the others: with the skills of a git ref, or without one skill."""


class Assigner:
    def __init__(self, catalogue: Catalogue, excluded_tags: Sequence[str]) -> None:
        self._catalogue, self._excluded_tags = catalogue, excluded_tags
        self._select = Selector(catalogue.skills).select

    def assign(self, case: ReviewCase) -> Assignment:
        situation = None
        if case.plan_skills is None:
            situation = Situation(case.diff.paths if case.diff else (), case.phase, excluded_tags=self._excluded_tags)
        skills = tuple(self._select(situation)) if situation else self._catalogue.find_all(case.plan_skills or ())
        unselected = {}
        for expected in case.expected or ():
            if expected.skill and (skill := self._catalogue.find(expected.skill)) and skill not in skills:
                reasons = reasons_to_skip(skill, situation) if situation else ["it is not in planSkills"]
                unselected[expected.skill] = "; ".join(reasons)
        return Assignment(case, skills, unselected)


def has_only_a_prompt(case: ReviewCase, variant: Variant) -> bool:
    """Its own skill has no rules, and the reviewer runs nothing else."""
    skill = variant.catalogue.find(case.own_skill) if variant.reviewer.runs_rules else None
    return skill is not None and not skill.rules


def plan(
    cases: Sequence[ReviewCase],
    variants: Sequence[Variant],
    options: Options,
    earlier_errors: Sequence[InputError] = (),
) -> Plan:
    """Raises every error of the suites at once, those from reading them included."""
    if options.skills.phase:
        cases = [case.replace(phase=options.skills.phase) for case in cases]
    catalogues = dict.fromkeys(variant.catalogue for variant in variants)
    assigned = {each: list(map(Assigner(each, options.skills.excluded_tags).assign, cases)) for each in catalogues}
    of_variants = [(variant, assigned[variant.catalogue]) for variant in variants]
    errors, must_test_a_skill = list(earlier_errors), options.gates.every_case_must_pass
    for index, case in enumerate(cases):
        for variant, assignments in of_variants:
            for cause, hint in _faults(assignments[index], variant, must_test_a_skill):
                whose = f" (with the skills of {variant.name})" if len(catalogues) > 1 else ""
                errors.append(InputError(cause + whose, file=case.source.file, place=case.place, hint=hint))
    raise_all(errors)
    turns = [(repeat, *each) for repeat in range(options.calls.repeat) for each in of_variants]
    trials = [Trial(variant, own[index], repeat) for index in range(len(cases)) for repeat, variant, own in turns]
    for variant in variants:
        if all(case.is_skipped or has_only_a_prompt(case, variant) for case in cases):
            cause = f"no case is left for {variant.name}, which runs rules alone and tests no prompt"
            raise InputError(cause, hint=_NAME_A_REVIEWER)
        has_rules = options.skills.disable or any(skill.rules for skill in variant.catalogue.skills)
        if variant.reviewer.runs_rules and not has_rules:
            raise InputError("no skill has rules, so the heuristic reviewer would check nothing", hint=_NO_RULES_HINT)
    warnings = [*options.warnings, *(line for catalogue in catalogues for line in catalogue.warnings)]
    warnings += _unread_files(cases)
    warnings += (note for variant in variants for note in variant.reviewer.notes)
    warnings += (line for variant in variants for line in _warnings(assigned[variant.catalogue], variant, options))
    return Plan(variants, trials, list(dict.fromkeys(warnings)))


def unknown_skills(case: ReviewCase, catalogue: Catalogue) -> list[Fault]:
    names = list(case.plan_skills or ())
    if case.expected:
        names += (each.skill for each in case.expected if each.skill)
    return [(f'unknown skill "{name}"', catalogue.hint_for(name)) for name in names if not catalogue.find(name)]


def _faults(assignment: Assignment, variant: Variant, must_test_a_skill: bool) -> list[Fault]:
    (case, skills, _), reviewer = astuple(assignment), variant.reviewer
    # Most cases name no skill, or only some that were all found.
    defects_name_one = case.expected and any(map(_SKILL, case.expected))
    all_are_known = not defects_name_one and (not case.plan_skills or len(case.plan_skills) == len(skills))
    faults = [] if all_are_known else unknown_skills(case, variant.catalogue)
    if case.is_skipped:
        return faults
    if reviewer.needs_diff and not case.diff:
        cause = f"it has no change for {variant.name} to review"
        return [*faults, (cause, 'give it "repo" and refs, or a "fixture"')]
    if faults:
        return faults
    if reviewer.runs_rules and not case.own_skill:
        if case.plan_skills:
            for skill in skills:
                if not skill.rules:
                    faults.append((f'the skill "{skill.id}" has no rules to run', _NO_RULES_HINT))
        elif must_test_a_skill and not any(map(_RULES, skills)):
            faults.append(("no skill with rules applies to it, so it would test nothing", _NO_SKILL_HINT))
    elif reviewer.needs_skills and must_test_a_skill and not skills:
        faults.append(("no skill applies to it, so it would test nothing", _NO_SKILL_HINT))
    return faults


def _warnings(assignments: Sequence[Assignment], variant: Variant, options: Options) -> Iterator[str]:
    if options.gates.every_case_must_pass and (
        idle := [each.case for each in assignments if _checks_nothing(each.case)]
    ):
        yield f"any review passes {plural(len(idle), 'case')} with no check, such as {_named(idle[0])}"
    reviewer = variant.reviewer
    if not (reviewer.needs_skills or (options.gates.every_case_must_pass and not reviewer.instant)):
        return  # it is not told of any skills
    bare = [each.case for each in assignments if each.case.diff and each.case.source.suite and not each.skills]
    if bare:
        yield f"no skill applies to {plural(len(bare), 'case')}, such as {_named(bare[0])}, so {variant.name} gets none"


def _checks_nothing(case: ReviewCase) -> bool:
    return not (case.checks_findings or case.reply_checks or case.rubric or case.skipped_rubrics)


def _unread_files(cases: Sequence[ReviewCase]) -> Iterator[str]:
    diffs = [case.diff for case in cases if case.diff and not case.held_out]
    if paths := list(dict.fromkeys(file.path for diff in diffs for file in diff.files if file.is_binary)):
        yield f"not read, because the diff shows {plural(len(paths), 'file')} as binary: {clip(', '.join(paths), 600)}"


def _named(case: ReviewCase) -> str:
    return "a held-out one" if case.held_out else f'"{clip(case.name, 80)}"'
