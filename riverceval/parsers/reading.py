"""What is known about a reply before it is read, and what is noted on the way."""

from collections.abc import Sequence

from riverceval import limits
from riverceval.errors import ReviewerError
from riverceval.model.diff import Diff
from riverceval.parsers.old_lines import OldLines
from riverceval.parsers.paths import Paths
from riverceval.text import clip

_MOST_WARNINGS = 20
_MOST_COPIED_TEXT = 2 * limits.OUTPUT_BYTES


class Reading:
    def __init__(self, diff: Diff | None, author: str, folders: Sequence[str], accepts_prose: bool = False) -> None:
        self.accepts_prose = accepts_prose
        self.answer = ""
        self.author = author
        self.head = diff.head if diff else ""
        self.paths = Paths(diff, folders)
        self.old_lines = OldLines(diff)
        self.warnings: list[str] = []
        self.trouble = ""
        self.usage: dict[str, float] = {}
        """An agent's tokens and cost, which count even if its answer is of no use."""
        self._copied_text = 0

    def warn(self, warning: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS and warning not in self.warnings:
            self.warnings.append(warning)

    def note_trouble(self, trouble: str) -> None:
        """Part of the review went wrong. That is an error if there are no findings, and else a warning."""
        self.trouble = self.trouble or clip(trouble, 2000)

    def note_usage(self, tokens_in: Sequence[object], tokens_out: Sequence[object], cost: object = None) -> None:
        """Each figure is the sum of those of its parts that are numbers. The outermost agent's figures stand."""
        for key, parts in (("inputTokens", tokens_in), ("outputTokens", tokens_out), ("costUsd", [cost])):
            if numbers := [part for part in parts if isinstance(part, int | float) and abs(part) < 1e15]:
                self.usage.setdefault(key, sum(numbers))

    def count_copied_text(self, characters: int) -> None:
        """A format that refers to shared text can make a short reply stand for gigabytes."""
        self._copied_text += characters
        if self._copied_text > _MOST_COPIED_TEXT:
            raise ReviewerError(f"its findings are past the limit of {_MOST_COPIED_TEXT // limits.MIB} MiB", "limit")
