"""Opens a review suite in any format, which it knows by the shape of the file or folder."""

from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_bytes
from riverceval.loader.suites.benchmarks import read_aacr, read_martian, read_martian_folder
from riverceval.loader.suites.cases import read_river
from riverceval.loader.suites.corpora import read_commitbrief, read_miucr
from riverceval.loader.suites.labels import with_labels
from riverceval.loader.suites.promptfoo import read_promptfoo
from riverceval.loader.suites.reading import (
    EVERY_CASE,
    CaseFilter,
    Suite,
    cases_file,
    json_files_in,
    read_document,
)
from riverceval.model.case import ReviewCase


def load_suite(path: Path, case_filter: CaseFilter = EVERY_CASE) -> Suite[ReviewCase]:
    if cases_file(path).exists():
        path = cases_file(path)
    read = _read_folder if path.is_dir() else _read_file
    return with_labels(read(path, case_filter), case_filter)


def is_a_corpus(folder: Path) -> bool:
    """Whether it has CommitBrief's layout."""
    return any(folder.glob("*/input.diff")) or any(folder.glob("*/expected.json"))


def _read_folder(folder: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    contents = (read_bytes(file, limits.RUN_BYTES) for file in json_files_in(folder))
    if not is_a_corpus(folder) and any(b'"comments"' in content for content in contents):
        return read_martian_folder(folder, case_filter)
    return read_commitbrief(folder, case_filter)


def _read_file(path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    document, text = read_document(path)
    match document:
        case list() if _has_keys(document, "githubPrUrl"):
            return read_aacr(document, text, path, case_filter)
        case list() if _has_keys(document, "url", "comments") or _has_keys(document, "pr_title"):
            return read_martian(document, text, path, case_filter)
        case list():
            return read_river(document, text, path, case_filter)
        case dict() if path.stem.startswith("promptfoo"):
            return read_promptfoo(document, text, path, case_filter)
        case {"cases": list()}:
            return read_miucr(document["cases"], text, path, case_filter)
    hint = 'it should be a list of cases in YAML or JSON, or {"cases": [...]}'
    raise InputError("is not a suite", file=path, hint=hint)


def _has_keys(cases: list[Any], *keys: str) -> bool:
    """Whether one of the first cases has them all, and is not River's."""
    return any(isinstance(case, dict) and "diffFile" not in case and case.keys() >= set(keys) for case in cases[:10])
