"""The files that `init` writes: the example project, or a start for the skills that a project has."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

from riverceval.globs import expand_braces, matches
from riverceval.loader.skills import load_catalogue
from riverceval.loader.skills.places import OWN_PLACE, case_files, has_cases, skill_files, usual_places
from riverceval.loader.suites.case_changes import diff_of_texts
from riverceval.model.skill import Skill
from riverceval.options import DEFAULT_CASES, DEFAULT_DATASET
from riverceval.rules.engine import apply_rules

SETTINGS = Path("riverceval.toml")
_HERE = Path(__file__).parent
_EXAMPLE_SKILL = Path("skills/no-print-calls/SKILL.md")
_HARMLESS_LINES = ("# Nothing here needs a review.", "// Nothing here needs a review.", "ok")


def own_skills(project: Path) -> tuple[list[Skill], list[Path]]:
    """The project's skills and their folders. The example alone is none, so that `init` can be run again."""
    for folders in [project / OWN_PLACE], usual_places(project):
        files = {path for folder in folders for path in skill_files(folder, [])}
        if files - {project / _EXAMPLE_SKILL} and (skills := load_catalogue(folders, may_be_empty=True).skills):
            return skills, [each for each in folders if any(skill.path.is_relative_to(each) for skill in skills)]
        if project / _EXAMPLE_SKILL in files:
            break
    return [], []


def example_files() -> dict[Path, str]:
    root = _HERE / "project"
    return {path.relative_to(root): path.read_text("utf-8") for path in sorted(root.rglob("*")) if path.is_file()}


def settings_for(folders: Sequence[Path]) -> str:
    return Template(_read("own/riverceval.toml")).substitute(folders=json.dumps([each.as_posix() for each in folders]))


def needs_a_case(project: Path, skills: Sequence[Skill]) -> bool:
    return not ((project / DEFAULT_CASES).exists() or any(map(has_cases, skills)))


def first_case(skills: Sequence[Skill]) -> tuple[Skill, str]:
    """For a skill with rules if there is one, because its case runs without a model."""
    skill = next((each for each in skills if each.rules), skills[0])
    path = next(_paths_that_fit(skill), "example.txt")
    quiet = (
        line for line in _HARMLESS_LINES if not apply_rules(diff_of_texts({path: line}, {}), [skill], "en").findings
    )
    values = {"path": json.dumps(path, ensure_ascii=False), "line": next(quiet, "")}
    return skill, Template(_read("own/cases.yaml")).substitute(values)


def example_workflow() -> str:
    return _steps("rules", "planner", "prompts")


def has_rules_to_test(project: Path, skills: Sequence[Skill], started: Skill | None) -> bool:
    """`started` is the skill that is getting its first case."""
    has_a_suite = (project / DEFAULT_CASES).exists()
    return any(skill.rules and (has_a_suite or skill is started or case_files(skill)) for skill in skills)


def workflow_for(project: Path, *, tests_rules: bool) -> str:
    """Only the steps that can pass there."""
    planner = ["planner"] if (project / DEFAULT_DATASET).exists() else []
    return _steps("rules" if tests_rules else "loading", *planner, "prompts")


def _steps(*names: str) -> str:
    return "".join(_read(f"workflow/{name}.yml") for name in ("start", *names))


def _paths_that_fit(skill: Skill) -> Iterator[str]:
    for glob in (*(glob for rule in skill.rules for glob in rule.files), *skill.globs):
        for choice in expand_braces(glob):
            path = re.sub(r"\[(\w)[^]]*\]", r"\1", choice.replace("**/", "")).replace("**", "*.txt")
            path = path.replace("*", "example").replace("?", "x")
            if matches(skill.globs, path) and re.fullmatch(r"[\w.@/ -]+", path):
                yield path


def _read(name: str) -> str:
    return (_HERE / name).read_text("utf-8")
