"""Reads the change to review: from a git repository, a diff file or stdin."""

import sys
from pathlib import Path

from riverceval import limits
from riverceval.diffs.parser import decode_in_pieces, parse_diff, parse_pieces
from riverceval.errors import InputError
from riverceval.files import read_bytes, read_stream, read_text
from riverceval.git.clones import fetch_pull_request
from riverceval.git.commits import resolve
from riverceval.git.diffs import diff_of_change, diff_of_index
from riverceval.model.case import Repository, ReviewCase
from riverceval.model.diff import Diff


class EmptyChangeError(InputError):
    """The change was read, and there is nothing in it."""


def diff_of(repository: Repository) -> Diff:
    pieces = decode_in_pieces(diff_of_change(repository))
    if not any(pieces):
        raise EmptyChangeError(
            "the change is empty", hint="check the refs; for a merged branch, give the commit that it began from"
        )
    head = resolve(repository.path, repository.commit or repository.head)
    return parse_pieces(pieces, repository.path).replace(head=head)


def staged_diff(folder: Path) -> Diff:
    pieces = decode_in_pieces(diff_of_index(folder))
    if not any(pieces):
        raise EmptyChangeError("nothing is staged", file=folder, hint="stage the change with `git add`")
    return parse_pieces(pieces, folder)


def load_diff(path: str | Path) -> Diff:
    return parse_diff(read_text(path, limits.DIFF_BYTES, lenient=True), path)


def diff_from(path: Path) -> Diff:
    """The diff in a file, or on stdin for `-`."""
    if str(path) == "-":
        name, content = "stdin", read_stream(sys.stdin.fileno(), "stdin", limits.DIFF_BYTES)
    else:
        name, content = str(path), read_bytes(path, limits.DIFF_BYTES)
    pieces = decode_in_pieces(content)
    del content  # it may be as big as all that is kept
    if not pieces[0] or pieces[0].isspace():
        raise EmptyChangeError(
            "it is empty, so there is no unified diff in it", file=name, hint="check the command that wrote it"
        )
    return parse_pieces(pieces, name)


def with_change(case: ReviewCase) -> ReviewCase:
    """A benchmark's case, with its repository fetched."""
    try:
        repository = fetch_pull_request(case.pull_request, case.repository)
        return case.replace(repository=repository, diff=diff_of(repository))
    except InputError as error:
        hint = error.hint or "a reviewer needs the change; saved output scores without it"
        raise InputError(error.headline, file=case.source.file, place=case.place, hint=hint) from None
