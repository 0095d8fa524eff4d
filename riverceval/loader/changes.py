"""Reads a change out of a git repository."""

from pathlib import Path

from riverceval import git
from riverceval.core.case import Repository
from riverceval.core.diff import Diff
from riverceval.errors import InputError
from riverceval.loader.diffs import parse_diff
from riverceval.loader.text import decode


def diff_of(repository: Repository) -> Diff:
    output = git.diff(repository)
    if not output:
        raise InputError(
            "the change is empty", hint="check the refs; for a merged branch, give the commit that it began from"
        )
    head = git.resolve(repository.path, repository.commit or repository.head)
    return parse_diff(decode(output, lenient=True), repository.path)._replace(head=head)


def staged_diff(folder: Path) -> Diff:
    output = git.staged_diff(folder)
    if not output:
        raise InputError("nothing is staged", file=folder, hint="stage the change with `git add`")
    return parse_diff(decode(output, lenient=True), folder)
