"""The diff of a commit, a range or the staged change."""

import os
import re
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.diff_command import DIFF_COMMAND
from riverceval.git.hidden_text import reveal_text
from riverceval.git.refs import resolve
from riverceval.git.running import run, run_for_text
from riverceval.model.case import Repository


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
    return diff_between(folder, base, head)


def diff_between(folder: Path, old_id: str, new_id: str) -> bytes:
    return reveal_text(folder, run(folder, *DIFF_COMMAND, old_id, new_id, "--"))


def staged_diff(folder: Path) -> bytes:
    return reveal_text(folder, run(folder, *DIFF_COMMAND, "--cached", "--", env=_index_of_hook(folder)))


def _index_of_hook(folder: Path) -> dict[str, str]:
    """During `git commit -a`, a hook finds the real index only through a variable."""
    index = os.environ.get("GIT_INDEX_FILE")
    if not index:
        return {}
    git_folder = Path(run_for_text(folder, "rev-parse", "--absolute-git-dir"))
    is_own = Path(index).resolve().parent == git_folder.resolve()
    return {"GIT_INDEX_FILE": os.path.abspath(index)} if is_own else {}
