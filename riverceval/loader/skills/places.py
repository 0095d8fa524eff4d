"""Where skills live, and which files there are skills."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from riverceval.loader.skills.rules import RULES_FILES
from riverceval.model.skill import SKILL_FILE

RULE_PLACES = (".claude/rules", ".github/instructions", ".cursor/rules", ".miu/cr/rules")
USUAL_PLACES = (".claude/skills", ".agents/skills", ".github/skills", *RULE_PLACES)
OWN_PLACE = "skills"
CASES_FILE = re.compile(r"(?:.+\.)?(?:cases\.(?:ya?ml|json)|cases\.labels\.json)", re.IGNORECASE)

_PARTS_OF_A_SKILL = {"references", "fixtures", "golden", "eval", "evals", "prompt", "prompts"}
_PACKAGES = {"node_modules", "site-packages"}
_OTHER_FILES = {"readme.md", "registry.yaml", "registry.yml", *RULES_FILES}


def usual_places(project: Path = Path()) -> list[Path]:
    """Those that hold something which could be a skill."""
    places = (project / place for place in USUAL_PLACES)
    return [place for place in places if place.is_dir() and any(skill_files(place, []))]


def is_rule_file(path: Path) -> bool:
    """Its own tool applies it everywhere when it has no front matter."""
    whole = Path(os.path.abspath(path)).as_posix().lower()
    return whole.endswith((".mdc", ".instructions.md")) or any(f"/{place}/" in whole for place in RULE_PLACES)


def is_in_a_usual_place(path: Path) -> bool:
    whole = Path(os.path.abspath(path)).as_posix()
    return any(f"/{place}/" in whole for place in USUAL_PLACES)


def skill_files(root: Path, warnings: list[str]) -> Iterator[Path]:
    if root.is_file():
        yield root
    visited = set()
    owned: set[str] = set()
    """Folders at or under a SKILL.md."""
    for folder, subfolders, names in os.walk(root, followlinks=True):
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in visited:  # a link back to where we have been
            subfolders.clear()
            continue
        visited.add((status.st_dev, status.st_ino))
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
