"""CommitBrief corpora: a folder for each case."""

from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.core.case import Expected, ReviewCase, Source
from riverceval.core.finding import severity_of
from riverceval.core.text import clean_path, nfc, relative
from riverceval.errors import InputError
from riverceval.loader.diffs import load_diff
from riverceval.loader.documents import parse_json
from riverceval.loader.suites.reading import CaseFilter, Suite
from riverceval.loader.suites.river import read_anchor
from riverceval.loader.text import read_text
from riverceval.loader.validation import refuse_misspelt_keys, schema_of, validated

_DEFAULT_TOLERANCE = 3
_FILES = ("input.diff", "expected.json", "mock_response.json")
_READ_KEYS = ("held_out", "expected_findings", "must_stay_silent_on")


def read_suite(document: None, text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    # A folder with only an answer key counts too, so that a misnamed diff is an error and not a lost case.
    folders = sorted(
        (each for each in path.iterdir() if (each / "input.diff").exists() or (each / "expected.json").exists()),
        key=lambda folder: nfc(folder.name),
    )
    if not folders:
        raise InputError(
            "the folder has no cases", file=path, hint="it needs a cases.json, or folders with an input.diff"
        )
    names = [nfc(folder.name) for folder in folders]
    suite: Suite[ReviewCase] = Suite(path, names, [], [], lambda: [each / name for each in folders for name in _FILES])
    for index in sorted(case_filter.choose(names, path)):
        try:
            suite.cases.append(_case(folders[index], index))
        except InputError as error:
            suite.errors.append(error)
    return suite


def _case(folder: Path, index: int) -> ReviewCase:
    key_file = folder / "expected.json"
    data = parse_json(read_text(key_file, limits.SUITE_BYTES), key_file)
    if isinstance(data, dict):
        refuse_misspelt_keys(data, schema_of("commitbrief-case"), key_file, "")
        if "expected_findings" not in data and (not data or any(key.startswith(("expect", "finding")) for key in data)):
            raise InputError('missing key "expected_findings"', file=key_file, hint="use [] for a clean case")
    data = validated(data, "commitbrief-case", key_file)
    return ReviewCase(
        name=nfc(folder.name),
        source=Source(relative(key_file), 1, index, relative(folder.parent), nfc(folder.name)),
        diff=load_diff(folder / "input.diff"),
        expected=tuple(map(_expected, data.get("expected_findings", ()))),
        silent_on=tuple(map(read_anchor, data.get("must_stay_silent_on", ()))),
        held_out=data.get("held_out", False),
        labels={key: value for key, value in data.items() if key not in _READ_KEYS},
        mock_response=folder / "mock_response.json",
    )


def _expected(data: dict[str, Any]) -> Expected:
    line = int(data.get("line", 0)) or None
    return Expected(
        file=clean_path(data["file"]),
        id=data.get("id", ""),
        line=line,
        end_line=line,
        tolerance=int(data.get("line_tol", 0)) or _DEFAULT_TOLERANCE,
        min_severity=severity_of(data.get("min_severity", "")),
        category=data.get("category", "").strip(),
        summary=data.get("summary", ""),
    )
