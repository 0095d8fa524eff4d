"""`--against`: plans a git ref's side of a run, so that the comparison accounts for all that passed there.

Today's cases run on both sides. So does the ref's own version of each case that has since been deleted or changed,
which is called a *former* case here.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from riverceval.calls.responders import USES_SKILLS, Kind
from riverceval.errors import InputError
from riverceval.loader.snapshot import Snapshot
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.comparison import Edits
from riverceval.model.record import Record
from riverceval.model.skill import Catalogue, Skill
from riverceval.reviewers.variants import Variant
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.task import AnyInputs, AnyTask, AnyTrial, Plan, RefPlan
from riverceval.text import listed

AnyCase = ReviewCase | PlannerCase


class _TwoTrials(Record):
    """One variant on one case. Where the ref's version of it would see just the same, `then` is `now`."""

    then: AnyTrial
    now: AnyTrial


def plan_against(plan: Plan, ref: Snapshot) -> Plan:
    task = plan.task
    _refuse_if_nothing_can_differ(task, ref)
    variants_then = {variant.name: task.variant_at(variant, ref) for variant in task.variants}
    inputs_then = task.inputs_at(ref)
    former = {_former_name(case, ref): case for case in _former_cases(task.inputs, inputs_then)}
    of_today: list[_TwoTrials] = []
    of_former: list[_TwoTrials] = []
    for variant in task.variants:
        old = variants_then[variant.name]
        own = [trial for trial in plan.trials if trial.variant is variant and not _needs_a_new_skill(trial, old)]
        pairs = _pairs(task, [*own, *_former_trials(task, former, variant, old)], old, ref)
        of_today += pairs[: len(own)]
        of_former += pairs[len(own) :]

    # An edit cannot break a former case that sees nothing of it. Such a case is only listed, if it is gone.
    names, unaffected = task.inputs.case_names, [each.now for each in of_former if each.then is each.now]
    gone = [each.replace(case=former[each.case.name], is_asked=False) for each in unaffected]
    gone = [trial for trial in gone if trial.case.source.name not in names]
    known = [*plan.trials, *(each.then for each in of_today)]
    of_former = _sharing_replies(task, [each for each in of_former if each.then is not each.now], known)
    differing = [*(each for each in of_today if each.then is not each.now), *of_former]

    edited = {id for each in task.variants for id in _edited_skills(each, variants_then[each.name])}
    task.warnings += ref.warnings
    if not (differing or edited):
        task.warnings.append(f"the skills of these cases are the same as at {ref.ref}, so the two sides cannot differ")
    edits = Edits(
        changed=_changed_names(task.inputs, inputs_then, former),
        former={each.now.case.name for each in of_former},
        untested_skills=_untested(edited, [*of_today, *of_former], task, inputs_then),
        are_accepted=task.options.comparison.allow_uncompared,
    )
    before, after = [*(each.then for each in (*of_today, *of_former)), *gone], [each.now for each in of_former]
    return plan.replace(side=[*(each.then for each in differing), *gone, *after], at_ref=RefPlan(before, after, edits))


def _refuse_if_nothing_can_differ(task: AnyTask, ref: Snapshot) -> None:
    for variant in task.variants:
        sources = (*variant.catalogue.folders, *variant.responder.inputs.files())
        if variant.responder.kind is Kind.COMMAND or any(map(ref.holds, sources)):
            return
    cause = f"--against has nothing to compare, because no skill or prompt of this run is in {ref.repository}"
    raise InputError(cause, hint="name your own skills with --skills DIR")


def _needs_a_new_skill(trial: AnyTrial, old: Variant) -> bool:
    return any(trial.variant.catalogue.find(name) and not old.catalogue.find(name) for name in trial.case.skill_names)


def _pairs(task: AnyTask, trials: Sequence[AnyTrial], old: Variant, ref: Snapshot) -> list[_TwoTrials]:
    if old.responder.kind not in USES_SKILLS:
        return [_TwoTrials(now, now) for now in trials]
    recordings = task.options.calls.recordings
    committed = ref.locate(recordings) if recordings and ref.holds(recordings) else None
    pairs = []
    for now in trials:
        then = task.trial(old, now.case, now.repeat).replace(owner=now.owner, committed=committed)
        # A skill that has just gained its rules found nothing before.
        may_have_gained_rules = old.responder.kind is Kind.BUILT_IN and now.is_asked and then.question.skills
        pairs.append(_TwoTrials(then.replace(is_asked=True) if may_have_gained_rules else then, now))
    differ = [task.seen_in(each.then) != task.seen_in(each.now) for each in pairs]
    # A command may read any file. If nothing else makes it run at the ref, an edit to such a file must.
    if old.responder.kind is Kind.COMMAND and not any(differ) and ref.differs_outside(task.files_read()):
        return pairs
    return [each if differs else _TwoTrials(each.now, each.now) for each, differs in zip(pairs, differ, strict=True)]


