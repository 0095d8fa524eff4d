"""Our own two formats, of review cases and of planner cases. River Review's are these, with fewer keys."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from riverceval.errors import InputError
from riverceval.files import beside
from riverceval.loader.suites.case_changes import CHANGE_KEYS, fault_in_change, read_change, with_places
from riverceval.loader.suites.cases import has_only_rivers_keys, refuse_contradictions, review_case
from riverceval.loader.suites.reading import EVERY_CASE, CaseFilter, Suite, cases_file, read_cases, read_document
from riverceval.loader.validation import read_words, validated
from riverceval.model.case import DEFAULT_CONTEXTS, NO_CHANGE, PlannerCase, Repository, ReviewCase, Source
from riverceval.model.diff import Diff

_Fetched = tuple[dict[str, Any], tuple[Diff, Repository | None]]


def read_river(items: list[Any], text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    def check(item: Any, place: str) -> dict[str, Any]:
        data: dict[str, Any] = validated(item, "review-case", path, place)
        if fault := fault_in_change(data):
            raise InputError(fault[0], file=path, place=place, hint=fault[1])
        refuse_contradictions(data, path, place)
        return data

    commits: dict[tuple[str, str], tuple[Diff, Repository]] = {}

    has_repositories = any(isinstance(item, dict) and "repo" in item for item in items)

    def read_commits_together(chosen: list[Any]) -> None:
        if has_repositories:
            from riverceval.loader.suites.case_changes import read_commits

            commits.update(read_commits(chosen, path.parent))

    def fetch(data: dict[str, Any]) -> _Fetched:
        read_already = commits.get((data["repo"], data["commit"])) if "commit" in data else None
        return data, read_already or read_change(data, path)

    def build(fetched: _Fetched, source: Source) -> ReviewCase:
        data, (diff, repository) = fetched
        if repository and any("fixedBy" in defect for defect in data.get("expected", ())):
            repository = repository.replace(holds_the_fix=True)
        if has_only_rivers_keys(data):
            return review_case(data, source, diff)
        labels = {key: data[key] for key in ("description", "tags") if key in data}
        return review_case(with_places(data, diff), source, diff, repository, labels=labels)

    return read_cases(
        items,
        text,
        path,
        case_filter,
        name_key="name",
        check=check,
        fetch=fetch,
        build=build,
        files_of=partial(_diff_file, path),
        before_building=read_commits_together,
        only_reads_files=not has_repositories,
    )


def is_dataset(path: Path) -> bool:
    """By a key that only planner cases have, also when it is misspelt. A key such as `x-company` is the user's own."""
    items = read_document(path)[0] if path.is_file() else None
    cases = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return any(re.fullmatch(r"(?i)expect\w*[ _-]?(any|top1|none)", key) for case in cases for key in case)


def load_dataset(path: Path, case_filter: CaseFilter = EVERY_CASE) -> Suite[PlannerCase]:
    path = cases_file(path)
    items, text = read_document(path)
    if not isinstance(items, list):
        raise InputError("is not a planner dataset", file=path, hint="it should be a list of cases, in YAML or JSON")

    def check(item: Any, place: str) -> dict[str, Any]:
        data: dict[str, Any] = validated(item, "planner-case", path, place)
        if fault := fault_in_change(data, is_optional="prompt" in data):
            raise InputError(fault[0], file=path, place=place, hint=f'{fault[1]}; or a "prompt"')
        if both := set(data["expectedAny"]).intersection(data.get("expectedNone", ())):
            cause = f'"{min(both)}" is in both "expectedAny" and "expectedNone"'
            raise InputError(cause, file=path, place=place, hint="remove it from one")
        return data

    def build(data: dict[str, Any], source: Source) -> PlannerCase:
        return PlannerCase(
            name=data["name"].strip(),
            source=source,
            diff=read_change(data, path)[0] if data.keys() & CHANGE_KEYS else NO_CHANGE,
            phase=data.get("phase"),
            prompt=data.get("prompt", "").strip(),
            expected_any=read_words(data["expectedAny"]),
            expected_top1=read_words(data.get("expectedTop1", ())),
            expected_none=read_words(data.get("expectedNone", ())),
            contexts=read_words(data.get("availableContexts", DEFAULT_CONTEXTS)),
            dependencies=read_words(data["availableDependencies"]) if "availableDependencies" in data else None,
        )

    files_of = partial(_diff_file, path)
    return read_cases(items, text, path, case_filter, name_key="name", check=check, build=build, files_of=files_of)


def _diff_file(suite: Path, item: dict[str, Any]) -> list[str]:
    return [beside(os.path.dirname(suite), str(item["diffFile"]))] if item.get("diffFile") else []
