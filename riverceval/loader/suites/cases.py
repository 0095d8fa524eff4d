"""Reads our own two formats, of review cases and of planner cases. River Review's have fewer keys.

Most other formats are translated to a `ReviewEntry`, and become cases here.
"""

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from msgspec import UNSET, Meta

from riverceval.errors import InputError, raise_all
from riverceval.files import beside
from riverceval.loader.changes import CaseEntry, change_reader
from riverceval.loader.documents import objects_in
from riverceval.loader.skills.rules import ALL_SEVERITY_WORDS, fault_in_pattern
from riverceval.loader.suites.reading import (
    EVERY_CASE,
    CaseFilter,
    CaseList,
    Document,
    Suite,
    cases_file,
    read_document,
)
from riverceval.loader.validation import Count, Format, LineNumber, Text, Texts, decode, one_of, read_words
from riverceval.model.case import (
    DEFAULT_CONTEXTS,
    DEFAULT_PHASE,
    NO_CHANGE,
    Anchor,
    Expected,
    PlannerCase,
    Repository,
    ReviewCase,
    Source,
)
from riverceval.model.diff import Diff
from riverceval.model.finding import CONFIDENCES, SEVERITY_WORDS, line_range, severity_of
from riverceval.model.record import Json
from riverceval.model.skill import PHASES
from riverceval.text import clean_path, suggest_or_list

Phase = Annotated[str, one_of(PHASES), Meta(description="upstream, midstream or downstream")]
FilePath = Annotated[Text, Meta(description="the file's path in the repository")]
NewLine = Annotated[LineNumber, Meta(description="a line of the new file, from 1")]
KNOWN_DEFECTS = Meta(description="the known defects; [] for a clean change")
_Quote = Annotated[Text, Meta(description="text that exactly one added line has")]
_Basis = Annotated[str, one_of(("trailer", "revert", "blame", "neighbour"))]
_HeldOut = Annotated[bool, Meta(description="true puts the case in the held-out slice")]
_Place = TypeVar("_Place", "DefectEntry", "AnchorEntry")


class DefectEntry(Format, forbid_unknown_fields=True):
    """An item of `expected`."""

    file: FilePath | None = None
    at: _Quote | None = None
    id: str = ""
    line: NewLine | None = None
    end_line: Annotated[LineNumber, Meta(description="the last line")] | None = None
    tolerance: Annotated[Count, Meta(description="how many lines a finding may be off")] = 0
    min_severity: Annotated[str, one_of(ALL_SEVERITY_WORDS)] = ""
    category: str = ""
    must_include: Annotated[Texts, Meta(description="phrases that this finding must have")] = ()
    skill: Annotated[Text, Meta(description="the skill that should find it")] = ""
    summary: Annotated[str, Meta(description="the defect in words")] = ""
    basis: Annotated[_Basis, Meta(description="how the fix was traced to this commit")] = ""
    fixed_by: Annotated[Text, Meta(description="the commit that fixed it")] = ""
    description: Any = None
    tags: Any = None

    def to_expected(self, severity: str = "") -> Expected:
        """`severity` is how another format rates the defect. It is shown, and never checked."""
        line, end_line = line_range(self.line, self.end_line)
        return Expected(
            file=clean_path(self.file or "") or None,
            id=self.id or None,
            line=line,
            end_line=end_line,
            tolerance=self.tolerance,
            min_severity=severity_of(self.min_severity),
            category=self.category.strip() or None,
            must_include=self.must_include,
            skill=self.skill.strip() or None,
            summary=str(self.summary or self.description or "").strip() or None,
            severity=severity or None,
            fixed_by=self.fixed_by.strip() or UNSET,
        )


class AnchorEntry(Format, forbid_unknown_fields=True):
    """An item of `silentOn`."""

    file: FilePath | None = None
    at: _Quote | None = None
    line: NewLine | None = None
    reason: str = ""
    description: Any = None
    tags: Any = None

    def to_anchor(self) -> Anchor:
        return Anchor(file=clean_path(self.file or ""), line=self.line or 0, reason=self.reason)


