"""Martian's Code Review Bench: its golden comments as a suite, and its candidates.json as saved reviews."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import parse_json
from riverceval.loader.suites.cases import review_case
from riverceval.loader.suites.reading import CaseFilter, Suite, json_files_in, read_cases
from riverceval.loader.validation import validated
from riverceval.model.case import Repository, ReviewCase, Source
from riverceval.text import relative


def read_martian(document: Any, text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    return _read_folder(path, case_filter) if path.is_dir() else _read_file(document, text, path, case_filter)


def load_candidates(path: Path) -> dict[str, dict[str, str]]:
    """For each tool, its review of each address, as a reviewer would print it."""
    document = validated(parse_json(read_text(path, limits.RUN_BYTES), path), "martian-candidates", path)
    reviews: dict[str, dict[str, str]] = {}
    for url, tools in document.items():
        for tool, claims in tools.items():
            findings = [
                {"message": each["text"], "file": each.get("path"), "line": each.get("line")} for each in claims
            ]
            reviews.setdefault(tool, {})[url.strip()] = json.dumps({"findings": findings}, ensure_ascii=False)
    return reviews


def _read_file(items: list[Any], text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    def check(item: Any, place: str) -> dict[str, Any]:
        data = validated(item, "martian-case", path, place)
        expected = [
            {"summary": each["comment"], "severity": each.get("severity", ""), "category": each.get("category", "")}
            for each in data["comments"]
        ]
        return {"expected": expected, "labels": {key: data[key] for key in data if key not in ("url", "comments")}}

    def build(data: dict[str, Any], source: Source) -> ReviewCase:
        return review_case(data, source, None, labels=data["labels"], pull_request=source.name)

    return read_cases(items, text, path, case_filter, name_key="url", check=check, build=build)


def _read_folder(folder: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    files = json_files_in(folder)
    names: list[str] = []
    cases: list[ReviewCase] = []
    errors: list[InputError] = []
    for file in files:
        try:
            text = read_text(file, limits.SUITE_BYTES)
            if not isinstance(items := parse_json(text, file), list):
                raise InputError("is not a file of golden comments", file=file, hint="keep only those in the folder")
            part = _read_file(items, text, file, case_filter.after(len(cases)))
        except InputError as error:
            errors.append(error)
            continue
        for case in part.cases:
            source = case.source.replace(position=len(names) + case.source.position, suite=relative(folder))
            cases.append(case.replace(source=source))
        names += dict.fromkeys(part.names)
        errors += part.errors
    errors += (
        InputError(f'"{name}" is in {count} of its files', file=folder, hint="keep one")
        for name, count in Counter(names).items()
        if name and count > 1
    )
    return Suite(folder, names, cases, errors, lambda: files, some_defects_lack_a_file=True)


_READ_KEYS = ("githubPrUrl", "comments")


def read_aacr(items: list[Any], text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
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
