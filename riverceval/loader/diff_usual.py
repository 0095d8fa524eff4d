"""Reads the files of a diff that have git's usual shape, a third more quickly than the full parser does.

Such a file is added or edited under a plain name, and each line of its hunks has a prefix. The tests hold the two
readers to the same result.
"""

import re

from riverceval.model.diff import FileDiff, Hunk

HOW_TO_MAKE_ONE = "make one with: git diff > change.diff"

_HUNK = re.compile(
    r"(?:(?:\n|\A)diff --git a/([^ \\\n]++) b/\1(?:\nnew file .*+)?(?:\nindex .*+)?\n--- .++\n\+\+\+ b/\1)?"
    r"\n@@ -(\d{1,10})(?:,(\d{1,10}))? \+(\d{1,10})(?:,(\d{1,10}))? @@.*+"
    # A line that starts with two dashes may be a file's header or a mail's signature, so it is left to the full parser.
    # So is a huge hunk, because each repeat takes memory. A possessive group would not, but fails on Python 3.11.2.
    r"((?:\n(?!--)[-+ ].*+){1,20000})(\n*)(?=\n(?:(@@)|diff --git .|\Z))"
)
"""The path if it starts a file, its four numbers, its lines, the empty lines below them, and the start of another."""


def usual_files(text: str) -> tuple[list[FileDiff], int]:
    """The files up to the first of another shape, and the place of the newline above that. The text ends with one."""
    files: list[FileDiff] = []
    hunks: list[Hunk] = []
    path, start, at, last = "", 0, 0, len(text) - 1
    while at < last and (found := _HUNK.match(text, at)):
        new_path, old_start, old_count, new_start, new_count, lines, empty_lines, goes_on = found.groups()
        path, at = new_path or path, found.end()
        total, added, removed = lines.count("\n"), lines.count("\n+"), lines.count("\n-")
        if not (path and (added or removed)):
            break
        # Empty lines below a hunk are context that has lost its space, as far as the counts call for them.
        lacking = int(old_count or 1) - (total - added)
        fits = lacking == int(new_count or 1) - (total - removed) and 0 <= lacking <= len(empty_lines)
        body = lines[1:] + "\n " * lacking if fits and lacking else lines[1:]
        hunks.append(Hunk(int(old_start), int(new_start) or 1, body, not fits))
        if not goes_on:
            files.append(FileDiff(path, tuple(hunks), ""))
            hunks, start = [], at
    return files, start
