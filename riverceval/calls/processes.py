"""Runs a user's command within limits on time and output, and leaves nothing of it behind."""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError, ReviewerError
from riverceval.files import decode_text
from riverceval.model.record import Record
from riverceval.model.reply import Reply
from riverceval.secrets import hide_in_log
from riverceval.text import strip_colour

TICK_SECONDS = 0.05
_STDERR_KEPT, _STDERR_SHOWN = 16_384, 600

# Cancellation goes by run, because a cluster worker serves several runs in one process.
current_run: ContextVar[str] = ContextVar("current_run", default="")
_cancelled_runs: set[str] = set()


class Completed(Record):
    """A command that has ended."""

    stdout: bytes
    exit_code: int
    stderr_end: str
    stderr: str
    """As much of its end as is kept."""

    @property
    def ending(self) -> str:
        """How it ended, for an error message."""
        how = f"was killed by signal {-self.exit_code}" if self.exit_code < 0 else f"exited with {self.exit_code}"
        return f"the command {how}{self.stderr_end}"


def cancel(run: str) -> None:
    _cancelled_runs.add(run)


def raise_if_over(started: float, timeout: float) -> None:
    if current_run.get() in _cancelled_runs:
        raise ReviewerError("interrupted")
    if time.monotonic() - started > timeout:
        raise ReviewerError(f"timed out after {timeout:g} s (--timeout)", "timeout")


def require_process_groups() -> None:
    if os.name != "posix":
        raise InputError("commands need Linux or macOS", hint="on Windows use WSL, or --reviewer saved:DIR")


def ask_command(command: str, question: str, timeout: float, project: Path) -> Reply:
    """For a command that reads one question and prints one answer."""
    folder = project if project.is_dir() else Path.cwd()  # a cluster worker may lack it
    environment = {**os.environ, "RIVERCEVAL_PROJECT": str(folder), "PWD": str(folder)}
    with tempfile.TemporaryDirectory(prefix="riverceval-") as scratch:
        stdin = Path(scratch, "question.json")
        stdin.write_bytes(question.encode())
        done = run_shell(command, stdin=stdin, cwd=folder, env=environment, timeout=timeout)
    if done.exit_code:
        raise ReviewerError(done.ending, exit_code=done.exit_code)
    return Reply(text=decode_text(done.stdout, lenient=True), ending=done.ending if done.stderr_end else "")


def run_shell(command: str, *, stdin: Path, cwd: Path, env: Mapping[str, str], timeout: float) -> Completed:
    try:
        with stdin.open("rb") as source:
            process = subprocess.Popen(
                command,
                shell=True,  # riverceval:ignore shell-python the command is the user's own
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )
    except (OSError, ValueError) as error:
        raise ReviewerError(f"the command could not start: {error}") from None
    stdout, stderr = bytearray(), bytearray()
    with process:
        try:
            _collect(process, stdout, stderr, timeout)
        except ReviewerError as error:
            raise ReviewerError(f"{error}{_end_of(stderr)}", error.code) from None
        finally:
            _end_group(process)
            _end_session(process.pid)
    return Completed(bytes(stdout), process.returncode, _end_of(stderr), strip_colour(stderr.decode(errors="replace")))


def _collect(process: "subprocess.Popen[bytes]", stdout: bytearray, stderr: bytearray, timeout: float) -> None:
    assert process.stdout and process.stderr
    started, logged = time.monotonic(), 0
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while selector.get_map():
            raise_if_over(started, timeout)
            ended = process.poll() is not None
            ready = selector.select(TICK_SECONDS)
            if ended:
                _end_group(process)  # a background child would keep the pipes open
                if not ready:
                    break
            for key, _ in ready:
                chunk = os.read(key.fd, 2**16)
                if not chunk:
                    selector.unregister(key.fileobj)
                key.data.extend(chunk)
                logged += len(chunk) if key.data is stderr else 0
            del stderr[:-_STDERR_KEPT]
            for stream, size, most in (
                ("stdout", len(stdout), limits.OUTPUT_BYTES),
                ("stderr", logged, limits.STDERR_BYTES),
            ):
                if size > most:
                    raise ReviewerError(
                        f"its output is past the limit of {most // limits.MIB} MiB on {stream}", "limit"
                    )
    while process.poll() is None:
        raise_if_over(started, timeout)
        with suppress(subprocess.TimeoutExpired):
            process.wait(TICK_SECONDS)


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _end_session(session: int) -> None:
    """Some programs, such as `timeout`, start a group of their own. Where there is a /proc, they can be found."""
    for pid in map(int, filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ())):
        with suppress(ProcessLookupError, PermissionError):
            if os.getsid(pid) == session:
                os.killpg(os.getpgid(pid), signal.SIGKILL)


def _end_of(stderr: bytearray) -> str:
    # Hidden before it is cut, or half a credential could survive.
    text = hide_in_log(strip_colour(stderr.decode(errors="replace"))).strip()
    if len(text) > _STDERR_SHOWN:
        text = "…" + text[-_STDERR_SHOWN:]
    return f"; stderr: {text}" if text else ""
