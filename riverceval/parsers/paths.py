"""Turns the path that a reviewer wrote into a path from the repository's root."""

import re
from collections.abc import Sequence
from functools import cached_property

from riverceval.model.diff import Diff
from riverceval.text import clean_path, nfc

_BEFORE_THE_PATH = re.compile(r"\A(?:file://(?:localhost)?)?(?:/(?=[A-Za-z]:[/\\]))?")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_MOST_SEGMENTS = 64


class Paths:
    def __init__(self, diff: Diff | None, folders: Sequence[str]) -> None:
        self._changed = {file.path for file in diff.files} if diff else set()
        self._folders = folders

    def resolve(self, written: str) -> str:
        """The path inside the reviewer's folder, or the one changed file that it can mean. Else it stays."""
        if written in self._changed:
            return written
        path = clean_path(_BEFORE_THE_PATH.sub("", written))
        if path in self._changed:
            return path
        inside = self._inside_folders(path)
        if inside != path:
            # The folder may lie below the root. A shorter tail would be another file of the same name.
            tail = self._changed_tail(path)
            return tail if inside not in self._changed and len(tail) > len(inside) else inside
        if _ABSOLUTE.match(path):
            return self._changed_tail(path) or path
        if path.startswith(("a/", "b/")) and path[2:] in self._changed:
            return path[2:]
        return self._by_tail.get(path) or path

    def is_known(self, absolute: str, tail: str) -> bool:
        """Whether the path lies in the reviewer's folder, or ends in a changed file that is no shorter than `tail`."""
        path = clean_path(_BEFORE_THE_PATH.sub("", absolute))
        return self._inside_folders(path) != path or len(self._changed_tail(path)) >= len(clean_path(tail))

    def _inside_folders(self, path: str) -> str:
        for prefix in self._prefixes:
            path = path.removeprefix(prefix)
        return path

    def _changed_tail(self, path: str) -> str:
        return next((tail for tail in _tails(path) if tail in self._changed), "") if self._changed else ""

    @cached_property
    def _prefixes(self) -> list[str]:
        return [nfc(clean_path(folder)).rstrip("/") + "/" for folder in self._folders]

    @cached_property
    def _by_tail(self) -> dict[str, str | None]:
        """The changed file that ends in each tail, or None where several do."""
        files: dict[str, str | None] = {}
        for path in self._changed:
            for tail in _tails(path):
                files[tail] = None if tail in files else path
        return files


def _tails(path: str) -> list[str]:
    """For a/b/c, that is b/c and c."""
    segments = path.rsplit("/", _MOST_SEGMENTS)
    return ["/".join(segments[start:]) for start in range(1, len(segments))]
