"""Skills, their rules, and the catalogue that holds them."""

from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import regex

from riverceval import limits
from riverceval.globs import Globs
from riverceval.model.record import Record
from riverceval.text import digest, suggest

SKILL_FILE = "skill.md"
PROMPT_FOLDERS = ("references", "prompt", "prompts")
PHASES = ("upstream", "midstream", "downstream")
LANGUAGES = ("en", "ja")
MODEL_HINTS = ("cheap", "balanced", "high-accuracy")
EXCLUDED_TAGS = ("sample", "hello", "policy", "process")
SAFE_LENGTH = 300
"""No built-in pattern can run away on a shorter text."""

Translations = Mapping[str, str]
SkillFolders = tuple[str | Path, ...]
"""Folders, or `builtin`. With none, the loader looks in the usual place."""

compiled = cache(regex.compile)
"""A rule's pattern, compiled when it is first used."""


class Rule(Record):
    """One entry of a rules.yaml. docs/rules.md explains each key."""

    id: str
    pattern: str
    finding: Translations
    impact: Translations
    fix: Translations
    severity: str
    confidence: str
    skill_globs: Globs
    built_in: bool
    files: Globs = ()
    exclude_files: Globs = ()
    keywords: tuple[str, ...] = ()
    unless: str = ""
    unless_near: str = ""
    unless_comment: str = ""
    unless_comment_above: str = ""
    if_file_has: str = ""
    unless_file_has: str = ""
    unless_changed: Globs = ()
    skip_comments: bool = False
    skip_strings: bool = False
    block: bool = False
    block_only: str = ""
    block_unless: str = ""
    secret: bool = False
    max_findings: int | None = None

    def timeout_for(self, text: str) -> float | None:
        """A time-out reads the CPU clock, which takes longer than most patterns."""
        return None if self.built_in and len(text) < SAFE_LENGTH else limits.pattern_seconds(len(text))

    def may_match(self, lowered_text: str) -> bool:
        for keyword in self.keywords:  # a loop, because it is quicker than any() and this is the hottest line
            if keyword in lowered_text:
                return True
        return not self.keywords


class Skill(Record):
    id: str
    path: Path
    text: str
    """The whole file."""
    prompt: str
    name: str
    description: str
    aliases: tuple[str, ...]
    phases: tuple[str, ...]
    globs: Globs
    input_context: tuple[str, ...]
    dependencies: tuple[str, ...]
    tags: tuple[str, ...]
    model_hint: str
    rules: tuple[Rule, ...] = ()
    rules_text: str = ""
    references: tuple[tuple[str, str], ...] = ()
    """The path and text of each further file that a model gets."""
    home: str = ""
    """The folder that it was found in, or `builtin`."""

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def has_a_folder(self) -> bool:
        return self.path.name.lower() == SKILL_FILE

    @property
    def content(self) -> tuple[object, ...]:
        """All that a reviewer gets of it, wherever it lies."""
        return self.id, self.text, self.rules_text, self.references

    @property
    def prompt_folders(self) -> list[Path]:
        """Where a SKILL.md keeps the rest of its text."""
        return [self.path.parent / name for name in PROMPT_FOLDERS if self.has_a_folder]

    def metadata(self) -> dict[str, object]:
        return {
            "id": self.id,
            "name": self.name,
            "description": self.description,
            "phase": self.phases,
            "applyTo": self.globs,
            "inputContext": self.input_context,
            "dependencies": self.dependencies,
            "tags": self.tags,
            "modelHint": self.model_hint,
        }


class Catalogue:
    """The skills of one run, found by id or alias."""

    def __init__(
        self,
        skills: Iterable[Skill],
        built_in: Iterable[str] = (),
        warnings: Iterable[str] = (),
        folders: Iterable[str | Path] = (),
    ) -> None:
        self.folders = list(folders)
        """Where they were found, or `builtin`."""
        self.skills = sorted(skills, key=lambda skill: skill.id)
        self.warnings = list(warnings)
        self._built_in = set(built_in)
        self._by_name = {alias: skill for skill in self.skills for alias in skill.aliases}
        self._by_name.update((skill.id, skill) for skill in self.skills)
        self._found: dict[tuple[str, ...], tuple[Skill, ...]] = {}
        self._hints: dict[str, str] = {}

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of all that a reviewer gets of each skill, by its id."""
        return {
            each.id: digest("\0".join([each.text, each.rules_text, *chain(*each.references)])) for each in self.skills
        }

    @property
    def homes(self) -> tuple[str, ...]:
        """The folders that its skills were found in, or `builtin`."""
        return tuple(dict.fromkeys(skill.home for skill in self.skills))

    def with_heirs(self, heirs: tuple[tuple[Skill, str], ...]) -> "Catalogue":
        """A copy in which the names of each skill that is gone lead to the skill with the id beside it."""
        other = Catalogue(self.skills, folders=self.folders)
        other._by_name |= {name: self._by_name[id] for gone, id in heirs for name in (gone.id, *gone.aliases)}
        return other

    def find(self, name: str) -> Skill | None:
        return self._by_name.get(name)

    def find_all(self, names: tuple[str, ...]) -> tuple[Skill, ...]:
        """The known ones, each once."""
        if names not in self._found:
            self._found[names] = tuple(dict.fromkeys(filter(None, map(self.find, names))))
        return self._found[names]

    def id_of(self, name: str) -> str:
        """The id behind an alias. An unknown name stays as it is."""
        skill = self.find(name)
        return skill.id if skill else name

    def hint_for(self, unknown: str) -> str:
        if unknown in self._built_in:
            return f'"{unknown}" is a built-in skill: add --skills builtin'
        if unknown not in self._hints:
            self._hints[unknown] = suggest(unknown, self._by_name) or "`riverceval skills list` shows the ids"
        return self._hints[unknown]
