"""AACR-Bench's own file of pull requests and their review comments."""

from pathlib import Path
from typing import Any

from riverceval.errors import InputError
from riverceval.loader.suites.checks import review_case
from riverceval.loader.suites.reading import CaseFilter, Suite, read_cases
from riverceval.loader.validation import validated
from riverceval.model.case import Repository, ReviewCase, Source

_READ_KEYS = ("githubPrUrl", "comments")


def read_suite(items: list[Any], text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    def check(item: Any, place: str) -> dict[str, Any]:
        data = validated(item, "aacr-case", path, place)
        if not all(each["note"].strip() or each.get("path", "").strip() for each in data["comments"]):
            raise InputError('a comment has neither "note" nor "path"', file=path, place=place, hint="remove it")
        return {**data, "expected": list(map(_defect, data["comments"]))}

    def build(data: dict[str, Any], source: Source) -> ReviewCase:
        # The folder is known once the repository is fetched.
        refs = Repository(Path(), base=data["source_commit"].strip(), head=data["target_commit"].strip())
        labels = {key: value for key, value in data.items() if key not in (*_READ_KEYS, "expected")}
        checks = {"expected": data["expected"]}
        return review_case(checks, source, None, repository=refs, labels=labels, pull_request=source.name)

    return read_cases(items, text, path, case_filter, name_key="githubPrUrl", check=check, build=build)


def _defect(comment: dict[str, Any]) -> dict[str, Any]:
    defect = {
        "summary": comment["note"],
        "file": comment.get("path", "").strip(),
        "category": comment.get("category", ""),
    }
    is_on_old_lines = comment.get("side", "").strip().lower() == "left"
    if is_on_old_lines or not defect["file"]:
        return defect
    return {**defect, "line": comment.get("from_line"), "endLine": comment.get("to_line")}
