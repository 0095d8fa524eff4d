"""Reads a change from git, and finds or clones the repository that a case names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from riverceval.diffs.parser import decode_in_pieces, parse_pieces
from riverceval.errors import EmptyChangeError, InputError
from riverceval.files import beside, respell
from riverceval.git.checkouts import cache_folder, fetch, fetch_pull_request, is_url
from riverceval.git.commits import find_commits, first_parents, pull_request_pages, resolve, top_level
from riverceval.git.diffs import diff_between, diff_of_change, diff_of_index, merge_base
from riverceval.git.fixes import read_fixes
from riverceval.git.process import in_parallel
from riverceval.model.case import Fix, Repository, ReviewCase
from riverceval.model.diff import Diff


def diff_of(repository: Repository) -> Diff:
    """The change of a commit or a range, read from git."""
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


def with_change(case: ReviewCase) -> ReviewCase:
    """A benchmark's case, with its repository fetched."""
    try:
        repository = fetch_pull_request(case.pull_request, case.repository)
        return case.replace(repository=repository, diff=diff_of(repository))
    except InputError as error:
        hint = error.hint or "a reviewer needs the change; saved output scores without it"
        raise InputError(error.headline, file=case.source.file, place=case.place, hint=hint) from None


def find_repository(
    repo: str, folder: str, base: str = "", head: str = "", commit: str = "", pull: int | None = None
) -> Repository:
    """The repository that a case names by a path from `folder`, a URL or owner/name. Nothing is cloned yet."""
    repo, base, head, commit = map(str.strip, (repo, base, head, commit))
    local = Path(respell(beside(folder, os.path.expanduser(repo))))
    is_short_name = re.fullmatch(r"\w[\w-]*/\w[\w.-]*", repo) and not os.path.exists(local)
    url = f"https://github.com/{repo}" if is_short_name else repo if is_url(repo) else ""
    if pull and not commit:
        base, head = base or ("origin/HEAD" if url else "HEAD"), head or f"refs/pull/{pull}/head"
    path = cache_folder(url) if url else top_level(local)
    return Repository(path=path, base=base, head=head, commit=commit, url=url, pull=pull)


def cloned(repository: Repository) -> Repository:
    """The same repository, fetched into the cache if it lies on a server."""
    if repository.url:
        fetch(repository)
    return repository


def read_changes(repo: str, folder: str, wanted: Sequence[tuple[str, str, str]]) -> Iterator[tuple[Diff, Repository]]:
    """The change for each base, head and commit, in far fewer git calls than one by one.

    What is unusual or wrong is left out, to be read and explained on its own.
    """

    def read(change: Repository) -> tuple[Diff, Repository]:
        head = ids[change.commit or change.head]
        base = parents[head] if change.commit else merge_base(change, ids[change.base], head)
        diff = parse_pieces(decode_in_pieces(diff_between(change.path, base, head)), change.path)
        return diff.replace(head=head), change

    def is_known(change: Repository) -> bool:
        return ids.get(change.commit) in parents if change.commit else change.base in ids and change.head in ids

    with suppress(InputError):
        repository = cloned(find_repository(repo, folder))
        ids = find_commits(repository.path, [ref for refs in wanted for ref in refs])
        parents = first_parents(repository.path, list(ids.values())) if ids else {}
        changes = (repository.replace(base=base, head=head, commit=commit) for base, head, commit in wanted)
        yield from in_parallel(read, filter(is_known, changes))


def with_fixes(cases: Sequence[ReviewCase]) -> list[ReviewCase]:
    """The cases, each with those fixes of its defects that its repository has. A repository is read once."""
    wanted: defaultdict[Repository, list[str]] = defaultdict(list)
    repositories = [each.repository and Repository(each.repository.path, url=each.repository.url) for each in cases]
    for case, repository in zip(cases, repositories, strict=True):
        if repository and case.fix_refs:
            wanted[repository] += case.fix_refs
    fixes = {repository: _fetched_fixes(repository, refs) for repository, refs in wanted.items()}
    found = (fixes.get(repository, {}) if repository else {} for repository in repositories)
    return [
        case.replace(fixes={ref: known[ref] for ref in case.fix_refs if ref in known}) if known else case
        for case, known in zip(cases, found, strict=True)
    ]


def with_links(cases: Sequence[ReviewCase]) -> list[ReviewCase]:
    """The cases, each with the page of the pull request that its commit names. A repository is read once."""
    wanted: defaultdict[Path, list[str]] = defaultdict(list)
    for repository in filter(None, (case.repository for case in cases)):
        wanted[repository.path].append(repository.commit)
    pages = {folder: pull_request_pages(folder, commits) for folder, commits in wanted.items()}
    return [
        case.replace(url=pages[case.repository.path].get(case.repository.commit, "")) if case.repository else case
        for case in cases
    ]


def _fetched_fixes(repository: Repository, refs: list[str]) -> dict[str, Fix]:
    """A clone in the cache may be older than a fix."""
    fixes = read_fixes(repository.path, refs)
    if not (repository.url and (missing := [ref for ref in refs if ref not in fixes])):
        return fixes
    with suppress(InputError):
        fetch(repository.replace(commit=missing[0]))
    return fixes | read_fixes(repository.path, missing)
