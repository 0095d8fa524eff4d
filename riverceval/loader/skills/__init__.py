"""Reads the skills of some folders into a catalogue.

Front matter is read as the agents' own tools do, which is not always as YAML.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, field

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.files import decode_text, read_text
from riverceval.globs import EVERY_FILE
from riverceval.loader.documents import parse_yaml
from riverceval.loader.project import OWN_PLACE, PLUGIN_FOLDER, agent_of, project_folder
from riverceval.loader.skills.folders import Contents, read_references, with_folder
from riverceval.loader.skills.places import (
    case_files,
    file_identity,
    has_cases,
    is_markdown,
    is_rule_file,
    skill_files,
    usual_places,
)
from riverceval.loader.skills.rules import with_built_in_rules, with_own_rules
from riverceval.loader.validation import (
    Format,
    decode,
    misspelt_keys,
    one_of,
    read_globs,
    read_words,
)
from riverceval.model.skill import MODEL_HINTS, PHASES, RULES_FILES, SKILL_FILE, Catalogue, Skill, SkillFolders
from riverceval.text import relative

BUILT_IN = Path(__file__).parents[2] / "skills"


_NO_SKILLS_HINT = "a skill is NAME/SKILL.md; or use --skills builtin"
GLOB_KEYS = ("applyTo", "files", "path_patterns", "globs", "paths")
_OPENING = re.compile(r"(\s*)---[ \t]*(?=\n)")
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"^([\w-]+):(?=[ \t\n]|\Z)", re.MULTILINE)
_STRICT_KEYS = ("id", "name", "aliases", "category", "phase", "alwaysApply", "inputContext", "dependencies", "tags")
_OTHER_TOOLS_SHAPES = (("dependencies", dict), ("trigger", list))

_Words = Annotated[tuple[str, ...] | str, Meta(description="a list, or one string with commas")]


class _Trigger(Format):
    """When a skill applies. Each tool has its own key for the globs."""

    phase: Annotated[tuple[Annotated[str, one_of(PHASES)], ...], Meta(description="one phase or a list")] = ()
    apply_to: _Words = ()
    files: _Words = ()
    path_patterns: _Words = field(name="path_patterns", default=())
    globs: _Words = ()
    paths: _Words = ()


class FrontMatter(_Trigger):
    """The keys of a skill that are read. docs/skills.md explains each."""

    id: str = ""
    name: str = ""
    description: str = ""
    aliases: _Words = ()
    category: Any = None
    always_apply: Annotated[bool, Meta(description="true matches every file")] | None = None
    input_context: _Words = ()
    dependencies: _Words = ()
    tags: _Words = ()
    model_hint: Annotated[str, one_of(MODEL_HINTS)] = "balanced"
    trigger: _Trigger | str = ""
    exclude_agent: _Words = ()
    disable_model_invocation: bool = field(name="disable-model-invocation", default=False)


def own_folders() -> SkillFolders:
    """The project's ./skills, and the folders of its agents and plugins."""
    project = project_folder()
    return *filter(os.path.isdir, [project / OWN_PLACE]), *usual_places(project)


def default_folders() -> SkillFolders:
    """The project's own, and the built-in skills unless it has ./skills."""
    own = own_folders()
    return own if project_folder() / OWN_PLACE in own else (*own, "builtin")