class ReviewEntry(CaseEntry):
    """One case of a review suite. docs/cases.md explains each key."""

    context: Annotated[str, Meta(description="text that a reviewer gets beside the change, such as a plan")] = ""
    prompt: Annotated[str, Meta(description="the user's request")] = ""
    phase: Phase = ""
    plan_skills: Annotated[Texts, Meta(description="the ids of the skills to apply")] | None = None
    must_include: Annotated[Texts, Meta(description="phrases that the findings must have")] = ()
    must_not_include: Annotated[Texts, Meta(description="phrases that the findings must not have")] = ()
    must_include_any: Annotated[
        Texts, Meta(min_length=1, description="phrases, one of which the findings must have")
    ] = ()
    must_match: Annotated[Texts, Meta(description="patterns that the findings must match")] = ()
    expect_no_findings: Annotated[bool, Meta(description="true makes this a guard case")] | None = None
    min_findings: Annotated[Count, Meta(description="the fewest findings that pass")] | None = None
    max_findings: Annotated[Count, Meta(description="the most findings that pass")] | None = None
    expected: Annotated[tuple[DefectEntry, ...], KNOWN_DEFECTS] | None = None
    silent_on: Annotated[tuple[AnchorEntry, ...], Meta(description="lines that must not be flagged")] = ()
    rubric: Annotated[Texts, Meta(min_length=1, description="sentences that must be true of the review")] = ()
    partial: Annotated[bool, Meta(description="true when the change may hold defects besides the expected ones")] = (
        False
    )
    held_out: _HeldOut = False
    known_failure: Annotated[Text, Meta(description="why the case fails for now")] = ""
    format_check: Annotated[bool, Meta(description="whether each finding needs its five labels")] | None = None
    description: Any = None
    tags: Any = None

    def has_unplaced_defects(self) -> bool:
        return self.expected is not None and not all(defect.file or defect.at for defect in self.expected)

    def bounds(self) -> tuple[int, int | None]:
        """The fewest and the most findings that pass."""
        most = 0 if self.expect_no_findings else self.max_findings
        if self.min_findings is not None:
            return self.min_findings, most
        return 0 if most == 0 or self.expected is not None or self.rubric else 1, most

    def check_expectations(self) -> None:
        """Refuse what makes the case impossible to pass, or a check impossible to fail."""
        if errors := [*_incomplete_checks(self), *_contradictions(self)]:
            raise_all(errors)

    def to_case(
        self, source: Source, diff: Diff | None, repository: Repository | None, labels: Mapping[str, object]
    ) -> ReviewCase:
        least, most = self.bounds()
        defects: tuple[Expected, ...] | None = () if self.partial else None
        if self.expected is not None:
            defects = tuple(located(each, diff or NO_CHANGE).to_expected() for each in self.expected)
            if repository and any(defect.fixed_by for defect in self.expected):
                repository = repository.replace(holds_the_fix=True)
        return ReviewCase(
            name=source.name,
            source=source,
            diff=diff,
            repository=repository,
            context=self.context.strip(),
            prompt=self.prompt.strip(),
            phase=self.phase or DEFAULT_PHASE,
            names_its_phase=bool(self.phase),
            plan_skills=None if self.plan_skills is None else tuple(map(str.strip, self.plan_skills)),
            must_include=self.must_include,
            must_not_include=self.must_not_include,
            must_include_any=self.must_include_any,
            must_match=tuple(pattern.rstrip("\n") for pattern in self.must_match),
            min_findings=least,
            max_findings=most,
            expected=defects,
            silent_on=tuple(located(each, diff or NO_CHANGE).to_anchor() for each in self.silent_on),
            rubric=self.rubric,
            partial=self.partial,
            held_out=self.held_out,
            known_failure=self.known_failure.strip(),
            format_check=self.format_check,
            labels=labels,
        )


def _incomplete_checks(entry: ReviewEntry) -> Iterator[InputError]:
    for number, defect in enumerate(entry.expected or (), 1):
        if defect.file or defect.at:
            continue
        if not defect.summary.strip():
            hint = 'give it a "file" or an "at", a "summary", or both'
            yield InputError(f'missing key "file" in expected finding {number}', hint=hint)
        elif defect.line:
            hint = "add the file, or remove the line"
            yield InputError(f'expected finding {number} has a line but no "file"', hint=hint)
    for number, anchor in enumerate(entry.silent_on, 1):
        if not anchor.at and not (anchor.file and anchor.line):
            cause = f'missing key "{"line" if anchor.file else "file"}" in "silentOn", item {number}'
            yield InputError(cause, hint='give it "file" and "line", or "at"')
    for pattern in entry.must_match:
        if fault := fault_in_pattern(pattern):
            yield InputError(f'"mustMatch" {fault[0]}', hint=fault[1])


def _contradictions(entry: ReviewEntry) -> Iterator[InputError]:
    least, most = entry.bounds()
    if most is not None:
        findings_needed = {
            "minFindings": least,
            "mustInclude": bool(entry.must_include),
            "mustIncludeAny": bool(entry.must_include_any),
            "mustMatch": bool(entry.must_match),
            "expected": len(entry.expected or ()),
        }
        for key, needed in findings_needed.items():
            if needed > most:
                cap = '"expectNoFindings"' if entry.expect_no_findings else f'"maxFindings": {most}'
                yield InputError(f'"{key}" contradicts {cap}', hint="no review could pass; change one of them")
    if entry.expected is not None and not entry.partial and least > len(entry.expected):
        hint = "a finding beyond the expected ones is a false positive"
        yield InputError('"minFindings" contradicts "expected"', hint=hint)
    for phrase in entry.must_not_include:
        if phrase in entry.must_include:
            yield InputError(f'"{phrase}" is in both "mustInclude" and "mustNotInclude"', hint="remove it from one")
        label, _, word = (part.strip().lower() for part in phrase.partition(":"))
        levels = {"severity": tuple(SEVERITY_WORDS), "confidence": CONFIDENCES}.get(label)
        if levels and word.isalnum() and word not in levels:
            yield InputError(f'"mustNotInclude" has the unknown {label} "{word}"', hint=suggest_or_list(word, levels))


