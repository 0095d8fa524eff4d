"""`skills`: lists the skills, or checks which of them apply to some paths."""

import os

from riverceval.errors import InputError
from riverceval.loader.skills import load_catalogue, own_folders
from riverceval.model.record import Json, Record
from riverceval.model.skill import PHASES, Skill
from riverceval.options import Options
from riverceval.options.groups import SkillOptions
from riverceval.planning import Situation, reasons_to_skip
from riverceval.reports.formats.text import table_lines
from riverceval.reports.report import Table
from riverceval.terminal import say_json, say_lines, warn
from riverceval.text import clean_path, clip, nfc, plural, relative


class _Listing(Record):
    """The answer, both as JSON and as text."""

    document: Json
    table: Table
    summary: str


def run(options: Options, operands: list[str]) -> None:
    action, *paths = operands or [""]
    if action != ("check" if paths else "list"):
        raise InputError("skills takes `list` or `check PATH`", hint="for example: riverceval skills check src/app.py")
    catalogue = load_catalogue(options.skills.folders or own_folders())
    warn(catalogue.warnings)
    listing = (
        _check(catalogue.skills, paths, options.skills) if paths else _list(catalogue.skills, options.skills.phase)
    )
    if options.output.stdout == "json":
        say_json({**listing.document, "skillsFrom": list(catalogue.homes)})
    else:
        say_lines([*table_lines(listing.table), "", f"{listing.summary} (from {', '.join(catalogue.homes)})"])


def _list(catalogue: list[Skill], phase: str | None) -> _Listing:
    skills = [skill for skill in catalogue if not phase or phase in skill.phases]
    rows = [[skill.id, _phases(skill), str(len(skill.rules)), clip(skill.description, 60)] for skill in skills]
    described = [
        {
            **skill.metadata(),
            "aliases": skill.aliases,
            "path": relative(skill.path),
            "rules": [rule.id for rule in skill.rules],
        }
        for skill in skills
    ]
    summary = f"{plural(len(skills), 'skill')}, {plural(sum(len(skill.rules) for skill in skills), 'rule')}"
    return _Listing({"skills": described}, Table("", ["skill", "phase", "rules", "description"], rows), summary)


def _check(skills: list[Skill], written: list[str], options: SkillOptions) -> _Listing:
    paths = [nfc(clean_path(relative(path) if os.path.isabs(path) else path)) for path in written]
    situation = Situation(paths, options.phase, excluded_tags=options.excluded_tags)
    reasons = {skill: reasons_to_skip(skill, situation) for skill in skills}
    selected = [skill for skill in skills if not reasons[skill]]
    rows = [
        [skill.id, _phases(skill), "; ".join(clip(why, 72) for why in reasons[skill]) or "applies"] for skill in skills
    ]
    rows.sort(key=lambda row: row[2] == "applies")
    document = {
        "paths": paths,
        "selectedIds": [skill.id for skill in selected],
        "skipped": [{"id": skill.id, "reasons": why} for skill, why in reasons.items() if why],
    }
    summary = f"{len(selected):,} of {plural(len(skills), 'skill')} selected for {', '.join(paths)}"
    return _Listing(document, Table("", ["skill", "phase", "result"], rows), summary)


def _phases(skill: Skill) -> str:
    return "all" if set(skill.phases) == set(PHASES) else ", ".join(skill.phases)
