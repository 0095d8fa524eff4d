"""`--prune`: the recordings that are stale or have lost their case, and so can serve no run of these suites."""

from collections.abc import Sequence
from pathlib import Path

from riverceval.calls.caller import Caller
from riverceval.calls.recordings import owner_of, repeat_of
from riverceval.errors import InputError
from riverceval.loader.snapshot import snapshot
from riverceval.model.skill import Skill
from riverceval.runner.ablation import without_each_skill
from riverceval.runner.against import plan_against
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.task import AnyTask, AnyTrial, plan_trials
from riverceval.text import digest

_SEARCH = "improve "


def search_mark(skill: Skill) -> str:
    """It stands among the refs of a recording that `improve` needs, and keeps that until the skill changes."""
    return f"{_SEARCH}{skill.id} {digest(ascii(skill.content))}"


def editor_owner(folder: Path, skill: Skill) -> str:
    """An editor's recordings belong to the skill, and to no suite."""
    return owner_of(folder, str(skill.path), (), None, None)


def stale_recordings(task: AnyTask, caller: Caller) -> tuple[list[Path], list[str]]:
    """Those that no run and no search needs, and a warning for each git ref whose recordings are kept unchecked."""
    skills = [skill for variant in task.variants for skill in variant.catalogue.skills]
    owners = {editor_owner(caller.recordings.folder, skill) for skill in skills}
    if not (unused := caller.unused_recordings() | caller.recordings.of_editors(owners)):
        return [], []
    searches = set(map(search_mark, skills))
    unused = {path: each for path, each in unused.items() if searches.isdisjoint(each.against or ())}
    plan = plan_trials(task, sorted(set(map(repeat_of, unused))))
    _look_up(task, plan.trials, caller)
    if isinstance(task, ReviewTask):
        _look_up(
            task, [each for trial in plan.trials for each in without_each_skill(trial.replace(is_asked=True))], caller
        )
        # Without its rubric, there is no telling which of a case's verdicts is current.
        skipped = {case.source.name for case in task.inputs.cases if case.skipped_rubrics}
        unused = {path: each for path, each in unused.items() if not (each.case in skipped and each.is_a_verdict)}
    warnings = []
    for name in sorted(
        {name for each in unused.values() for name in each.against or () if not name.startswith(_SEARCH)}
    ):
        try:
            with snapshot(name) as ref:
                _look_up(task, plan_against(plan, ref).side, caller)
        except InputError as error:
            warnings.append(f"the recordings for --against {name} are kept unchecked: {error.headline}")
            unused = {path: each for path, each in unused.items() if name not in (each.against or ())}
    still_unused = caller.unused_recordings()
    return [path for path, each in unused.items() if path in still_unused or each.owner in owners], warnings


def _look_up(task: AnyTask, trials: Sequence[AnyTrial], caller: Caller) -> None:
    """The caller then counts their replies as used, and the verdicts on those."""
    for trial in trials:
        answer = caller.recorded(task.call(trial))
        if isinstance(task, ReviewTask) and answer and answer.value and (call := task.judge_call(trial, answer.value)):
            caller.recorded(call)
