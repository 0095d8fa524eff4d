"""Reads the corpora of two other reviewers.

A miucr suite lists ref ranges, commits, pull requests, or base and head folders. A CommitBrief corpus has a folder for
each case, with an input.diff and an expected.json. In both, a case may have keys of the user's own, which become
labels, and a check from another format is honoured. Any other key is refused.
"""

import os
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from msgspec import Meta, field

from riverceval.errors import InputError, raise_all
from riverceval.files import beside, respell
from riverceval.git.checkouts import build_fixture
from riverceval.loader.changes import CaseEntry, load_diff
from riverceval.loader.repositories import cloned, diff_of, find_repository
from riverceval.loader.skills.rules import ALL_SEVERITY_WORDS
from riverceval.loader.suites.cases import (
    KNOWN_DEFECTS,
    AnchorEntry,
    DefectEntry,
    FilePath,
    NewLine,
    ReviewEntry,
)
from riverceval.loader.suites.reading import CaseFilter, CaseList, Document, Suite, labels_in, read_document
from riverceval.loader.validation import Count, Format, Text, bare_key, decode, misspelt_keys, one_of, schema_for
from riverceval.model.case import ReviewCase, Source
from riverceval.model.diff import Diff
from riverceval.model.record import Json, Record
from riverceval.text import clean_path, nfc, relative

_DEFAULT_TOLERANCE = 3
_COMMITBRIEF_FILES = ("input.diff", "expected.json", "mock_response.json")


_Theirs = TypeVar("_Theirs", bound=Format)
_Ours = TypeVar("_Ours", ReviewEntry, DefectEntry)

_OTHER_SPELLINGS = {"muststaysilenton": "silentOn", "linetol": "tolerance"}


class _Annotated(Format, forbid_unknown_fields=True, rename=None, kw_only=True):
    """A defect or an anchor, with the keys that are only for the reader."""

    comment: Any = None
    description: Any = None
    note: Any = None
    notes: Any = None
    tags: Any = None
    title: Any = None


# miucr


class _MiucrFile(Format, forbid_unknown_fields=True):
    cases: Any
    description: Any = None
    metadata: Any = None
    name: Any = None
    tags: Any = None
    version: Any = None


class _MiucrDefect(_Annotated):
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
    expected: Annotated[tuple[_MiucrDefect, ...], KNOWN_DEFECTS] | None = None


class _Translation(Record):
    """A valid case: as it was written, its checks in our own format, and the user's own keys."""

    entry: MiucrEntry
    checks: ReviewEntry
    labels: Json


def read_miucr(document: Document, case_filter: CaseFilter) -> Suite[ReviewCase]:
    def fixture_folder(item: Json) -> list[str]:
        return [beside(str(path.parent / "fixtures"), clean_path(str(item["fixture"])))] if item.get("fixture") else []

    path = document.path
    decode(document.content, _MiucrFile, path)
    warnings: list[str] = []
    cases = CaseList(document, case_filter, "id", lambda item: _translate(item, path, warnings))
    build = partial(_miucr_case, path, case_filter.may_clone)
    suite = cases.build(build, fixture_folder, lambda each: each.checks.has_unplaced_defects())
    return suite.replace(warnings=warnings)


def _translate(item: Any, path: Path, warnings: list[str]) -> _Translation:
    entry = _decode_without_typos(item, MiucrEntry)
    labels = {key: value for key, value in item.items() if key not in MiucrEntry.attributes() and value != ""}
    checks = _with_borrowed_checks(ReviewEntry(name=entry.id, min_findings=0), item, MiucrEntry, path, warnings)
    if entry.expected is not None:
        pairs = zip(entry.expected, item["expected"], strict=True)
        defects = tuple(
            _with_borrowed_checks(each.translate(), raw, _MiucrDefect, path, warnings) for each, raw in pairs
        )
        checks = checks.replace(expected=defects)
    elif checks.expect_no_findings is None and (stray := [key for key in labels if key.lower().startswith("expect")]):
        raise InputError(f'unknown key "{stray[0]}"', hint='did you mean "expected"?')
    if "diffFile" in labels:
        hint = 'write those as a bare JSON array, without {"cases": …}'
        raise InputError('"diffFile" belongs to River cases', hint=hint)
    _refuse_unknown_checks(item, MiucrEntry)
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


def _miucr_case(suite: Path, may_clone: bool, translation: _Translation, source: Source) -> ReviewCase:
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
    url = repository.pull_url if repository else ""
    return case.replace(fixture=fixture, pull_request=address, url=url, goes_by_place=True)


