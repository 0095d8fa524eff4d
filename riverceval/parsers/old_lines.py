"""Maps a line of the old file to the new line that takes its place."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from riverceval.model.diff import Diff, Hunk


class OldLines:
    def __init__(self, diff: Diff | None) -> None:
        self._diff = diff
        self._mapped: dict[str, dict[int, int]] = {}

    def new_line(self, path: str, old_line: int) -> int | None:
        """None for a line that the diff does not show, and in a deleted file."""
        if path not in self._mapped:
            self._mapped[path] = {old: new for hunk in self._hunks.get(path, ()) for old, new in _pairs(hunk)}
        return self._mapped[path].get(old_line)

    @cached_property
    def _hunks(self) -> dict[str, list[Hunk]]:
        hunks: dict[str, list[Hunk]] = {}
        for file in self._diff.files if self._diff else ():
            if file.fate != "deleted":
                hunks.setdefault(file.path, []).extend(file.hunks)
        return hunks


def _pairs(hunk: Hunk) -> Iterator[tuple[int, int]]:
    """Removed lines pair off with the lines added in their place. If there are none, the next line moves up."""
    old, new = hunk.old_start, hunk.new_start
    last_new = max(hunk.new_start, hunk.new_end)
    for is_context, lines in groupby(hunk.body.split("\n"), key=lambda line: line[0] == " "):
        signs = [line[0] for line in lines]
        old_count, new_count = (len(signs), len(signs)) if is_context else (signs.count("-"), signs.count("+"))
        for offset in range(old_count):
            yield old + offset, min(new + min(offset, max(new_count - 1, 0)), last_new)
        old, new = old + old_count, new + new_count
