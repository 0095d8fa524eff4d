"""The parser for unified diffs. It takes hunk counts as a hint, as docs/cases.md explains.

A run of lines is handled as one string in which each line starts with its newline, so `"\\n+"` finds an added line.
"""

import re
from codecs import escape_decode
from collections.abc import Iterable, Iterator
from pathlib import Path

from riverceval import limits
from riverceval.diffs.wrappers import mask_messages, without_fences
from riverceval.errors import InputError
from riverceval.files import decode_text
from riverceval.model.diff import Diff, FileDiff, Hunk
from riverceval.text import nfc, strip_colour

_HOW_TO_MAKE_ONE = "make one with: git diff > change.diff"

_HEADER = re.compile(
    r"^(?:diff --git (?P<git>.+)(?:\n(?:index |new file ).*)*"
    r"|--- (?P<old>.+)\n\+\+\+ (?P<new>.+)"
    r"|(?P<hunk>@@(?!@)(?: *-(?P<old_start>\d{1,10})(?:,(?P<old_count>\d{1,10}))?"
    r" +\+(?P<new_start>\d{1,10})(?:,(?P<new_count>\d{1,10}))?)?.*)"
    r"|(?:rename|copy) to (?P<renamed>.+)"
    r"|Binary files (?P<binary>.+) differ$"
    r"|(?P<combined>diff --(?:cc|combined) |@@@))",
    re.MULTILINE,
)
_HUNK_LIMIT = re.compile(r"\n(?:@@|diff --(?:git|cc|combined) )")
_NO_PREFIX = re.compile(r"\n(?![-+ ])")
_SIGNATURE = r"\n-- ?\n[^-+ ]"
_MARKERS = r"\n--- (.+)\n\+\+\+ (.+)"
_MARKERS_AT_END = _MARKERS + r"\Z"

_NO_FILE = ("/dev/null", "dev/null", "NUL", "nul")
_QUOTED = r'"(?:[^"\\]|\\(?:[0-3][0-7]{2}|[abfnrtv"\\]))*"'
_ESCAPED_BYTE = r"\\[23][0-7]{2}"
_GIT_PREFIXES = ("a/", "b/", "c/", "i/", "o/", "w/", "1/", "2/")

# Git's ids for no file, and for an empty one under SHA-1 and SHA-256.
_IDS_WITHOUT_LINES = (
    "0" * 64,
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)


def parse_diff(text: str, name: str | Path) -> Diff:
    """Parse a diff as people save it: perhaps in colour, in Markdown or in a mail. `name` says where it is from."""
    return parse_pieces([text], name)


def decode_in_pieces(data: bytes) -> list[str]:
    """A diff's text. A big one from git is cut between files, as one emoji makes a string four times as large."""
    pieces, start = [], 0
    while data.startswith(b"diff --git ") and (end := data.find(b"\ndiff --git ", start + limits.MIB) + 1):
        pieces.append(decode_text(data[start:end], lenient=True))
        start = end
    return [*pieces, decode_text(data[start:], lenient=True)]


def parse_pieces(pieces: Iterable[str], name: str | Path) -> Diff:
    """Parse a diff whose text was cut between files."""
    files, texts, first_line = [], [], 1
    for piece in pieces:
        text, without_messages = _unwrap(piece, name)
        files += parse_files(without_messages, name, first_line)
        texts.append(text)
        first_line += text.count("\n")
    if not files:
        raise InputError("there is no unified diff in it", file=name, hint=_HOW_TO_MAKE_ONE)
    return Diff(tuple(files), str(name), pieces=tuple(texts))


def _unwrap(text: str, name: str | Path) -> tuple[str, str]:
    """The text without colour and Markdown, and the same with the messages of mailed patches masked."""
    if "\0" in text and "@\0@\0" in text:
        raise InputError("part of the diff is in UTF-16, and part is not", file=name, hint=_HOW_TO_MAKE_ONE)
    if text.startswith("\x1b[") or "\n\x1b[" in text:  # no line of a plain diff starts so
        text = strip_colour(text).replace("\r\n", "\n")
    text = text.replace("\n\ufeff", "\n")  # where two files were joined
    has_preamble = not text.startswith(("diff --git", "--- a/"))
    if has_preamble:
        text = without_fences(text)
    if not text.endswith("\n"):
        text = text.removesuffix("\r") + "\n"
    is_mail = has_preamble and (text.startswith("Subject: ") or "\nSubject: " in text)
    return text, mask_messages("\n" + text)[1:] if is_mail else text


def parse_files(text: str, name: str | Path, first_line: int = 1) -> list[FileDiff]:
    """Parse a bare diff that ends with a newline. It may have no files."""
    return _Parser(text, name, first_line).parse()


