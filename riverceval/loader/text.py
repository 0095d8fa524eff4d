"""Turns files into text, however they were saved."""

import os
import unicodedata
from pathlib import Path

from riverceval import limits
from riverceval.core.suggestions import suggest
from riverceval.core.text import marked_encoding, nfc
from riverceval.errors import InputError

_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def read_text(path: str | Path, most: int, *, lenient: bool = False) -> str:
    return decode(read_bytes(path, most), path, lenient=lenient)


def read_bytes(path: str | Path, most: int) -> bytes:
    try:
        descriptor = os.open(path, _READ_FLAGS)
        try:
            return read_stream(descriptor, path, most)
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        respelt = respell(path)
        if respelt != path:
            return read_bytes(respelt, most)
        raise InputError("no such file", file=path, hint=_neighbour_hint(Path(path))) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path, hint="name a readable file") from None
    except ValueError:
        raise InputError("is not a valid path", file=path) from None


def read_stream(descriptor: int, name: str | Path, most: int) -> bytes:
    chunks, size = [], 0
    while chunk := os.read(descriptor, size + 2**12):  # in pieces, because a pipe or device has no size to ask for
        size += len(chunk)
        if size > most:
            raise InputError(
                f"is past the size limit of {most // limits.MIB} MiB", file=name, hint="split it, or name another file"
            )
        chunks.append(chunk)
    return b"".join(chunks)


def decode(data: bytes, name: str | Path = "", *, lenient: bool = False) -> str:
    """Text with LF line ends, in NFC. `lenient` is for diffs and output, which may quote files in any encoding."""
    if data.isascii() and b"\r" not in data and b"\0" not in data:  # as most are, which leaves nothing to mend
        return data.decode()
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding, "replace" if lenient else "strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"is not valid {encoding.upper()}", file=name, place=f"line {line}", hint="save the file as UTF-8"
        ) from None
    if "\r" in text:  # a lone CR is part of a line, unless the file has no other line ends
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    return nfc(text.lstrip("\ufeff"))


def beside(folder: str, written: str) -> str:
    """A path that a suite wrote, perhaps with backslashes or stray spaces."""
    path = written.strip().replace("\\", "/")
    if path.startswith("/") or ":" in path or not folder:
        return os.path.join(folder, path)
    return folder.removesuffix(os.sep) + os.sep + path  # the same, in a fifth of the time


def respell(path: str | Path) -> str | Path:
    """The path as the disk has it, where that is in another Unicode normal form."""
    if str(path).isascii() or os.path.exists(path):
        return path
    found = Path()
    for part in Path(path).parts:
        spellings = (found / each for each in (part, nfc(part), unicodedata.normalize("NFD", part)))
        found = next((each for each in spellings if os.path.exists(each)), found / part)
    return found if os.path.exists(found) else path


def _encoding_of(data: bytes) -> str:
    if data[:4].isascii() and b"\0" not in data[:4]:
        return "utf-8"
    if marked := marked_encoding(data):
        return marked
    if len(data) >= 4 and data[0] and not data[1] and not data[3]:
        return "utf-16-le"
    if len(data) >= 4 and data[1] and not data[0] and not data[2]:
        return "utf-16-be"
    return "utf-8"


def _neighbour_hint(path: Path) -> str:
    try:
        names = os.listdir(path.parent)
    except OSError:
        return f"the folder {path.parent} does not exist"
    # A suggestion takes time for each name, and a big suite may have lost thousands of files.
    return (len(names) <= 500 and suggest(path.name, names)) or "check the path"
