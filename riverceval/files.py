"""Reads files as people save them, and writes files so that a failure leaves the old ones whole."""

import codecs
import hashlib
import os
import re
import stat
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.model.skill import FileCopy
from riverceval.text import nfc, suggest

_READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CACHE = (
    r"\.git|__pycache__|\.\w+_cache|\.cache|\.DS_Store|Thumbs\.db|\.riverceval-.*|.*(?:~|\.(?:orig|bak|swp|pyc|log))"
)


def state_folder() -> Path:
    """Where riverceval keeps what is the user's, and no project's."""
    if state := os.environ.get("XDG_STATE_HOME"):
        return Path(state, "riverceval").absolute()
    from platformdirs import user_state_path  # slow to load, and a run of rules has no use for it

    return user_state_path("riverceval", appauthor=False)


def check_writable(path: Path) -> None:
    """Raise now what a later write would, and leave nothing behind."""
    with _explained(path):
        if path.is_dir():
            raise InputError("cannot be written: it is a folder", file=path, hint="name a file")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError("cannot be written: it is read-only", file=path, hint="choose another path")
        if any(len(os.fsencode(part)) > 255 for part in path.parts):
            raise InputError("cannot be written: its name is too long", file=path, hint="choose a shorter one")
        if not _is_device(path):
            target = Path(os.path.realpath(path))
            probe = _temporary(next(parent for parent in target.parents if parent.exists()))
            probe.touch()
            probe.unlink()


def write_all(contents: Mapping[Path, str | bytes]) -> None:
    """Replace the files, and only once every new text is safely on disk."""
    staged: dict[Path, Path] = {}
    try:
        for path, text in contents.items():
            with _explained(path):
                data = text.encode(errors="replace") if isinstance(text, str) else text
                if _is_device(path):
                    with path.open("ab") as device:
                        device.write(data)
                    continue
                target = Path(os.path.realpath(path))
                temporary = _temporary(target.parent)
                staged[temporary] = target
                _write_to_disk(temporary, data)
                if target.exists():
                    temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        for temporary, target in staged.items():
            with _explained(target):
                temporary.replace(target)
    finally:
        for temporary in staged:
            with suppress(OSError):
                temporary.unlink()


def write_new(path: Path, text: str) -> bool:
    """Write a whole file, unless there is one already. Of two processes at once, one gets True."""
    temporary = _temporary(path.parent)
    try:
        with _explained(path):
            _write_to_disk(temporary, text.encode(errors="replace"))
            try:
                os.link(temporary, path)
            except OSError:
                if path.exists():
                    return False
                temporary.replace(path)  # a file system without links
            return True
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other processes that edit a file of this folder waiting."""
    if os.name != "posix":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _write_to_disk(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _is_device(path: Path) -> bool:
    """/dev/stdout, /dev/null or a pipe, which must be written to and never replaced."""
    return path.exists() and (not path.is_file() or str(path).startswith(("/dev/std", "/dev/fd/")))


def _temporary(folder: Path) -> Path:
    return folder / f".riverceval-{os.urandom(6).hex()}.tmp"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot be written: {error.strerror}", file=path, hint="check the folder, its permissions and free space"
        ) from None


def read_text(path: str | Path, most: int, *, lenient: bool = False) -> str:
    return decode_text(read_bytes(path, most), path, lenient=lenient)


def read_bytes(path: str | Path, most: int) -> bytes:
    """The content of a file that has at most `most` bytes."""
    try:
        descriptor = os.open(path, _READ_BINARY)  # a third quicker than `open`, and a suite may have thousands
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


def decode_text(data: bytes, name: str | Path = "", *, lenient: bool = False) -> str:
    """Text with LF line ends, in NFC. `lenient` is for diffs and output, which may quote files in any encoding."""
    encoding = encoding_of(data[:32])
    try:
        text = data.decode(encoding, "replace" if lenient else "strict")
    except UnicodeDecodeError as error:
        standard = encoding.removesuffix("-le").removesuffix("-be").upper()
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"is not valid {standard}", file=name, place=f"line {line}", hint="save the file as UTF-8"
        ) from None
    if "\r" in text:  # a lone CR is part of a line, unless the file has no other line ends
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    return nfc(text.lstrip("\ufeff"))


def encoding_of(start: bytes) -> str:
    """The encoding of a file that starts with these bytes. A byte-order mark decodes to U+FEFF."""
    if marked := _BYTE_ORDER_MARKS.get(start[:4]) or _BYTE_ORDER_MARKS.get(start[:2]):
        return marked
    if 0 not in start:
        return "utf-8"
    # UTF-16 without a mark shows itself in text that is mostly ASCII, where every other byte is a NUL.
    if start[1::2].count(0) > len(start) / 4:
        return "utf-16-le"
    return "utf-16-be" if start[::2].count(0) > len(start) / 4 else "utf-8"


def copy_of(path: Path, name: str, data: bytes | None = None) -> FileCopy:
    """Its digest is the same in any checkout, whatever the line ends there. Raises OSError.

    With `data`, it is the copy that the file would give if it held that.
    """
    status = path.stat()
    with path.open("rb") as file:
        if data is None and status.st_size <= limits.SKILL_BYTES:
            data = file.read()
        if data is None:
            whole = hashlib.file_digest(file, "sha256")
        else:
            whole = hashlib.sha256(data if b"\0" in data else data.replace(b"\r\n", b"\n"))
    if data and data.startswith(b"#!") and status.st_mode & stat.S_IXUSR:
        whole.update(b"\0executable")
    return FileCopy(name, path, whole.hexdigest()[:16], data, stat.S_IMODE(status.st_mode))


def is_cache(name: str) -> bool:
    """Whether a file or folder of this name is left by a tool or an editor, and is nobody's source."""
    return bool(re.fullmatch(_CACHE, name))


def is_installed(path: Path) -> bool:
    """Whether it is a part of this machine's set-up, which programs need and git does not hold."""
    return path.name in ("node_modules", ".venv", ".env") or os.path.isfile(path / "pyvenv.cfg")


def beside(folder: str, written: str) -> str:
    """A path that a suite in this folder wrote, perhaps with backslashes or stray spaces."""
    return os.path.join(folder, written.strip().replace("\\", "/").replace("\0", "\ufffd"))  # no path can hold a NUL


def respell(path: str | Path) -> str | Path:
    """The path as the disk has it, where that is in another Unicode normal form."""
    if str(path).isascii() or os.path.exists(path):
        return path
    found = Path()
    for part in Path(path).parts:
        spellings = (found / each for each in (part, nfc(part), unicodedata.normalize("NFD", part)))
        found = next((each for each in spellings if os.path.exists(each)), found / part)
    return found if os.path.exists(found) else path


def _neighbour_hint(path: Path) -> str:
    try:
        names = os.listdir(path.parent)
    except OSError:
        return f"the folder {path.parent} does not exist"
    # A suggestion takes time for each name, and a big suite may have lost thousands of files.
    return (len(names) <= 500 and suggest(path.name, names)) or "check the path"
