"""Takes a diff out of the Markdown that it came in."""

import re

from riverceval.loader.diff_messages import mask_messages, starts_with_message

_FIRST_HEADER = re.compile(r"^(?:diff --|--- \S|@@)", re.MULTILINE)
_UNINDENTED_FENCE = re.compile(r"^(?:```|~~~)", re.MULTILINE)


def without_fences(text: str) -> str:
    opening = _opening(text)
    if "```" not in opening and "~~~" not in opening:
        return text
    if starts_with_message(text):
        opening = _opening(mask_messages(text))
        if not _UNINDENTED_FENCE.search(opening):  # the fences were in a commit message
            change = text[len(opening) :]
            return change if change.startswith("diff --git ") else text
    return _fenced_diffs(text)


def _opening(text: str) -> str:
    first = _FIRST_HEADER.search(text)
    return text[: first.start()] if first else text


def _fenced_diffs(text: str) -> str:
    blocks: list[list[str]] = []
    fence, indent = "", 0
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if fence:
            # A fence that is indented further is a context line of the diff.
            closes = (
                line.strip().startswith(fence) and not line.strip(" `~") and not line.startswith(" " * (indent + 1))
            )
            if closes:
                fence = ""
            else:
                blocks[-1].append(line[indent:] if line[:indent].isspace() else line)
        elif opening := re.match(r"( *)(```+|~~~+)", line):
            fence, indent = opening[2], len(opening[1])
            blocks.append([])
        elif line.startswith("diff --git "):  # the fences belong to the prose above the diff
            return "\n".join(lines[number:])
    diffs = [block for block in map("\n".join, blocks) if re.search(r"^(diff --|\+\+\+ |@@)", block, re.MULTILINE)]
    return "\n".join(diffs) or text
