"""Where the history lies, and which project a run belongs to."""

import os
from pathlib import Path

from riverceval.model.record import Record


class Project(Record):
    home: str
    """What its runs are filed under. The worktrees of a repository share one."""
    root: Path
    """The top of this checkout."""

    def inside(self, path: str | Path) -> str:
        """A spelling of the path that is the same from every folder and worktree of the project."""
        whole = Path(os.path.abspath(path))
        return storable((whole.relative_to(self.root) if whole.is_relative_to(self.root) else whole).as_posix())


def store_path() -> Path:
    if state := os.environ.get("XDG_STATE_HOME"):
        return Path(state, "riverceval/history.sqlite").absolute()
    from platformdirs import user_state_path  # slow to load

    return user_state_path("riverceval", appauthor=False) / "history.sqlite"


def this_project() -> Project:
    """The repository, or else the nearest folder with settings, or else the current one. Git is too slow to ask."""
    here = Path.cwd()
    for marker in (".git", "riverceval.toml"):
        for folder in (here, *here.parents):
            if os.path.exists(folder / marker):
                return Project(storable(str(_main_checkout(folder))), folder)
    return Project(storable(str(here)), here)


def storable(text: str) -> str:
    """SQLite takes only Unicode, and a path or an argument may be any bytes."""
    return text.encode(errors="backslashreplace").decode()


def _main_checkout(folder: Path) -> Path:
    try:
        own = folder / os.fsdecode((folder / ".git").read_bytes()).removeprefix("gitdir:").strip()
        shared = (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
    except (OSError, ValueError):  # it is no linked worktree
        return folder
    return shared.parent if shared.name == ".git" else shared
