"""CommitBrief corpora: a folder for each case."""

from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.changes import load_diff
from riverceval.loader.documents import parse_json
from riverceval.loader.suites.cases import lacks_a_file, refuse_contradictions, review_case
from riverceval.loader.suites.reading import CaseFilter, Suite
from riverceval.loader.suites.spellings import read_with_other_spellings
from riverceval.model.case import ReviewCase, Source
from riverceval.text import nfc, relative

_DEFAULT_TOLERANCE = 3
_FILES = ("input.diff", "expected.json", "mock_response.json")
_READ_KEYS = ("held_out", "expected_findings", "must_stay_silent_on")


def read_commitbrief(document: None, text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    # A folder with only an answer key counts too, so that a misnamed diff is an error and not a lost case.
    folders = sorted(
        (each for each in path.iterdir() if (each / "input.diff").exists() or (each / "expected.json").exists()),
        key=lambda folder: nfc(folder.name),
    )
    if not folders:
        raise InputError(
            "the folder has no cases", file=path, hint="it needs a cases.json, or folders with an input.diff"
        )
    warnings: list[str] = []
    names = [nfc(folder.name) for folder in folders]
    suite: Suite[ReviewCase] = Suite(path, names, [], [], lambda: [each / name for each in folders for name in _FILES])
    for index in sorted(case_filter.choose(names, path)):
        try:
            suite.cases.append(_case(folders[index], index, warnings))
        except InputError as error:
            suite.errors.append(error)
    lack_a_file = any(case.has_unplaced_defects for case in suite.cases)
    if len(suite.cases) < len(folders):
        lack_a_file = any(map(_lacks_a_file, folders))
    return suite.replace(warnings=warnings, some_defects_lack_a_file=lack_a_file)


def _lacks_a_file(folder: Path) -> bool:
    try:
        return lacks_a_file(_answer_key(folder / "expected.json", [])[1])
    except InputError:
        return False


def _answer_key(key_file: Path, warnings: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    written = parse_json(read_text(key_file, limits.SUITE_BYTES), key_file)
    data, checks = read_with_other_spellings(written, "commitbrief-case", "expected_findings", key_file, "", warnings)
    has_answers = checks.keys() & {"expected", "expectNoFindings"}
    if not has_answers and (not data or any(key.startswith(("expect", "finding")) for key in data)):
        raise InputError('missing key "expected_findings"', file=key_file, hint="use [] for a clean case")
    defects = zip(data.get("expected_findings", ()), checks.get("expected", ()), strict=True)
    checks["expected"] = [_with_defaults(defect, as_written) for as_written, defect in defects]
    refuse_contradictions(checks, key_file)
    return data, checks


def _case(folder: Path, index: int, warnings: list[str]) -> ReviewCase:
    key_file = folder / "expected.json"
    data, checks = _answer_key(key_file, warnings)
    return review_case(
        checks,
        Source(relative(key_file), 1, index, relative(folder.parent), nfc(folder.name)),
        load_diff(folder / "input.diff"),
        labels={key: value for key, value in data.items() if key not in _READ_KEYS},
        mock_response=folder / "mock_response.json",
    )


def _with_defaults(defect: dict[str, Any], as_written: dict[str, Any]) -> dict[str, Any]:
    """A `line_tol` of 0 is the default, and a `tolerance` of 0 is 0."""
    is_default = "tolerance" not in defect or as_written.get("line_tol") == 0
    return {**defect, "tolerance": _DEFAULT_TOLERANCE} if is_default else defect