def load_catalogue(folders: Sequence[str | Path] = (), *, may_be_empty: bool = False) -> Catalogue:
    """The skills in these folders, or in the default ones. `builtin` stands for those that come with riverceval."""
    warnings: list[str] = []
    folders = folders or default_folders()
    built_in = {name: skill for skill in _built_in_skills() for name in (skill.id, *skill.aliases)}
    skills: dict[object, Skill] = {}
    errors: list[InputError] = []
    of_agents = {folder for folder in folders if folder != "builtin" and agent_of(Path(folder))}
    for folder in dict.fromkeys(folders):
        if folder == "builtin":
            found = [with_built_in_rules(skill, skill) for skill in _built_in_skills()]
        else:
            broken: list[InputError] = []
            found = list(_skills_in(Path(folder), built_in, broken, warnings))
            is_optional = may_be_empty or (bool(of_agents) and len(folders) > 1 and os.path.isdir(folder))
            if not (found or broken or is_optional):
                cause = "holds no skills" if os.path.exists(folder) else "no such folder"
                errors.append(InputError(cause, file=folder, hint=_NO_SKILLS_HINT))
            # Agents' folders also hold skills that have nothing to do with reviews, and those must not stop one.
            is_secondary = folder in of_agents and not of_agents.issuperset(folders)
            for error in broken:
                if is_secondary and not _is_under_test(Path(error.errors[0].file)):
                    warnings.append(f"{error.errors[0].headline}; this skill is left out")
                else:
                    errors.append(error)
        for skill in found:
            _keep_one(skills, file_identity(skill.path), skill)
    distinct = _with_distinct_ids(_without_copies(list(skills.values())))
    raise_all([*errors, *_repeated_names(distinct)])
    if not (distinct or may_be_empty):
        raise InputError("holds no skills", file=folders[0], hint=_NO_SKILLS_HINT)
    return Catalogue(distinct, built_in, dict.fromkeys(warnings), folders)


@cache
def _built_in_skills() -> list[Skill]:
    skills = (_read_skill(path, BUILT_IN, []) for path in skill_files(BUILT_IN, []))
    return [with_folder(skill.replace(home="builtin"), BUILT_IN) for skill in skills if skill]


def _skills_in(
    root: Path, built_in: dict[str, Skill], errors: list[InputError], warnings: list[str]
) -> Iterator[Skill]:
    """The skills under a folder, and in its agents' folders if it is a project. What is wrong goes to the lists."""
    places = usual_places(root)
    for folder in root, *places:
        home = relative(folder)
        for path in skill_files(folder, warnings):
            # At the top of a project, most loose files are its own settings and pages.
            is_doubtful = bool(places) and folder == root and not _is_meant_as_a_skill(path, root)
            try:
                skill = _read_skill(path, folder, [] if is_doubtful else warnings)
                if skill and (not is_doubtful or _introduces_itself(skill)):
                    yield with_folder(_with_files_beside(skill.replace(home=home), built_in, warnings), folder)
            except InputError as error:
                if not is_doubtful:
                    errors.append(error)


def _is_under_test(path: Path) -> bool:
    """Whether a file that could not be read has rules or cases beside it."""
    patterns = (*RULES_FILES, "cases.*", "evals/cases.*", f"{path.name.partition('.')[0]}*.cases.*")
    return any(any(path.parent.glob(pattern)) for pattern in patterns)


def _is_meant_as_a_skill(path: Path, project: Path) -> bool:
    return path.name.lower() == SKILL_FILE or path.is_relative_to(project / OWN_PLACE)


def _introduces_itself(skill: Skill) -> bool:
    """Whether it has a description, and a name or an id that is not merely its file's."""
    return bool(skill.description and (skill.name or skill.id != skill.path.stem))


def _with_files_beside(skill: Skill, built_in: dict[str, Skill], warnings: list[str]) -> Skill:
    """Add its rules and references. Without rules of its own, it gets those of the built-in skill of its name."""
    if skill.has_a_folder:
        names = os.listdir(os.path.dirname(skill.path) or ".")
        skill = with_own_rules(skill, names)
        if references := read_references(skill, names, warnings):
            skill = skill.replace(references=references)
    lender = next((built_in[name] for name in (skill.id, *skill.aliases) if name in built_in), None)
    return with_built_in_rules(skill, lender) if lender and not skill.rules_text else skill


def _keep_one(skills: dict[object, Skill], key: object, skill: Skill) -> None:
    """Store the skill under the key. Of two paths to one skill, keep the one that has its cases."""
    known = skills.setdefault(key, skill)
    if known is not skill:
        kept = skill if has_cases(skill) and not has_cases(known) else known
        skills[key] = kept.replace(skipped_because=known.skipped_because or skill.skipped_because)