def _find_fixture(name: str, folder: Path) -> Path:
    parts = Path(clean_path(name))
    if parts.is_absolute() or ".." in parts.parts:
        raise InputError(f'the fixture "{name}" lies outside the fixtures folder', hint="give a folder's plain name")
    fixture = Path(respell(folder / "fixtures" / parts))
    others = [each.name for each in fixture.iterdir() if each.is_dir()] if os.path.isdir(fixture) else []
    if "head" not in others or ("base" not in others and len(others) > 1):
        missing = "base" if "head" in others else "head"
        raise InputError("no such folder", file=fixture / missing, hint="a fixture has the folders base and head")
    return fixture.absolute()


def _fixture_diff(fixture: Path) -> Diff:
    with tempfile.TemporaryDirectory(prefix="riverceval-") as scratch:
        return diff_of(build_fixture(fixture, Path(scratch)))


# CommitBrief


class _CommitBriefDefect(_Annotated):
    id: str = ""
    file: FilePath | None = None
    line: Annotated[Count, Meta(description="a line of the new file")] = 0
    line_tol: Annotated[Count, Meta(description="how many lines a finding may be off; 0 means 3")] = 0
    category: str = ""
    min_severity: Annotated[str, one_of((*ALL_SEVERITY_WORDS, ""))] = ""
    summary: str = ""
    severity: Any = None

    def translate(self) -> DefectEntry:
        return DefectEntry(
            id=self.id,
            file=self.file,
            line=self.line,
            tolerance=self.line_tol or _DEFAULT_TOLERANCE,
            category=self.category,
            min_severity=self.min_severity,
            summary=self.summary,
        )


class _CommitBriefAnchor(_Annotated):
    file: FilePath
    line: NewLine
    reason: str = ""


class AnswerKey(Format, rename=None):
    """An expected.json."""

    language: str = ""
    held_out: Annotated[bool, Meta(description="true puts the case in the held-out slice")] = False
    expected_findings: Annotated[tuple[_CommitBriefDefect, ...], KNOWN_DEFECTS] | None = None
    must_stay_silent_on: Annotated[
        tuple[_CommitBriefAnchor, ...], Meta(description="lines that must not be flagged")
    ] = ()


