"""Writes files so that a failure leaves the old ones whole."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from riverceval.errors import InputError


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
