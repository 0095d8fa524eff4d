"""Copies of a repository, in which a tool can do no harm to the user's.

They are private checkouts, repositories made from fixtures, and cached clones of URLs.
"""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.commits import git_path, has_commit, read_commit, resolve, shallow_edges
from riverceval.git.diffs import index_of_hook
from riverceval.git.process import WITHOUT_USER_SETTINGS, run, run_for_text
from riverceval.model.case import Repository
from riverceval.text import slug

_CONNECTION_KEY = r"(http|credential|url|protocol|ssh)\..+|core\.(sshcommand|gitproxy|askpass)"
_PULL_ADDRESS = r"(?P<url>\w+://.+?)/(?:pull/(?P<pull>\d+)|commit/(?P<commit>[0-9a-f]{7,64}))(?:[/#?].*)?"
_TOO_MANY_COMMITS_TO_INDEX = 50_000  # the index would cost more than it saves

# A checkout has no remote, so a large file that the source lacks stays a pointer.
_WITHOUT_LFS_SERVER = {"GIT_LFS_SKIP_DOWNLOAD_ERRORS": "1"}
# The same folders give the same commits, on any machine.
_FIXTURE_ENVIRONMENT = {
    **WITHOUT_USER_SETTINGS,
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "riverceval"), ("EMAIL", "fixture@example.invalid"), ("DATE", "946684800 +0000"))
    },
}
# In info/attributes these outrank a fixture's own .gitattributes, so files go in and come out byte for byte.
_NO_CONVERSIONS = "* -text !eol -ident !filter !working-tree-encoding\n"


def checkout(source: Path, ref: str, target: Path) -> None:
    """A private checkout of `ref` that has all of the source's refs, and borrows its objects.

    It is put together by hand. `git clone` cannot copy a partial clone, and it asks for a `safe.directory` entry for
    the source's .git folder, besides the one that lets the user work in the source.
    """
    commit = resolve(source, ref)  # here git refuses a source whose owner the user does not trust
    _write_files(_with_refs(source, commit, target), **_WITHOUT_LFS_SERVER)


def checkout_uncommitted(source: Path, target: Path, *, only_staged: bool) -> None:
    """A private checkout with the source's HEAD and index. Its files are the index's, or else the work tree's."""
    _with_refs(source, resolve(source, "HEAD") if has_commit(source, "HEAD") else "ref: refs/heads/unborn", target)
    index = index_of_hook(source)
    # `git add --intent-to-add` makes an entry that no commit would have.
    intended = run(source, "diff-files", "--name-only", "--diff-filter=A", "-z", env=index).split(b"\0")
    entries = run(source, "ls-files", "--stage", "-z", env=index).split(b"\0")[:-1]
    staged = b"".join(entry + b"\0" for entry in entries if entry.partition(b"\t")[2] not in intended)
    run(target, "update-index", "-z", "--index-info", stdin=staged)
    run(target, "checkout-index", "--all", "--index", env=_WITHOUT_LFS_SERVER)
    for name in () if only_staged else list_files(source, "--modified", "--others", "--exclude-standard"):
        if not (target / name).is_dir() and (target / name).parent.resolve().is_relative_to(target.resolve()):
            (target / name).unlink(missing_ok=True)
            if (source / name).is_file():
                shutil.copy(source / name, _make_parent(target / name))


def list_files(folder: Path, *which: str) -> list[str]:
    """`which` are options of `git ls-files`."""
    return os.fsdecode(run(folder, "ls-files", "-z", *which, env=index_of_hook(folder))).split("\0")[:-1]


def hide_changes(private: Path, names: Collection[str]) -> None:
    """Keep what was done to these files of a private checkout out of `git status` and `git diff`."""
    if not names:
        return
    tracked = set(list_files(private, "--cached")).intersection(names)
    listed = b"".join(os.fsencode(name) + b"\0" for name in tracked)
    run(private, "update-index", "--skip-worktree", "-z", "--stdin", stdin=listed)
    patterns = (re.sub(r"([][*?\\ ])", r"\\\1", f"/{name}\n") for name in names if name not in tracked)
    with _make_parent(private / ".git/info/exclude").open("ab") as excluded:
        excluded.write(os.fsencode("".join(patterns)))


