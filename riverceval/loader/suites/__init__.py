"""Opens a review suite of any format, telling them apart by shape."""

from pathlib import Path

from riverceval import limits
from riverceval.core.case import ReviewCase
from riverceval.errors import InputError
from riverceval.loader.documents import parse_json
from riverceval.loader.suites.reading import EVERY_CASE, Suite, Wanted, cases_file
from riverceval.loader.suites.river import read_review_cases
from riverceval.loader.text import read_text


def load_suite(path: Path, wanted: Wanted = EVERY_CASE) -> Suite[ReviewCase]:
    if path.is_dir() and not cases_file(path).exists():
        from riverceval.loader.suites.commitbrief import read_corpus

        return read_corpus(path, wanted)
    path = cases_file(path)
    text = read_text(path, limits.SUITE_BYTES)
    document = parse_json(text, path)
    if isinstance(document, list):
        return read_review_cases(document, text, path, wanted)
    if isinstance(document, dict) and isinstance(document.get("cases"), list):
        from riverceval.loader.suites.miucr import read_miucr_cases

        return read_miucr_cases(document["cases"], text, path, wanted)
    raise InputError("is not a suite", file=path, hint='it should be a JSON array of cases, or {"cases": [...]}')
