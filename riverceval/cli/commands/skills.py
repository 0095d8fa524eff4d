import os

from riverceval.cli.terminal import say, tell
from riverceval.errors import InputError
from riverceval.loader.skills import load_catalogue
from riverceval.model.record import Json
from riverceval.model.skill import PHASES, Skill, homes_of
from riverceval.options import Options
from riverceval.planning.selection import Situation, reasons_to_skip
from riverceval.reports.escaping import one_line, without_commands
from riverceval.reports.formats import json
from riverceval.reports.formats.text import table_lines
from riverceval.reports.report import Table
from riverceval.text import clean_path, clip, nfc, plural, relative


def run(options: Options, operands: list[str]) -> int:
    action, *paths = operands or [""]
    if not (action == "check" if paths else action == "list"):
        raise InputError("skills takes `list` or `check PATH`", hint="for example: riverceval skills check src/app.py")
    catalogue = load_catalogue(options.skills.folders, look_around=True)
    for warning in catalogue.warnings:
        tell("warning", warning)
    document, lines = (
        _check(catalogue.skills, paths, options) if paths else _list(catalogue.skills, options.skills.phase)
    )
    homes = homes_of(catalogue.skills)
    document["skillsFrom"] = homes
    lines[-1] += one_line(f" (from {', '.join(homes)})")
    if options.output.stdout == "json":
        say(json.dump(document), encoding="utf-8")
    else:
        say(without_commands("\n".join(lines) + "\n"))
    return 0


def _list(catalogue: list[Skill], phase: str | None) -> tuple[Json, list[str]]:
    skills = [skill for skill in catalogue if not phase or phase in skill.phases]
    rows = [[skill.id, _phases(skill), str(len(skill.rules)), clip(skill.description, 60)] for skill in skills]
    described = [
        {
            **skill.metadata(),
            "aliases": skill.aliases,
            "path": relative(skill.path),
            "rules": [r.id for r in skill.rules],
        }
        for skill in skills
    ]
    closing = f"{plural(len(skills), 'skill')}, {plural(sum(len(skill.rules) for skill in skills), 'rule')}"
    return {"skills": described}, [
        *table_lines(Table("", ["skill", "phase", "rules", "description"], rows)),
        "",
        closing,
    ]


def _check(skills: list[Skill], written: list[str], options: Options) -> tuple[Json, list[str]]:
    paths = [nfc(clean_path(relative(path) if os.path.isabs(path) else path)) for path in written]
    situation = Situation(paths, options.skills.phase, excluded_tags=options.skills.excluded_tags)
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
    closing = one_line(f"{len(selected):,} of {plural(len(skills), 'skill')} selected for {', '.join(paths)}")
    return document, [*table_lines(Table("", ["skill", "phase", "result"], rows)), "", closing]


def _phases(skill: Skill) -> str:
    return "all" if set(skill.phases) == set(PHASES) else ", ".join(skill.phases)
