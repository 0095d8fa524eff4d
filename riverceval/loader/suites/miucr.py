"""Reads miucr suites, whose cases are ref ranges, commits, pull requests, or base and head folders."""

import os
import tempfile
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, field

from riverceval.errors import InputError
from riverceval.files import respell
from riverceval.git.checkouts import build_fixture
from riverceval.loader.changes import diff_of
from riverceval.loader.suites.case_changes import cloned, find_repository
from riverceval.loader.suites.cases import (
    KNOWN_DEFECTS,
    DefectEntry,
    FilePath,
    ReviewEntry,
)
from riverceval.loader.suites.reading import CaseFilter, CaseList, Suite
from riverceval.loader.suites.spellings import decode_without_typos, with_borrowed_checks
from riverceval.loader.validation import Count, Format, Text
from riverceval.model.case import ReviewCase, Source
from riverceval.model.diff import Diff
from riverceval.model.record import Json, Record
from riverceval.text import clean_path


class _Defect(Format, rename=None):
    file: FilePath | None = None
    id: str = ""
    line: Annotated[Count, Meta(description="a line of the new file")] | None = None
    end_line: Annotated[Count, Meta(description="the last line")] | None = None
    severity: str = ""
    category: str = ""

    def translate(self) -> DefectEntry:
        return DefectEntry(file=self.file, id=self.id, line=self.line, end_line=self.end_line, category=self.category)


class MiucrEntry(Format):
    """One case of a miucr suite."""

    id: Annotated[Text, Meta(description="an id that no other case has")]
    repo: Annotated[str, Meta(description="a folder, a git URL or owner/name")] = ""
    base: str = field(name="from", default="")
    head: str = field(name="to", default="")
    commit: str = ""
    number: Annotated[Count, Meta(description="a pull request's number")] = 0
    fixture: Annotated[str, Meta(description="a folder under fixtures/")] = ""
    expected: Annotated[tuple[_Defect, ...], KNOWN_DEFECTS] | None = None


class _Translation(Record):
    """A valid case: as it was written, its checks in our own format, and the user's own keys."""

    entry: MiucrEntry
    checks: ReviewEntry
    labels: Json


def read_miucr(items: list[Any], text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    def fixture_folder(item: Json) -> list[Path]:
        return [path.parent / "fixtures" / clean_path(str(item["fixture"]))] if item.get("fixture") else []

    warnings: list[str] = []
    cases = CaseList(items, text, path, case_filter, "id")
    valid = cases.check(lambda item: _translate(item, path, warnings))
    suite = cases.build(valid, lambda each, source: _case(each, source, path, case_filter.may_clone), fixture_folder)
    lack_a_file = any(each.checks.has_unplaced_defects for each in valid.values())
    return suite.replace(warnings=warnings, some_defects_lack_a_file=lack_a_file)


def _translate(item: Any, path: Path, warnings: list[str]) -> _Translation:
    entry = decode_without_typos(item, MiucrEntry)
    labels = {key: value for key, value in item.items() if key not in MiucrEntry.attributes() and value != ""}
    checks = with_borrowed_checks(ReviewEntry(name=entry.id, min_findings=0), item, MiucrEntry, path, warnings)
    if entry.expected is not None:
        pairs = list(zip(entry.expected, item["expected"], strict=True))
        defects = tuple(with_borrowed_checks(each.translate(), raw, _Defect, path, warnings) for each, raw in pairs)
        checks = checks.replace(expected=defects)
        if any(each.line is None and raw.keys() & {"start_line", "lines"} for each, raw in pairs):
            raise InputError("a known defect has its place under an unknown key", hint='use "line" and "end_line"')
    elif checks.expect_no_findings is None and (stray := [key for key in labels if key.lower().startswith("expect")]):
        raise InputError(f'unknown key "{stray[0]}"', hint='did you mean "expected"?')
    if "diffFile" in labels:
        hint = 'write those as a bare JSON array, without {"cases": …}'
        raise InputError('"diffFile" belongs to River cases', hint=hint)
    _check_refs(entry)
    checks.check_expectations()
    return _Translation(entry, checks, labels)


def _check_refs(entry: MiucrEntry) -> None:
    if entry.commit and (entry.base or entry.head):
        raise InputError('it has both "commit" and a range', hint='keep "commit", or "from" and "to"')
    if entry.fixture and (entry.commit or entry.base or entry.head):
        raise InputError('it has both "fixture" and refs', hint="keep one of them")
    if bool(entry.base) != bool(entry.head) and not entry.number:
        raise InputError('a range needs both "from" and "to"', hint="add the other one")
    if (entry.head or entry.commit) and not entry.repo:
        raise InputError('it has refs but no "repo"', hint='add "repo": a folder, a git URL or owner/name')


def _case(translation: _Translation, source: Source, suite: Path, may_clone: bool) -> ReviewCase:
    entry, checks = translation.entry, translation.checks
    diff, repository, fixture, address = None, None, None, ""
    if entry.repo and not (entry.fixture and may_clone):
        folder = os.path.dirname(suite)
        repository = find_repository(entry.repo, folder, entry.base, entry.head, entry.commit, entry.number or None)
    if repository and repository.url and not may_clone:
        address = f"{repository.url}/pull/{repository.pull}" if repository.pull else ""
    elif entry.fixture:
        repository, fixture = None, _find_fixture(entry.fixture, suite.parent)
        diff = _fixture_diff(fixture)
    elif repository:
        cloned(repository)
        diff = diff_of(repository) if repository.commit or repository.head else None
    case = checks.to_case(source, diff, repository, translation.labels)
    if entry.expected:
        defects = zip(checks.expected or (), entry.expected, strict=True)
        case = case.replace(expected=tuple(ours.to_expected(theirs.severity) for ours, theirs in defects))
    return case.replace(fixture=fixture, pull_request=address)


def _find_fixture(name: str, folder: Path) -> Path:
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
