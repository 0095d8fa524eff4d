"""What a commit did to each file, in terms of the file as it was before."""

import os
import re
from codecs import escape_decode
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path

from riverceval.git.diff_command import DIFF_COMMAND
from riverceval.git.running import run, stream
from riverceval.model.record import Record

_HUNK_HEADER = re.compile(rb"@@ -(\d+)")


class Line(Record):
    number: int
    text: str


class Edit(Record):
    """One run of changed lines, with the unchanged lines that the diff shows around it, nearest first."""

    path: str
    """As the file was called before. For a new file, as it is called now."""
    removed: tuple[Line, ...]
    added: tuple[str, ...]
    above: tuple[Line, ...]
    below: tuple[Line, ...]


class _Row(Record):
    is_changed: bool
    is_added: bool
    line: Line


def edits_between(folder: Path, old: str, new: str, most_lines: int) -> list[Edit] | None:
    """None when the diff is longer than `most_lines`."""
    with closing(_diff_lines(folder, old, new)) as output:
        lines = list(islice(output, most_lines + 1))
    if len(lines) > most_lines:
        return None
    return [edit for path, rows in _hunks(lines) for edit in _edits_in(path, rows)]


def changed_lines(folder: Path, old: str, new: str) -> dict[str, int]:
    """How many lines were added and removed in each file, by its new path."""
    command = [word for word in DIFF_COMMAND if not word.startswith("--unified")]  # that one would ask for a patch
    fields = iter(run(folder, *command, "--numstat", "-z", old, new, "--").split(b"\0")[:-1])
    counts = {}
    for field in fields:
        added, removed, path = field.split(b"\t", 2)
        if not path:  # a rename, whose two paths follow
            _, path = next(fields), next(fields)
        counts[os.fsdecode(path)] = 0 if added == b"-" else int(added) + int(removed)
    return counts


def unquoted(path: bytes) -> str:
    """Git writes a path with unusual characters as a C string."""
    return os.fsdecode(escape_decode(path[1:-1])[0] if path.startswith(b'"') else path)


def _diff_lines(folder: Path, old: str, new: str) -> Generator[bytes, None, None]:
    with stream(folder, *DIFF_COMMAND, "--ignore-submodules", old, new, "--") as output:
        for line in output:
            yield line.removesuffix(b"\n")


def _hunks(lines: list[bytes]) -> list[tuple[str, list[_Row]]]:
    hunks: list[tuple[str, list[_Row]]] = []
    path, number, is_in_header = "", 0, True
    for line in lines:
        if line.startswith(b"diff --git "):
            path, is_in_header = "", True
        elif header := _HUNK_HEADER.match(line):
            number, is_in_header = int(header[1]), False
            hunks.append((path, []))
        elif is_in_header:
            if not path and line.startswith((b"--- ", b"+++ ")) and line[4:] != b"/dev/null":
                path = unquoted(line[4:].removesuffix(b"\t"))[len("a/") :]
        elif not line.startswith(b"\\"):  # "\ No newline at end of file"
            is_added = line.startswith(b"+")
            hunks[-1][1].append(_Row(line[:1] != b" ", is_added, Line(number, line[1:].decode(errors="replace"))))
            number += 0 if is_added else 1
    return hunks


def _edits_in(path: str, rows: list[_Row]) -> Iterator[Edit]:
    runs = [list(run) for _, run in groupby(rows, key=lambda row: row.is_changed)]
    for before, own, after in zip([[], *runs[:-1]], runs, [*runs[1:], []], strict=True):
        if own[0].is_changed:
            yield Edit(
                path,
                removed=tuple(row.line for row in own if not row.is_added),
                added=tuple(row.line.text for row in own if row.is_added),
                above=tuple(row.line for row in reversed(before)),
                below=tuple(row.line for row in after),
            )
