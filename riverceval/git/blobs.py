"""Reads stored files, and tells text from binary by content alone."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from riverceval import limits
from riverceval.errors import InputError
from riverceval.git.running import stream
from riverceval.text import marked_encoding

_START_BYTES = 8_000  # how far git looks for a NUL
# Without white space, escape and the DOS end-of-file mark, which text does have.
_CONTROL_CODE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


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
    start = output.read(min(size, _START_BYTES))
    rest = size - len(start)
    encoding = _wide_encoding(start)
    if size > limits.DIFF_BYTES or (b"\0" in start and not encoding):
        while piece := output.read(min(rest, limits.MIB)):  # passed over in pieces, as it may be huge
            rest -= len(piece)
        return None
    content = start + output.read(rest)
    if encoding:
        with suppress(UnicodeDecodeError):
            text = content.decode(encoding).encode()
            return None if _CONTROL_CODE.search(text) else text
        return None
    # Some binary formats, such as PDF, have no NUL near their start.
    return None if _CONTROL_CODE.search(content) and not _is_utf_8(content) else content


def _wide_encoding(start: bytes) -> str | None:
    if marked := marked_encoding(start):
        return marked
    # UTF-16 without a mark shows itself in lines of mostly ASCII, where every other byte is a NUL.
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > len(high_bytes) / 2 and "\n".encode(encoding) in start:
            return encoding
    return None


def _is_utf_8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True
