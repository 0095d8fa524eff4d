"""Runs git, alone or side by side, and turns its failures into input errors."""

import os
import re
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

from riverceval import limits
from riverceval.errors import InputError
from riverceval.secrets import hide_in_log

# Variables for a call that must give the same result on any machine.
WITHOUT_USER_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "core.attributesFile",
    "GIT_CONFIG_VALUE_0": os.devnull,
}
# A hook sets these for its own repository, and they would redirect a call that is meant for another.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|DIFF_OPTS|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))"
)

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_AT_ONCE = min(8, (os.cpu_count() or 1) + 1)
_MAX_AHEAD = 4 * _AT_ONCE


def without_repository_variables() -> dict[str, str]:
    """The environment, without the variables that would point git at another repository."""
    return {name: value for name, value in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(name)}


def run(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    success_codes: Container[int] = (0,),
) -> bytes:
    """Git's whole output, which may be no larger than the limit for a diff."""
    with stream(folder, *arguments, stdin=stdin, env=env, success_codes=success_codes) as output:
        whole = output.read(limits.DIFF_BYTES + 1)
        check_size(len(whole))
    return whole


def run_for_text(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    return run(folder, *arguments, stdin=stdin).decode(errors="replace").strip()


def exact_text(output: bytes) -> str:
    """Git's output with nothing normalized or replaced, so that a path in it can be given back to git."""
    return output.decode(errors="surrogateescape")


def check_size(size: int) -> None:
    if size > limits.DIFF_BYTES:
        raise InputError(f"the diff is past the limit of {limits.DIFF_BYTES // limits.MIB} MiB")


@contextmanager
def stream(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    success_codes: Container[int] = (0,),
) -> Iterator[IO[bytes]]:
    """Git's output as it comes, for a caller that reads it to its end."""
    variables = {**without_repository_variables(), "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **(env or {})}
    # With files for the other two streams, git never waits on a pipe that nobody attends to.
    with tempfile.TemporaryFile() as requests, tempfile.TemporaryFile() as errors:
        requests.write(stdin)
        requests.seek(0)
        try:
            process = subprocess.Popen(
                ["git", *arguments], cwd=folder, env=variables, stdin=requests, stdout=subprocess.PIPE, stderr=errors
            )
        except (OSError, ValueError) as error:
            if not shutil.which("git"):
                raise InputError("git is not installed", hint="install it, or use a suite of diff files") from None
            raise InputError(f"git could not start: {error}") from None
        with process:
            assert process.stdout
            try:
                yield process.stdout
            except BaseException:
                process.kill()
                raise
        if process.returncode not in success_codes:
            errors.seek(0)
            raise InputError(f"git failed: {hide_in_log(errors.read().decode(errors='replace')).strip()[-600:]}")


def in_parallel(work: Callable[[Item], Answer], items: Iterable[Item]) -> Generator[Answer, None, None]:
    """The answers, in the order of the items. Little is done ahead, so a caller may stop early by closing it."""
    from concurrent.futures import Future, ThreadPoolExecutor  # it brings logging, which is slow to load

    pool = ThreadPoolExecutor(_AT_ONCE)
    waiting: deque[Future[Answer]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) >= _MAX_AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
