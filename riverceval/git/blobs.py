"""Reads files from git's object store, without touching the work tree. Content alone tells text from binary."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import encoding_of
from riverceval.git.process import run, stream

_START_BYTES = 8_000  # how far git looks for a NUL
# Without white space, escape and the DOS end-of-file mark, which text does have.
_CONTROL_CODE = rb"[\x00-\x08\x0e-\x19\x1c-\x1f]"

_LINK, _SUBMODULE = b"120000", b"160000"


def read_texts(folder: Path, blob_ids: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The id and content of each blob that is text. UTF-16 and UTF-32 come as UTF-8."""
    wanted = list(blob_ids)
    with stream(folder, "cat-file", "--batch", stdin=b"".join(each + b"\n" for each in wanted)) as output:
        for blob_id in wanted:
            header = re.fullmatch(rb"\w+ blob (\d+)\n", output.readline())
            if not header:
                raise InputError(f"git cannot read the object {blob_id.decode()}", file=folder, hint="run `git fsck`")
            text = _read_text(output, int(header[1]))
            output.readline()  # the newline that follows each blob
            if text is not None:
                yield blob_id, text


def _read_text(output: IO[bytes], size: int) -> bytes | None:
    """The next `size` bytes, if they are text."""
    start = output.read(min(size, _START_BYTES))
    rest = size - len(start)
    encoding = encoding_of(start)
    # Binary data has many NULs too, so UTF-16 and UTF-32 must show a byte-order mark or a line end.
    if not (start.startswith("\ufeff".encode(encoding)) or "\n".encode(encoding) in start):
        encoding = "utf-8"
    is_wide = encoding != "utf-8"
    if size > limits.DIFF_BYTES or (b"\0" in start and not is_wide):
        while piece := output.read(min(rest, limits.MIB)):  # skipped in pieces, as it may be huge
            rest -= len(piece)
        return None
    content = start + output.read(rest)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        # Text in an older encoding, or a binary format that has no NUL near its start, such as PDF.
        return None if is_wide or re.search(_CONTROL_CODE, content) else content
    if not is_wide:
        return content
    content = text.removeprefix("\ufeff").encode()
    return None if re.search(_CONTROL_CODE, content) else content


def export(repository: Path, commit: str, paths: Iterable[str], target: Path) -> None:
    """Copy a commit's text files at or under `paths` to `target`, with the files that their links lead to.

    A link that leaves the repository still leads to the same place.
    """
    tree = dict(_entries(repository, commit))
    link_ids = {blob for mode, blob in tree.values() if mode == _LINK}
    targets = {blob: os.fsdecode(text) for blob, text in read_texts(repository, link_ids)}
    waiting, seen = list(paths), set()
    files: dict[bytes, list[str]] = defaultdict(list)
    links = {}
    while waiting:
        wanted = waiting.pop()
        for path, (mode, blob) in tree.items():
            leads_there = f"{wanted}/".startswith(f"{path}/")
            if path in seen or not (leads_there or wanted == "." or path.startswith(f"{wanted}/")):
                continue
            seen.add(path)
            if mode == _SUBMODULE and wanted != ".":
                raise InputError(f"{path} is a submodule, whose files git does not hold here", hint="run inside it")
            if mode == _LINK:
                links[path] = posixpath.normpath(posixpath.join(posixpath.dirname(path), targets.get(blob, "")))
                waiting.append(links[path])
            elif mode != _SUBMODULE:
                files[blob].append(path)
    for blob, text in read_texts(repository, files):
        for path in files[blob]:
            _make_parent(target / path).write_bytes(text)
    for path, destination in links.items():  # last, so that nothing is ever written through one
        is_outside = destination.startswith(("../", "/"))
        _make_parent(target / path).symlink_to((repository if is_outside else target) / destination)


def _entries(repository: Path, commit: str) -> Iterator[tuple[str, tuple[bytes, bytes]]]:
    """The path, mode and blob id of each file in a commit."""
    for entry in run(repository, "ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1]:
        about, _, path = entry.partition(b"\t")
        mode, _, blob = about.split()
        if b".." not in path.split(b"/"):
            yield os.fsdecode(path), (mode, blob)


def _make_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
