"""Takes a diff out of the Markdown that it came in."""

import re
from collections.abc import Iterator

from riverceval.fences import split_blocks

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
    diffs, offset = [], 0
    for block in split_blocks(text, max_indent=len(text)):
        if block.text.startswith("diff --git "):  # the fences belong to the prose above the diff
            return text[offset:]
        offset += len(block.text)
        if block.code:
            lines = (block.code.removesuffix("\n") if block.is_closed else block.code).split("\n")
            code = "\n".join(line[block.indent :] if line[: block.indent].isspace() else line for line in lines)
            if re.search(r"^(diff --|\+\+\+ |@@)", code, re.MULTILINE):
                diffs.append(code)
    return "\n".join(diffs) or text


_GIT_MAIL = r"From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\n"
_MAIL_HEADERS = r"(?:(?:From |[\w-]+: ).*\n(?:[ \t].*\n)*){0,100}?Subject: (?P<subject>.*)"
_MAIL = re.compile(rf"(?:\A\n?|\n\n|\n(?=From ))(?P<by_git>{_GIT_MAIL})?{_MAIL_HEADERS}")
_LOG_ENTRY = re.compile(r"\n?commit [0-9a-f]{4,64}\b")
_COVER_LETTER = re.compile(r"\[[^\]]*\b0+/\d+\]")

# Like the parser's patterns, each of these starts at the newline before its line.
_SIGNATURE = re.compile(r"\n-- (?=\n)")
_END_OF_STATISTICS = re.compile(r"\n \d+ files? changed.*(?:\n [a-z].*)*(?=\n\n)")
_SEPARATOR = re.compile(r"\n---(?=\n)")
_GAP_BEFORE_FILE = re.compile(r"\n(?=\ndiff --git )")
_FILE_HEADER = re.compile(r"\n(?:diff --|--- .+\n\+\+\+ )")
_HUNK_HEADER = re.compile(r"\n@@ -\d+(?:,(\d{1,10}))? \+\d+(?:,(\d{1,10}))? @@.*")
_BINARY_PATCH = re.compile(r"\nGIT binary patch(?:\n(?:literal|delta) \d+(?:\n\S+)+\n)+")
_LINE = re.compile(r"\n(.?).*")


def starts_with_message(text: str) -> bool:
    """Whether this is a mail, or the output of `git show` or `git log`."""
    return bool(_MAIL.match(text) or _LOG_ENTRY.match(text))


def mask_messages(text: str) -> str:
    """The text with `>` over the first character of each line of a mail's message, so that all else keeps its place.

    `git show` and `git log` indent their messages, which does as well.
    """
    mails = list(_MAIL.finditer(text))
    if not mails:
        return text
    pieces = [text[: mails[0].end()]]
    for mail, following in zip(mails, [*mails[1:], None], strict=True):
        body = text[mail.end() : following.end() if following else len(text)]
        length = _message_length(mail, body)
        pieces += [re.sub(r"\n.", "\n>", body[:length]), body[length:]]
    return "".join(pieces)


def _message_length(mail: re.Match[str], body: str) -> int:
    """A message can hold anything, even `---`, so the surest sign of its end is tried first. In doubt there is none."""
    outside_hunks = _mask_hunks(body)
    if signature := _SIGNATURE.search(outside_hunks):
        outside_hunks = outside_hunks[: signature.start()]
    last_file = max((header.start() for header in _FILE_HEADER.finditer(outside_hunks)), default=0)

    def ends_of(pattern: re.Pattern[str]) -> list[int]:
        return [found.end() for found in pattern.finditer(outside_hunks) if found.end() <= last_file]

    if mail["by_git"] and _COVER_LETTER.match(mail["subject"]):
        return len(outside_hunks)
    if statistics := ends_of(_END_OF_STATISTICS):
        return statistics[-1]
    if separators := ends_of(_SEPARATOR):
        return separators[0]
    # With --no-stat only an empty line ends the message, and git leaves none between the files of a change.
    if mail["by_git"] and (gaps := ends_of(_GAP_BEFORE_FILE)):
        return gaps[-1]
    return 0


def _mask_hunks(body: str) -> str:
    """The body with hunks and binary patches painted over, as their lines can look like the end of a message."""
    pieces, at = [], 0
    for start, end in _whole_hunks(body):
        pieces += [body[at:start], ">" * (end - start)]
        at = end
    return _BINARY_PATCH.sub(lambda patch: ">" * len(patch[0]), "".join([*pieces, body[at:]]))


def _whole_hunks(body: str) -> Iterator[tuple[int, int]]:
    """The start and end of each hunk whose lines use up its counts."""
    for header in _HUNK_HEADER.finditer(body):
        old, new = int(header[1] or 1), int(header[2] or 1)
        for line in _LINE.finditer(body, header.end()):
            prefix = line[1]
            if prefix not in ("+", "-", " ", "", "\\"):
                break
            old -= prefix not in ("+", "\\")
            new -= prefix not in ("-", "\\")
            if old == new == 0:
                yield header.start(), line.end()
                break
