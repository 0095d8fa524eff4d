"""Reads the change to review: from a diff file or stdin, or as the keys of a case give it."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import unified_diff
from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from riverceval import limits
from riverceval.diffs.parser import decode_in_pieces, parse_diff, parse_pieces
from riverceval.errors import EmptyChangeError, InputError
from riverceval.files import beside, read_bytes, read_stream
from riverceval.loader.validation import Format, Text
from riverceval.model.case import Repository
from riverceval.model.diff import Diff
from riverceval.text import clean_path, nfc

Change = tuple[Diff, Repository | None]

_WHOLE_CHANGES = (["diffFile"], ["diff"], ["files"], ["files", "before"], ["repo", "commit"], ["repo", "from", "to"])
_HOW_TO_GIVE_A_CHANGE = 'give "diffFile", "diff", "files", or "repo" with "commit" or with "from" and "to"'


def load_diff(path: str | Path) -> Diff:
    return parse_pieces(decode_in_pieces(read_bytes(path, limits.DIFF_BYTES)), path)


def diff_from(path: Path) -> Diff:
    """The diff in a file, or on stdin for `-`."""
    if str(path) == "-":
        name, pieces = "stdin", decode_in_pieces(read_stream(sys.stdin.fileno(), "stdin", limits.DIFF_BYTES))
    else:
        name, pieces = str(path), decode_in_pieces(read_bytes(path, limits.DIFF_BYTES))
    if not any(piece.strip() for piece in pieces):
        raise EmptyChangeError(
            "it is empty, so there is no unified diff in it", file=name, hint="check the command that wrote it"
        )
    return parse_pieces(pieces, name)


class CaseEntry(Format, forbid_unknown_fields=True):
    """What review cases and planner cases share: a name and a change."""

    name: Annotated[Text, Meta(description="a name that no other case has")]
    diff_file: Annotated[Text, Meta(description="the path of a diff, from the suite file")] | None = None
    diff: Annotated[Text, Meta(description="a unified diff")] | None = None
    files: Annotated[dict[str, str], Meta(min_length=1, description="paths, each with its new text")] | None = None
    before: Annotated[dict[str, str], Meta(description="paths, each with its old text")] | None = None
    repo: Annotated[Text, Meta(description="a folder, a git URL or owner/name")] | None = None
    commit: Text | None = None
    base: Text | None = field(name="from", default=None)
    head: Text | None = field(name="to", default=None)

    @property
    def refs(self) -> tuple[str, str, str]:
        """Its base, head and commit. Those that it lacks are empty."""
        return self.base or "", self.head or "", self.commit or ""

    def change_keys(self) -> list[str]:
        """The keys of the change that were written."""
        values = {
            "diffFile": self.diff_file,
            "diff": self.diff,
            "files": self.files,
            "before": self.before,
            "repo": self.repo,
            "commit": self.commit,
            "from": self.base,
            "to": self.head,
        }
        return [key for key, value in values.items() if value is not None]

    def check_change(self) -> None:
        """Refuse keys that give no change, or more than one."""
        keys = self.change_keys()
        if keys in _WHOLE_CHANGES:
            return
        ways = [key for key in keys if key in ("diffFile", "diff", "files", "repo")]
        if len(ways) > 1:
            raise InputError(f'it has both "{ways[0]}" and "{ways[1]}"', hint="keep one of them")
        if not ways:
            raise InputError('it has no change: missing key "diffFile"', hint=_HOW_TO_GIVE_A_CHANGE)
        raise InputError(f"these keys do not make a change: {', '.join(sorted(keys))}", hint=_HOW_TO_GIVE_A_CHANGE)

    def read_change(self, folder: str) -> Change:
        """Paths start from `folder`, which is the suite's. A URL is cloned."""
        if self.diff_file:
            return load_diff(beside(folder, self.diff_file)), None
        if self.repo:
            from riverceval.loader.repositories import cloned, diff_of, find_repository

            repository = cloned(find_repository(self.repo, folder, *self.refs))
            return diff_of(repository), repository
        if self.diff:
            return parse_diff(self.diff.replace("\r\n", "\n"), 'its "diff"'), None
        return diff_of_texts(self.files or {}, self.before or {}), None


def change_reader(entries: Iterable[CaseEntry], folder: str) -> Callable[[CaseEntry], Change]:
    """Does what `read_change` does, but reads these entries' changes from each repository together."""
    refs_by_repo = defaultdict(list)
    for entry in entries:
        if entry.repo:
            refs_by_repo[entry.repo].append(entry.refs)
    changes = {}
    for repo, refs in refs_by_repo.items():
        from riverceval.loader.repositories import read_changes

        for diff, found in read_changes(repo, folder, refs):
            changes[repo, (found.base, found.head, found.commit)] = diff, found
    return lambda entry: changes.get((entry.repo or "", entry.refs)) or entry.read_change(folder)


def diff_of_texts(new: Mapping[str, str], old: Mapping[str, str]) -> Diff:
    """The diff between two sets of files, each given by path. A path that only `old` has is deleted."""
    new, old = _by_clean_path(new), _by_clean_path(old)
    text = "".join(line for path in {**new, **old} for line in _diff_lines(path, old.get(path), new.get(path)))
    if not text:
        raise InputError('its "files" are the same as "before"', hint="change one of them")
    return parse_diff(text, 'its "files"').replace(texts=tuple(new.items()))


def _by_clean_path(texts: Mapping[str, str]) -> dict[str, str]:
    written: dict[str, str] = {}
    for path in texts:
        if (first := written.setdefault(nfc(clean_path(path)), path)) != path:
            raise InputError(f'"{path}" is the same file as "{first}"', hint="keep one of the two")
    return {clean: texts[path] for clean, path in written.items()}


def _diff_lines(path: str, old: str | None, new: str | None) -> Iterator[str]:
    if not path.isprintable() or '"' in path or {"", ".", ".."}.intersection(path.split("/")):
        raise InputError(f"{path!a} cannot be a file's path", hint="write it from the repository's root, as src/app.py")
    if old is not None and new is not None and _lines(old) == _lines(new):
        return
    yield f"diff --git a/{path} b/{path}\n"
    yield f"--- {'/dev/null' if old is None else f'a/{path}'}\n+++ {'/dev/null' if new is None else f'b/{path}'}\n"
    yield from list(unified_diff(_lines(old), _lines(new)))[2:] or ["@@ -0,0 +0,0 @@\n"]


def _lines(text: str | None) -> list[str]:
    return [line + "\n" for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n")] if text else []
