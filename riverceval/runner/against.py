"""`--against`: plans a git ref's side of a run, so that the comparison accounts for all that passed there.

Today's cases run on both sides. So does the ref's own version of each case that has since been deleted or changed,
which is called a *former* case here.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from riverceval.calls.responders import USES_SKILLS, Kind
from riverceval.errors import InputError
from riverceval.loader.snapshot import Snapshot
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.comparison import Edits
from riverceval.model.record import Record
from riverceval.model.results import CaseResult
from riverceval.model.skill import Catalogue, Skill
from riverceval.reviewers.command import Command
from riverceval.reviewers.variants import Variant
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.task import AnyInputs, AnyTask, AnyTrial, Plan, RefPlan, ResultsByTrial
from riverceval.text import listed

AnyCase = ReviewCase | PlannerCase


class _TwoTrials(Record):
    """One variant on one case. Where the ref's version of it would see just the same, `then` is `now`."""

    then: AnyTrial
    now: AnyTrial

    @property
    def can_differ(self) -> bool:
        return self.then is not self.now


class _CaseEdits(Record):
    """How the cases differ from the ref's. One that was only renamed or moved is neither former nor new."""

    at_ref: AnyInputs | None
    former: Mapping[str, AnyCase]
    """By the names that they run under."""
    new: Sequence[AnyCase]


def plan_against(plan: Plan, ref: Snapshot) -> Plan:
    task = plan.task
    _refuse_if_nothing_can_differ(task, ref)
    variants_then = [task.variant_at(variant, ref) for variant in task.variants]
    cases = _case_edits(task, ref)
    repeats = sorted({trial.repeat for trial in plan.trials})
    of_today: list[_TwoTrials] = []
    of_former: list[_TwoTrials] = []
    edited: set[str] = set()
    for variant, old in zip(task.variants, variants_then, strict=True):
        with_refs_side = _pairing(task, variant, old, cases, ref)
        own = (trial for trial in plan.trials if trial.variant is variant and not _needs_a_new_skill(trial, old))
        of_today += map(with_refs_side, own)
        on_former = _former_trials(task, cases, task.with_skills_of(old, variant), old, repeats)
        of_former += (with_refs_side(trial.replace(against=ref.ref)) for trial in on_former)
        edited.update(_edited_skills(variant, old))

    only_listed = _deleted_and_unaffected(of_former, cases, task)
    todays_trials = [*plan.trials, *(each.then for each in of_today)]
    of_former = _sharing_replies(task, [each for each in of_former if each.can_differ], todays_trials)
    compared = [*of_today, *of_former]
    only_at_ref = [each.then for each in compared if each.can_differ]
    former_now = [each.now for each in of_former]

    task.warnings += ref.warnings
    if not (only_at_ref or edited) and len(of_today) == len(plan.trials):
        task.warnings.append(f"the skills of these cases are the same as at {ref.ref}, so the two sides cannot differ")
    edits = Edits(
        changed=_changed_names(cases, task.inputs),
        former={trial.case.name for trial in former_now},
        are_accepted=task.options.comparison.allow_uncompared,
    )
    at_ref = RefPlan(
        before=[*(each.then for each in compared), *only_listed],
        former=former_now,
        edits=edits,
        untested_skills=partial(_untested, edited, compared, task, cases.at_ref),
    )
    return plan.replace(side=[*only_at_ref, *only_listed, *former_now], at_ref=at_ref)


def _refuse_if_nothing_can_differ(task: AnyTask, ref: Snapshot) -> None:
    for variant in task.variants:
        sources = (*variant.catalogue.folders, *variant.responder.inputs.files())
        if variant.responder.kind is Kind.COMMAND or any(map(ref.holds, sources)):
            return
    cause = f"--against has nothing to compare, because no skill or prompt of this run is in {ref.repository}"
    raise InputError(cause, hint="name your own skills with --skills DIR")


def _needs_a_new_skill(trial: AnyTrial, old: Variant) -> bool:
    return any(trial.variant.catalogue.find(name) and not old.catalogue.find(name) for name in trial.case.skill_names)