def located(item: _Place, diff: Diff) -> _Place:
    """The item with its `at` turned into a file and a line."""
    if not item.at:
        return item
    if item.line:
        raise InputError(f'"at": "{item.at.strip()}" has a "line" too', hint="keep one of the two")
    file, line = _find_added_line(item.at.strip(), clean_path(item.file or ""), diff)
    if isinstance(item, DefectEntry) and item.end_line and item.end_line < line:
        cause = f'"endLine" is {item.end_line}, but "at" is on line {line}'
        raise InputError(cause, hint="give the number of the last line in the new file")
    return item.replace(file=file, line=line)


def _find_added_line(text: str, path: str, diff: Diff) -> tuple[str, int]:
    """The file and number of the only added line that has the text. An empty `path` searches every file."""
    files = [file for file in diff.files if path in ("", file.path)]
    if not files:
        raise InputError(f'the change has no file "{path}"', hint=suggest_or_list(path, diff.paths))
    if "\n" in text:
        raise InputError('"at" has several lines', hint='quote the first, and give "endLine" or "tolerance"')
    places = [(file.path, number) for file in files for number, line in file.added() if text in line]
    if not places:
        hint = 'copy a part of one added line, or give "file" and "line"'
        raise InputError(f'"at": no added line has "{text}"', hint=hint)
    if len(places) > 1:
        shown = ", ".join(f"{file}:{number}" for file, number in places[:5])
        cause = f'"at": {len(places):,} added lines have "{text}" ({shown})'
        raise InputError(cause, hint='quote more of the line, or give "file" and "line"')
    return places[0]


class PlannerEntry(CaseEntry, kw_only=True):
    """One case of a planner dataset. docs/planner.md explains each key."""

    phase: Phase | None = None
    prompt: Annotated[Text, Meta(description="the user's request")] = ""
    expected_any: Annotated[Texts, Meta(description="the skills that must be selected; [] for none")]
    expected_top1: Annotated[Texts, Meta(description="the skills that may come first")] = ()
    expected_none: Annotated[Texts, Meta(description="the skills that must not be selected")] = ()
    available_contexts: Annotated[Texts, Meta(description="what the reviewer can see, such as diff")] = DEFAULT_CONTEXTS
    available_dependencies: Annotated[Texts, Meta(description="the tools that the reviewer has")] | None = None
    held_out: _HeldOut = False
    description: Any = None
    tags: Any = None


def read_review_cases(document: Document, case_filter: CaseFilter) -> Suite[ReviewCase]:
    cases, folder = CaseList(document, case_filter, "name", _review_entry), os.path.dirname(document.path)
    change_of = change_reader(cases.chosen.values(), folder)

    def build(entry: ReviewEntry, source: Source) -> ReviewCase:
        diff, repository = change_of(entry)
        labels = {"description": entry.description, "tags": entry.tags}
        return entry.to_case(source, diff, repository, {key: each for key, each in labels.items() if each is not None})

    suite = cases.build(build, partial(_diff_file, folder), ReviewEntry.has_unplaced_defects)
    if not any(case.fix_refs for case in suite.cases):
        return suite
    from riverceval.loader.repositories import with_fixes, with_links

    return suite.replace(cases=with_links(with_fixes(suite.cases)))


def is_dataset(path: Path) -> bool:
    """Whether the file has a key that only planner cases have, even misspelt. `x-company` is the user's own key."""
    cases = objects_in(read_document(path).content) if path.is_file() else []
    return any(re.fullmatch(r"(?i)expect\w*[ _-]?(any|top1|none)", key) for case in cases for key in case)


def load_dataset(path: Path, case_filter: CaseFilter = EVERY_CASE) -> Suite[PlannerCase]:
    path = cases_file(path)
    document = read_document(path)
    if not isinstance(document.content, list):
        raise InputError("is not a planner dataset", file=path, hint="it should be a list of cases, in YAML or JSON")
    cases, folder = CaseList(document, case_filter, "name", _planner_entry), os.path.dirname(path)
    return cases.build(partial(_planner_case, folder), partial(_diff_file, folder))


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
        held_out=entry.held_out,
    )


def _diff_file(folder: str, item: Json) -> list[str]:
    return [beside(folder, str(item["diffFile"]))] if item.get("diffFile") else []
