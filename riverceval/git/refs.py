"""Finds a repository, and the commits that its refs name."""

from contextlib import suppress
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.running import run_for_text


def top_level(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError("no such folder", file=folder, hint="name a git repository")
    try:
        return (folder / run_for_text(folder, "rev-parse", "--show-cdup")).resolve()
    except InputError as error:
        raise InputError(error.cause, file=folder, hint=error.hint or "name a git repository") from None


def resolve(folder: Path, ref: str) -> str:
    """The commit that a ref names. Only its id goes on to other calls, so a ref can never act as an option."""
    if not ref.startswith("-"):
        with suppress(InputError):
            return run_for_text(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    raise InputError(f'"{ref}" is not a commit in {folder}', hint="check the ref, and fetch it if the clone is shallow")


def has_commit(folder: Path, ref: str) -> bool:
    try:
        return bool(resolve(folder, ref))
    except InputError:
        return False