def _without_copies(skills: list[Skill]) -> list[Skill]:
    """Drop the copies that agents keep in their own folders."""
    distinct: dict[object, Skill] = {}
    uses = Counter(skill.id for skill in skills)
    for skill in skills:
        # Each agent may keep files of its own with its copy, so only the instructions must be the same.
        key: object = (skill.id, skill.text, skill.rules_text, skill.further_texts) if uses[skill.id] > 1 else id(skill)
        if key in distinct and not agent_of(skill.path):
            key = id(skill)
        if key in distinct and len({_case_texts(skill), _case_texts(distinct[key])} - {()}) > 1:
            cause = f"is a copy of {distinct[key].path}, but has other cases beside it"
            raise InputError(cause, file=skill.path, hint="keep the cases in one of the two places")
        _keep_one(distinct, key, skill)
    return list(distinct.values())


def _with_distinct_ids(skills: list[Skill]) -> list[Skill]:
    """Settle the ids that agents' places share, since nobody chose them with each other in mind.

    Rule files of one name are named by their paths, and so is a skill whose id an earlier folder has. A built-in skill
    gives way.
    """
    uses, renamed = Counter(skill.id for skill in skills), []
    first = {skill.id: skill for skill in reversed(skills)}
    for skill in skills:
        owner = first[skill.id]
        if uses[skill.id] == 1:
            renamed.append(skill)
        elif skill.home == "builtin":
            if owner is skill or not agent_of(owner.path):
                renamed.append(skill)
        elif agent_of(skill.path) and (skill.id == skill.path.stem or skill.home != owner.home):
            new_id = _path_as_id(skill)
            if any(each.id == new_id for each in renamed):
                new_id = _path_as_id(skill, with_package=True)
            renamed.append(skill.replace(id=new_id))
        else:
            renamed.append(skill)
    return renamed


def _case_texts(skill: Skill) -> tuple[str, ...]:
    return tuple(read_text(path, limits.SUITE_BYTES, lenient=True) for path in case_files(skill))


def _path_as_id(skill: Skill, *, with_package: bool = False) -> str:
    """The path from the agent's or the plugin's folder on, such as .cursor/rules/style."""
    whole = Path(os.path.abspath(skill.path))
    parts, agent = (whole.parent if skill.has_a_folder else whole.with_suffix("")).parts, agent_of(whole)
    start = OWN_PLACE if agent == PLUGIN_FOLDER else agent
    position = max(index for index, part in enumerate(parts) if part == start)
    return "/".join(parts[position - (agent == PLUGIN_FOLDER) - with_package :])


def _repeated_names(skills: list[Skill]) -> Iterator[InputError]:
    owners: dict[tuple[str, str], Skill] = {}
    for skill in skills:
        for kind, name in [("id", skill.id), *(("alias", alias) for alias in skill.aliases)]:
            owner = owners.setdefault((kind, name), skill)
            if owner is not skill:
                yield InputError(
                    f'the {kind} "{name}" is also that of {owner.path}', file=skill.path, hint="change one of them"
                )


# One skill file


def read_skill_text(path: Path) -> str:
    return read_text(path, limits.SKILL_BYTES).replace("\r", "\n")


def _read_skill(path: Path, root: Path, warnings: list[str]) -> Skill | None:
    """The skill in a file under the folder `root`, or None if the file turns out to be something else."""
    may_be_a_page = is_markdown(path) and not (path.name.lower() == SKILL_FILE or path == root or is_rule_file(path))
    if may_be_a_page and not read_text(path, limits.SUITE_BYTES, lenient=True).lstrip().startswith("---"):
        return None
    return _parse_skill(read_skill_text(path), path, root, warnings)