class _Section:
    """What has been read so far of one file's part of the diff."""

    def __init__(self, start: int, git_line: str = "") -> None:
        self.start = start
        # What follows `diff --git`, `---`, `+++` and `rename to`.
        self.git_line, self.old, self.new, self.renamed_to = git_line, "", "", ""
        self.hunks: list[Hunk] = []
        self.is_declared_empty = False

    @property
    def names_a_file(self) -> bool:
        return bool(self.git_line or self.new)

    def takes_markers(self, new: str) -> bool:
        """Whether a `---` and `+++` pair that comes next is this file's, and not the start of another."""
        return bool(self.git_line) and not (self.new or self.hunks) and self.renamed_to.strip('"') in new


class _Parser:
    def __init__(self, text: str, name: str | Path, first_line: int) -> None:
        self._text, self._name, self._first_line = text, name, first_line
        self._files: list[FileDiff] = []
        self._section = _Section(0)

    def parse(self) -> list[FileDiff]:
        at = 0
        while header := _HEADER.search(self._text, at):
            kind, at, section = header.lastgroup, header.end(), self._section
            if kind == "hunk":
                at = self._read_hunk(header)
            elif kind == "git":
                self._start_file(header.start(), header["git"])
            elif kind == "new":
                if not section.takes_markers(header["new"]):
                    section = self._start_file(header.start())
                section.old, section.new = header["old"], header["new"]
            elif kind == "renamed" and section.git_line and not (section.new or section.renamed_to):
                section.renamed_to = header["renamed"]
            elif kind == "binary" and (section.new or not section.git_line):  # from plain `diff -r`
                old, new = _paths_of_binary_line(header["binary"])
                if new == section.new.partition("\t")[0]:  # some tools write `---` and `+++` above it
                    section.is_declared_empty = True
                section = self._start_file(header.start())
                section.old, section.new = old, new
            elif kind == "combined":
                raise self._error(
                    header.start(), "this is a combined diff, of a merge", "diff against one parent: git diff M^1 M"
                )
        self._finish_file(len(self._text))
        return self._files

    def _start_file(self, start: int, git_line: str = "") -> _Section:
        self._finish_file(start)
        self._section = _Section(start, git_line)
        return self._section

    def _finish_file(self, end: int) -> None:
        section = self._section
        if not section.names_a_file:
            return
        is_binary = False
        if not section.hunks:
            header = "\n" + self._text[section.start : end].partition("\n-- \n")[0]  # without a mail's signature
            is_binary = bool(re.search(r"\n(?:Binary files? |GIT binary patch\b)", header))
            self._refuse_lost_lines(header, is_binary)
        compares_folders = not section.git_line and self._is_from_recursive_diff()
        path = _changed_path(section.git_line, section.old, section.new, section.renamed_to, compares_folders)
        if not path:
            raise InputError("a file in the diff has no name", file=self._name, hint=_HOW_TO_MAKE_ONE)
        fate = "renamed" if section.renamed_to else "deleted" if section.new.startswith("/dev/null") else ""
        self._files.append(FileDiff(path, tuple(section.hunks), fate, is_binary))

    def _refuse_lost_lines(self, header: str, is_binary: bool) -> None:
        """A file without hunks reads as a change with nothing in it, which must be true."""
        if re.search(r"\n(?:\+(?!\+\+ )|-(?!-))", header):
            raise self._error(self._section.start, "this file's diff has no @@ header", "add one: @@ -1,2 +1,3 @@")
        if not (self._section.is_declared_empty or is_binary) and _promises_lines(header):
            raise self._error(
                self._section.start,
                "this file's diff has a header but no hunk, so it may be cut off",
                "make the diff again, and save all of it: git diff > change.diff",
            )

    def _is_from_recursive_diff(self) -> bool:
        """Whether `diff -r` wrote this file's header: it repeats its command above it, or says "Binary files"."""
        start = self._section.start
        line_above = self._text.rfind("\n", 0, max(start - 1, 0)) + 1
        return self._text.startswith("diff -", line_above) or self._text.startswith("Binary files ", start)

    def _read_hunk(self, header: re.Match[str]) -> int:
        """Store the hunk under this header, and return where it ends."""
        section, start = self._section, header.end()
        if not section.names_a_file:
            raise self._error(
                header.start(), "this diff hunk belongs to no file", "put `--- a/PATH` and `+++ b/PATH` above it"
            )
        # The region is all that could belong to the hunk. It may end in prose, or in the next file's header.
        limit = _HUNK_LIMIT.search(self._text, start)
        region = self._text[start : limit.start() if limit else -1]
        hunk_follows = limit is not None and limit[0] == "\n@@"
        old_start, old_count, new_start, new_count = header.group("old_start", "old_count", "new_start", "new_count")

        lines = _lines_by_counts(region, int(old_count or 1), int(new_count or 1)) if new_start else None
        if lines == "":  # @@ -0,0 +0,0 @@, typed for an empty file
            section.is_declared_empty = True
            return start
        miscounted = False
        if lines is None or (hunk_follows and lines == region and _ends_in_file_header(region)):
            lines, miscounted = _lines_by_prefix(region, hunk_follows), True
        if miscounted or "\n+" not in lines:
            self._refuse_other_formats(header, region)

        if not new_start:
            old_start = new_start = section.hunks[-1].new_end + 1 if section.hunks else 1
        # Drop each "\ No newline at end of file", and give back their space to context lines that lost it.
        body = _NO_PREFIX.sub("\n ", re.sub(r"\n\\.*", "", lines)) if _NO_PREFIX.search(lines) else lines
        if not body:
            raise self._error(header.start(), "this diff hunk has no + or - lines", _HOW_TO_MAKE_ONE)
        section.hunks.append(Hunk(int(old_start), int(new_start) or 1, body[1:], miscounted))
        return start + len(lines)

    def _refuse_other_formats(self, header: re.Match[str], region: str) -> None:
        if not header["new_start"] and re.match(r"@@[^@]*[-+]\d", header["hunk"]):
            raise self._error(header.start(), "this diff hunk's header cannot be read", "write it as @@ -1,2 +1,3 @@")
        changes_lines = "\n+" in region or "\n-" in region
        if "\n~\n" in region or (not changes_lines and ("+}" in region or "-]" in region)):
            raise self._error(header.start(), "this is a word diff", "make the diff again, without --word-diff")

    def _error(self, at: int, cause: str, hint: str) -> InputError:
        line = self._first_line + self._text.count("\n", 0, at)
        return InputError(cause, file=self._name, place=f"line {line}", hint=hint)


