"""`init`: writes a first case for a project's skills, or an example project. The files come from `starter/`."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from string import Template
from urllib.parse import unquote, urlsplit

from riverceval.errors import InputError
from riverceval.files import write_all
from riverceval.git.process import run_for_text
from riverceval.globs import expand_braces, matches
from riverceval.loader.changes import diff_of_texts
from riverceval.loader.project import DEFAULT_CASES, DEFAULT_DATASET, OWN_PLACE, load_settings
from riverceval.loader.skills import load_catalogue
from riverceval.loader.skills.places import case_files, has_cases, new_case_file, skill_files, usual_places
from riverceval.model.record import Record
from riverceval.model.skill import Skill
from riverceval.options import Options, values
from riverceval.reviewers.agent_programs import PROGRAMS
from riverceval.rules.engine import apply_rules
from riverceval.terminal import say_lines
from riverceval.text import plural

_STARTER = Path(__file__).parent / "starter"
_SETTINGS = Path("riverceval.toml")
_WORKFLOW = Path(".github/workflows/riverceval.yml")
_EXAMPLE_SKILL = Path("skills/no-print-calls/SKILL.md")
_UNKNOWN_SOURCE = "git+https://example.invalid/riverceval"
_HARMLESS_LINES = ("# Nothing here needs a review.", "// Nothing here needs a review.", "ok")


class _Plan(Record):
    files: dict[Path, str]
    """Their texts, by their paths in the project."""
    notes: list[str]
    next_command: str


def run(options: Options, operands: list[str]) -> None:
    """Write the files that the project lacks."""
    project = values.path(operands[0] if operands else ".")
    skills, folders = _own_skills(project)
    plan = _plan_for_skills(project, skills, folders) if skills else _plan_example()
    files = dict(plan.files)
    if (settings := load_settings(project)) and settings.file.name != _SETTINGS.name:
        del files[_SETTINGS]  # it would hide those settings
    workflow, notes = files.pop(_WORKFLOW), list(plan.notes)
    for name in _agents_on_path():
        notes.append(f"{PROGRAMS[name].title} is on PATH, and --reviewer {name} tests skills inside it.")
    is_there = os.path.lexists(project / _WORKFLOW)
    if options.init.workflow:
        source = _own_source()
        files[_WORKFLOW] = workflow.replace("SOURCE", shlex.quote(source or _UNKNOWN_SOURCE), 1)
        notes += [] if is_there else _workflow_notes(project, source)
    elif not is_there:
        notes.append("For a GitHub Actions workflow too, run this again with --workflow.")
    new = {project / name: text for name, text in files.items() if not os.path.lexists(project / name)}
    write_all(new)
    lines = [f"{'wrote' if project / name in new else 'kept '} {project / name}" for name in files]
    enter = "" if project == Path() else f"cd {shlex.quote(str(project))} && "
    say_lines([*lines, "", *notes, f"Next: {enter}{plan.next_command}"])


def _own_skills(project: Path) -> tuple[list[Skill], list[Path]]:
    """The project's skills and their folders. The example skill does not count, so that `init` can be run again."""
    folders = [*filter(Path.is_dir, [project / OWN_PLACE]), *usual_places(project)]
    if not folders or list(skill_files(project / OWN_PLACE, [])) == [project / _EXAMPLE_SKILL]:
        return [], []
    skills = load_catalogue(folders, may_be_empty=True).skills
    return skills, [each for each in folders if any(skill.path.is_relative_to(each) for skill in skills)]


def _plan_example() -> _Plan:
    root = _STARTER / "project"
    files = {path.relative_to(root): path.read_text("utf-8") for path in sorted(root.rglob("*")) if path.is_file()}
    files[_WORKFLOW] = _workflow("compare.sh", "rules.yml", "planner.yml")
    return _Plan(files, [], "riverceval fixtures --verbose && riverceval planner --report")


