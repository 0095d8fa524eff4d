"""miucr suites: ref ranges, commits, pull requests, and base and head folders."""

import tempfile
from pathlib import Path
from typing import Any

from riverceval.errors import InputError
from riverceval.files import respell
from riverceval.git.checkouts import build_fixture
from riverceval.loader.changes import diff_of, named_repository, repository_of
from riverceval.loader.suites.cases import refuse_contradictions, review_case
from riverceval.loader.suites.reading import CaseFilter, Suite, read_cases
from riverceval.loader.suites.spellings import read_with_other_spellings
from riverceval.loader.validation import schema_of
from riverceval.model.case import ReviewCase, Source
from riverceval.model.diff import Diff
from riverceval.text import clean_path


def read_miucr(document: Any, text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    items, schema = document["cases"], schema_of("miucr-case")

    warnings: list[str] = []

    def check(item: Any, place: str) -> dict[str, Any]:
        data, checks = read_with_other_spellings(item, "miucr-case", "expected", path, place, warnings)
        data = {key: value for key, value in data.items() if value != ""}
        if fault := _fault_in(data, checks):
            raise InputError(fault[0], file=path, place=place, hint=fault[1])
        refuse_contradictions(checks, path, place)
        return {**checks, "written": data}

    def build(checked: dict[str, Any], source: Source) -> ReviewCase:
        data = checked["written"]
        labels = {key: value for key, value in data.items() if key not in schema["properties"]}
        if not case_filter.may_clone and "repo" in data and (named := named_repository(data, path.parent)).url:
            address = f"{named.url}/pull/{named.pull}" if named.pull else ""
            return review_case(checked, source, None, repository=named, labels=labels, pull_request=address)
        fixture = _fixture(data["fixture"], path.parent) if "fixture" in data else None
        repository = (
            repository_of(data, path.parent) if not fixture and data.keys() & {"repo", "to", "commit"} else None
        )
        has_change = repository and (repository.commit or repository.head)
        diff = _fixture_diff(fixture) if fixture else diff_of(repository) if repository and has_change else None
        return review_case(checked, source, diff, repository=repository, fixture=fixture, labels=labels)

    def files_of(item: dict[str, Any]) -> list[Path]:
        return [path.parent / "fixtures" / clean_path(str(item["fixture"]))] if item.get("fixture") else []

    suite = read_cases(items, text, path, case_filter, name_key="id", check=check, build=build, files_of=files_of)
    return suite.replace(warnings=warnings)


def _fault_in(data: dict[str, Any], checks: dict[str, Any]) -> tuple[str, str] | None:
    has_answers = checks.keys() & {"expected", "expectNoFindings"}
    if not has_answers and (stray := [key for key in data if key.lower().startswith("expect")]):
        return f'unknown key "{stray[0]}"', 'did you mean "expected"?'
    if any("line" not in each and each.keys() & {"start_line", "lines"} for each in data.get("expected", ())):
        return "a known defect has its place under an unknown key", 'use "line" and "end_line"'
    if "diffFile" in data:
        return '"diffFile" belongs to River cases', 'write those as a bare JSON array, without {"cases": …}'
    if "commit" in data and data.keys() & {"from", "to"}:
        return 'it has both "commit" and a range', 'keep "commit", or "from" and "to"'
    if "fixture" in data and data.keys() & {"commit", "from", "to"}:
        return 'it has both "fixture" and refs', "keep one of them"
    if ("from" in data) != ("to" in data) and not data.get("number"):
        return 'a range needs both "from" and "to"', "add the other one"
    if data.keys() & {"to", "commit"} and "repo" not in data:
        return 'it has refs but no "repo"', 'add "repo": a folder, a git URL or owner/name'
    return None


def _fixture(name: str, folder: Path) -> Path:
    parts = Path(clean_path(name))
    if parts.is_absolute() or ".." in parts.parts:
        raise InputError(f'the fixture "{name}" lies outside the fixtures folder', hint="give a folder's plain name")
    fixture = Path(respell(folder / "fixtures" / parts))
    others = [each.name for each in fixture.iterdir() if each.is_dir()] if fixture.is_dir() else []
    if "head" not in others or ("base" not in others and len(others) > 1):
        missing = "base" if "head" in others else "head"
        raise InputError("no such folder", file=fixture / missing, hint="a fixture has the folders base and head")
    return fixture.absolute()


def _fixture_diff(fixture: Path) -> Diff:
    with tempfile.TemporaryDirectory(prefix="riverceval-") as scratch:
        return diff_of(build_fixture(fixture, Path(scratch)))
