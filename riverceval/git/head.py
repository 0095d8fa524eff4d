"""Where the current folder stands in its repository, if it is in one."""

from pathlib import Path

from riverceval.errors import InputError
from riverceval.git import resolve, top_level


def current_commit() -> str | None:
    try:
        return resolve(Path(), "HEAD")
    except InputError:
        return None


def current_root() -> Path | None:
    try:
        return top_level(Path())
    except InputError:
        return None
