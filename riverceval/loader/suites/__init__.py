"""Opens a review suite in any format, which it knows by the shape of the file or folder."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_bytes
from riverceval.loader.suites.labels import with_labels
from riverceval.loader.suites.reading import (
    EVERY_CASE,
    CaseFilter,
    Document,
    Suite,
    cases_file,
    json_files_in,
    read_document,
)
from riverceval.model.case import ReviewCase

# The module and the function that read each format. A module is imported only when its format is met.
_READERS = {
    "ours": ("cases", "read_review_cases"),
    "miucr": ("corpora", "read_miucr"),
    "commitbrief": ("corpora", "read_commitbrief"),
    "promptfoo": ("promptfoo", "read_promptfoo"),
    "markdown fixtures": ("pages", "read_fixtures"),
    "skill-creator": ("skill_creator", "read_evals"),
    "aacr": ("benchmarks", "read_aacr"),
    "martian": ("benchmarks", "read_martian"),
    "martian folder": ("benchmarks", "read_martian_folder"),
    "martian candidates": ("benchmarks", "read_candidates"),
}
_CASE_KEYS = {"diffFile", "diff", "expected", "expectedAny", "expectNoFindings", "mustInclude", "rubric", "fixture"}


def load_suite(path: Path, case_filter: CaseFilter = EVERY_CASE) -> Suite[ReviewCase]:
    if cases_file(path).exists():
        path = cases_file(path)
    if path.is_dir():
        suite = _reader(_format_of_folder(path))(path, case_filter)
    else:
        document = read_document(path)
        suite = _reader(_format_of_file(document))(document, case_filter)
    return with_labels(suite, case_filter)


def load_fixtures(pages: Sequence[Path], case_filter: CaseFilter) -> Suite[ReviewCase]:
    """A suite with a case for each of these Markdown pages."""
    return with_labels(_reader("markdown fixtures")(pages, case_filter), case_filter)


def load_candidates(path: Path) -> dict[str, dict[str, str]]:
    """For each tool in Martian's candidates.json, its review of each address, as a reviewer would print it."""
    reviews: dict[str, dict[str, str]] = _reader("martian candidates")(path)
    return reviews


def is_a_corpus(folder: Path) -> bool:
    """Whether it has CommitBrief's layout."""
    return any(folder.glob("*/input.diff")) or any(folder.glob("*/expected.json"))


def is_a_suite(path: Path) -> bool:
    """Whether a file of any name holds cases, in any of the formats."""
    if not (path.suffix.lower() in (".json", ".yaml", ".yml") and path.is_file()):
        return False
    try:
        document = read_document(path)
        format_name = _format_of_file(document)
    except InputError:
        return False
    if format_name not in ("ours", "miucr"):
        return True
    # Any list passes for one of these two, so its items must look like cases.
    items = document.content if format_name == "ours" else document.content["cases"]
    return any(isinstance(item, dict) and item.keys() & {"name", "id"} and item.keys() & _CASE_KEYS for item in items)


def _reader(format_name: str) -> Any:
    module, function = _READERS[format_name]
    return getattr(import_module(f"{__name__}.{module}"), function)


def _format_of_folder(folder: Path) -> str:
    contents = (read_bytes(file, limits.RUN_BYTES) for file in json_files_in(folder))
    is_martian = not is_a_corpus(folder) and any(b'"comments"' in content for content in contents)
    return "martian folder" if is_martian else "commitbrief"


def _format_of_file(document: Document) -> str:
    match document.content:
        case list(cases) if _has_keys(cases, "githubPrUrl"):
            return "aacr"
        case list(cases) if _has_keys(cases, "url", "comments") or _has_keys(cases, "pr_title"):
            return "martian"
        case list():
            return "ours"
        case dict() if document.path.stem.startswith("promptfoo"):
            return "promptfoo"
        case {"cases": list()}:
            return "miucr"
        case {"prompts": _, "tests": _} | {"prompts": _, "scenarios": _}:
            return "promptfoo"
        case {"evals": list()} if document.path.suffix.lower() == ".json":
            return "skill-creator"
    hint = 'it should be a list of cases in YAML or JSON, or {"cases": [...]}'
    raise InputError("is not a suite", file=document.path, hint=hint)


def _has_keys(cases: list[Any], *keys: str) -> bool:
    """Whether one of the first cases has them all, and is not one of ours."""
    return any(isinstance(case, dict) and "diffFile" not in case and case.keys() >= set(keys) for case in cases[:10])
