"""The diff of a commit, a range or the staged change."""

import os
import re
from pathlib import Path

from riverceval.core.case import Repository
from riverceval.errors import InputError
from riverceval.git.refs import resolve
from riverceval.git.running import run, run_for_text

# Spelt out, so that a user's configuration cannot change the diff.
_DIFF = (
    *("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false", "diff", "--no-color", "--no-ext-diff"),
    *("--no-textconv", "--no-relative", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/", "--find-renames"),
    *("--unified=3", "--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic", "--abbrev=12"),
    f"-O{os.devnull}",
)


def diff(repository: Repository) -> bytes:
    """A commit against its first parent, or a range from its merge base."""
    folder = repository.path
    head = resolve(folder, repository.commit or repository.head)
    if repository.commit:
        # Read from the commit itself: at the edge of a shallow clone, git shows it as having no parent.
        parent = re.match(r"tree \w+\nparent (\w+)", run_for_text(folder, "cat-file", "commit", head))
        base = resolve(folder, parent[1]) if parent else run_for_text(folder, "hash-object", "-t", "tree", "--stdin")
    else:
        start = resolve(folder, repository.base)
        try:
            base = run_for_text(folder, "merge-base", start, head)
        except InputError:
            raise InputError(
                f'"{repository.base}" and "{repository.head}" have no merge base in {folder}',
                hint="fetch the full history if the clone is shallow",
            ) from None
    return run(folder, *_DIFF, base, head, "--")


def staged_diff(folder: Path) -> bytes:
    # During `git commit -a`, a hook finds the real index only through this variable.
    index = os.environ.get("GIT_INDEX_FILE")
    is_own = (
        index
        and Path(index).resolve().parent == Path(run_for_text(folder, "rev-parse", "--absolute-git-dir")).resolve()
    )
    return run(
        folder, *_DIFF, "--cached", "--", env={"GIT_INDEX_FILE": os.path.abspath(index)} if index and is_own else {}
    )
