"""Whether a skill applies to a change, and if not, why."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from riverceval.globs import GlobIndex, matches
from riverceval.model.case import DEFAULT_CONTEXTS
from riverceval.model.record import Record
from riverceval.model.skill import EXCLUDED_TAGS, Skill
from riverceval.text import clip

_NEVER_SELECTED = ("routing", "agent")


class Situation(Record):
    """All that decides which skills apply to a change."""

    paths: Sequence[str] | None
    """None when there is no change, so that globs have nothing to say."""
    phase: str | None
    """None is any phase."""
    contexts: Sequence[str] = DEFAULT_CONTEXTS
    dependencies: Sequence[str] | None = None
    """None has them all."""
    excluded_tags: Sequence[str] = EXCLUDED_TAGS


class Selector:
    """Selects skills for many changes. A suite has few settings, so their skills are worked out once for each."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        self._skills = list(skills)
        self._eligible: dict[Hashable, GlobIndex[Skill]] = {}

    def select(self, situation: Situation) -> list[Skill]:
        """The skills that apply, in the order in which they were given."""
        if situation.paths is None:
            return self._eligible_in(situation)
        dependencies = None if situation.dependencies is None else tuple(situation.dependencies)
        setting = situation.phase, tuple(situation.contexts), dependencies, tuple(situation.excluded_tags)
        if setting not in self._eligible:
            self._eligible[setting] = GlobIndex(self._eligible_in(situation), lambda skill: skill.globs)
        return self._eligible[setting].matching(*situation.paths)

    def _eligible_in(self, situation: Situation) -> list[Skill]:
        return [skill for skill in self._skills if not any(_unmet_by_setting(skill, situation))]


def reasons_to_skip(skill: Skill, situation: Situation) -> list[str]:
    """Each condition of the skill that is not met, in words. There is none if the skill applies."""
    return [f"{condition}: {clip(', '.join(details), 160)}" for condition, details in _unmet(skill, situation)]


def excluded_by(skill: Skill, excluded_tags: Sequence[str]) -> list[str]:
    """The skill's tags that keep it from being selected."""
    return [tag for tag in skill.tags if tag in excluded_tags or tag in _NEVER_SELECTED]


def _unmet(skill: Skill, situation: Situation) -> Iterator[tuple[str, Sequence[str]]]:
    yield from _unmet_by_setting(skill, situation)
    if situation.paths is not None and not any(matches(skill.globs, path) for path in situation.paths):
        yield "no changed file matches applyTo", skill.globs or ["(no globs, and alwaysApply is false)"]


def _unmet_by_setting(skill: Skill, situation: Situation) -> Iterator[tuple[str, Sequence[str]]]:
    """The conditions that fail whatever the paths are, each with its details."""
    if situation.phase and situation.phase not in skill.phases:
        yield f"the phase is {situation.phase}, and the skill is for", skill.phases
    if tags := excluded_by(skill, situation.excluded_tags):
        yield "excluded tag", tags
    if missing := [each for each in skill.input_context if each not in situation.contexts]:
        yield "missing inputContext", missing
    available = situation.dependencies
    if available is not None and (missing := [each for each in skill.dependencies if each not in available]):
        yield "missing dependencies", missing
