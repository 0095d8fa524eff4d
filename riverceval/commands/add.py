"""`add`: adds a real change to a skill's cases."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from riverceval.commands.init import flags_to_test_a_prompt
from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.git.commits import top_level
from riverceval.globs import matches
from riverceval.loader.changes import diff_from
from riverceval.loader.project import project_folder
from riverceval.loader.repositories import diff_of, staged_diff
from riverceval.loader.skills import load_catalogue, own_folders
from riverceval.loader.skills.folders import RECORDING_FILE
from riverceval.loader.skills.places import CASES_FILE
from riverceval.loader.suites.editing import add_case
from riverceval.model.case import Repository
from riverceval.model.diff import Diff
from riverceval.model.skill import Skill
from riverceval.options import Options
from riverceval.options.groups import ChangeOptions, SkillOptions
from riverceval.secrets import Secrets, secrets_in_code, secrets_in_prose
from riverceval.terminal import say_lines, tell
from riverceval.text import clip, nfc, plural, relative


def run(options: Options, operands: list[str]) -> None:
    if len(operands) != 1:
        raise InputError("add takes one skill", hint="for example: riverceval add no-print --staged --clean")
    if options.add.clean == bool(options.add.expect):
        cause = "--clean and --expect contradict each other" if options.add.clean else "say what the right review is"
        raise InputError(cause, hint="give --clean, or --expect FILE:LINE[=SUMMARY] for each defect")
    skill = _find_skill(nfc(operands[0]), options.skills)
    diff = _without_answers(_read_change(options.change))
    if not options.add.keep_secrets:
        words = "\n".join([options.add.name, *(summary for _, _, summary in options.add.expect)])
        _refuse_secrets(diff, words, options.secrets())
    path, name = add_case(skill, diff, options.add.expect, options.add.name)
    _warn_about(skill, diff, relative(path))
    expects = "no findings" if options.add.clean else plural(len(set(options.add.expect)), "finding")
    added = f'added "{name}" to {relative(path)}: it changes {plural(len(diff.paths), "file")} and expects {expects}'
    say_lines([added, f"Next: {_how_to_run(skill, name)}"])


def _find_skill(name: str, skills: SkillOptions) -> Skill:
    catalogue = load_catalogue(skills.folders or own_folders())
    skill = catalogue.find(name)
    if skill and skill.home != "builtin":
        return skill
    if skill or load_catalogue(["builtin"]).find(name):
        hint = "copy it into ./skills, or give a skill of your own there that id, which borrows its rules"
        raise InputError(f'"{name}" is a built-in skill, and its cases are part of riverceval', hint=hint)
    has_none = all(each.home == "builtin" for each in catalogue.skills)
    hint = "there are no skills here; name their folder with --skills" if has_none else catalogue.hint_for(name)
    raise InputError(f'unknown skill "{name}"', hint=hint)


def _read_change(change: ChangeOptions) -> Diff:
    if sum(map(bool, (change.staged, change.commit, change.diff))) != 1:
        raise InputError("name one change to add", hint="use --staged, --commit REF or --diff FILE")
    if change.diff:
        return diff_from(change.diff)
    folder = top_level(Path())
    return staged_diff(folder) if change.staged else diff_of(Repository(path=folder, commit=change.commit))


def _without_answers(diff: Diff) -> Diff:
    """Drop cases and recordings from the diff. They are often staged with the code, and a model must never see them."""
    answers = [path for path in diff.paths if _holds_answers(path.rpartition("/")[2])]
    if not answers:
        return diff
    parts = re.split(r"(?m)^(?=diff --git )", diff.text)
    kept = [
        part
        for part in parts
        if part.startswith("diff --git ") and parse_diff(part, diff.origin).paths[0] not in answers
    ]
    named = clip(", ".join(answers), 300)
    if not kept:
        raise InputError(f"the change holds cases or recordings: {named}", hint="add a change of the code alone")
    tell("note", f"left out, because they hold cases or recordings: {named}")
    return parse_diff("".join(kept), diff.origin)


def _holds_answers(name: str) -> bool:
    return bool(CASES_FILE.fullmatch(name) or re.fullmatch(RECORDING_FILE, name))


def _warn_about(skill: Skill, diff: Diff, file: str) -> None:
    """Say what looks wrong with the new case."""
    if not any(matches(skill.globs, path) for path in diff.paths):
        hint = f"a review would not use the skill here, so widen its globs or remove the case from {file}"
        tell("warning", f"no changed file fits the globs of {skill.id}: {clip(', '.join(skill.globs), 200)}", hint)


def _refuse_secrets(diff: Diff, words: str, known: Sequence[str]) -> None:
    """Removed lines and context count too, because the case keeps them."""
    secrets = Secrets.of([*known, *secrets_in_code(diff.text), *secrets_in_prose(words)])
    places = [
        f"{file.path}:{number}" if number else f"a removed line of {file.path}"
        for file in diff.files
        for hunk in file.hunks
        for number, line in hunk.numbered()
        if secrets.within(line)
    ]
    if not places and secrets.within(diff.text):
        places.append("the text around its lines")
    if secrets.within(words):
        places.append("its name or summary")
    if places:
        cause = f"the case would hold what looks like a credential, in {clip(', '.join(dict.fromkeys(places)), 200)}"
        hint = "cases are committed, so replace a real one in the change; add --keep-secrets for one that is made up"
        raise InputError(cause, hint=hint)


def _how_to_run(skill: Skill, name: str) -> str:
    place = relative(skill.path.parent if skill.has_a_folder else skill.path)
    keyword = [f"-k={name}"] if name.startswith("-") else ["-k", name]
    reviewer = [] if skill.rules else flags_to_test_a_prompt(project_folder())
    return shlex.join(["riverceval", "fixtures", "--cases", place, *keyword, *reviewer])
