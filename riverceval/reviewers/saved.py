"""Reviewers whose output exists already: `saved:DIR`, `saved:FILE` and `mock`."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from riverceval import limits
from riverceval.calls.responders import Kind, LocalInputs
from riverceval.errors import InputError, ReviewerError
from riverceval.files import read_text
from riverceval.loader.suites import load_candidates
from riverceval.model.case import ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.reply import Reply
from riverceval.model.run import ReviewerSetup
from riverceval.model.skill import Catalogue
from riverceval.reviewers.base import Request, Reviewer
from riverceval.text import nfc, plural, relative

_NOT_IN_FILE_NAMES = re.compile(r'[/\\:*?"<>|]')


class _Stored(Reviewer):
    kind = Kind.SAVED
    shared_names: Collection[str] = ()
    """Those that cases of several suites have."""

    def refuse_shared_name(self, request: Request) -> None:
        if request.name in self.shared_names:
            cause = f'several suites have a case "{request.name}", and one saved output cannot stand for them all'
            raise ReviewerError(cause, hint="rename one, or run each suite by itself with its own output")

    def identity(self, request: Request) -> dict[str, str]:
        try:
            return super().identity(request) | {"the saved output": self.ask(request).text}
        except ReviewerError:
            return super().identity(request)


class Saved(_Stored):
    """A file for each case, by its name. A mock reply goes by its diff's path, because two corpora may share a name."""

    def __init__(
        self, name: str, files: Mapping[str, Sequence[str]], folder: str, shared_names: Collection[str] = ()
    ) -> None:
        self.name, self._files, self._folder, self.shared_names = name, files, folder, shared_names
        self._here = os.getcwd()
        self.inputs = LocalInputs(path for paths in files.values() for path in paths)

    def ask(self, request: Request) -> Reply:
        self.refuse_shared_name(request)
        files = self._files.get(request.diff.origin if request.diff else "") or self._files.get(request.name, ())
        if not files:
            raise ReviewerError(f"there is no file {file_name_of(request.name)}.* in {self._folder}")
        if len(files) > 1:
            raise ReviewerError(f"more than one file could be its output: {', '.join(files)}")
        try:
            text = read_text(files[0], limits.OUTPUT_BYTES, lenient=True)
        except InputError as error:
            raise ReviewerError(error.headline) from None
        return Reply(text, folders=(str(request.repository.path.absolute()) if request.repository else self._here,))


class Published(_Stored):
    """One tool of a file that has many tools' reviews."""

    def __init__(
        self, name: str, reviews: Mapping[str, str], file: Path, warnings: Sequence[str], shared_names: Collection[str]
    ) -> None:
        self.name, self._reviews, self.warnings, self.shared_names = name, reviews, warnings, shared_names
        self.inputs = LocalInputs([file])

    def ask(self, request: Request) -> Reply:
        self.refuse_shared_name(request)
        if request.name not in self._reviews:
            raise ReviewerError("the file has no review of it", hint="add one, with [] if it found nothing")
        return Reply(text=self._reviews[request.name])

    def setup(self, catalogue: Catalogue) -> ReviewerSetup:
        """Its name alone would not tell a report that the output is saved, and that its time means nothing."""
        return super().setup(catalogue).replace(reviewer=f"saved:{self.name}")


class AlreadyPosted(_Stored):
    """Stands in for the reviewers of a pull request whose head was reviewed before."""

    name = "earlier"

    def __init__(self, findings: tuple[Finding, ...]) -> None:
        self._findings = findings

    def ask(self, request: Request) -> Reply:
        return Reply(findings=self._findings)


def file_name_of(case: str) -> str:
    """A name that no file can have, such as an address, loses its scheme and gets `_` for each run of other signs."""
    return _plain(case) if _NOT_IN_FILE_NAMES.search(case) else case


def from_folder(folder: Path, names: Collection[str]) -> Saved:
    if not folder.is_dir():
        raise InputError("no such folder", file=folder, hint="saved:DIR reads each case's output from DIR/CASE.*")
    exact, longer, respelt = defaultdict(list), defaultdict(list), defaultdict(list)
    impossible = [name for name in names if file_name_of(name) != name]
    uses = Counter(map(_loosely, names if impossible else ()))
    by_loose_name = {_loosely(name): name for name in impossible if uses[_loosely(name)] == 1}
    shown = relative(folder)
    for inside in sorted(_files_under(str(folder)), key=lambda path: path.split("/")):
        path, stem = inside if shown == "." else f"{shown}/{inside}", nfc(inside).rpartition(".")[0]
        shorter = stem.rpartition(".")[0]  # as in CASE.sarif.json
        if stem in names:
            exact[stem].append(path)
        elif shorter in names:
            longer[shorter].append(path)
        elif by_loose_name and (name := by_loose_name.get(_loosely(stem)) or by_loose_name.get(_loosely(shorter))):
            respelt[name].append(path)
    return Saved(f"saved:{shown}", {**respelt, **longer, **exact}, shown, _shared(names))


def from_file(file: Path, cases: Sequence[ReviewCase], names: Collection[str]) -> list[Published]:
    tools = {tool: reviews for tool, reviews in load_candidates(file).items() if not reviews.keys().isdisjoint(names)}
    if not tools:
        hint = "saved:FILE reads {URL: {TOOL: [...]}}, with each case's name as a URL; for other output use saved:DIR"
        raise InputError("has a review of none of the cases", file=file, hint=hint)
    # A review that is lacking has missed the known defects. It never passes for a clean one.
    missed = {case.source.name: "NO_ISSUES" for case in cases if case.expected or case.min_findings}
    absent = Counter(tool for tool, reviews in tools.items() for name in missed if name not in reviews)
    by_tool = ", ".join(f"{tool} {count:,}" for tool, count in absent.most_common())
    note = f"{relative(file)} lacks {plural(absent.total(), 'review')}, each taken as saying nothing: {by_tool}"
    warnings, shared = [note] if absent else [], _shared(names)
    return [Published(tool, {**missed, **reviews}, file, warnings, shared) for tool, reviews in tools.items()]


def from_mock_responses(cases: Sequence[ReviewCase]) -> Saved:
    files = {case.diff.origin: [relative(case.mock_response)] for case in cases if case.mock_response and case.diff}
    if not files:
        raise InputError("--reviewer mock needs a CommitBrief corpus", hint="for other suites use --reviewer saved:DIR")
    return Saved("mock", files, "a corpus")


def _shared(names: Collection[str]) -> set[str]:
    return {name for name, uses in Counter(names).items() if uses > 1}


def _files_under(folder: str) -> Iterator[str]:
    """Those with a dot in their name. pathlib's search takes longer than reading them."""
    with suppress(PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from (f"{entry.name}/{path}" for path in _files_under(entry.path))
            elif "." in entry.name and (os.path.isfile(entry) if entry.is_symlink() else entry.is_file()):
                yield entry.name


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", re.sub(r"^\w+://", "", name)).strip("_.")


def _loosely(name: str) -> str:
    """The same for the usual ways of turning an address into a file name."""
    return re.sub(r"[\W_]+", "_", unquote(name)).strip("_").removeprefix("https_").removeprefix("http_")