def with_contents(skill: Skill, contents: Contents) -> Skill:
    """The skill with the texts and globs that it would have if its files held these. Raises InputError."""
    text = decode_text(contents[skill.path.resolve()]).replace("\r", "\n")
    if not (new := _parse_skill(text, skill.path, Path(skill.home), [])):
        raise InputError("has none of a skill's keys", file=skill.path)
    by_name = {file.name: contents.get(file.source.resolve()) for file in skill.folder.files}
    references = tuple((name, decode_text(by_name.get(name) or b"") or old) for name, old in skill.references)
    edited = skill.replace(
        text=text,
        prompt=new.prompt,
        description=new.description,
        globs=new.globs,
        references=references,
        skipped_because=skill.skipped_because if skill.description else new.skipped_because,
    )
    return with_folder(edited, Path(skill.home), contents)


def keys_and_prompt(text: str, path: Path) -> tuple[Any, str]:
    """The two parts of a skill's own file."""
    if not is_markdown(path):
        return _from_yaml(text, path)
    if text.lstrip().startswith("---") or (path.name.lower() == SKILL_FILE and not (text.strip() and agent_of(path))):
        return _split_front_matter(text, path)
    return {}, text


def _parse_skill(text: str, path: Path, root: Path, warnings: list[str]) -> Skill | None:
    data, prompt = keys_and_prompt(text, path)
    has_no_key = isinstance(data, dict) and data.keys().isdisjoint(FrontMatter.attributes())
    if has_no_key and not prompt and not is_markdown(path):
        if "rules" in data:
            raise InputError("holds rules, but is not named rules.yaml", file=path, hint="rename it")
        warnings.append(f"{path}: ignored, because it has none of a skill's keys")
        return None
    matter = _decode_front_matter(data, path, warnings)
    globs = read_globs(matter.apply_to or matter.files or matter.path_patterns or matter.globs or matter.paths, path)
    applies_everywhere = not globs if matter.always_apply is None else matter.always_apply
    return Skill(
        id=matter.id.strip() or matter.name.strip() or _default_id(path),
        path=path,
        text=text,
        prompt=prompt.strip(),
        name=matter.name.strip(),
        description=matter.description.strip(),
        aliases=read_words(matter.aliases),
        phases=_phases(matter, path.parts[max(len(root.parts) - 1, 0) : -1]),
        globs=EVERY_FILE if applies_everywhere else globs,
        input_context=read_words(matter.input_context),
        dependencies=read_words(matter.dependencies),
        tags=tuple(tag.lower() for tag in read_words(matter.tags)),
        model_hint=matter.model_hint,
        skipped_because=_why_agents_skip(matter, path),
    )


def _default_id(path: Path) -> str:
    return Path(os.path.abspath(path)).parent.name if path.name.lower() == SKILL_FILE else path.stem


def _why_agents_skip(matter: FrontMatter, path: Path) -> str:
    """Empty if an agent that reviews code may use the skill."""
    if any(agent.lower().endswith("code-review") for agent in read_words(matter.exclude_agent)):
        return "excludeAgent names code-review"
    if matter.disable_model_invocation:
        return "disable-model-invocation is true"
    if path.name.lower() != SKILL_FILE:
        return ""
    # Claude Code takes the first paragraph in its place.
    if not matter.description.strip() and agent_of(path) not in ("", ".claude", PLUGIN_FOLDER):
        return "it has no description"
    if os.path.isfile(for_codex := os.path.join(os.path.dirname(path), "agents", "openai.yaml")):
        match parse_yaml(read_text(for_codex, limits.SKILL_BYTES), for_codex):
            case {"policy": {"allow_implicit_invocation": False}}:
                return "allow_implicit_invocation is false in agents/openai.yaml"
    return ""


