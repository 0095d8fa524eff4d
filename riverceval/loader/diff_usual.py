"""Reads the files of a diff that have git's usual shape, a third more quickly than the full parser does.

Such a file is added or edited under a plain name, and each line of its hunks has a prefix. The tests hold the two
readers to the same result.
"""

import re

from riverceval.core.diff import FileDiff, Hunk

HOW_TO_MAKE_ONE = "make one with: git diff > change.diff"

_NUMBERS = r"\n@@ -(\d{1,10})(?:,(\d{1,10}))? \+(\d{1,10})(?:,(\d{1,10}))? @@.*"
_NEXT_HUNK = re.compile(_NUMBERS)
_FIRST_HUNK = re.compile(
    r"(?:\n|\A)diff --git a/(?P<path>[^ \\\n]+) b/(?P=path)(?:\nnew file .*)?(?:\nindex .*)?"
    r"\n--- .+\n\+\+\+ b/(?P=path)" + _NUMBERS
)
# A line that starts with two dashes may be a file's header or a mail's signature, so it is left to the full parser.
_END_OF_LINES = re.compile(r"\n(?![+ ]|-[^-])(?:(?P<empty>\n*)(?=@@|diff --git .|\Z))?")


def usual_files(text: str) -> tuple[list[FileDiff], int]:
    """The files up to the first of another shape, and the place of the newline above that. The text ends with one."""
    files: list[FileDiff] = []
    hunks: list[Hunk] = []
    path, start, last = "", 0, len(text) - 1
    header = _FIRST_HUNK.match(text)
    while header:
        if not hunks:
            path = header[1]
        old_start, old_count, new_start, new_count = header.groups("1")[-4:]  # a count of 1 may be left out
        first = header.end()
        end = _END_OF_LINES.search(text, first)
        if not end or (empty_lines := end[1]) is None:
            break
        lines = text[first : end.start()]
        total, added, removed = lines.count("\n"), lines.count("\n+"), lines.count("\n-")
        if not (added or removed):
            break
        # Empty lines below a hunk are context that has lost its space, as far as the counts call for them.
        lacking = int(old_count) - (total - added)
        fits = lacking == int(new_count) - (total - removed) and 0 <= lacking <= len(empty_lines)
        body = lines[1:] + "\n " * lacking if fits and lacking else lines[1:]
        hunks.append(Hunk(int(old_start), int(new_start) or 1, body, not fits))
        at = end.end() - 1
        if at < last and text[at + 1] == "@":
            header = _NEXT_HUNK.match(text, at)
        else:
            files.append(FileDiff(path, tuple(hunks), ""))
            hunks, start = [], at
            header = _FIRST_HUNK.match(text, at) if at < last else None
    return files, start