# Former cases


def _former_cases(today: AnyInputs, then: AnyInputs | None) -> Iterator[AnyCase]:
    """A case that was only renamed or moved is not among them, because today's stands for it."""
    tests = {case.what_it_tests() for case in today.cases}
    return (case for case in (then.cases if then else ()) if case.what_it_tests() not in tests)


def _former_name(case: AnyCase, ref: Snapshot) -> str:
    return f"{case.name} (as at {ref.ref})"


def _changed_names(today: AnyInputs, then: AnyInputs | None, former: Mapping[str, AnyCase]) -> set[str]:
    """Both versions of each case that kept its name. Under a new name, one that kept its diff is changed too."""
    if not (then and former):
        return set()
    names = {case.source.name for case in former.values()} & today.case_names.keys()
    changes = {case.change_digest() for case in former.values()}
    alike = (case for case in today.cases if case.source.name in names or case.change_digest() in changes)
    tests = {case.what_it_tests() for case in then.cases}
    return {
        *(case.name for case in alike if case.what_it_tests() not in tests),
        *(name for name, case in former.items() if case.source.name in names),
    }


def _former_trials(task: AnyTask, former: Mapping[str, AnyCase], variant: Variant, old: Variant) -> Iterator[AnyTrial]:
    """With today's skills, where the heir of a skill that is gone answers to its name."""
    today, then = variant.catalogue, old.catalogue
    gone = [skill for skill in then.skills if not today.find(skill.id)]
    candidates = [skill for skill in today.skills if not _is_as_in(then, skill)] if gone else []
    owners: dict[str, set[str]] = defaultdict(set)
    for case in task.inputs.cases if candidates else ():
        owners[case.change_digest()].update(map(today.id_of, case.skill_names))
    likeness, with_heirs = cache(_likeness), cache(today.with_heirs)

    def heir_of(skill: Skill, case: AnyCase) -> str:
        """The new or edited skill that now has a case with this diff, or else the one that reads most like it."""
        took_the_case = owners[case.change_digest()]
        return max(candidates, key=lambda each: (each.id in took_the_case, likeness(skill, each))).id

    for name, case in former.items():
        named = [skill for skill in then.find_all(case.skill_names) if skill in gone] if candidates else []
        heirs = tuple((skill, heir_of(skill, case)) for skill in named)
        heir = variant.replace(catalogue=with_heirs(heirs)) if heirs else variant
        yield from (task.trial(heir, case.replace(name=name), repeat) for repeat in range(task.options.calls.repeat))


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
        return trial.replace(case=trial.case.replace(source=twin.case.source), question=twin.question, owner=twin.owner)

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


def _untested(edited: set[str], pairs: Iterable[_TwoTrials], task: AnyTask, then: AnyInputs | None) -> tuple[str, ...]:
    """The edited skills that this run answers for, and that none of its compared cases exercises."""
    if not isinstance(task, ReviewTask):  # the planner tests when a skill is used, and not what it says
        return ()
    if task.options.suite.cases and all(case.own_skill for case in task.inputs.cases):  # --cases names the skills
        edited = edited & (task.inputs.skills_named | (then.skills_named if then else set()))
    exercised = {
        skill.id
        for each in pairs
        for trial in (each.then, each.now)
        for skill in trial.question.skills
        if trial.is_asked and _can_exercise(trial.variant, skill)
    }
    untested = tuple(sorted(edited - exercised))
    if untested and task.options.suite.is_partial and edited & exercised:
        task.warnings.append(f"the cases that were chosen do not test the edit to {listed(untested)}")
        return ()
    return untested


def _can_exercise(variant: Variant, skill: Skill) -> bool:
    kind = variant.responder.kind
    return bool(skill.rules) if kind is Kind.BUILT_IN else kind in USES_SKILLS and variant.responder.sees_skills
