"""Whether a skill applies to a change, and if not, why."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from msgspec.structs import astuple

from riverceval.globs import matches
from riverceval.model.case import DEFAULT_CONTEXTS
from riverceval.model.record import Record
from riverceval.model.skill import EXCLUDED_TAGS, Skill
from riverceval.text import clip

_NEVER_SELECTED = ("routing", "agent")


class Situation(Record):
    paths: Sequence[str] | None
    """None when there is no change, so that globs have nothing to say."""
    phase: str | None
    """None is any phase."""
    contexts: Sequence[str] = DEFAULT_CONTEXTS
    dependencies: Sequence[str] | None = None
    """None has them all."""
    excluded_tags: Sequence[str] = EXCLUDED_TAGS


class Selector:
    """Selects for many changes. A suite has few settings, so all but the paths is worked out once for each."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        self._skills = list(skills)
        self._eligible: dict[Hashable, list[Skill]] = {}

    def select(self, situation: Situation) -> list[Skill]:
        if situation.paths is None:
            return list(self._eligible_in(situation))
        selected = []
        for skill in self._eligible_in(situation):
            for path in situation.paths:  # a loop, because any() takes longer than the matching
                if matches(skill.globs, path):
                    selected.append(skill)
                    break
        return selected

    def _eligible_in(self, situation: Situation) -> list[Skill]:
        _, phase, contexts, dependencies, excluded_tags = astuple(situation)
        setting = phase, tuple(contexts), None if dependencies is None else tuple(dependencies), tuple(excluded_tags)
        if setting not in self._eligible:
            self._eligible[setting] = [skill for skill in self._skills if not any(_unmet_by_setting(skill, situation))]
        return self._eligible[setting]


def reasons_to_skip(skill: Skill, situation: Situation) -> list[str]:
    return [f"{condition}: {clip(', '.join(details), 160)}" for condition, details in _unmet(skill, situation)]


def excluded_by(skill: Skill, excluded_tags: Sequence[str]) -> list[str]:
    return [tag for tag in skill.tags if tag in excluded_tags or tag in _NEVER_SELECTED]


def _unmet(skill: Skill, situation: Situation) -> Iterator[tuple[str, Sequence[str]]]:
    yield from _unmet_by_setting(skill, situation)
    if situation.paths is not None and not any(matches(skill.globs, path) for path in situation.paths):
        yield "no changed file matches applyTo", skill.globs or ["(no globs, and alwaysApply is false)"]


def _unmet_by_setting(skill: Skill, situation: Situation) -> Iterator[tuple[str, Sequence[str]]]:
    """The conditions that fail whatever the paths, cheapest first, because selection stops at the first."""
    if situation.phase and situation.phase not in skill.phases:
        yield f"the phase is {situation.phase}, and the skill is for", skill.phases
    if tags := excluded_by(skill, situation.excluded_tags):
        yield "excluded tag", tags
    if missing := [each for each in skill.input_context if each not in situation.contexts]:
        yield "missing inputContext", missing
    available = situation.dependencies
    if available is not None and (missing := [each for each in skill.dependencies if each not in available]):
        yield "missing dependencies", missing
