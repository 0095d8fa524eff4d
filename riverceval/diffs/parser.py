"""Reads unified diffs, from git or typed by hand."""

import re
from collections.abc import Sequence
from pathlib import Path

from riverceval.diffs.paths import changed_path, paths_of_binary_line
from riverceval.diffs.wrappers import mask_messages, without_fences
from riverceval.errors import InputError
from riverceval.files import decode
from riverceval.model.diff import Diff, FileDiff, Hunk
from riverceval.text import strip_colour

HOW_TO_MAKE_ONE = "make one with: git diff > change.diff"
_PIECE_BYTES = 2**18
_FILE_START = b"diff --git "


def decode_in_pieces(data: bytes) -> list[str]:
    """A big diff from git is cut between its files."""
    pieces, start = [], 0
    while data.startswith(_FILE_START) and (end := data.find(b"\n" + _FILE_START, start + _PIECE_BYTES) + 1):
        pieces.append(decode(data[start:end], lenient=True))
        start = end
    return [*pieces, decode(data[start:], lenient=True)]


def parse_pieces(pieces: Sequence[str], name: str | Path) -> Diff:
    try:
        parts = [parse_diff(piece, name) for piece in pieces]
    except InputError:
        return parse_diff("".join(pieces), name)  # raises again, with the line counted from the top
    files = tuple(file for part in parts for file in part.files)
    return Diff(files, str(name), pieces=tuple(part.text for part in parts))


def parse_diff(text: str, name: str | Path) -> Diff:
    if "\0" in text and "@\0@\0" in text:
        raise InputError("part of the diff is in UTF-16, and part is not", file=name, hint=HOW_TO_MAKE_ONE)
    if "\x1b" in text and (text.startswith("\x1b[") or "\n\x1b[" in text):  # no line of a plain diff starts so
        text = strip_colour(text).replace("\r\n", "\n")
    text = text.replace("\n\ufeff", "\n")  # where two files were joined
    has_preamble = not text.startswith(("diff --git", "--- a/"))
    if has_preamble:
        text = without_fences(text)
    if not text.endswith("\n"):
        text = text.removesuffix("\r") + "\n"
    masked = text
    if has_preamble and (text.startswith("Subject: ") or "\nSubject: " in text):
        masked = mask_messages("\n" + text)[1:]
    files = parse_files(masked, 0, name)
    if not files:
        raise InputError("there is no unified diff in it", file=name, hint=HOW_TO_MAKE_ONE)
    return Diff(tuple(files), str(name), "", (text,))


# Each pattern starts at the newline before its line, which is far quicker to search for than `^`.
_HEADER = re.compile(
    r"\n(?:diff --git (?P<git>.+)(?:\n(?:index |new file ).*)*"
    r"|--- (?P<old>.+)\n\+\+\+ (?P<new>.+)"
    r"|(?P<hunk>@@(?!@)(?: *-(\d{1,10})(?:,(\d{1,10}))? +\+(\d{1,10})(?:,(\d{1,10}))?)?.*)"
    r"|(?:rename|copy) to (?P<renamed>.+)"
    r"|Binary files (?P<binary>.+) differ(?=\n)"
    r"|(?P<combined>diff --(?:cc|combined) |@@@))"
)
_HUNK_LIMIT = re.compile(r"\n(?:@@|diff --(?:git|cc|combined) )")
_MARKERS = re.compile(r"\n--- (.+)\n\+\+\+ (.+)")
_MARKERS_AT_END = re.compile(_MARKERS.pattern + r"\Z")
_CHANGED_LINE = re.compile(r"\n(?:\+(?!\+\+ )|-(?!-))")
_NO_PREFIX = re.compile(r"\n(?![-+ ])")


def parse_files(text: str, start: int, name: str | Path) -> list[FileDiff]:
    """The files from `start` on, which is 0 or the place of a newline. The text ends with a newline."""
    # Each pattern needs a newline above its line. Adding one copies the text, so it is done only where it is needed.
    return _Parser(text, name, first_line=1).read(start) if start else _Parser("\n" + text, name, first_line=0).read(0)


