"""Reads suites in our own two formats, of review cases and of planner cases. River Review's have fewer keys."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from riverceval.errors import InputError
from riverceval.files import beside
from riverceval.loader.suites.case_changes import CaseEntry, read_commits
from riverceval.loader.suites.cases import Phase, ReviewEntry
from riverceval.loader.suites.reading import EVERY_CASE, CaseFilter, CaseList, Suite, cases_file, read_document
from riverceval.loader.validation import Text, Texts, decode, read_words
from riverceval.model.case import DEFAULT_CONTEXTS, NO_CHANGE, PlannerCase, ReviewCase, Source
from riverceval.model.record import Json


class PlannerEntry(CaseEntry, kw_only=True):
    """One case of a planner dataset. docs/planner.md explains each key."""

    phase: Phase | None = None
    prompt: Annotated[Text, Meta(description="the user's request")] = ""
    expected_any: Annotated[Texts, Meta(description="the skills that must be selected; [] for none")]
    expected_top1: Annotated[Texts, Meta(description="the skills that may come first")] = ()
    expected_none: Annotated[Texts, Meta(description="the skills that must not be selected")] = ()
    available_contexts: Annotated[Texts, Meta(description="what the reviewer can see, such as diff")] = DEFAULT_CONTEXTS
    available_dependencies: Annotated[Texts, Meta(description="the tools that the reviewer has")] | None = None
    description: Any = None
    tags: Any = None


def read_river(items: list[Any], text: str, path: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    cases, folder = CaseList(items, text, path, case_filter, "name"), os.path.dirname(path)
    entries = cases.check(_review_entry)
    commits = read_commits((entry for index, entry in entries.items() if index in cases.chosen), folder)

    def build(entry: ReviewEntry, source: Source) -> ReviewCase:
        diff, repository = commits.get((entry.repo, entry.commit)) or entry.read_change(folder)
        labels = {"description": entry.description, "tags": entry.tags}
        return entry.to_case(source, diff, repository, {key: each for key, each in labels.items() if each is not None})

    suite = cases.build(entries, build, partial(_diff_file, folder))
    return suite.replace(some_defects_lack_a_file=any(entry.has_unplaced_defects for entry in entries.values()))


def is_dataset(path: Path) -> bool:
    """Whether the file has a key that only planner cases have, even misspelt. `x-company` is the user's own key."""
    items = read_document(path)[0] if path.is_file() else None
    cases = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return any(re.fullmatch(r"(?i)expect\w*[ _-]?(any|top1|none)", key) for case in cases for key in case)


def load_dataset(path: Path, case_filter: CaseFilter = EVERY_CASE) -> Suite[PlannerCase]:
    path = cases_file(path)
    items, text = read_document(path)
    if not isinstance(items, list):
        raise InputError("is not a planner dataset", file=path, hint="it should be a list of cases, in YAML or JSON")
    cases, folder = CaseList(items, text, path, case_filter, "name"), os.path.dirname(path)
    return cases.build(cases.check(_planner_entry), partial(_planner_case, folder), partial(_diff_file, folder))


def _review_entry(item: object) -> ReviewEntry:
    entry = decode(item, ReviewEntry)
    entry.check_change()
    entry.check_expectations()
    return entry


def _planner_entry(item: object) -> PlannerEntry:
    entry = decode(item, PlannerEntry)
    if entry.change_keys() or not entry.prompt:
        try:
            entry.check_change()
        except InputError as error:
            raise InputError(error.cause, hint=f'{error.hint}; or a "prompt"') from None
    if both := set(entry.expected_any).intersection(entry.expected_none):
        raise InputError(f'"{min(both)}" is in both "expectedAny" and "expectedNone"', hint="remove it from one")
    return entry


def _planner_case(folder: str, entry: PlannerEntry, source: Source) -> PlannerCase:
    return PlannerCase(
        name=source.name,
        source=source,
        diff=entry.read_change(folder)[0] if entry.change_keys() else NO_CHANGE,
        phase=entry.phase,
        prompt=entry.prompt.strip(),
        expected_any=read_words(entry.expected_any),
        expected_top1=read_words(entry.expected_top1),
        expected_none=read_words(entry.expected_none),
        contexts=read_words(entry.available_contexts),
        dependencies=None if entry.available_dependencies is None else read_words(entry.available_dependencies),
    )


def _diff_file(folder: str, item: Json) -> list[str]:
    return [beside(folder, str(item["diffFile"]))] if item.get("diffFile") else []
