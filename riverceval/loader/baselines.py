"""Tells whether a file that is about to be replaced holds a baseline."""

import json
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text


def good_baseline_kind(path: Path) -> str | None:
    """`suite` or `planner` for a saved run that has no errors."""
    if not path.is_file() or str(path).startswith("/dev/"):
        return None
    try:
        run = json.loads(read_text(path, limits.RUN_BYTES))
    except (InputError, ValueError, RecursionError):
        return None
    if not isinstance(run, dict) or run.get("status") == "error":
        return None
    if run.get("kind") == "review":
        is_of_one_change = isinstance(run.get("meta"), dict) and run["meta"].get("command") == "review"
        return None if is_of_one_change else "suite"
    return "planner" if run.get("kind", "planner") == "planner" and {"cases", "summary"} <= run.keys() else None
