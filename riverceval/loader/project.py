"""Finds the project that the current folder belongs to, its settings file, and the places where it keeps skills."""

import os
import re
import stat
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import parse_json, parse_toml
from riverceval.model.record import Record

SETTINGS_FILES = ("riverceval.toml", "pyproject.toml")
DEFAULT_CASES = Path("tests/fixtures/review-eval/cases.json")
DEFAULT_DATASET = Path("tests/fixtures/planner-dataset")
OWN_PLACE = "skills"
RULE_PLACES = (".claude/rules", ".github/instructions", ".cursor/rules", ".miu/cr/rules")
USUAL_PLACES = (".claude/skills", ".agents/skills", ".github/skills", *RULE_PLACES)
"""They come first. The `skills` in any other hidden folder is an agent's too, as in .cursor/skills."""
PLUGIN_FOLDER = ".claude-plugin"

_PACKAGE_PLACES = (".claude/skills", ".agents/skills", ".cursor/skills")
_NOT_SEARCHED = {"node_modules", "site-packages", "vendor", "third_party", "test", "tests", "fixtures"}


class Settings(Record):
    file: Path
    values: dict[str, Any]


def project_folder() -> Path:
    """Where the settings' paths and the default places start, as a path from the current folder.

    It is the nearest folder with settings. Without any, it is the repository's nearest one with skills or a suite.
    """
    folders = list(_upwards())
    if with_settings := next(filter(_has_settings, folders), None):
        return with_settings
    is_below_a_root = len(folders) > 1 and _is_a_root(folders[-1])
    return next(filter(_has_a_default_place, folders if is_below_a_root else ()), Path())


def without_climb(text: str) -> str:
    """If the text starts with `../`, start it at the project's folder instead, or else at `~` or the root."""
    rest = re.sub(r"^(\.\./)+", "", text)
    if rest == text:
        return text
    folder = Path(os.path.abspath(text.removesuffix(rest)))
    for start, name in (os.path.abspath(project_folder()), ""), (os.path.expanduser("~"), "~"):
        if folder.is_relative_to(start):
            folder = name / folder.relative_to(start)
            break
    return rest if folder == Path() else f"{folder.as_posix().rstrip('/')}/{rest}"


def from_project(path: str | Path) -> str:
    """A spelling of the path that is the same from every folder of the project."""
    return os.path.relpath(path, project_folder()).replace(os.sep, "/")


def load_settings(folder: Path) -> Settings | None:
    """From riverceval.toml, or else from [tool.riverceval] in pyproject.toml."""
    own, shared = (folder / name for name in SETTINGS_FILES)
    if os.path.exists(own):
        return Settings(own, parse_toml(read_text(own, limits.SKILL_BYTES), str(own)))
    if not os.path.isfile(shared):
        return None
    # Looked for first, so that a file which is none of our business can neither slow nor fail a run.
    text = read_text(shared, limits.SKILL_BYTES, lenient=True)
    if not re.search(r"""tool["']?\s*\.\s*["']?riverceval|^\s*\[tool\]""", text, re.MULTILINE):
        return None
    tools = parse_toml(text, str(shared)).get("tool")
    values = tools.get("riverceval") if isinstance(tools, dict) else None
    if values is not None and not isinstance(values, dict):
        raise InputError("tool.riverceval is not a table", file=shared, hint="write [tool.riverceval]")
    return None if values is None else Settings(shared, values)


def _upwards() -> Iterator[Path]:
    """`.`, `..` and so on, up to the repository's root. It never enters a folder that users share, such as /tmp."""
    folder = Path()
    for parent in Path.cwd().parents:
        yield folder
        if _is_a_root(folder) or parent.stat().st_mode & stat.S_ISVTX:
            return
        folder /= ".."
    yield folder


def _is_a_root(folder: str | Path) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def _has_settings(folder: Path) -> bool:
    try:
        return load_settings(folder) is not None
    except InputError:  # which a run that uses them will report
        return True