class _Parser:
    def __init__(self, text: str, name: str | Path, first_line: int) -> None:
        self.text, self.name, self.first_line = text, name, first_line
        self.files: list[FileDiff] = []
        self.git_line = self.old = self.new = self.renamed = ""
        self.hunks: list[Hunk] = []
        self.start = 0
        self.is_said_to_have_no_lines = False

    def _next_file(self, start: int, git_line: str = "") -> None:
        if self.git_line or self.new:
            is_binary = False
            if not self.hunks:
                header = self.text[self.start : start].partition("\n-- \n")[0]
                self._check_has_no_lines(header)
                is_binary = says_binary(header)
            compares_folders = not self.git_line and self._is_from_recursive_diff()
            path = changed_path(self.git_line, self.old, self.new, self.renamed, compares_folders)
            if not path:
                raise InputError("a file in the diff has no name", file=self.name, hint=HOW_TO_MAKE_ONE)
            fate = "renamed" if self.renamed else "deleted" if self.new.startswith("/dev/null") else ""
            self.files.append(FileDiff(path, tuple(self.hunks), fate, is_binary))
        self.start, self.git_line, self.old, self.new, self.renamed, self.hunks = start, git_line, "", "", "", []
        self.is_said_to_have_no_lines = False

    def _check_has_no_lines(self, header: str) -> None:
        """Refuse a file that would read as a change with nothing in it, although it is not."""
        if _CHANGED_LINE.search(header):
            raise self._error(self.start, "this file's diff has no @@ header", "add one: @@ -1,2 +1,3 @@")
        if not (self.is_said_to_have_no_lines or says_binary(header)) and promises_lines(header):
            raise self._error(
                self.start,
                "this file's diff has a header but no hunk, so it may be cut off",
                "make the diff again, and save all of it: git diff > change.diff",
            )

    def _is_from_recursive_diff(self) -> bool:
        """Whether `diff -r` wrote this file's header: it repeats its command above it, or says "Binary files"."""
        line_above = self.text.rfind("\n", 0, self.start)
        return self.text.startswith("\ndiff -", line_above) or self.text.startswith("\nBinary files ", self.start)

    def read(self, at: int) -> list[FileDiff]:
        while header := _HEADER.search(self.text, at):
            kind, at = header.lastgroup, header.end()
            if kind == "hunk":
                at = self._read_hunk(header)
            elif kind == "git":
                self._next_file(header.start(), header["git"])
            elif kind == "new":
                if self.new or self.hunks or (self.renamed and self.renamed.strip('"') not in header["new"]):
                    self._next_file(header.start())
                elif not self.git_line:  # the first file
                    self.start = header.start()
                self.old, self.new = header["old"], header["new"]
            elif kind == "renamed" and self.git_line and not (self.new or self.renamed):
                self.renamed = header["renamed"]
            elif kind == "binary" and (self.new or not self.git_line):  # from plain `diff -r`
                old, new = paths_of_binary_line(header["binary"])
                if new == self.new.partition("\t")[0]:  # some tools write `---` and `+++` above it
                    self.is_said_to_have_no_lines = True
                self._next_file(header.start())
                self.old, self.new = old, new
            elif kind == "combined":
                raise self._error(
                    header.start(), "this is a combined diff, of a merge", "diff against one parent: git diff M^1 M"
                )
        self._next_file(len(self.text))
        return self.files

    def _read_hunk(self, header: re.Match[str]) -> int:
        """Store the hunk under this header, and return where it ends."""
        if not (self.git_line or self.new):
            raise self._error(
                header.start(), "this diff hunk belongs to no file", "put `--- a/PATH` and `+++ b/PATH` above it"
            )
        start = header.end()
        limit = _HUNK_LIMIT.search(self.text, start)
        region = self.text[start : limit.start() if limit else -1]
        before_hunk = limit is not None and limit[0] == "\n@@"
        old_start, old_count, new_start, new_count = header.group(5, 6, 7, 8)
        lines = _by_counts(region, int(old_count or 1), int(new_count or 1)) if new_start else None
        if lines == "":  # @@ -0,0 +0,0 @@, typed for an empty file
            self.is_said_to_have_no_lines = True
            return start
        miscounted = lines is None or (before_hunk and lines == region and _ends_in_file_header(region))
        if lines is None or miscounted:
            lines = _by_prefix(region, before_hunk)
        if (miscounted or "\n+" not in lines) and (fault := _fault_in(header["hunk"], bool(new_start), region)):
            raise self._error(header.start(), *fault)
        if not new_start:
            old_start = new_start = self.hunks[-1].new_end + 1 if self.hunks else 1
        body = _NO_PREFIX.sub("\n ", re.sub(r"\n\\.*", "", lines)) if _NO_PREFIX.search(lines) else lines
        if not body:
            raise self._error(header.start(), "this diff hunk has no + or - lines", HOW_TO_MAKE_ONE)
        self.hunks.append(Hunk(int(old_start), int(new_start) or 1, body[1:], miscounted))
        return start + len(lines)

    def _error(self, at: int, cause: str, hint: str) -> InputError:
        line = self.first_line + self.text.count("\n", 0, at + 1)
        return InputError(cause, file=self.name, place=f"line {line}", hint=hint)