def _pairing(
    task: AnyTask, variant: Variant, old: Variant, cases: _CaseEdits, ref: Snapshot
) -> Callable[[AnyTrial], _TwoTrials]:
    """A function that gives each of a variant's trials the ref's version of it."""
    kind, recordings = old.responder.kind, task.options.calls.recordings
    if kind not in USES_SKILLS:
        return lambda now: _TwoTrials(now, now)
    committed = ref.locate(recordings) if recordings and ref.holds(recordings) else None
    # A command may read any file, so after an edit to one that we know nothing of, any of its replies may differ.
    all_may_differ = kind is Kind.COMMAND and ref.differs_outside(_files_accounted_for(task, variant, old, cases))

    def pair(now: AnyTrial) -> _TwoTrials:
        then = task.trial(old, now.case, now.repeat).replace(owner=now.owner, committed=committed, against=ref.ref)
        if kind is Kind.BUILT_IN and now.is_asked and then.question.skills:
            then = then.replace(is_asked=True)  # a skill that has just gained its rules found nothing before
        return _TwoTrials(then if all_may_differ or task.seen_in(then) != task.seen_in(now) else now, now)

    return pair


def _files_accounted_for(task: AnyTask, variant: Variant, old: Variant, cases: _CaseEdits) -> Iterator[str | Path]:
    """Those that a command has no business with, or that it is handed. Skills that it finds by itself are not."""
    for suite in (*task.inputs.suites, *(cases.at_ref.suites if cases.at_ref else ())):
        yield from suite.files()
    yield from (file.path for file in task.options.output.files)
    yield from filter(None, [task.options.calls.recordings])
    if isinstance(variant.responder, Command) and variant.responder.seems_to_read_skills():
        for skill in (*variant.catalogue.skills, *old.catalogue.skills):
            yield from (skill.path, *(file.source for file in skill.folder.files))


# Former cases


def _case_edits(task: AnyTask, ref: Snapshot) -> _CaseEdits:
    at_ref = task.inputs_at(ref)
    today = [(case.what_it_tests(), case) for case in task.inputs.cases]
    then = [(case.what_it_tests(), case) for case in (at_ref.cases if at_ref else ())]
    tested_today, tested_then = dict(today), dict(then)
    held_out = {case.source.name for case in task.inputs.cases if case.held_out}
    former = {
        f"{case.name} (as at {ref.ref})": case.replace(held_out=case.held_out or case.source.name in held_out)
        for test, case in then
        if test not in tested_today
    }
    return _CaseEdits(at_ref, former, new=[case for test, case in today if test not in tested_then])


def _changed_names(cases: _CaseEdits, today: AnyInputs) -> set[str]:
    """Both versions of each case that kept its name. Under a new name, one that kept its diff is changed too."""
    names = {case.source.name for case in cases.former.values()} & today.case_names.keys()
    diffs = {case.change_digest() for case in cases.former.values()}
    return {
        *(case.name for case in cases.new if case.source.name in names or case.change_digest() in diffs),
        *(name for name, case in cases.former.items() if case.source.name in names),
    }


def _deleted_and_unaffected(of_former: Iterable[_TwoTrials], cases: _CaseEdits, task: AnyTask) -> list[AnyTrial]:
    """An edit cannot break a case that sees nothing of it, so these are not run, but only listed as gone."""
    names = task.inputs.case_names
    unaffected = (each.now for each in of_former if not each.can_differ)
    gone = (trial for trial in unaffected if trial.case.source.name not in names)
    return [trial.replace(case=cases.former[trial.case.name], is_asked=False) for trial in gone]


def _former_trials(
    task: AnyTask, cases: _CaseEdits, variant: Variant, old: Variant, repeats: Sequence[int]
) -> Iterator[AnyTrial]:
    """With today's skills, where the heir of a skill answers to its name."""
    if not cases.former:
        return
    heirs = _Heirs(variant.catalogue, old.catalogue, cases.new)
    for name, case in cases.former.items():
        heir = variant.replace(catalogue=heirs.catalogue_for(case))
        yield from (task.trial(heir, case.replace(name=name), repeat) for repeat in repeats)


