"""Reads the change to review: from a git repository, a diff file or stdin."""

import sys
from pathlib import Path

from riverceval import limits
from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.files import decode, read_stream, read_text
from riverceval.git.clones import fetch_pull_request
from riverceval.git.commits import resolve
from riverceval.git.diffs import diff_of_change, diff_of_index
from riverceval.model.case import Repository, ReviewCase
from riverceval.model.diff import Diff


class EmptyChangeError(InputError):
    """The change was read, and there is nothing in it."""


def diff_of(repository: Repository) -> Diff:
    """The change of a commit or a range, read from git."""
    text = decode(diff_of_change(repository), lenient=True)
    if not text:
        raise EmptyChangeError(
            "the change is empty", hint="check the refs; for a merged branch, give the commit that it began from"
        )
    head = resolve(repository.path, repository.commit or repository.head)
    return parse_diff(text, repository.path).replace(head=head)


def staged_diff(folder: Path) -> Diff:
    text = decode(diff_of_index(folder), lenient=True)
    if not text:
        raise EmptyChangeError("nothing is staged", file=folder, hint="stage the change with `git add`")
    return parse_diff(text, folder)


def load_diff(path: str | Path) -> Diff:
    return parse_diff(read_text(path, limits.DIFF_BYTES, lenient=True), path)


def diff_from(path: Path) -> Diff:
    """The diff in a file, or on stdin for `-`."""
    if str(path) == "-":
        name, text = "stdin", decode(read_stream(sys.stdin.fileno(), "stdin", limits.DIFF_BYTES), lenient=True)
    else:
        name, text = str(path), read_text(path, limits.DIFF_BYTES, lenient=True)
    if not text or text.isspace():
        raise EmptyChangeError(
            "it is empty, so there is no unified diff in it", file=name, hint="check the command that wrote it"
        )
    return parse_diff(text, name)


def with_change(case: ReviewCase) -> ReviewCase:
    """A benchmark's case, with its repository fetched."""
    try:
        repository = fetch_pull_request(case.pull_request, case.repository)
        return case.replace(repository=repository, diff=diff_of(repository))
    except InputError as error:
        hint = error.hint or "a reviewer needs the change; saved output scores without it"
        raise InputError(error.headline, file=case.source.file, place=case.place, hint=hint) from None
