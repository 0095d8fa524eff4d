"""Cached clones of the repositories and pull requests that suites name by URL."""

import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.commits import has_commit, resolve
from riverceval.git.process import run, run_for_text
from riverceval.model.case import Repository
from riverceval.text import slug

_PULL_ADDRESS = r"(?P<url>\w+://.+?)/(?:pull/(?P<pull>\d+)|commit/(?P<commit>[0-9a-f]{7,64}))(?:[/#?].*)?"


def is_url(text: str) -> bool:
    return bool(re.match(r"(https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:", text))


def cache_folder(url: str) -> Path:
    default = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    without_login = re.sub(r"^(\w+://)?([^/@]*@)?", "", url)
    return (
        Path(os.environ.get("XDG_CACHE_HOME") or default).absolute() / "riverceval/repositories" / slug(without_login)
    )


def fetch(repository: Repository) -> Path:
    """The cached clone of `repository.url`. The network is used only for what the clone lacks."""
    folder = cache_folder(repository.url)
    if not folder.exists():
        _clone(repository.url, folder)
    refs = [ref for ref in (repository.base, repository.head, repository.commit) if ref and not ref.startswith("-")]
    pull = f"refs/pull/{repository.pull}/head"
    if repository.pull and not has_commit(folder, pull):
        run(folder, "fetch", "--quiet", "origin", f"+{pull}:{pull}")
    if not all(has_commit(folder, ref) for ref in refs):
        _fetch_branches(folder)
    for ref in refs:
        if re.fullmatch(r"[0-9a-f]{40,64}", ref) and not has_commit(folder, ref):
            run(folder, "fetch", "--quiet", "origin", f"{ref}:refs/fetched/{ref}")
    return folder


def _clone(url: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place when whole, so that an interrupted clone is never trusted.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        clone = Path(scratch, "clone")
        run(folder.parent, "clone", "--quiet", "--origin=origin", "--", url, str(clone))
        if has_commit(clone, "HEAD"):
            run(clone, "checkout", "--quiet", "--detach")
        _fetch_branches(clone)
        try:
            clone.rename(folder)
        except OSError:
            if not folder.exists():  # else another run was quicker
                raise


def _fetch_branches(folder: Path) -> None:
    """Local branches too, so that refs work as the suite wrote them."""
    run(folder, "fetch", "--quiet", "--tags", "--update-head-ok", "origin", "+refs/heads/*:refs/heads/*")


def fetch_pull_request(address: str, refs: Repository | None) -> Repository:
    """Fetch a pull request or commit by its web address. `refs` are the commits that the suite gives, if any."""
    parts = re.fullmatch(_PULL_ADDRESS, address)
    if not parts:
        raise InputError(f'"{address}" is not the address of a pull request', hint="use --reviewer saved:PATH")
    url, pull = parts["url"], int(parts["pull"]) if parts["pull"] else None
    repository = (refs or Repository(Path(), commit=parts["commit"] or "")).replace(
        path=cache_folder(url), url=url, pull=pull
    )
    folder = fetch(repository)
    if refs or not pull:
        return repository
    head = resolve(folder, f"refs/pull/{pull}/head")
    return repository.replace(base=_base_of(folder, pull, head), head=head)


def _base_of(folder: Path, pull: int, head: str) -> str:
    """The tip of the branch that the pull request asks to join. Once it is merged, that branch as it was before."""
    base = f"refs/bases/{pull}"  # kept, so that a later run needs no network and gets the same change
    if not has_commit(folder, base):
        run(folder, "update-ref", base, _trial_merge_base(folder, pull) or _default_branch_before(folder, head))
    return resolve(folder, base)


def _trial_merge_base(folder: Path, pull: int) -> str:
    """An open pull request has a trial merge, whose first parent is its base branch."""
    merge = f"refs/pull/{pull}/merge"
    with suppress(InputError):
        run(folder, "fetch", "--quiet", "origin", f"+{merge}:{merge}")
        return resolve(folder, f"{merge}^1")
    return ""


def _default_branch_before(folder: Path, head: str) -> str:
    """The default branch just before it merged `head`, or its tip if it has not."""
    tip = resolve(folder, "origin/HEAD")
    since = set(run_for_text(folder, "rev-list", "--ancestry-path", f"{head}..{tip}").split())
    on_the_branch = run_for_text(folder, "rev-list", "--first-parent", f"{head}..{tip}").split()
    merges = [commit for commit in on_the_branch if commit in since]
    return resolve(folder, f"{merges[-1]}^1") if merges else tip
