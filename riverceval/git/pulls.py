"""A pull request on GitHub, or a server like it, as a range in a cached clone."""

import re
from contextlib import suppress
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.clones import cache_folder, fetch
from riverceval.git.refs import has_commit, resolve
from riverceval.git.running import run, run_for_text
from riverceval.model.case import Repository

_ADDRESS = re.compile(r"(?P<url>\w+://.+?)/(?:pull/(?P<pull>\d+)|commit/(?P<commit>[0-9a-f]{7,64}))(?:[/#?].*)?")


def fetch_pull_request(address: str, refs: Repository | None) -> Repository:
    """`refs` are the commits that the suite gives, if it gives any."""
    parts = _ADDRESS.fullmatch(address)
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
    """The branch that it asks to join. Once it is merged, that branch as it was before."""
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
    tip = resolve(folder, "origin/HEAD")
    since = set(run_for_text(folder, "rev-list", "--ancestry-path", f"{head}..{tip}").split())
    on_the_branch = run_for_text(folder, "rev-list", "--first-parent", f"{head}..{tip}").split()
    merges = [commit for commit in on_the_branch if commit in since]
    return resolve(folder, f"{merges[-1]}^1") if merges else tip
