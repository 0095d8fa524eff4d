"""Cached clones of the repositories that suites name by URL."""

import os
import re
import sys
import tempfile
from pathlib import Path

from riverceval.digests import slug
from riverceval.git.refs import has_commit
from riverceval.git.running import run
from riverceval.model.case import Repository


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
