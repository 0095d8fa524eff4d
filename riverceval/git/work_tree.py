"""How the user's work tree differs from a commit. Every path starts at the root of the repository."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from riverceval.git.process import run

_SUBMODULE = b"160000 "
# With what is installed, though nobody told git to ignore it.
_IGNORED = ("--exclude-standard", "--exclude=.venv", "--exclude=venv", "--exclude=node_modules", "--exclude=.env")
_LEAST_LIKENESS = "25%"  # git's own 50% would lose a suite that was moved and cut down in one edit


def changed_files(repository: Path, commit: str) -> list[Path]:
    """Those that were added, edited or deleted since the commit, whether or not git has been told of them."""
    tracked = run(repository, "diff", "--name-only", "-z", "--no-renames", commit, "--")
    return _paths(tracked + run(repository, "ls-files", "-z", "--others", *_IGNORED, "--exclude=*.log"))


def ignored_entries(repository: Path) -> list[Path]:
    """A folder that is ignored as a whole is one entry."""
    return _paths(run(repository, "ls-files", "-z", "--others", "--ignored", "--directory", *_IGNORED))


def submodules(repository: Path, commit: str) -> list[Path]:
    entries = run(repository, "ls-tree", "-r", "-d", "-z", "--full-tree", commit).split(b"\0")
    return [Path(os.fsdecode(each.partition(b"\t")[2])) for each in entries if each.startswith(_SUBMODULE)]


def renames_into(path: Path, repository: Path, checkout: Path) -> Iterator[tuple[Path, Path]]:
    """The old and the new path of each file that has moved from a private checkout's commit to `path` or under it.

    Git sees only files that an index knows, and the user's own must not be touched.
    """
    with tempfile.TemporaryDirectory(prefix="riverceval-") as scratch:
        index = shutil.copy(checkout / ".git/index", scratch)
        variables = {"GIT_DIR": str(checkout / ".git"), "GIT_WORK_TREE": str(repository), "GIT_INDEX_FILE": index}
        adding = ("--literal-pathspecs", "add", "--intent-to-add", "--force", "--", path.as_posix())
        run(repository, *adding, env=variables, success_codes=(0, 128))  # 128 for a path behind a link
        comparing = ("diff", "--name-status", "-z", f"--find-renames={_LEAST_LIKENESS}", "--diff-filter=R")
        fields = _paths(run(repository, *comparing, env=variables))
    return zip(fields[1::3], fields[2::3], strict=True)


def _paths(output: bytes) -> list[Path]:
    return [Path(os.fsdecode(each)) for each in output.split(b"\0")[:-1]]
