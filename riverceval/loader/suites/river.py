"""River Review's two formats: review cases and planner cases."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.core.case import DEFAULT_CONTEXTS, DEFAULT_PHASE, Anchor, Expected, PlannerCase, ReviewCase, Source
from riverceval.core.finding import CONFIDENCES, SEVERITY_WORDS, line_range, severity_of
from riverceval.core.text import clean_path, relative, suggest_or_list
from riverceval.errors import InputError, raise_all
from riverceval.loader.diffs import load_diff
from riverceval.loader.documents import parse_json
from riverceval.loader.lists import read_words
from riverceval.loader.suites.reading import EVERY_CASE, CaseFilter, Suite, cases_file, read_cases
from riverceval.loader.text import beside, read_text
from riverceval.loader.validation import validated


def read_suite(items: list[Any], text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    folder = os.path.dirname(path)

    def check(item: Any, place: str) -> dict[str, Any]:
        data: dict[str, Any] = validated(item, "review-case", path, place)
        if faults := list(_contradictions(data)):
            raise_all(InputError(cause, file=path, place=place, hint=hint) for cause, hint in faults)
        return data

    def build(data: dict[str, Any], source: Source) -> ReviewCase:
        least, most = _bounds(data)
        return ReviewCase(
            name=data["name"].strip(),
            source=source,
            diff=load_diff(beside(folder, data["diffFile"])),
            phase=data.get("phase", DEFAULT_PHASE),
            plan_skills=tuple(map(str.strip, data["planSkills"])) if "planSkills" in data else None,
            must_include=tuple(data.get("mustInclude", ())),
            must_not_include=tuple(data.get("mustNotInclude", ())),
            min_findings=least,
            max_findings=most,
            expected=tuple(map(_expected, data["expected"])) if "expected" in data else None,
            silent_on=tuple(map(read_anchor, data.get("silentOn", ()))),
            held_out=data.get("heldOut", False),
            labels={key: data[key] for key in ("description", "tags") if key in data},
        )

    return read_cases(
        items,
        text,
        path,
        case_filter,
        name_key="name",
        check=check,
        build=build,
        files_of=lambda data: [beside(folder, data["diffFile"])],
    )


def is_dataset(path: Path) -> bool:
    """By a key that only planner cases have, also when it is misspelt. A key such as `x-company` is the user's own."""
    items = parse_json(read_text(path, limits.SUITE_BYTES), relative(path)) if path.is_file() else None
    cases = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return any(re.fullmatch(r"(?i)expect\w*[ _-]?(any|top1|none)", key) for case in cases for key in case)


def load_dataset(path: Path, case_filter: CaseFilter = EVERY_CASE) -> Suite[PlannerCase]:
    path = cases_file(path)
    folder = os.path.dirname(path)
    text = read_text(path, limits.SUITE_BYTES)
    items = parse_json(text, path)
    if not isinstance(items, list):
        raise InputError("is not a planner dataset", file=path, hint="it should be a JSON array of cases")

    def check(item: Any, place: str) -> dict[str, Any]:
        data: dict[str, Any] = validated(item, "planner-case", path, place)
        if both := set(data["expectedAny"]).intersection(data.get("expectedNone", ())):
            cause = f'"{min(both)}" is in both "expectedAny" and "expectedNone"'
            raise InputError(cause, file=path, place=place, hint="remove it from one")
        return data

    def build(data: dict[str, Any], source: Source) -> PlannerCase:
        return PlannerCase(
            name=data["name"].strip(),
            source=source,
            diff=load_diff(beside(folder, data["diffFile"])),
            phase=data["phase"],
            expected_any=read_words(data["expectedAny"]),
            expected_top1=read_words(data.get("expectedTop1", ())),
            expected_none=read_words(data.get("expectedNone", ())),
            contexts=read_words(data.get("availableContexts", DEFAULT_CONTEXTS)),
            dependencies=read_words(data["availableDependencies"]) if "availableDependencies" in data else None,
        )

    return read_cases(
        items,
        text,
        path,
        case_filter,
        name_key="name",
        check=check,
        build=build,
        files_of=lambda data: [beside(folder, data["diffFile"])],
    )


def read_anchor(data: dict[str, Any]) -> Anchor:
    return Anchor(clean_path(data["file"]), int(data["line"]), data.get("reason", ""))


def _expected(data: dict[str, Any]) -> Expected:
    line, end_line = line_range(data.get("line"), data.get("endLine"))
    return Expected(
        file=clean_path(data["file"]),
        id=data.get("id", ""),
        line=line,
        end_line=end_line,
        tolerance=int(data.get("tolerance", 0)),
        min_severity=severity_of(data.get("minSeverity", "")),
        category=data.get("category", "").strip(),
        must_include=tuple(data.get("mustInclude", ())),
        skill=data.get("skill", "").strip(),
        summary=str(data.get("description", "")),
    )


def _bounds(data: dict[str, Any]) -> tuple[int, int | None]:
    most = 0 if data.get("expectNoFindings") else data.get("maxFindings")
    least = data.get("minFindings", 0 if most == 0 or "expected" in data else 1)
    return int(least), None if most is None else int(most)


def _contradictions(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """What makes a case impossible to pass, or a check impossible to fail."""
    least, most = _bounds(data)
    if most is not None:
        cap = '"expectNoFindings"' if data.get("expectNoFindings") else f'"maxFindings": {most}'
        needs = {
            "minFindings": least,
            "mustInclude": int(bool(data.get("mustInclude"))),
            "expected": len(data.get("expected", ())),
        }
        for key, needed in needs.items():
            if needed > most:
                yield f'"{key}" contradicts {cap}', "no review could pass; change one of them"
    if "expected" in data and least > len(data["expected"]):
        yield '"minFindings" contradicts "expected"', "a finding beyond the expected ones is a false positive"
    for phrase in data.get("mustNotInclude", ()):
        if phrase in data.get("mustInclude", ()):
            yield f'"{phrase}" is in both "mustInclude" and "mustNotInclude"', "remove it from one"
        label, _, word = (part.strip().lower() for part in phrase.partition(":"))
        levels = {"severity": tuple(SEVERITY_WORDS), "confidence": CONFIDENCES}.get(label)
        if levels and word.isalnum() and word not in levels:
            yield f'"mustNotInclude" has the unknown {label} "{word}"', suggest_or_list(word, levels)
