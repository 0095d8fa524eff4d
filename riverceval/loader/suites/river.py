"""River Review's two formats: review cases and planner cases."""

import os
import re
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.core.case import DEFAULT_CONTEXTS, PlannerCase, ReviewCase, Source
from riverceval.core.text import relative
from riverceval.errors import InputError
from riverceval.loader.diffs import load_diff
from riverceval.loader.documents import parse_json
from riverceval.loader.lists import read_words
from riverceval.loader.suites.checks import refuse_contradictions, review_case
from riverceval.loader.suites.reading import EVERY_CASE, CaseFilter, Suite, cases_file, read_cases
from riverceval.loader.text import beside, read_text
from riverceval.loader.validation import validated


def read_suite(items: list[Any], text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    folder = os.path.dirname(path)

    def check(item: Any, place: str) -> dict[str, Any]:
        data: dict[str, Any] = validated(item, "review-case", path, place)
        refuse_contradictions(data, path, place)
        return data

    def build(data: dict[str, Any], source: Source) -> ReviewCase:
        labels = {key: data[key] for key in ("description", "tags") if key in data}
        return review_case(data, source, load_diff(beside(folder, data["diffFile"])), labels=labels)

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
