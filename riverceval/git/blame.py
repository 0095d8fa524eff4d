"""Asks git which commit wrote a line."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from riverceval.diffs.paths import unquoted
from riverceval.errors import InputError
from riverceval.git.commits import find_commits
from riverceval.git.process import run, run_for_text
from riverceval.model.record import Record

_IGNORE_FILE = ".git-blame-ignore-revs"
# Spelt out, so that a user's configuration changes no answer. It may also name an ignore file that is not there.
_BLAME = (
    *("-c", "diff.algorithm=myers", "-c", "diff.indentHeuristic=true"),
    *("blame", "-w", "--incremental", "--no-textconv", "--no-ignore-revs-file"),
)
_ENTRY = re.compile(rb"^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n(?:.*\n)*?filename (.*)\n", re.MULTILINE)


class Origin(Record, order=True):
    """A line, as it stood in the commit that wrote it."""

    commit: str
    path: str
    line: int


def blame(folder: Path, commits: str, path: str, lines: Collection[int], ignore_file: Path) -> dict[int, Origin]:
    """The origin of each of these lines, or of every line when none is named. `commits` is an id, or a range."""
    ranges = (f"-L{first},{last}" for first, last in _ranges(lines))
    output = run(folder, *_BLAME, f"--ignore-revs-file={ignore_file}", *ranges, commits, "--", path)
    return {
        int(now) + offset: Origin(writer.decode(), unquoted(old_path), int(then) + offset)
        for writer, then, now, count, old_path in _ENTRY.findall(output)
        for offset in range(int(count))
    }


def ignored_commits(folder: Path, tip: str, working_folder: Path) -> frozenset[str]:
    """Those that the ignore file lists, as committed or as it is on disk. Git itself would stop at a short id."""
    text = ""
    with suppress(InputError):
        text += run_for_text(folder, "cat-file", "blob", f"{tip}:{_IGNORE_FILE}")
    if (working_folder / _IGNORE_FILE).is_file():
        text += "\n" + (working_folder / _IGNORE_FILE).read_text("utf-8-sig", errors="replace")
    return frozenset(find_commits(folder, re.findall(r"(?m)^[ \t]*([0-9a-fA-F]{7,64})\b", text)).values())


def _ranges(lines: Collection[int]) -> Iterator[tuple[int, int]]:
    wanted = set(lines)
    firsts = sorted(line for line in wanted if line - 1 not in wanted)
    lasts = sorted(line for line in wanted if line + 1 not in wanted)
    return zip(firsts, lasts, strict=True)