def read_commitbrief(path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    # A folder with only an answer key counts too, so that a misnamed diff is an error and not a lost case.
    folders = sorted(
        (each for each in path.iterdir() if (each / "input.diff").exists() or (each / "expected.json").exists()),
        key=lambda folder: nfc(folder.name),
    )
    if not folders:
        hint = "it needs a cases.json, or folders with an input.diff"
        raise InputError("the folder has no cases", file=path, hint=hint)
    names = [nfc(folder.name) for folder in folders]
    cases, errors = [], []
    warnings: list[str] = []
    for index in case_filter.choose(names, path):
        try:
            cases.append(_commitbrief_case(folders[index], index, warnings))
        except InputError as error:
            errors.append(error)
    lack_a_file = any(case.has_unplaced_defects for case in cases)
    if len(cases) < len(folders):
        lack_a_file = any(map(_has_unplaced_defects, folders))
    files = [folder / name for folder in folders for name in _COMMITBRIEF_FILES]
    return Suite(path, names, cases, errors, lambda: files, warnings, some_defects_lack_a_file=lack_a_file)


def _commitbrief_case(folder: Path, index: int, warnings: list[str]) -> ReviewCase:
    key_file = folder / "expected.json"
    entry, labels = _read_answer_key(key_file, warnings)
    source = Source(file=relative(key_file), position=index, suite=relative(folder.parent), name=nfc(folder.name))
    case = entry.to_case(source, load_diff(folder / "input.diff"), None, labels)
    return case.replace(mock_response=folder / "mock_response.json", goes_by_place=True)


def _has_unplaced_defects(folder: Path) -> bool:
    try:
        return _read_answer_key(folder / "expected.json", [])[0].has_unplaced_defects()
    except InputError:
        return False


def _read_answer_key(file: Path, warnings: list[str]) -> tuple[ReviewEntry, Json]:
    """The case in our own format, and its labels."""
    item = read_document(file).content
    answers = _decode_without_typos(item, AnswerKey, file)
    written = {key: value for key, value in item.items() if value is not None or key not in AnswerKey.attributes()}
    anchors = tuple(
        AnchorEntry(file=each.file, line=each.line, reason=each.reason) for each in answers.must_stay_silent_on
    )
    entry = ReviewEntry(name=file.parent.name, min_findings=0, held_out=answers.held_out, silent_on=anchors)
    entry = _with_borrowed_checks(entry, item, AnswerKey, file, warnings)
    has_answers = answers.expected_findings is not None or entry.expect_no_findings is not None
    if not has_answers and (not written or any(key.startswith(("expect", "finding")) for key in written)):
        raise InputError('missing key "expected_findings"', file=file, hint="use [] for a clean case")
    defects = zip(answers.expected_findings or (), written.get("expected_findings", ()), strict=True)
    entry = entry.replace(
        expected=tuple(
            _with_borrowed_checks(each.translate(), raw, _CommitBriefDefect, file, warnings) for each, raw in defects
        )
    )
    try:
        _refuse_unknown_checks(item, AnswerKey)
        entry.check_expectations()
    except InputError as error:
        raise error.within(file) from None
    labels = {key: value for key, value in written.items() if key == "language" or key not in AnswerKey.attributes()}
    return entry, labels | ({"language": answers.language} if answers.language else {})


# Keys of the user's own


def _decode_without_typos(item: object, kind: type[_Theirs], file: str | Path = "") -> _Theirs:
    """Like `decode`, but it refuses a label that is a misspelt key, and lets a defect have checks of other formats."""
    if not isinstance(item, dict):
        return decode(item, kind, file)
    known = schema_for(kind)["properties"]
    raise_all(
        InputError(f'unknown key "{key}"', file=file, hint=f'did you mean "{meant}"?')
        for key, meant in misspelt_keys(item, known)
        if not _is_from_another_format(key)
    )
    own = dict(item)
    for key in known.keys() & {"expected", "expected_findings"}:
        if isinstance(item.get(key), list):
            own[key] = [_without_borrowed_checks(each, known[key]["items"]["properties"]) for each in item[key]]
    return decode(own, kind, file)


def _without_borrowed_checks(defect: object, known: Json) -> object:
    if not isinstance(defect, dict):
        return defect
    checks = _checks_of(DefectEntry)
    return {key: value for key, value in defect.items() if key in known or _our_spelling(key) not in checks}


def _refuse_unknown_checks(item: Json, kind: type[Format]) -> None:
    borrowed = [key for key in item if _our_spelling(key) in _checks_of(ReviewEntry)]
    labels_in(item, [*kind.attributes(), *borrowed])


def _with_borrowed_checks(entry: _Ours, item: Json, kind: type[Format], file: Path, warnings: list[str]) -> _Ours:
    """Adds to `entry`, which translates an `item` of this `kind`, the checks that the item has from other formats."""
    checks = _checks_of(type(entry))
    written = {key: value for key, value in item.items() if value is not None}
    given = {_our_spelling(key) for key in written if key in kind.attributes()}
    others = {key: value for key, value in written.items() if key not in kind.attributes()}
    for key, value in others.items():
        if (check := _our_spelling(key)) not in checks:
            continue
        try:
            if check in given:
                raise InputError(f'"{check}" is given in another spelling too')
            entry = entry.replace(**_decode_check(type(entry), check, value))
            given.add(check)
        except InputError as error:
            warnings.append(f'{file}: "{key}" is only a label, because {error.errors[0].cause}')
    typos = misspelt_keys({key: value for key, value in others.items() if not _our_spelling(key)}, checks)
    warnings += (f'{file}: "{key}" is only a label; did you mean "{meant}"?' for key, meant in typos)
    return entry


def _checks_of(kind: type[Format]) -> list[str]:
    not_checks = {*CaseEntry.attributes(), "context", "prompt", "at", "description", "tags", "expected"}
    return [key for key in kind.attributes() if key not in not_checks]


@cache
def _our_spelling(key: str) -> str:
    """How our format spells this check of a case or of a defect. Empty if it is no check."""
    known = {each.lower(): each for each in (*_checks_of(ReviewEntry), *_checks_of(DefectEntry))} | _OTHER_SPELLINGS
    return known.get(bare_key(key), "")


def _is_from_another_format(key: str) -> bool:
    """Whether what looks like a typo is in truth our spelling of a check, or CommitBrief's."""
    return bool(_our_spelling(key)) and (key == _our_spelling(key) or "_" in key)


def _decode_check(kind: type[Format], key: str, value: object) -> dict[str, Any]:
    """The attribute that this one key sets, with its value."""
    attribute = kind.attributes()[key]
    if kind is ReviewEntry:
        return {attribute: getattr(decode({"name": "-", key: value}, ReviewEntry), attribute)}
    [defect] = decode({"name": "-", "expected": [{key: value}]}, ReviewEntry).expected or ()
    return {attribute: getattr(defect, attribute)}