class _Heirs:
    """Which of today's new or edited skills does the work that one of the ref's did in a former case."""

    def __init__(self, today: Catalogue, then: Catalogue, new_cases: Iterable[AnyCase]) -> None:
        self._today, self._then = today, then
        self._candidates = {skill.id: skill for skill in today.skills if not _is_as_in(then, skill)}
        self._takers: dict[str, set[str]] = defaultdict(set)
        """By a diff, the skills that have a new case with it."""
        for case in new_cases:
            self._takers[case.change_digest()].update(map(today.id_of, case.skill_names))
        self._likeness, self._with_heirs = cache(_likeness), cache(today.with_heirs)

    def catalogue_for(self, case: AnyCase) -> Catalogue:
        skills = self._then.find_all(case.skill_names)
        heirs = tuple((skill, heir.id) for skill in skills if (heir := self._heir_of(skill, case)))
        return self._with_heirs(heirs) if heirs else self._today

    def _heir_of(self, skill: Skill, case: AnyCase) -> Skill | None:
        takers = self._takers[case.change_digest()]
        choices = [self._candidates[id] for id in sorted(takers) if id in self._candidates]
        if not self._today.find(skill.id):
            choices = choices or list(self._candidates.values())
        elif skill.id in takers or not (isinstance(case, ReviewCase) and case.expects_a_finding):
            return None  # a skill that is still there can hand over what it finds, but must still pass its guards
        return max(choices, key=lambda each: self._likeness(skill, each), default=None)


def _likeness(one: Skill, other: Skill) -> float:
    words, other_words = (set(re.findall(r"\w+", each.text + each.rules_text)) for each in (one, other))
    return len(words & other_words) / (len(words | other_words) or 1)


def _sharing_replies(task: AnyTask, pairs: Sequence[_TwoTrials], known: Iterable[AnyTrial]) -> list[_TwoTrials]:
    """A former case that asks just what one of today's asks takes its reply, and so needs no call or recording."""

    def asked_in(trial: AnyTrial) -> Hashable:
        return trial.variant.responder, trial.repeat, trial.case.change_digest(), task.seen_in(trial)

    def shared(trial: AnyTrial) -> AnyTrial:
        if not (twin := twins.get(asked_in(trial))):
            return trial
        case = trial.case.replace(source=twin.case.source)
        return trial.replace(case=case, question=twin.question, owner=twin.owner, against=twin.against)

    changes = {each.now.case.change_digest() for each in pairs}
    twins = {asked_in(trial): trial for trial in known if changes and trial.case.change_digest() in changes}
    return [_TwoTrials(shared(each.then), shared(each.now)) for each in pairs]


# Edited skills


def _is_as_in(catalogue: Catalogue, skill: Skill) -> bool:
    other = catalogue.find(skill.id)
    return other is not None and other.content == skill.content


def _edited_skills(variant: Variant, old: Variant) -> Iterator[str]:
    """By their ids at the ref. One that is gone counts, and a new one does not: nothing passed with it before."""
    return (skill.id for skill in old.catalogue.skills if not _is_as_in(variant.catalogue, skill))


def _untested(
    edited: set[str], pairs: Iterable[_TwoTrials], task: AnyTask, then: AnyInputs | None, results: ResultsByTrial
) -> tuple[str, ...]:
    """The edited skills that this run answers for, and that none of its compared cases exercises."""
    if not isinstance(task, ReviewTask):  # the planner tests when a skill is used, and not what it says
        return ()
    if task.options.suite.cases and all(case.own_skill for case in task.inputs.cases):  # --cases names the skills
        edited = edited & (task.inputs.skills_named | (then.skills_named if then else set()))
    exercised = {name for each in pairs if each.now.case.has_checks for name in _exercised(each, results)}
    untested = tuple(sorted(edited - exercised))
    if untested and task.options.suite.is_partial and edited & exercised:
        task.warnings.append(f"the cases that were chosen do not test the edit to {listed(untested)}")
        return ()
    return untested


def _exercised(pair: _TwoTrials, results: ResultsByTrial) -> set[str]:
    """An agent must have loaded a skill: today's version, or the ref's if the case no longer gets that skill."""
    given = {
        skill.id
        for trial in (pair.then, pair.now)
        for skill in trial.question.skills
        if trial.is_asked and _can_exercise(trial.variant, skill)
    }
    then, now = results[id(pair.then)], results[id(pair.now)]
    assert isinstance(then, CaseResult) and isinstance(now, CaseResult)
    return {name for name in given if not (now if name in now.skills else then).passed_over(name)}


def _can_exercise(variant: Variant, skill: Skill) -> bool:
    kind = variant.responder.kind
    return bool(skill.rules) if kind is Kind.BUILT_IN else kind in USES_SKILLS and variant.responder.sees_skills
