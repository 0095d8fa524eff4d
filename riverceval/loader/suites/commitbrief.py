"""Reads CommitBrief corpora: a folder for each case, with an input.diff and an expected.json."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.changes import load_diff
from riverceval.loader.documents import parse_json
from riverceval.loader.skills.rules import ALL_SEVERITY_WORDS
from riverceval.loader.suites.cases import KNOWN_DEFECTS, AnchorEntry, DefectEntry, FilePath, NewLine, ReviewEntry
from riverceval.loader.suites.reading import CaseFilter, Suite
from riverceval.loader.suites.spellings import decode_without_typos, with_borrowed_checks
from riverceval.loader.validation import Count, Format, one_of
from riverceval.model.case import ReviewCase, Source
from riverceval.model.record import Json
from riverceval.text import nfc, relative

_DEFAULT_TOLERANCE = 3
_FILES = ("input.diff", "expected.json", "mock_response.json")


class _Defect(Format, rename=None):
    id: str = ""
    file: FilePath | None = None
    line: Annotated[Count, Meta(description="a line of the new file")] = 0
    line_tol: Annotated[Count, Meta(description="how many lines a finding may be off; 0 means 3")] = 0
    category: str = ""
    min_severity: Annotated[str, one_of((*ALL_SEVERITY_WORDS, ""))] = ""
    summary: str = ""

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


class _Anchor(Format):
    file: FilePath
    line: NewLine
    reason: str = ""


class AnswerKey(Format, rename=None):
    """An expected.json."""

    language: str = ""
    held_out: Annotated[bool, Meta(description="true puts the case in the held-out slice")] = False
    expected_findings: Annotated[tuple[_Defect, ...], KNOWN_DEFECTS] | None = None
    must_stay_silent_on: Annotated[tuple[_Anchor, ...], Meta(description="lines that must not be flagged")] = ()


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
    for index in sorted(case_filter.choose(names, path)):
        try:
            cases.append(_read_case(folders[index], index, warnings))
        except InputError as error:
            errors.append(error)
    lack_a_file = any(case.has_unplaced_defects for case in cases)
    if len(cases) < len(folders):
        lack_a_file = any(map(_has_unplaced_defects, folders))
    files = [folder / name for folder in folders for name in _FILES]
    return Suite(path, names, cases, errors, lambda: files, warnings, some_defects_lack_a_file=lack_a_file)


def _read_case(folder: Path, index: int, warnings: list[str]) -> ReviewCase:
    key_file = folder / "expected.json"
    entry, labels = _read_answer_key(key_file, warnings)
    source = Source(file=relative(key_file), position=index, suite=relative(folder.parent), name=nfc(folder.name))
    case = entry.to_case(source, load_diff(folder / "input.diff"), None, labels)
    return case.replace(mock_response=folder / "mock_response.json")


def _has_unplaced_defects(folder: Path) -> bool:
    try:
        return _read_answer_key(folder / "expected.json", [])[0].has_unplaced_defects
    except InputError:
        return False


def _read_answer_key(file: Path, warnings: list[str]) -> tuple[ReviewEntry, Json]:
    """The case in our own format, and its labels."""
    item = parse_json(read_text(file, limits.SUITE_BYTES), file)
    answers = decode_without_typos(item, AnswerKey, file)
    written = {key: value for key, value in item.items() if value is not None or key not in AnswerKey.attributes()}
    anchors = tuple(
        AnchorEntry(file=each.file, line=each.line, reason=each.reason) for each in answers.must_stay_silent_on
    )
    entry = ReviewEntry(name=file.parent.name, min_findings=0, held_out=answers.held_out, silent_on=anchors)
    entry = with_borrowed_checks(entry, item, AnswerKey, file, warnings)
    has_answers = answers.expected_findings is not None or entry.expect_no_findings is not None
    if not has_answers and (not written or any(key.startswith(("expect", "finding")) for key in written)):
        raise InputError('missing key "expected_findings"', file=file, hint="use [] for a clean case")
    defects = zip(answers.expected_findings or (), written.get("expected_findings", ()), strict=True)
    entry = entry.replace(
        expected=tuple(with_borrowed_checks(each.translate(), raw, _Defect, file, warnings) for each, raw in defects)
    )
    try:
        entry.check_expectations()
    except InputError as error:
        raise error.within(file) from None
    labels = {key: value for key, value in written.items() if key == "language" or key not in AnswerKey.attributes()}
    return entry, labels | ({"language": answers.language} if answers.language else {})
