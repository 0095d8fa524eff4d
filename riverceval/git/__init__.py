"""Every git call. A user's repository is only ever read."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from riverceval import limits
from riverceval.core.case import Repository
from riverceval.core.secrets import hide_in_log
from riverceval.core.text import slug
from riverceval.errors import InputError

# A hook sets these for its own repository, and they would redirect a call that is meant for another.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|DIFF_OPTS|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))"
)
# Spelt out, so that a user's configuration cannot change the diff.
_DIFF = (
    *("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false", "diff", "--no-color", "--no-ext-diff"),
    *("--no-textconv", "--no-relative", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/", "--find-renames"),
    *("--unified=3", "--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic", "--abbrev=12"),
    f"-O{os.devnull}",
)
# The same folders give the same commits, on any machine.
_FIXTURE_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "riverceval"), ("EMAIL", "fixture@example.invalid"), ("DATE", "946684800 +0000"))
    },
}


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(name)}


def is_url(text: str) -> bool:
    return bool(re.match(r"(https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:", text))


def top_level(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError("no such folder", file=folder, hint="name a git repository")
    try:
        return (folder / _text(folder, "rev-parse", "--show-cdup")).resolve()
    except InputError as error:
        raise InputError(error.cause, file=folder, hint=error.hint or "name a git repository") from None


def resolve(folder: Path, ref: str) -> str:
    """The commit that a ref names. Only its id goes on to other calls, so a ref can never act as an option."""
    if not ref.startswith("-"):
        with suppress(InputError):
            return _text(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    raise InputError(f'"{ref}" is not a commit in {folder}', hint="check the ref, and fetch it if the clone is shallow")


def diff(repository: Repository) -> bytes:
    """A commit against its first parent, or a range from its merge base."""
    folder = repository.path
    head = resolve(folder, repository.commit or repository.head)
    if repository.commit:
        # Read from the commit itself: at the edge of a shallow clone, git shows it as having no parent.
        parent = re.match(r"tree \w+\nparent (\w+)", _text(folder, "cat-file", "commit", head))
        base = resolve(folder, parent[1]) if parent else _text(folder, "hash-object", "-t", "tree", "--stdin")
    else:
        start = resolve(folder, repository.base)
        try:
            base = _text(folder, "merge-base", start, head)
        except InputError:
            raise InputError(
                f'"{repository.base}" and "{repository.head}" have no merge base in {folder}',
                hint="fetch the full history if the clone is shallow",
            ) from None
    return _git(folder, *_DIFF, base, head, "--")


def staged_diff(folder: Path) -> bytes:
    # During `git commit -a`, a hook finds the real index only through this variable.
    index = os.environ.get("GIT_INDEX_FILE")
    is_own = index and Path(index).resolve().parent == Path(_text(folder, "rev-parse", "--absolute-git-dir")).resolve()
    return _git(
        folder, *_DIFF, "--cached", "--", env={"GIT_INDEX_FILE": os.path.abspath(index)} if index and is_own else {}
    )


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
    if repository.pull and not _has(folder, pull):
        _git(folder, "fetch", "--quiet", "origin", f"+{pull}:{pull}")
    if not all(_has(folder, ref) for ref in refs):
        _fetch_branches(folder)
    for ref in refs:
        if re.fullmatch(r"[0-9a-f]{40,64}", ref) and not _has(folder, ref):
            _git(folder, "fetch", "--quiet", "origin", f"{ref}:refs/fetched/{ref}")
    return folder


def checkout(source: Path, ref: str, target: Path) -> None:
    """A private checkout of `ref` that has all of the source's refs, and borrows its objects."""
    commit = resolve(source, ref)
    _git(source, "clone", "--quiet", "--mirror", "--shared", "--template=", "--", str(source), str(target / ".git"))
    _git(target, "config", "core.bare", "false")
    _git(target, "config", "--remove-section", "remote." + _text(target, "remote"))
    _git(target, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--force", "--detach", commit)


def build_fixture(fixture: Path, target: Path) -> Repository:
    """A repository in `target` with two commits: the folders `base` and `head`."""
    target.mkdir(parents=True, exist_ok=True)

    def call(*arguments: str) -> str:
        return _git(target, *arguments, env=_FIXTURE_ENVIRONMENT).decode().strip()

    call("init", "--quiet", "--template=", "--initial-branch=main")
    commits = []
    for side in ("base", "head"):
        call("read-tree", "--empty")
        if (fixture / side).is_dir():  # git cannot store an empty folder, so a suite may lack one
            call(f"--work-tree={(fixture / side).resolve()}", "add", "--all", "--force")
        call("commit", "--quiet", "--allow-empty", "--message", side)
        commits.append(call("rev-parse", "HEAD"))
    call("reset", "--quiet", "--hard")
    return Repository(path=target, base=commits[0], head=commits[1])


def _clone(url: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place when whole, so that an interrupted clone is never trusted.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        clone = Path(scratch, "clone")
        _git(folder.parent, "clone", "--quiet", "--origin=origin", "--", url, str(clone))
        if _has(clone, "HEAD"):
            _git(clone, "checkout", "--quiet", "--detach")
        _fetch_branches(clone)
        try:
            clone.rename(folder)
        except OSError:
            if not folder.exists():  # else another run was quicker
                raise


def _fetch_branches(folder: Path) -> None:
    """Local branches too, so that refs work as the suite wrote them."""
    _git(folder, "fetch", "--quiet", "--tags", "--update-head-ok", "origin", "+refs/heads/*:refs/heads/*")


def _has(folder: Path, ref: str) -> bool:
    try:
        return bool(resolve(folder, ref))
    except InputError:
        return False


def _text(folder: Path, *arguments: str) -> str:
    return _git(folder, *arguments).decode(errors="replace").strip()


def _git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
    if not shutil.which("git"):
        raise InputError("git is not installed", hint="install it, or use a suite of diff files")
    variables = {**environment(), "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **(env or {})}
    with tempfile.TemporaryFile() as output:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                check=False,
            )
        except (OSError, ValueError) as error:
            raise InputError(f"git could not start: {error}") from None
        if done.returncode:
            raise InputError(f"git failed: {hide_in_log(done.stderr.decode(errors='replace')).strip()[-600:]}")
        if output.tell() > limits.DIFF_BYTES:
            raise InputError(f"the diff is past the limit of {limits.DIFF_BYTES // limits.MIB} MiB")
        output.seek(0)
        return output.read()
