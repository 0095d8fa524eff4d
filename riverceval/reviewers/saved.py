"""Reviewers whose output is on disk already: `saved:DIR` and `mock`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from riverceval import limits
from riverceval.core.case import ReviewCase
from riverceval.core.reply import Reply
from riverceval.core.request import Request
from riverceval.core.text import nfc, relative
from riverceval.errors import InputError, ReviewerError
from riverceval.loader.text import read_text
from riverceval.reviewers.base import Reviewer


class Saved(Reviewer):
    needs_diff = False

    def __init__(self, name: str, files: Mapping[str, Sequence[Path]], looked_for: str) -> None:
        self.name, self._files, self._looked_for = name, files, looked_for

    def identity(self, request: Request) -> dict[str, str]:
        try:
            return {"the saved output": self.review(request).text}
        except ReviewerError:
            return {}

    def files_read(self) -> Iterable[Path]:
        return (path for paths in self._files.values() for path in paths)

    def review(self, request: Request) -> Reply:
        files = self._files.get(request.name, ())
        if not files:
            raise ReviewerError(f"there is no {self._looked_for.replace('CASE', request.name, 1)}")
        if len(files) > 1:
            raise ReviewerError(f"more than one file could be its output: {', '.join(map(relative, files))}")
        try:
            text = read_text(relative(files[0]), limits.OUTPUT_BYTES, lenient=True)
        except InputError as error:
            raise ReviewerError(error.headline) from None
        return Reply(text=text, folders=(str(request.repository.path) if request.repository else os.getcwd(),))


def from_folder(folder: Path, cases: Sequence[ReviewCase]) -> Saved:
    if not folder.is_dir():
        raise InputError("no such folder", file=folder, hint="saved:DIR reads each case's output from DIR/CASE.*")
    exact, longer = defaultdict(list), defaultdict(list)
    names = {case.name for case in cases}
    for path in sorted(path for path in folder.rglob("*.*") if path.is_file()):
        stem = nfc(path.relative_to(folder).as_posix()).rpartition(".")[0]
        if stem in names:
            exact[stem].append(path)
        else:  # such as CASE.sarif.json
            longer[stem.rpartition(".")[0]].append(path)
    return Saved(f"saved:{relative(folder)}", {**longer, **exact}, f"file CASE.* in {relative(folder)}")


def from_mock_responses(cases: Sequence[ReviewCase]) -> Saved:
    files = {case.name: [case.mock_response] for case in cases if case.mock_response}
    if not files:
        raise InputError("--reviewer mock needs a CommitBrief corpus", hint="for other suites use --reviewer saved:DIR")
    return Saved("mock", files, "CASE/mock_response.json")