def _has_a_default_place(folder: Path) -> bool:
    places = (OWN_PLACE, DEFAULT_CASES, DEFAULT_DATASET)
    has_one = any(os.path.exists(folder / place) for place in places)
    return has_one or bool(places_of_agents(folder, possible_packages(folder)))


# Agents and plugins


def places_of_agents(project: Path, packages: list[str]) -> list[Path]:
    """The folders in which a project's agents and plugins look for skills."""
    others = sorted(place for place in project.glob(".*/skills") if place.parent.name != ".git")
    places = [*(project / place for place in USUAL_PLACES), *others, *_places_of_plugins(project, packages)]
    return list(filter(os.path.isdir, dict.fromkeys(places)))


def places_of_packages(project: Path, packages: list[str]) -> Iterator[Path]:
    """Those in which agents look when they work in a subfolder. One with settings is a project of its own."""
    for package in packages:
        if places := [Path(package, each) for each in _PACKAGE_PLACES if os.path.isdir(f"{package}/{each}")]:
            folders = {Path(package), Path(package).parent} - {project}
            if not any(map(_has_settings, folders)):
                yield from places


def agent_of(path: Path) -> str:
    """The hidden folder of the agent that reads this path, such as `.claude`. Empty if it is in no agent's place."""
    whole = Path(os.path.abspath(path)).as_posix() + "/"
    places = "|".join([r"\.[^/]+/skills", *map(re.escape, RULE_PLACES)])
    if agents := re.findall(rf"/(?=(?:{places})/)([^/]+)", whole):
        return str(agents[-1])
    plugins = (whole[: found.start()] for found in re.finditer(f"/{OWN_PLACE}/", whole))
    return PLUGIN_FOLDER if any(os.path.isdir(f"{plugin}/{PLUGIN_FOLDER}") for plugin in plugins) else ""


def _places_of_plugins(project: Path, packages: list[str]) -> Iterator[Path]:
    """Each plugin's `skills`, and the folders that its manifests add. Only those in the project, outside ./skills."""
    for plugin, entry in _plugins(project, packages):
        names = [OWN_PLACE]
        for manifest in entry, _manifest(plugin / PLUGIN_FOLDER / "plugin.json"):
            listed = manifest.get("skills") or []
            names += map(str, listed if isinstance(listed, list) else [listed])
        for name in names:
            inside = Path(os.path.relpath(plugin / name, project))
            if inside.parts and inside.parts[0] not in ("..", OWN_PLACE):
                yield project / inside


def _plugins(project: Path, packages: list[str]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Those that a marketplace lists, with their entries, and any with a manifest in the project or in a package."""
    market = _manifest(project / PLUGIN_FOLDER / "marketplace.json")
    roots = [project]
    match market:
        case {"metadata": {"pluginRoot": str(root)}}:
            roots.append(project / root)
    for entry in market["plugins"] if isinstance(market.get("plugins"), list) else ():
        match entry:
            case {"source": str(source)}:
                yield from ((root / source, entry) for root in roots)
    for folder in str(project), *packages:
        if os.path.isdir(os.path.join(folder, PLUGIN_FOLDER)):
            yield Path(folder), {}


def possible_packages(project: Path) -> list[str]:
    """The folders up to two levels down. Each may be a package or a plugin."""
    near = _subfolders(str(project))
    return [*near, *chain.from_iterable(map(_subfolders, near))]


def _subfolders(folder: str) -> list[str]:
    """Less hidden ones, tests, installed packages and other checkouts."""
    _, names, _ = next(os.walk(folder), (folder, [], []))
    paths = (os.path.join(folder, name) for name in sorted(names) if name[0] not in "._" and name not in _NOT_SEARCHED)
    return [path for path in paths if not _is_a_root(path)]


def _manifest(path: Path) -> dict[str, Any]:
    """Empty if it is missing or broken, which is for the agent to complain of."""
    try:
        content = parse_json(read_text(path, limits.SUITE_BYTES), path) if os.path.isfile(path) else None
    except InputError:
        return {}
    return content if isinstance(content, dict) else {}