def _plan_for_skills(project: Path, skills: Sequence[Skill], folders: Sequence[Path]) -> _Plan:
    """Settings, a first case if there is none, and a workflow with the steps that can pass."""
    folders = [folder.relative_to(project) for folder in folders]
    listed = json.dumps([folder.as_posix() for folder in folders])
    files = {_SETTINGS: Template(_read("own/riverceval.toml")).substitute(folders=listed)}
    notes = [f"Found {plural(len(skills), 'skill')} in {', '.join(map(str, folders))}."]
    has_a_suite = (project / DEFAULT_CASES).exists()
    tests_rules = any(skill.rules and (has_a_suite or case_files(skill)) for skill in skills)
    if not (has_a_suite or any(map(has_cases, skills))):
        skill = next((each for each in skills if each.rules), skills[0])  # a case for rules runs without a model
        tests_rules = tests_rules or bool(skill.rules)
        files[new_case_file(skill).relative_to(project)] = _first_case(skill)
        notes.append(f"The case for {skill.id} is a placeholder. Edit it, or stage a defect and run:")
        notes.append(f"  riverceval add {shlex.quote(skill.id)} --staged --expect FILE:LINE")
    planner = ["planner.yml"] if (project / DEFAULT_DATASET).exists() else []
    steps = ["compare.sh", "rules.yml"] if tests_rules else ["without-a-model.sh", "compare.sh"]
    files[_WORKFLOW] = _workflow(*steps, *planner).replace("FOLDERS", shlex.join(map(Path.as_posix, folders)))
    flags = [] if tests_rules else flags_to_test_a_prompt(project)
    if flags:
        notes.append(f"A prompt is tested by an agent or a model. Give --reviewer, or name one in {_SETTINGS}.")
    return _Plan(files, notes, shlex.join(["riverceval", "fixtures", "--verbose", *flags]))


def flags_to_test_a_prompt(project: Path) -> list[str]:
    """What `fixtures` needs for a skill without rules. Nothing, if the project's settings name a reviewer."""
    settings = load_settings(project)
    tables = (settings.values, settings.values.get("fixtures")) if settings else ()
    if any(isinstance(table, dict) and table.keys() & {"reviewer", "tool"} for table in tables):
        return []
    return ["--reviewer", next(_agents_on_path(), "openai:MODEL")]


def _agents_on_path() -> Iterator[str]:
    return (name for name, program in PROGRAMS.items() if shutil.which(program.executable))


def _first_case(skill: Skill) -> str:
    """A case that passes: one line that no rule flags, in a file that the skill applies to."""
    path = next(_paths_that_fit(skill), "example.txt")
    unflagged = (
        line for line in _HARMLESS_LINES if not apply_rules(diff_of_texts({path: line}, {}), [skill], "en").findings
    )
    return Template(_read("own/cases.yaml")).substitute(
        path=json.dumps(path, ensure_ascii=False), line=next(unflagged, "")
    )


def _paths_that_fit(skill: Skill) -> Iterator[str]:
    """Example paths, made by filling in the wildcards of the skill's globs."""
    for glob in (*(glob for rule in skill.rules for glob in rule.files), *skill.globs):
        for choice in expand_braces(glob):
            path = re.sub(r"\[(\w)[^]]*\]", r"\1", choice.replace("**/", "")).replace("**", "*.txt")
            path = path.replace("*", "example").replace("?", "x")
            if matches(skill.globs, path) and re.fullmatch(r"[\w.@/ -]+", path):
                yield path


def _workflow(*parts: str) -> str:
    """The start ends inside a step, whose script the `.sh` parts make up."""
    return "".join(_read(f"workflow/{name}") for name in ("start.yml", *parts))


def _own_source() -> str | None:
    """Where pip gets this riverceval. It is written into the workflow, because a fork's run gets no variables."""
    with suppress(metadata.PackageNotFoundError, InputError, KeyError, ValueError):
        origin = json.loads(metadata.distribution("riverceval").read_text("direct_url.json") or "{}")
        url = origin["url"]
        if "dir_info" in origin:  # a clone, whose own commits nobody else can fetch
            clone = Path(unquote(urlsplit(url).path))
            url = run_for_text(clone, "config", "remote.origin.url")
            commit = run_for_text(clone, "merge-base", "HEAD", "origin/HEAD")
        else:
            commit = origin["vcs_info"]["commit_id"]
        # Without the login, which may be a token. A workflow has no key for SSH.
        if address := re.fullmatch(r"https://(?:[^/]*@)?(.+)", url):
            return f"git+https://{address[1]}@{commit}"
        if address := re.fullmatch(r"(?:ssh://)?git@([^:/]+)(?::\d+/|[:/])(.+)", url):
            return f"git+https://{address[1]}/{address[2]}@{commit}"
    return None


def _workflow_notes(project: Path, source: str | None) -> Iterator[str]:
    if source:
        yield f"The workflow installs riverceval from {source}"
    else:
        yield f"The workflow needs one edit: put the git+ URL of riverceval in place of {_UNKNOWN_SOURCE}"
    yield "It fails an edit to a skill that no case tests, unless the pull request has the label allow-uncompared."
    if not (project / ".git").exists() and any((each / ".git").exists() for each in project.resolve().parents):
        yield "GitHub runs only the workflows at a repository's top: move it, and set its working-directory."


def _read(name: str) -> str:
    return (_STARTER / name).read_text("utf-8")