def _fault_in(header: str, is_numbered: bool, region: str) -> tuple[str, str] | None:
    if not is_numbered and re.match(r"@@[^@]*[-+]\d", header):
        return "this diff hunk's header cannot be read", "write it as @@ -1,2 +1,3 @@"
    if "\n~\n" in region or ("\n+" not in region and "\n-" not in region and ("+}" in region or "-]" in region)):
        return "this is a word diff", "make the diff again, without --word-diff"
    return None


def _by_counts(region: str, old: int, new: int) -> str | None:
    """The hunk's lines, if its counts are used up exactly and no line of a hunk follows."""
    total = region.count("\n") - region.count("\n\\")
    old_there, new_there = total - region.count("\n+"), total - region.count("\n-")
    if (old, new) == (old_there, new_there):
        return region
    if old > old_there or new > new_there:
        return None
    at = 0
    while at < len(region) and (old > 0 or new > 0 or region.startswith("\n\\", at)):
        prefix = region[at + 1 : at + 2]
        old -= prefix not in ("+", "\\")
        new -= prefix not in ("-", "\\")
        at = end if (end := region.find("\n", at + 1)) >= 0 else len(region)
    rest = "\n" + region[at:].lstrip("\n")
    is_signature = re.match(r"\n-- ?\n[^-+ ]", rest)
    goes_on = rest[1:2] in ("+", "-", " ") and not is_signature and not _MARKERS.match(rest)
    return None if old or new or goes_on else region[:at]


def _by_prefix(region: str, before_hunk: bool) -> str:
    """The lines up to the next file's header, less any that trail without a prefix."""
    if before_hunk and (markers := _MARKERS_AT_END.search(region)):
        region = region[: markers.start()]
    last = max(region.rfind("\n+"), region.rfind("\n-"), region.rfind("\n "))
    end = region.find("\n", last + 1) if last >= 0 else 0
    return region if end < 0 else region[:end]


def _ends_in_file_header(region: str) -> bool:
    """Counts that are each one too large would swallow the next file's `--- a/x` and `+++ b/x`."""
    markers = _MARKERS_AT_END.search(region[-2000:])
    return markers is not None and markers[1] in ("a" + markers[2][1:], "/dev/null") and markers[2].startswith("b/")


# The ids of no file, and of an empty one under SHA-1 and SHA-256.
_IDS_WITHOUT_LINES = (
    "0" * 64,
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)
_BINARY = re.compile(r"\n(?:Binary files? |GIT binary patch\b)")
_SUBMODULE = re.compile(r"\n(?:index \S+|new file mode|deleted file mode) 160000\b")
_BLOB_IDS = re.compile(r"\nindex ([0-9a-f]{4,})\.\.([0-9a-f]{4,})")
_SIMILARITY = re.compile(r"\n(?:dis)?similarity index.*")
_NEW_NAME = re.compile(r"\n(?:rename|copy) to ")
_NEW_MODE = re.compile(r"\n(?:new|new file|deleted file) mode \d{6}")


def says_binary(header: str) -> bool:
    return bool(_BINARY.search(header))


def promises_lines(header: str) -> bool:
    """False for a rename, a copy, a mode change, an empty file and a submodule."""
    if _SUBMODULE.search(header):
        return False
    if ids := _BLOB_IDS.search(header):
        return ids[1] != ids[2] and not (_has_no_lines(ids[1]) and _has_no_lines(ids[2]))
    if "\nindex" in header:
        return True
    if similarity := _SIMILARITY.search(header):
        return not (similarity[0].rstrip() == "\nsimilarity index 100%" and _NEW_NAME.search(header))
    return "\n--- " in header or not (_NEW_NAME.search(header) or _NEW_MODE.search(header))


def _has_no_lines(short_id: str) -> bool:
    return any(whole_id.startswith(short_id) for whole_id in _IDS_WITHOUT_LINES)
