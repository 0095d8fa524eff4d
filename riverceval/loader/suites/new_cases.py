"""Makes a case of a real change, and adds it to a skill's own."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from riverceval.errors import InputError, raise_all
from riverceval.loader.skills.beside import case_files, new_case_file
from riverceval.loader.suites.case_changes import fault_in_change, read_change
from riverceval.loader.suites.editing import append_cases, editing
from riverceval.loader.suites.files import read_document
from riverceval.loader.validation import validated
from riverceval.model.case import case_place
from riverceval.model.diff import Diff
from riverceval.model.record import Json
from riverceval.model.skill import Skill
from riverceval.text import clean_path, clip, nfc, plural, suggest_or_list

Defect = tuple[str, int, str]
"""A file, a line, and a summary that may be empty."""


def add_case(skill: Skill, diff: Diff, defects: Sequence[Defect], name: str = "") -> tuple[Path, str]:
    """Without defects it is a guard. Returns the file and the case's name."""
    defects = list(dict.fromkeys((nfc(clean_path(file)), line, summary) for file, line, summary in defects))
    raise_all(_unseen(defects, diff))
    path, *others = case_files(skill) or [new_case_file(skill)]
    name = _on_one_line(name)
    with editing(path) as old:
        taken: dict[str, Path] = {}
        for file, cases in [(path, old), *((other, read_document(other)[0]) for other in others)]:
            for index, case in enumerate(cases if isinstance(cases, list) else ()):
                its_name = str(case.get("name", "")).strip() if isinstance(case, dict) else ""
                taken[its_name] = file
                if _has_change(case, file, diff):
                    place, hint = case_place(index, its_name), "edit that case, if it expects the wrong review"
                    raise InputError("this change is already a case", file=file, place=place, hint=hint)
        if name and name in taken:
            raise InputError(f'a case is already named "{name}"', file=taken[name], hint="give another --name")
        name = name or next(each for each in _names_for(diff, defects) if each not in taken)
        # Reading takes one CR off each line, so a line that still ends in one needs two.
        change = diff.text.replace("\r\n", "\r\r\n")
        append_cases(path, old, [{"name": name, **_checks(defects), "diff": change}])
    return path, name


def _unseen(defects: Sequence[Defect], diff: Diff) -> Iterator[InputError]:
    """No reviewer could find these."""
    shown = diff.shown_lines()
    for file, line, _ in defects:
        spans = [(first, last) for first, last in shown.get(file, ()) if first <= last]
        if file not in shown:
            yield InputError(f'--expect: the change has no file "{file}"', hint=suggest_or_list(file, shown))
        elif not any(first <= line <= last for first, last in spans):
            lines = clip(", ".join(f"{first}-{last}" for first, last in spans), 200)
            hint = f"it shows lines {lines} of the new file" if spans else "it shows no line of that file; name another"
            yield InputError(f"--expect: the change does not show {file}:{line}", hint=hint)


def _has_change(case: Any, suite: Path, diff: Diff) -> bool:
    try:
        data = validated(case, "review-case", suite)
        needs_a_clone = "repo" in data and not (suite.parent / data["repo"]).is_dir()
        if needs_a_clone or fault_in_change(data):
            return False
        return list(read_change(data, suite)[0].essence()) == list(diff.essence())
    except InputError:  # a run reports a broken case, and it is no reason to lose this one
        return False


def _names_for(diff: Diff, defects: Sequence[Defect]) -> Iterator[str]:
    if defects:
        file, line, summary = defects[0]
        name = clip(summary, 80) or f"a finding at {file}:{line}"
    else:
        first, *others = diff.paths
        name = f"no findings in {first}" + (f" and {plural(len(others), 'other file')}" if others else "")
    name = _on_one_line(name)
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def _checks(defects: Sequence[Defect]) -> Json:
    expected = [{"file": file, "line": line, **({"summary": text} if text else {})} for file, line, text in defects]
    return {"expected": expected} if expected else {"expectNoFindings": True}


def _on_one_line(name: str) -> str:
    return nfc(" ".join(name.encode(errors="replace").decode().split()))
