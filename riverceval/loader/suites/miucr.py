"""miucr suites: ref ranges, commits, pull requests, and base and head folders."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any

from riverceval import git
from riverceval.core.case import Expected, Repository, ReviewCase, Source
from riverceval.core.diff import Diff
from riverceval.core.finding import line_range
from riverceval.core.text import clean_path
from riverceval.errors import InputError
from riverceval.loader.changes import diff_of
from riverceval.loader.suites.reading import CaseFilter, Suite, read_cases
from riverceval.loader.text import beside, respell
from riverceval.loader.validation import refuse_misspelt_keys, schema_of, validated


def read_suite(document: Any, text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    items, schema = document["cases"], schema_of("miucr-case")

    def check(item: Any, place: str) -> dict[str, Any]:
        if isinstance(item, dict):
            refuse_misspelt_keys(item, schema, path, place)
        data = {key: value for key, value in validated(item, "miucr-case", path, place).items() if value != ""}
        if fault := _fault_in(data):
            raise InputError(fault[0], file=path, place=place, hint=fault[1])
        return data

    def build(data: dict[str, Any], source: Source) -> ReviewCase:
        fixture = _fixture(data["fixture"], path.parent) if "fixture" in data else None
        repository = _repository(data, path.parent) if not fixture and data.keys() & {"repo", "to", "commit"} else None
        has_change = repository and (repository.commit or repository.head)
        return ReviewCase(
            name=data["id"].strip(),
            source=source,
            diff=_fixture_diff(fixture) if fixture else diff_of(repository) if repository and has_change else None,
            repository=repository,
            fixture=fixture,
            expected=tuple(map(_expected, data["expected"])) if "expected" in data else None,
            labels={key: value for key, value in data.items() if key not in schema["properties"]},
        )

    def files_of(data: dict[str, Any]) -> list[Path]:
        return [path.parent / "fixtures" / clean_path(data["fixture"])] if "fixture" in data else []

    return read_cases(items, text, path, case_filter, name_key="id", check=check, build=build, files_of=files_of)


def _fault_in(data: dict[str, Any]) -> tuple[str, str] | None:
    if "expected" not in data and (stray := [key for key in data if key.lower().startswith("expect")]):
        return f'unknown key "{stray[0]}"', 'did you mean "expected"?'
    if any("line" not in each and each.keys() & {"start_line", "lines"} for each in data.get("expected", ())):
        return "an expected finding has its place under an unknown key", 'use "line" and "end_line"'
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


def _repository(data: dict[str, Any], folder: Path) -> Repository:
    written = data["repo"].strip()
    base, head, commit = (data.get(key, "").strip() for key in ("from", "to", "commit"))
    local = Path(respell(beside(str(folder), os.path.expanduser(written))))
    is_short_name = re.fullmatch(r"\w[\w-]*/\w[\w.-]*", written) and not local.exists()
    url = f"https://github.com/{written}" if is_short_name else written if git.is_url(written) else ""
    pull = int(data.get("number", 0)) or None
    if pull and not commit:
        base, head = base or ("origin/HEAD" if url else "HEAD"), head or f"refs/pull/{pull}/head"
    path = git.cache_folder(url) if url else git.top_level(local)
    repository = Repository(path=path, base=base, head=head, commit=commit, url=url, pull=pull)
    if url:
        git.fetch(repository)
    return repository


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
        return diff_of(git.build_fixture(fixture, Path(scratch)))


def _expected(data: dict[str, Any]) -> Expected:
    line, end_line = line_range(data.get("line"), data.get("end_line"))
    return Expected(
        file=clean_path(data["file"]),
        id=data.get("id", ""),
        line=line,
        end_line=end_line,
        category=data.get("category", "").strip(),
        severity_label=data.get("severity", ""),
    )
