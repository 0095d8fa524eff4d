"""Skills, their rules, and the catalogue that holds them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import regex

from riverceval import limits
from riverceval.globs import Globs
from riverceval.model.record import Record
from riverceval.text import digest, suggest

SKILL_FILE = "skill.md"
RULES_FILES = ("rules.yaml", "rules.yml")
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
    """One entry of a rules.yaml. docs/skills.md explains each key."""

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


class FileCopy(Record):
    """A file as it was read, so that a call gets just what its recording's key says."""

    name: str
    source: Path
    digest: str
    data: bytes | None
    """None for a big file, which is copied from its source."""
    mode: int


class SkillFolder(Record):
    """All of a skill but its own file."""

    project: Path = Path()
    """The work tree that it lies in. Nothing that it names lies outside."""
    place: str = "."
    """The folder's path in there."""
    files: tuple[FileCopy, ...] = ()
    """Named from the folder, or after a slash from the project. They hold no cases or answers."""
    named: tuple[tuple[str, str], ...] = ()
    """The name and text of those that the skill names, outside its prompt folders."""
    installed: tuple[tuple[str, Path], ...] = ()
    """What its scripts need and git does not hold, such as node_modules."""


class UnreadFolder:
    """Reads a `SkillFolder` once, when it is first needed. Most runs never need it."""

    def __init__(self, read: Callable[[], SkillFolder] = SkillFolder) -> None:
        self._read = read

    @cached_property
    def folder(self) -> SkillFolder:
        return self._read()

    @cached_property
    def digests(self) -> tuple[tuple[str, str], ...]:
        """The name and digest of each file but the rules, in the order of the names."""
        files = self.folder.files
        return tuple(sorted((file.name, file.digest) for file in files if file.name.lower() not in RULES_FILES))

    def __getstate__(self) -> dict[str, SkillFolder]:
        return {"folder": self.folder}  # a cluster's worker may lack the files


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
    skipped_because: str = ""
    """Why an agent would never choose it for a review, if that is so."""
    rules: Sequence[Rule] = ()
    rules_text: str = ""
    references: tuple[tuple[str, str], ...] = ()
    """The path and text of each file in its prompt folders."""
    home: str = ""
    """The folder that it was found in, or `builtin`."""
    unread: UnreadFolder = UnreadFolder()

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def has_a_folder(self) -> bool:
        return self.path.name.lower() == SKILL_FILE

    @property
    def folder(self) -> SkillFolder:
        return self.unread.folder

    @property
    def further_texts(self) -> tuple[tuple[str, str], ...]:
        """The path and text of each file that a model gets besides the skill's own."""
        return *self.references, *self.folder.named

    @property
    def other_files(self) -> dict[str, str]:
        """A digest of each file besides its own and its rules, by name."""
        return dict(self.unread.digests)

    @property
    def content(self) -> tuple[object, ...]:
        """All that any reviewer gets of it, wherever it lies."""
        return self.id, self.text, self.rules_text, self.references, self.unread.digests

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
        """A digest of each skill's own file, rules and prompt folders, by its id."""
        return {
            each.id: digest("\0".join([each.text, each.rules_text, *chain(*each.references)])) for each in self.skills
        }

    @cached_property
    def whole_digests(self) -> dict[str, str]:
        """`digests` over all of each skill's files, which takes longer. A skill that has none keeps its digest."""
        digests = dict(self.digests)
        for skill in self.skills:
            if others := sorted(item for item in skill.other_files.items() if item[0] not in dict(skill.references)):
                digests[skill.id] = digest(ascii((digests[skill.id], others)))
        return digests

    @property
    def homes(self) -> tuple[str, ...]:
        """The folders that its skills were found in, or `builtin`."""
        return tuple(dict.fromkeys(skill.home for skill in self.skills))

    def with_heirs(self, heirs: tuple[tuple[Skill, str], ...]) -> "Catalogue":
        """A copy in which old names still work. Each pair is a skill that is gone, and the id of its successor."""
        other = Catalogue(self.skills, folders=self.folders)
        other._by_name |= {name: self._by_name[id] for gone, id in heirs for name in (gone.id, *gone.aliases)}
        return other

    def with_skills(self, skills: Sequence[Skill]) -> "Catalogue":
        """A copy with these skills too, each in the place of any that has its id."""
        by_id = {skill.id: skill for skill in (*self.skills, *skills)}
        folders = dict.fromkeys([*(skill.home for skill in skills), *map(str, self.folders)])
        return Catalogue(by_id.values(), self._built_in, self.warnings, folders)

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