def _lines_by_counts(region: str, old: int, new: int) -> str | None:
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
    goes_on = rest[1:2] in ("+", "-", " ") and not re.match(_SIGNATURE, rest) and not re.match(_MARKERS, rest)
    return None if old or new or goes_on else region[:at]


def _lines_by_prefix(region: str, hunk_follows: bool) -> str:
    """The lines up to the next file's header, without any at the end that have no prefix."""
    if hunk_follows and (markers := re.search(_MARKERS_AT_END, region)):
        region = region[: markers.start()]
    last = max(region.rfind("\n+"), region.rfind("\n-"), region.rfind("\n "))
    end = region.find("\n", last + 1) if last >= 0 else 0
    return region if end < 0 else region[:end]


def _ends_in_file_header(region: str) -> bool:
    """Counts that are each one too large would swallow the next file's `--- a/x` and `+++ b/x`."""
    markers = re.search(_MARKERS_AT_END, region[-2000:])
    return markers is not None and markers[1] in ("a" + markers[2][1:], "/dev/null") and markers[2].startswith("b/")


def _promises_lines(header: str) -> bool:
    """Whether a hunk should follow. None does after a rename, a copy, a mode change, an empty file or a submodule."""
    if re.search(r"\n(?:index \S+|new file mode|deleted file mode) 160000\b", header):
        return False
    if ids := re.search(r"\nindex ([0-9a-f]{4,})\.\.([0-9a-f]{4,})", header):
        return ids[1] != ids[2] and not (_has_no_lines(ids[1]) and _has_no_lines(ids[2]))
    if "\nindex" in header:
        return True
    has_new_name = re.search(r"\n(?:rename|copy) to ", header)
    if similarity := re.search(r"\n(?:dis)?similarity index.*", header):
        return not (similarity[0].rstrip() == "\nsimilarity index 100%" and has_new_name)
    return "\n--- " in header or not (has_new_name or re.search(r"\n(?:new|new file|deleted file) mode \d{6}", header))


def _has_no_lines(short_id: str) -> bool:
    return any(whole_id.startswith(short_id) for whole_id in _IDS_WITHOUT_LINES)