def share_objects(one: Path, other: Path) -> bool:
    """Whether two folders are work trees or private checkouts of one repository."""
    return not _object_folders(one).isdisjoint(_object_folders(other))


def _object_folders(folder: Path) -> set[Path]:
    own = git_path(folder, "objects")
    alternates = own / "info/alternates"
    borrowed = os.fsdecode(alternates.read_bytes()).splitlines() if alternates.exists() else []
    return {own, *((own / each).resolve() for each in borrowed)}


def _with_refs(source: Path, head: str, target: Path) -> Path:
    """Make a repository without files that has the source's refs, and return its .git folder."""
    private = _empty_repository(source, head, target)
    _borrow_objects(source, private)
    (private / "packed-refs").write_bytes(run(source, "for-each-ref", "--format=%(objectname) %(refname)"))
    return private


def checkout_without_future(change: Repository, target: Path) -> Repository:
    """A private checkout with its own copy of the change and its past, and no trace of any other commit.

    The change comes back by its ids, because the checkout has no refs.
    """
    source = change.path
    head = resolve(source, change.commit or change.head or "HEAD")
    base = run_for_text(source, "merge-base", resolve(source, change.base), head) if change.base else ""
    private = _empty_repository(source, head, target)
    edges = set(shallow_edges(source))
    if _partial_clone_settings(source):  # its whole past would have to be downloaded
        edges.update([base] if base else read_commit(source, head).parents)
    with tempfile.TemporaryDirectory(dir=private) as name:
        borrower = _empty_repository(source, head, Path(name))
        _borrow_objects(source, borrower)
        _write_shallow_edges(borrower, edges)
        # With no search for new deltas, which takes far longer than the copy.
        command = ("pack-objects", "--quiet", "--revs", "--window=0", str(private / "objects/pack/pack"))
        run(borrower.parent, *command, stdin=f"{head}\n".encode())
        if edges:  # the edge of another branch may be a later commit
            _write_shallow_edges(
                private, edges & set(run_for_text(borrower.parent, "rev-list", "--max-parents=0", head).split())
            )
    _write_files(private, GIT_LFS_SKIP_SMUDGE="1")  # there is no remote to download large files from
    return Repository(target, commit=head) if change.commit else Repository(target, base=base, head=head)


def history_to_read(source: Path, commit: str, target: Path) -> Path:
    """A repository without files that borrows the source's objects, so that nothing is stored in the source.

    It takes what git fetches for a partial clone, and an index of the history that halves the time of blame.
    """
    _borrow_objects(source, _empty_repository(source, commit, target))
    length = int(run_for_text(target, "rev-list", "--count", f"--max-count={_TOO_MANY_COMMITS_TO_INDEX}", commit))
    if length < _TOO_MANY_COMMITS_TO_INDEX and not _partial_clone_settings(source):
        command = ("commit-graph", "write", "--stdin-commits", "--changed-paths", "--no-progress")
        run(target, *command, stdin=f"{commit}\n".encode())
    return target


def _empty_repository(source: Path, commit: str, target: Path) -> Path:
    """Make a repository whose HEAD is the commit, and return its .git folder."""
    private = target.absolute() / ".git"
    target.mkdir(parents=True, exist_ok=True)
    variables = {"GIT_DIR": str(private), "GIT_DEFAULT_REF_FORMAT": "files"}
    object_format = run_for_text(source, "rev-parse", "--show-object-format")
    run(target, "init", "--quiet", "--template=", f"--object-format={object_format}", env=variables)
    (private / "HEAD").write_bytes(f"{commit}\n".encode())
    return private


def _borrow_objects(source: Path, private: Path) -> None:
    """Let a private .git folder read the source's objects, and fetch those that a partial clone lacks."""
    (private / "objects/info/alternates").write_bytes(os.fsencode(git_path(source, "objects")) + b"\n")
    _write_shallow_edges(private, shallow_edges(source))
    # Not through `git config`: a value may be a token, and anyone on the machine can see a command's arguments.
    with (private / "config").open("ab") as config:
        config.writelines(_config_entry(key, value) for key, value in _partial_clone_settings(source))


