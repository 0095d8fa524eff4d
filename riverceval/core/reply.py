"""What a model or a command gives back."""

from collections.abc import Mapping
from typing import NamedTuple

from riverceval.core.finding import Finding

Stats = Mapping[str, object]
NO_STATS: Stats = {}


class Reply(NamedTuple):
    """A reviewer's raw answer. Parsing comes after, so that a stored reply can be scored again."""

    text: str = ""
    findings: tuple[Finding, ...] | None = None
    """Once the text is parsed. Built-in reviewers give these and no text."""
    folders: tuple[str, ...] = ()
    """Where the reviewer ran, to make its absolute paths relative."""
    exit_code: int = 0
    """Anything but 0 is an error unless the text has findings."""
    ending: str = ""
    """A command's exit code and last words, for that error."""
    stats: Stats = NO_STATS
    duration_ms: int = 0
