"""Opens a review suite. A format is a module here with a `read_suite`, and a row below that knows it by its shape."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec.structs import astuple

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_bytes
from riverceval.loader.suites.files import cases_file, json_files_in, labels_file, read_document
from riverceval.loader.suites.reading import EVERY_CASE, CaseFilter, Suite
from riverceval.model.case import ReviewCase
from riverceval.model.record import Record


class SuiteFormat(Record):
    module: str
    """Imported on use, because some need git, which is slow to load."""
    detect: Callable[[Path, Any], bool]
    """Takes the path, and the JSON in it unless it is a folder."""


def _has_keys(document: Any, *keys: str) -> bool:
    cases = document if isinstance(document, list) else ()
    return any(isinstance(case, dict) and "diffFile" not in case and case.keys() >= set(keys) for case in cases[:10])


def is_a_corpus(folder: Path) -> bool:
    return any(folder.glob("*/input.diff")) or any(folder.glob("*/expected.json"))


def _is_martian(path: Path, document: Any) -> bool:
    if not path.is_dir():
        return _has_keys(document, "url", "comments") or _has_keys(document, "pr_title")
    return not is_a_corpus(path) and any(
        b'"comments"' in read_bytes(file, limits.RUN_BYTES) for file in json_files_in(path)
    )


SUITE_FORMATS = (
    SuiteFormat("aacr", lambda path, document: _has_keys(document, "githubPrUrl")),
    SuiteFormat("martian", _is_martian),
    SuiteFormat("commitbrief", lambda path, document: path.is_dir()),
    SuiteFormat("river", lambda path, document: isinstance(document, list)),
    SuiteFormat("promptfoo", lambda path, document: isinstance(document, dict) and path.stem.startswith("promptfoo")),
    SuiteFormat("miucr", lambda path, document: isinstance(document, dict) and isinstance(document.get("cases"), list)),
)


def labelled(suite: Suite[ReviewCase], case_filter: CaseFilter) -> Suite[ReviewCase]:
    path = labels_file(suite.path)
    if not path.exists():
        return suite
    from riverceval.loader.labels import with_labels  # it needs this package, and few suites have labels

    return with_labels(suite, path, case_filter.prefix)


def load_suite(path: Path, case_filter: CaseFilter = EVERY_CASE) -> Suite[ReviewCase]:
    if cases_file(path).exists():
        path = cases_file(path)
    document, text = (None, "") if path.is_dir() else read_document(path)
    for module, detect in map(astuple, SUITE_FORMATS):
        if detect(path, document):
            suite: Suite[ReviewCase] = import_module(f"{__name__}.{module}").read_suite(
                document, text, path, case_filter
            )
            return labelled(suite, case_filter)
    raise InputError(
        "is not a suite", file=path, hint='it should be a list of cases in YAML or JSON, or {"cases": [...]}'
    )