def _write_shallow_edges(private: Path, edges: Collection[str]) -> None:
    if edges:
        (private / "shallow").write_bytes("".join(f"{each}\n" for each in sorted(edges)).encode())


def _write_files(private: Path, **variables: str) -> None:
    command = ("-c", f"core.hooksPath={os.devnull}", "reset", "--quiet", "--hard", "--no-recurse-submodules")
    run(private.parent, *command, env={"GIT_DIR": str(private), **variables})


def _partial_clone_settings(source: Path) -> list[tuple[str, str]]:
    """What the checkout needs to fetch for itself the objects that a partial clone left on the server."""
    settings = _own_settings(source)
    remotes = {value for key, value in settings if key == "extensions.partialclone"}
    for key, value in settings:
        if (remote := re.fullmatch(r"remote\.(.+)\.promisor", key)) and value.lower() in ("true", "yes", "on", "1"):
            remotes.add(remote[1])
    if not remotes:
        return []
    needed = [(key, value) for key, value in settings if re.fullmatch(_CONNECTION_KEY, key)]
    for name in sorted(remotes):
        section = f"remote.{name}"
        needed += [(f"{section}.promisor", "true"), (f"{section}.pushurl", os.devnull)]
        for key, value in settings:
            if key == f"{section}.url":  # a relative path starts from the source
                needed.append((key, os.path.abspath(source / value) if os.path.exists(source / value) else value))
            elif key in (f"{section}.partialclonefilter", f"{section}.uploadpack", f"{section}.proxy"):
                needed.append((key, value))
    return needed


def _own_settings(source: Path) -> list[tuple[str, str]]:
    """The source's settings, less the user's and the system's, which hold in the checkout anyway."""
    fields = os.fsdecode(run(source, "config", "--list", "--show-scope", "--null")).split("\0")[:-1]
    settings = []
    for scope, entry in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = entry.partition("\n")
        if scope in ("local", "worktree"):
            settings.append((key, value if has_value else "true"))
    return settings


def _config_entry(key: str, value: str) -> bytes:
    heading, _, name = key.rpartition(".")
    section, has_subsection, subsection = heading.partition(".")
    if has_subsection:
        heading = f"{section} {_quoted(subsection)}"
    return os.fsencode(f"[{heading}]\n\t{name} = {_quoted(value)}\n")


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def build_fixture(fixture: Path, target: Path) -> Repository:
    """A repository in `target` with two commits: the folders `base` and `head`."""
    target.mkdir(parents=True, exist_ok=True)

    def call(*arguments: str) -> str:
        return run(target, *arguments, env=_FIXTURE_ENVIRONMENT).decode().strip()

    call("init", "--quiet", "--template=", "--initial-branch=main")
    (target / ".git/info").mkdir(exist_ok=True)
    (target / ".git/info/attributes").write_text(_NO_CONVERSIONS)
    commits = []
    for side in ("base", "head"):
        call("read-tree", "--empty")
        if (fixture / side).is_dir():  # git cannot store an empty folder, so a suite may lack one
            call(f"--work-tree={(fixture / side).resolve()}", "add", "--all", "--force")
        call("commit", "--quiet", "--allow-empty", "--message", side)
        commits.append(call("rev-parse", "HEAD"))
    call("reset", "--quiet", "--hard")
    return Repository(path=target, base=commits[0], head=commits[1])


def _make_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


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
        merge = f"refs/pull/{pull}/merge"  # an open pull request has a trial merge, whose first parent is its base
        try:
            run(folder, "fetch", "--quiet", "origin", f"+{merge}:{merge}")
            commit = resolve(folder, f"{merge}^1")
        except InputError:
            commit = _default_branch_before(folder, head)
        run(folder, "update-ref", base, commit)
    return resolve(folder, base)


def _default_branch_before(folder: Path, head: str) -> str:
    """The default branch just before it merged `head`, or its tip if it has not."""
    tip = resolve(folder, "origin/HEAD")
    since = set(run_for_text(folder, "rev-list", "--ancestry-path", f"{head}..{tip}").split())
    on_the_branch = run_for_text(folder, "rev-list", "--first-parent", f"{head}..{tip}").split()
    merges = [commit for commit in on_the_branch if commit in since]
    return resolve(folder, f"{merges[-1]}^1") if merges else tip
