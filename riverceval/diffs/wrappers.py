"""Separates a diff from the text that it came in: Markdown, a mailed patch, or the output of `git log`."""

import re
from collections.abc import Iterator

from riverceval.fences import split_blocks

_FIRST_HEADER = r"(?m)^(?:diff --|--- \S|@@)"
_UNINDENTED_FENCE = r"(?m)^(?:```|~~~)"

_GIT_MAIL = r"From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\n"
_MAIL_HEADERS = r"(?:(?:From |[\w-]+: ).*\n(?:[ \t].*\n)*){0,100}?Subject: (?P<subject>.*)"
_MAIL = rf"(?:\A\n?|\n\n|\n(?=From ))(?P<by_git>{_GIT_MAIL})?{_MAIL_HEADERS}"
_LOG_ENTRY = r"\n?commit [0-9a-f]{4,64}\b"
_COVER_LETTER = r"\[[^\]]*\b0+/\d+\]"

# Each of these starts at the newline before its line.
_SIGNATURE = r"\n-- (?=\n)"
_END_OF_STATISTICS = r"\n \d+ files? changed.*(?:\n [a-z].*)*(?=\n\n)"
_SEPARATOR = r"\n---(?=\n)"
_GAP_BEFORE_FILE = r"\n(?=\ndiff --git )"
_FILE_HEADER = r"\n(?:diff --|--- .+\n\+\+\+ )"
_HUNK_HEADER = r"\n@@ -\d+(?:,(\d{1,10}))? \+\d+(?:,(\d{1,10}))? @@.*"
_BINARY_PATCH = r"\nGIT binary patch(?:\n(?:literal|delta) \d+(?:\n\S+)+\n)+"
_LINE = r"\n(.?).*"


def without_fences(text: str) -> str:
    """The diffs inside the text's code fences, or the text itself if it does not start as Markdown."""
    opening = _opening(text)
    if "```" not in opening and "~~~" not in opening:
        return text
    if _starts_with_message(text):
        opening = _opening(mask_messages(text))
        if not re.search(_UNINDENTED_FENCE, opening):  # the fences were in a commit message
            change = text[len(opening) :]
            return change if change.startswith("diff --git ") else text
    return _fenced_diffs(text)


def _opening(text: str) -> str:
    """The text above the first line that looks like a diff."""
    first = re.search(_FIRST_HEADER, text)
    return text[: first.start()] if first else text


def _fenced_diffs(text: str) -> str:
    diffs, offset = [], 0
    for block in split_blocks(text, max_indent=len(text)):
        if block.text.startswith("diff --git "):  # the fences belong to the prose above the diff
            return text[offset:]
        offset += len(block.text)
        if block.code:
            code = block.unindented_code.removesuffix("\n" if block.is_closed else "")
            if re.search(r"^(diff --|\+\+\+ |@@)", code, re.MULTILINE):
                diffs.append(code)
    return "\n".join(diffs) or text


def _starts_with_message(text: str) -> bool:
    """Whether this is a mail, or the output of `git show` or `git log`."""
    return bool(re.match(_MAIL, text) or re.match(_LOG_ENTRY, text))


def mask_messages(text: str) -> str:
    """Hide the commit messages of mailed patches, so that a diff quoted in one is not taken for the change.

    Each of their lines gets `>` for its first character, so all else keeps its place. The messages of `git show` and
    `git log` are indented, and need no hiding.
    """
    mails = list(re.finditer(_MAIL, text))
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
    if signature := re.search(_SIGNATURE, outside_hunks):
        outside_hunks = outside_hunks[: signature.start()]
    last_file = max((header.start() for header in re.finditer(_FILE_HEADER, outside_hunks)), default=0)

    def ends_of(pattern: str) -> list[int]:
        return [found.end() for found in re.finditer(pattern, outside_hunks) if found.end() <= last_file]

    if mail["by_git"] and re.match(_COVER_LETTER, mail["subject"]):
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
    return re.sub(_BINARY_PATCH, lambda patch: ">" * len(patch[0]), "".join([*pieces, body[at:]]))


def _whole_hunks(body: str) -> Iterator[tuple[int, int]]:
    """The start and end of each hunk whose lines use up its counts."""
    for header in re.finditer(_HUNK_HEADER, body):
        old, new = int(header[1] or 1), int(header[2] or 1)
        for line in re.compile(_LINE).finditer(body, header.end()):
            prefix = line[1]
            if prefix not in ("+", "-", " ", "", "\\"):
                break
            old -= prefix not in ("+", "\\")
            new -= prefix not in ("-", "\\")
            if old == new == 0:
                yield header.start(), line.end()
                break
