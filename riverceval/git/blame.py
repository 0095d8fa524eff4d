"""Asks git which commit wrote a line."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from riverceval import limits
from riverceval.diffs.paths import unquote
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.git.commits import find_commits
from riverceval.git.process import exact_text, run, run_for_text
from riverceval.model.record import Record

_IGNORE_FILE = ".git-blame-ignore-revs"
# Spelt out, so that a user's configuration changes no answer. It may also name an ignore file that is not there.
_BLAME = (
    *("-c", "diff.algorithm=myers", "-c", "diff.indentHeuristic=true"),
    *("blame", "-w", "--incremental", "--no-textconv", "--no-ignore-revs-file"),
)
_ENTRY = r"(?m)^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n(?:.*\n)*?filename (.*)\n"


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
        int(now) + offset: Origin(writer, unquote(old_path), int(then) + offset)
        for writer, then, now, count, old_path in re.findall(_ENTRY, exact_text(output))
        for offset in range(int(count))
    }


def ignored_commits(folder: Path, tip: str, working_folder: Path) -> frozenset[str]:
    """The full ids of the commits in the ignore file, as committed or on disk. Git would refuse a short id."""
    text = ""
    with suppress(InputError):
        text += run_for_text(folder, "cat-file", "blob", f"{tip}:{_IGNORE_FILE}")
    if (working_folder / _IGNORE_FILE).is_file():
        text += "\n" + read_text(working_folder / _IGNORE_FILE, limits.SUITE_BYTES, lenient=True)
    return frozenset(find_commits(folder, re.findall(r"(?m)^[ \t]*([0-9a-fA-F]{7,64})\b", text)).values())


def _ranges(lines: Collection[int]) -> Iterator[tuple[int, int]]:
    """The first and last number of each run of consecutive lines."""
    wanted = set(lines)
    firsts = sorted(line for line in wanted if line - 1 not in wanted)
    lasts = sorted(line for line in wanted if line + 1 not in wanted)
    return zip(firsts, lasts, strict=True)