def _changed_path(git_line: str, old: str, new: str, renamed_to: str, compares_folders: bool) -> str:
    """The new path, or the old one of a deleted file.

    The texts are what follows `diff --git`, `---`, `+++` and `rename to`. Each is empty if the header lacks that line.
    """
    if renamed_to:  # git writes this one without a prefix
        return _read_path(renamed_to)
    if git_line == f"a{new[1:]} {new}" and new.startswith("b/") and "\\" not in new:  # the lines agree: no guessing
        return new[2:]
    old, new = _from_marker(old), _from_marker(new)
    if not (old and new):
        git_old, git_new = _from_git_line(git_line)
        # A hand-typed git line may disagree with the markers, and then it says nothing about their prefix.
        if git_new and (old or new) in ("", git_old, git_new):
            old, new = git_old, git_new
    if not (old and new):
        return new.removeprefix("b/") or old.removeprefix("a/")
    return _without_prefix(old, new, bool(git_line), compares_folders).removeprefix("./")


def _paths_of_binary_line(text: str) -> tuple[str, str]:
    """The two paths in "Binary files A and B differ". An "and" in the file's name is in both."""
    parts = text.split(" and ")
    middle = max(len(parts) // 2, 1)
    return " and ".join(parts[:middle]), " and ".join(parts[middle:])


def renames_in(diff_text: str) -> list[tuple[str, str]]:
    """The old and new path of each file that git says was renamed."""
    found = re.findall(r"\nrename from (.+)\nrename to (.+)", diff_text)
    return [(_read_path(old), _read_path(new)) for old, new in found]


def unquote(path: str) -> str:
    """Undo the C-style quotes that git puts around a path with unusual characters."""
    if not path.startswith('"'):
        return path
    return escape_decode(path[1:-1].encode(errors="surrogateescape"))[0].decode(errors="surrogateescape")


def _without_prefix(old: str, new: str, is_from_git: bool, compares_folders: bool) -> str:
    """The new path, less the folders that only tell the two sides apart."""
    (old_prefix, _, old_rest), (new_prefix, _, new_rest) = old.partition("/"), new.partition("/")
    if old == new or not (old_rest and new_rest):
        return new
    if old_rest == new_rest:
        return new_rest
    has_git_prefixes = old_prefix != new_prefix and old.startswith(_GIT_PREFIXES) and new.startswith(_GIT_PREFIXES)
    if has_git_prefixes and not compares_folders:
        return new_rest
    # Git would have announced a rename, and `diff -r` knows none. Other paths may be a file and a copy kept elsewhere.
    look_like_two_trees = old_prefix != new_prefix and old_prefix != "" and old.count("/") == new.count("/")
    if is_from_git or compares_folders or look_like_two_trees:
        return _shared_ending(old, new) or new
    return new


def _shared_ending(old: str, new: str) -> str:
    """The file name and the folders above it that both paths end in."""
    shared = []
    for old_part, new_part in zip(reversed(old.split("/")), reversed(new.split("/")), strict=False):
        if old_part != new_part:
            break
        shared.append(new_part)
    return "/".join(reversed(shared))


def _from_marker(text: str) -> str:
    """The path of a `---` or `+++` line."""
    path, tab, _ = text.partition("\t")
    if not tab:
        path = re.sub(r" \d{4}-\d\d-\d\d \d\d:\d\d.*", "", path).strip() if ":" in path else path.strip()
    return "" if path in _NO_FILE else _read_path(path)


def _from_git_line(text: str) -> tuple[str, str]:
    """The two paths after `diff --git`. Spaces in them are not quoted, so look for two equal halves."""
    if '"' in text and (quoted := re.fullmatch(rf'({_QUOTED}|[^"]+) ({_QUOTED}|[^"]+)', text)):
        return _read_path(quoted[1]), _read_path(quoted[2])
    for old, new in _splits(text):
        if old == new or old.partition("/")[2] == new.partition("/")[2] != "":
            return _read_path(old), _read_path(new)
    old, new = max(_splits(text), key=lambda paths: len(_shared_ending(*paths)), default=("", ""))
    if _shared_ending(old, new):  # after prefixes of several folders
        return _read_path(old), _read_path(new)
    old, separator, new = text.partition(" b/")
    if separator:
        return _read_path(old), _read_path("b/" + new)
    old, _, new = text.rpartition(" ")
    return _read_path(old), _read_path(new)


def _splits(text: str) -> Iterator[tuple[str, str]]:
    return ((text[: space.start()], text[space.end() :]) for space in re.finditer(" ", text[:10_000]))


def _read_path(path: str) -> str:
    if not (path.startswith('"') and re.fullmatch(_QUOTED, path)):
        return path.strip('"').replace("\\", "/")  # git quotes a real backslash, so this one is from Windows
    if re.search(_ESCAPED_BYTE, path):  # it was out of reach when the rest of the diff was decoded and normalized
        return nfc(unquote(path).encode(errors="surrogateescape").decode(errors="replace"))
    return unquote(path)
