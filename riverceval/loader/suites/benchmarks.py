"""Reads two public benchmarks as they are published: Martian's Code Review Bench, and AACR-Bench."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, field

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import parse_json
from riverceval.loader.suites.cases import DefectEntry
from riverceval.loader.suites.reading import (
    CaseFilter,
    CaseList,
    Document,
    Suite,
    json_files_in,
    labels_in,
    read_document,
)
from riverceval.loader.validation import Count, Format, Text, decode
from riverceval.model.case import Expected, Repository, ReviewCase, Source
from riverceval.model.record import Json
from riverceval.text import relative

_Address = Annotated[Text, Meta(description="the pull request's address")]
_CANDIDATES_SHAPE = Meta(description='it should be {URL: {TOOL: [{"text": …}]}}')


class _GoldenComment(Format, forbid_unknown_fields=True):
    comment: Annotated[Text, Meta(description="the defect in words")]
    severity: str = ""
    category: str = ""

    def to_expected(self) -> Expected:
        return DefectEntry(summary=self.comment, category=self.category).to_expected(self.severity)


class MartianEntry(Format):
    """One pull request of Martian's golden comments."""

    url: _Address
    comments: Annotated[tuple[_GoldenComment, ...], Meta(description="the known defects")]


class _Candidate(Format):
    text: Annotated[str, Meta(description="what the tool said")]
    path: Any = None
    line: Any = None


_CandidatesByTool = Annotated[dict[str, Annotated[list[_Candidate], _CANDIDATES_SHAPE]], _CANDIDATES_SHAPE]
MartianCandidates = Annotated[dict[str, _CandidatesByTool], Meta(min_length=1)]
"""Martian's candidates.json: what each tool said on each pull request."""


class _AacrComment(Format, forbid_unknown_fields=True, rename=None):
    note: Annotated[str, Meta(description="the defect in words")]
    path: str = ""
    side: str = ""
    from_line: Count = 0
    to_line: Count = 0
    category: str = ""
    context: Any = None
    is_ai_comment: Any = None
    source_model: Any = None

    def to_expected(self) -> Expected:
        defect = DefectEntry(file=self.path.strip(), summary=self.note, category=self.category)
        is_on_old_lines = self.side.strip().lower() == "left"
        if defect.file and not is_on_old_lines:
            defect = defect.replace(line=self.from_line, end_line=self.to_line)
        return defect.to_expected()


class AacrEntry(Format, rename=None):
    """One pull request of AACR-Bench."""

    url: _Address = field(name="githubPrUrl")
    source_commit: Annotated[Text, Meta(description="the commit that the change starts from")]
    target_commit: Annotated[Text, Meta(description="the commit that it leads to")]
    comments: Annotated[tuple[_AacrComment, ...], Meta(description="the known defects")]


def read_martian(document: Document, case_filter: CaseFilter) -> Suite[ReviewCase]:
    def build(entry: MartianEntry, source: Source) -> ReviewCase:
        return _case(source, entry.comments, labels_in(document.content[source.position], ("url", "comments")))

    cases = CaseList(document, case_filter, "url", lambda item: decode(item, MartianEntry))
    return cases.build(build, lacks_a_file=lambda entry: bool(entry.comments))


def read_martian_folder(folder: Path, case_filter: CaseFilter) -> Suite[ReviewCase]:
    files = json_files_in(folder)
    whole: Suite[ReviewCase] = Suite(folder, [], [], [], lambda: files, some_defects_lack_a_file=True)
    for file in files:
        try:
            document = read_document(file)
            if not isinstance(document.content, list):
                raise InputError("is not a file of golden comments", file=file, hint="keep only those in the folder")
            part = read_martian(document, case_filter.after([whole]))
        except InputError as error:
            whole.errors.append(error)
            continue
        for case in part.cases:
            source = case.source.replace(position=len(whole.names) + case.source.position, suite=relative(folder))
            whole.cases.append(case.replace(source=source))
        whole.names.extend(dict.fromkeys(part.names))
        whole.errors.extend(part.errors)
    for name, count in Counter(whole.names).items():
        if name and count > 1:
            whole.errors.append(InputError(f'"{name}" is in {count} of its files', file=folder, hint="keep one"))
    return whole


def read_candidates(path: Path) -> dict[str, dict[str, str]]:
    reviews: dict[str, dict[str, str]] = {}
    for url, tools in decode(parse_json(read_text(path, limits.RUN_BYTES), path), MartianCandidates, path).items():
        for tool, candidates in tools.items():
            findings = [{"message": each.text, "file": each.path, "line": each.line} for each in candidates]
            reviews.setdefault(tool, {})[url.strip()] = json.dumps({"findings": findings}, ensure_ascii=False)
    return reviews


def read_aacr(document: Document, case_filter: CaseFilter) -> Suite[ReviewCase]:
    def build(entry: AacrEntry, source: Source) -> ReviewCase:
        labels = labels_in(document.content[source.position], ("githubPrUrl", "comments", "expected"))
        labels.update(source_commit=entry.source_commit, target_commit=entry.target_commit)
        # The folder is known once the repository is fetched.
        refs = Repository(path=Path(), base=entry.source_commit.strip(), head=entry.target_commit.strip())
        return _case(source, entry.comments, labels).replace(repository=refs)

    cases = CaseList(document, case_filter, "githubPrUrl", _aacr_entry)
    return cases.build(build, lacks_a_file=lambda entry: not all(each.path.strip() for each in entry.comments))


def _aacr_entry(item: object) -> AacrEntry:
    entry = decode(item, AacrEntry)
    if not all(comment.note.strip() or comment.path.strip() for comment in entry.comments):
        raise InputError('a comment has neither "note" nor "path"', hint="remove it")
    return entry


def _case(source: Source, comments: Sequence[_GoldenComment | _AacrComment], labels: Json) -> ReviewCase:
    """It is named by its address, from which the change is fetched when a reviewer needs it."""
    expected = tuple(comment.to_expected() for comment in comments)
    return ReviewCase(source.name, source, diff=None, expected=expected, labels=labels, pull_request=source.name)
