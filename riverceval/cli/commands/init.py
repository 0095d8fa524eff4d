import os
import re
import shlex
from pathlib import Path

from riverceval.cli import starter
from riverceval.cli.terminal import say
from riverceval.files import write_all
from riverceval.loader.skills.places import new_case_file
from riverceval.model.skill import Skill
from riverceval.options import Options, values
from riverceval.reports.escaping import one_line, without_commands
from riverceval.text import plural

_WORKFLOW = Path(".github/workflows/riverceval.yml")


def run(options: Options, operands: list[str]) -> int:
    project = values.path(operands[0] if operands else ".")
    skills, folders = starter.own_skills(project)
    if skills:
        files, notes, command = _start_for(project, skills, [folder.relative_to(project) for folder in folders])
    else:
        files = {**starter.example_files(), _WORKFLOW: starter.example_workflow()}
        notes, command = [], "riverceval fixtures --verbose && riverceval planner --report"
    pyproject = project / "pyproject.toml"
    if pyproject.is_file() and b"tool.riverceval" in pyproject.read_bytes():
        del files[starter.SETTINGS]  # it would hide those settings
    if options.init.workflow:
        notes += [
            "The workflow installs riverceval from the repository variable RIVERCEVAL_SOURCE: set it to a git+ URL.",
            "It tests the prompts if the settings name a reviewer and recordings, and warns if they do not.",
        ]
        if not (project / ".git").exists() and any((each / ".git").exists() for each in project.resolve().parents):
            notes.append(
                "GitHub runs only the workflows at a repository's top: move it, and set its working-directory."
            )
    else:
        del files[_WORKFLOW]
        if not (project / _WORKFLOW).exists():
            notes.append("For a GitHub Actions workflow too, run this again with --workflow.")
    new = {project / name: text for name, text in files.items() if not os.path.lexists(project / name)}
    write_all(new)
    lines = [f"{'wrote' if project / name in new else 'kept '} {project / name}" for name in files]
    enter = "" if project == Path() else f"cd {shlex.quote(str(project))} && "
    say(without_commands("".join(f"{one_line(line)}\n" for line in [*lines, "", *notes, f"Next: {enter}{command}"])))
    return 0


def _start_for(project: Path, skills: list[Skill], folders: list[Path]) -> tuple[dict[Path, str], list[str], str]:
    """The files, the notes and the next command, for a project that has skills."""
    files = {starter.SETTINGS: starter.settings_for(folders)}
    notes = [f"Found {plural(len(skills), 'skill')} in {', '.join(map(str, folders))}."]
    started = None
    if starter.needs_a_case(project, skills):
        started, text = starter.first_case(skills)
        files[new_case_file(started).relative_to(project)] = text
        notes.append(f"The case for {started.id} is a placeholder. Edit it, or stage a defect and run:")
        notes.append(f"  riverceval add {shlex.quote(started.id)} --staged --expect FILE:LINE")
    tests_rules = starter.has_rules_to_test(project, skills, started)
    files[_WORKFLOW] = starter.workflow_for(project, tests_rules=tests_rules)
    settings = project / starter.SETTINGS
    if tests_rules or (settings.is_file() and re.search(rb"(?m)^\s*reviewer\s*=", settings.read_bytes())):
        return files, notes, "riverceval fixtures --verbose"
    notes.append("Only a model can test a skill without rules. Give --reviewer, or name one in the settings.")
    return files, notes, "riverceval fixtures --verbose --reviewer openai:MODEL"
