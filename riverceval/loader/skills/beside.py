"""What lies beside a skill: the rest of its text, and its cases."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.skills.places import CASES_FILE
from riverceval.model.skill import PROMPT_FOLDERS, SKILL_FILE, Skill
from riverceval.text import nfc

_ENDINGS = ("yaml", "yml", "json")
_NOT_SEARCHED = {"node_modules", "fixtures", "golden", "assets", "references"}
_ANSWERS = {"fixtures", "golden", "goldens", "eval", "evals"}


def read_references(skill: Skill, warnings: list[str]) -> tuple[tuple[str, str], ...]:
    references, home = [], os.path.dirname(skill.path)
    folders = filter(os.path.isdir, (os.path.join(home, name) for name in PROMPT_FOLDERS))
    for path in (path for folder in folders for path in _files_in(folder)):
        try:
            text = read_text(path, limits.SKILL_BYTES, lenient=True)
        except InputError as error:
            warnings.append(f"{path}: no model gets it, because it {error.cause.replace('no such file', 'is missing')}")
            continue
        if text.strip() and "\0" not in text and text.count("\ufffd") < len(text) / 10:
            references.append((nfc(path.relative_to(skill.path.parent).as_posix()), text))
    return tuple(references)


def case_files(skill: Skill) -> list[Path]:
    """Those in our own format."""
    folder, stem = skill.path.parent, skill.path.stem
    if skill.has_a_folder:
        paths = [home / f"cases.{ending}" for home in (folder, folder / "evals") for ending in _ENDINGS]
    else:
        stems = dict.fromkeys((stem, stem.removesuffix(".instructions")))
        paths = [folder / f"{each}.cases.{ending}" for each in stems for ending in _ENDINGS]
    return [path for path in paths if os.path.lexists(path)]


def new_case_file(skill: Skill) -> Path:
    return skill.path.with_name("cases.yaml" if skill.has_a_folder else f"{skill.path.stem}.cases.yaml")


def promptfoo_files(skill: Skill) -> list[Path]:
    paths = (skill.path.parent / "eval" / f"promptfoo.{ending}" for ending in ("yaml", "yml"))
    return [path for path in paths if skill.has_a_folder and path.exists()]


def markdown_fixtures(skill: Skill) -> list[Path]:
    paths = (skill.path.parent / "fixtures").glob("[!._]*.md") if skill.has_a_folder else ()
    return sorted((path for path in paths if path.name.lower() != "readme.md"), key=lambda path: nfc(path.name))


def has_cases(skill: Skill) -> bool:
    return bool(case_files(skill) or promptfoo_files(skill) or markdown_fixtures(skill))


def unclaimed_case_files(folder: Path, skills: Sequence[Skill]) -> Iterator[Path]:
    """They look like cases, and no skill would run them."""
    claimed = (path for skill in skills for path in (*case_files(skill), *promptfoo_files(skill)))
    texts = {path.read_bytes() for path in claimed if path.is_file()}  # by content, as a skill's copy has the same
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if name[0] not in "._" and name not in _NOT_SEARCHED)
        for name in sorted(names):
            path = Path(parent, name)
            is_like_cases = CASES_FILE.fullmatch(name) or path.stem in ("promptfoo", "promptfooconfig")
            is_other = name[0] in "._" or name.endswith(".labels.json") or not path.is_file()
            if is_like_cases and not is_other and path.read_bytes() not in texts:
                yield path


def _files_in(root: str) -> Iterator[Path]:
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if os.path.realpath(folder) in visited or SKILL_FILE in map(str.lower, names):
            subfolders.clear()
            continue
        visited.add(os.path.realpath(folder))
        subfolders[:] = sorted((name for name in subfolders if name[0] != "." and name not in _ANSWERS), key=nfc)
        for name in sorted(names, key=nfc):
            path = Path(folder, name)
            is_left_over = name[0] == "." or name.endswith(("~", ".orig", ".bak"))
            if not (is_left_over or CASES_FILE.fullmatch(path.resolve().name) or path.is_fifo()):
                yield path
