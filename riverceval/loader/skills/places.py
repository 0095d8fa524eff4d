"""Where skills live, which files there are skills, and which cases lie beside a skill."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from riverceval.loader.project import RULE_PLACES, places_of_agents, places_of_packages, possible_packages
from riverceval.model.skill import RULES_FILES, SKILL_FILE, Skill
from riverceval.text import nfc

CASES_FILE = re.compile(r"(?:.+\.)?(?:cases\.(?:ya?ml|json)|cases\.labels\.json)", re.IGNORECASE)

_PARTS_OF_A_SKILL = {"references", "fixtures", "golden", "eval", "evals", "prompt", "prompts"}
_PACKAGES = {"node_modules", "site-packages"}
_OTHER_FILES = {"readme.md", "registry.yaml", "registry.yml", *RULES_FILES}
_ENDINGS = ("yaml", "yml", "json")
_NOT_SEARCHED = {"node_modules", "fixtures", "golden", "assets", "references"}


def usual_places(project: Path) -> list[Path]:
    """The folders of a project's agents and plugins that hold something which could be a skill.

    A package's skills are not meant for the whole project, so its folder counts only if there are cases to run.
    """
    packages = possible_packages(project)
    own = (place for place in places_of_agents(project, packages) if any(skill_files(place, [])))
    tested = (place for place in places_of_packages(project, packages) if any(files_like_cases(place)))
    return [*own, *tested]


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".mdc")


def is_rule_file(path: Path) -> bool:
    """Whether it is an agent's rule file, which applies everywhere when it has no front matter."""
    whole = Path(os.path.abspath(path)).as_posix().lower()
    return whole.endswith((".mdc", ".instructions.md")) or any(f"/{place}/" in whole for place in RULE_PLACES)


def skill_files(root: Path, warnings: list[str]) -> Iterator[Path]:
    """Each file under the folder that may be a skill, or `root` itself if it is a file."""
    if root.is_file():
        yield root
    owned: set[str] = set()  # folders at or under a SKILL.md
    for folder, subfolders, names in walk(root):
        lowered = {name.lower(): name for name in sorted(names) if name[0] not in "._"}
        if SKILL_FILE in lowered or os.path.dirname(folder) in owned:
            owned.add(folder)
        subfolders[:] = sorted(name for name in subfolders if _may_hold_skills(folder, name, folder in owned))
        if SKILL_FILE in lowered:
            yield Path(folder, lowered[SKILL_FILE])
        elif folder not in owned:
            if lowered.keys() & RULES_FILES:
                warnings.append(f"{folder}: its rules file is not used, because no SKILL.md lies beside it")
            yield from (Path(folder, name) for name in sorted(names) if _may_be_a_skill(name.lower()))


def file_identity(path: str | Path) -> tuple[int, int]:
    """The same for every path that leads to one file or folder."""
    status = os.stat(path)
    return status.st_dev, status.st_ino


def walk(root: str | Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """`os.walk` that follows links, but enters no folder twice."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if (identity := file_identity(folder)) in visited:
            subfolders.clear()
        else:
            visited.add(identity)
            yield folder, subfolders, names


def _may_hold_skills(folder: str, name: str, is_owned: bool) -> bool:
    if name[0] in "._" or name in _PACKAGES:
        return False
    if name not in _PARTS_OF_A_SKILL:
        return True
    # A SKILL.md among a skill's fixtures is a thing to review.
    return not (is_owned and name in ("fixtures", "golden")) and os.path.isfile(os.path.join(folder, name, "SKILL.md"))


def _may_be_a_skill(name: str) -> bool:
    is_other = name[0] in "._" or name in _OTHER_FILES or CASES_FILE.fullmatch(name)
    return not is_other and name.endswith((".md", ".mdc", ".yaml", ".yml"))


def case_files(skill: Skill) -> list[Path]:
    """The skill's files of cases in our own format."""
    folder, stem = skill.path.parent, skill.path.stem
    if skill.has_a_folder:
        paths = [home / f"cases.{ending}" for home in (folder, folder / "evals") for ending in _ENDINGS]
    else:
        stems = dict.fromkeys((stem, stem.removesuffix(".instructions")))
        paths = [folder / f"{each}.cases.{ending}" for each in stems for ending in _ENDINGS]
    return [path for path in paths if os.path.lexists(path)]


def new_case_file(skill: Skill) -> Path:
    """Where the skill's first case would be written."""
    return skill.path.with_name("cases.yaml" if skill.has_a_folder else f"{skill.path.stem}.cases.yaml")


def suite_files(skill: Skill) -> list[Path]:
    """The skill's files of cases, in our own format, in promptfoo's and in skill-creator's."""
    others = (skill.path.parent / name for name in ("eval/promptfoo.yaml", "eval/promptfoo.yml", "evals/evals.json"))
    return case_files(skill) + [path for path in others if skill.has_a_folder and path.exists()]


def markdown_fixtures(skill: Skill) -> list[Path]:
    paths = (skill.path.parent / "fixtures").glob("[!._]*.md") if skill.has_a_folder else ()
    return sorted((path for path in paths if path.name.lower() != "readme.md"), key=lambda path: nfc(path.name))


def has_cases(skill: Skill) -> bool:
    return bool(suite_files(skill) or markdown_fixtures(skill))


def unclaimed_case_files(folders: Iterable[Path], skills: Iterable[Skill]) -> list[Path]:
    """Files under the folders that look like cases, and that none of the skills would run."""
    texts = {path: path.read_bytes() for folder in folders for path in files_like_cases(folder)}
    unclaimed = set(texts.values())  # by content, as a skill's copy has the same
    for skill in takewhile(lambda _: unclaimed, skills):
        unclaimed.difference_update(path.read_bytes() for path in suite_files(skill) if path.is_file())
    return [path for path, text in texts.items() if text in unclaimed]


def files_like_cases(folder: Path) -> Iterator[Path]:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if name[0] not in "._" and name not in _NOT_SEARCHED)
        for name in sorted(names):
            path = Path(parent, name)
            is_like_cases = (
                CASES_FILE.fullmatch(name) or path.stem in ("promptfoo", "promptfooconfig") or name == "evals.json"
            )
            is_other = name[0] in "._" or name.endswith(".labels.json") or not path.is_file()
            if is_like_cases and not is_other:
                yield path