def _decode_front_matter(data: Any, path: Path, warnings: list[str]) -> FrontMatter:
    """A key under `trigger` counts as if it stood at the top, unless it does too."""
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if (key, type(value)) not in _OTHER_TOOLS_SHAPES}
        if isinstance(data.get("phase"), str):  # most skills have this, and `decode` is slow to mend it
            data["phase"] = data["phase"].split(",")
    matter = decode(data, FrontMatter, path)
    typos = misspelt_keys(data, FrontMatter.attributes())
    warnings += [f'{path}: "{key}" is ignored; did you mean "{meant}"?' for key, meant in typos]
    if isinstance(matter.trigger, str):  # other tools put a word there
        return matter
    return decode(data["trigger"] | {key: value for key, value in data.items() if value is not None}, FrontMatter, path)


def _from_yaml(text: str, path: Path) -> tuple[Any, str]:
    """The keys and the prompt of a skill that is one YAML file."""
    data = parse_yaml(text, path)
    if not isinstance(data, dict):
        return data, ""
    if isinstance(data.get("metadata"), dict):
        data = {**data, **data["metadata"]}
    return data, str(data.get("instruction") or "")


def _phases(matter: FrontMatter, folders: Sequence[str]) -> tuple[str, ...]:
    """From `category`, else `phase`, else the nearest folder that is named for a phase. Else all of them."""
    category = str(matter.category).strip().lower()
    if category == "core":
        return PHASES
    if category in PHASES:
        return (category,)
    return tuple(matter.phase or [folder for folder in folders if folder in PHASES][-1:] or PHASES)


def _split_front_matter(text: str, path: Path) -> tuple[Any, str]:
    """The parsed front matter, and the body."""
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end()) if opening else None
    if not (opening and closing):
        cause = "its front matter is not closed" if text.lstrip().startswith("---") else "has no front matter"
        raise InputError(cause, file=path, hint="start the file with YAML between two lines of ---")
    matter, first_line = text[opening.end() + 1 : closing.start() + 1], opening[1].count("\n") + 2
    if not matter.isascii():
        matter = re.sub(r"(?m)^([\w-]+:)[^\S\n ]", r"\1 ", matter)  # a no-break space
    try:
        data = parse_yaml(matter, path, first_line)
    except InputError as error:
        data = _key_by_key(matter, path, first_line, error)
    return {} if data is None else data, text[closing.end() :]


def _key_by_key(matter: str, path: Path, first_line: int, refusal: InputError) -> dict[str, Any]:
    """Parse front matter that is not valid YAML as a whole, by taking each broken value as plain text."""
    starts = list(_KEY.finditer(matter))
    is_a_mapping = starts and not re.search(r"^\s*[^#\s]", matter[: starts[0].start()], re.MULTILINE)
    if not is_a_mapping or len({start[1] for start in starts}) < len(starts):
        raise refusal
    data = {}
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(matter)], strict=True):
        try:
            line = first_line + matter.count("\n", 0, start.start())
            data.update(parse_yaml(matter[start.start() : end], path, line))
        except InputError as error:
            value = _as_written(start[1], matter[start.end() : end]) if error.cause.startswith("invalid YAML") else None
            if value is None:
                raise
            data[start[1]] = value
    return data


def _as_written(key: str, written: str) -> str | None:
    """A value as plain text. None if it is broken by any reading, or would hide a key of ours."""
    lines = [line.strip() for line in written.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    if key in GLOB_KEYS:
        return _globs(lines)
    hides_a_key = re.search(rf"\n\s*(?:{'|'.join((*GLOB_KEYS, *_STRICT_KEYS))}):", written)
    text = " ".join(lines)
    is_unclosed = text[:1] in "[{\"'" and text.count(text[:1].translate(str.maketrans("[{", "]}")), 1) == 0
    return None if key in _STRICT_KEYS or hides_a_key or is_unclosed else text


def _globs(lines: list[str]) -> str | None:
    """Unquoted globs, one to a line or with commas between them. None if they are broken."""
    text = "\n".join(re.sub(r"^- +| +#.*", "", line) for line in lines)
    if ": " in text or any(text.count(pair[0]) != text.count(pair[1]) for pair in ("[]", "{}")) or text.count('"') % 2:
        return None
    return re.sub("[\"']", "", text[1:-1] if text.startswith("[") and text.endswith("]") else text)
