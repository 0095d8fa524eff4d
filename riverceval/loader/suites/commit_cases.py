"""Reads the changes of many cases that each name a commit, with one git call for each and several at once."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.files import decode
from riverceval.git.commits import find_commits, first_parents
from riverceval.git.diffs import diff_between
from riverceval.git.process import in_parallel
from riverceval.loader.changes import repository_of
from riverceval.model.case import Repository
from riverceval.model.diff import Diff


def read_commits(items: Iterable[Any], folder: Path) -> dict[tuple[str, str], tuple[Diff, Repository]]:
    """By `repo` and `commit` as written. What is unusual or wrong is left out, to be read and explained on its own."""
    refs_by_repo: dict[str, list[str]] = {}
    for item in items:
        if isinstance(item, dict) and isinstance(item.get("repo"), str) and isinstance(item.get("commit"), str):
            refs_by_repo.setdefault(item["repo"], []).append(item["commit"])
    changes = {}
    for repo, refs in refs_by_repo.items():
        with suppress(InputError):
            repository = repository_of({"repo": repo}, folder)
            for ref, diff in _diffs(repository.path, refs):
                changes[repo, ref] = diff, repository.replace(commit=ref)
    return changes


def _diffs(folder: Path, refs: list[str]) -> Iterator[tuple[str, Diff]]:
    ids = find_commits(folder, refs)
    parents = first_parents(folder, list(ids.values())) if ids else {}

    def read(ref: str) -> tuple[str, Diff]:
        output = diff_between(folder, parents[ids[ref]], ids[ref])
        return ref, parse_diff(decode(output, lenient=True), folder).replace(head=ids[ref])

    return in_parallel(read, [ref for ref in ids if ids[ref] in parents])
