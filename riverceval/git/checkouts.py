"""Private repositories, in which a tool can do no harm to the user's: checkouts, and those made from fixtures."""

import os
import re
import tempfile
from collections.abc import Collection
from pathlib import Path

from riverceval.git.commits import git_path, read_commit, resolve, shallow_edges
from riverceval.git.process import WITHOUT_USER_SETTINGS, run, run_for_text
from riverceval.model.case import Repository

_CONNECTION_KEY = r"(http|credential|url|protocol|ssh)\..+|core\.(sshcommand|gitproxy|askpass)"
_TOO_MANY_COMMITS_TO_INDEX = 50_000  # the index would cost more than it saves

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
    private = _empty_repository(source, commit, target)
    _borrow_objects(source, private)
    (private / "packed-refs").write_bytes(run(source, "for-each-ref", "--format=%(objectname) %(refname)"))
    _write_files(private)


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
