"""Runs a user's command within limits on time and output, and leaves nothing of it behind."""

import os
import re
import selectors
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from riverceval import limits
from riverceval.calls.pipelines import FailedStage, watched
from riverceval.crashes import has_crash_report, has_last_words, has_top_level_traceback, lacks_a_program
from riverceval.errors import InputError, ReviewerError
from riverceval.files import decode_text
from riverceval.model.record import Record
from riverceval.model.reply import Reply
from riverceval.secrets import GITHUB_TOKENS, hide_in_command, hide_in_log
from riverceval.text import clip, strip_colour

TICK_SECONDS = 0.05
_GITHUB_VARIABLES = (*GITHUB_TOKENS, "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN")
_STDERR_KEPT, _STDERR_SHOWN = 16_384, 600

_NOT_THE_TOOLS_OWN_CODE = 124  # from here on: `timeout` ended it, the shell could not run it, or it died
_SIGPIPE_CODE = 128 + 13
_NO_MATCH_CODES = (1, 123)  # the second is how xargs passes on the first
_SEARCHES = r"(?<![\w-])(?:[efz]?grep|rg|ag|test|read|\[)\s"
_STOPS_READING = r"\|\s*(?:head|[ef]?grep|sed|awk)\b"
_STACK_FRAME = r"\n[ \t]+at [^\n]*"
_BROKEN_PIPE = r"Broken ?[pP]ipe|\bEPIPE\b"
_MAY_HIDE_AN_EXIT_CODE = r"\|\||2>&1\s*\||[;\n]|\$\(|`|\b(?:ba|da|k|z)?sh\b"

# Cancellation goes by run, because a cluster worker serves several runs in one process.
current_run: ContextVar[str] = ContextVar("current_run", default="")
_cancelled_runs: set[str] = set()

Watch = Callable[[bytes], None]
"""Is given stdout as it comes, in whole lines. It ends the program by raising ReviewerError."""


class Completed(Record):
    """A command that has ended."""

    stdout: bytes
    exit_code: int
    """The shell's, or else that of a stage of a pipeline which failed."""
    stderr_end: str
    stderr: str
    """As much of its end as is kept."""
    stage: str = ""
    """The stage that `exit_code` comes from."""
    crashed: bool = False
    """Then its output is no answer, whatever it holds."""
    logged_an_error: bool = False
    """There is a stack trace on stderr, and yet nothing is known to have died."""

    @property
    def ending(self) -> str:
        """How it ended, for an error message."""
        how = f"was killed by signal {-self.exit_code}" if self.exit_code < 0 else f"exited with {self.exit_code}"
        if self.stage:
            return f"`{clip(hide_in_command(self.stage), 80)}` in the command's pipeline {how}{self.stderr_end}"
        if self.crashed and not self.exit_code:
            return f"a program crashed, though the command {how}{self.stderr_end}"
        return f"the command {how}{self.stderr_end}"

    def without(self, text: str) -> "Completed":
        """With that text taken out of its output."""
        stdout = self.stdout.replace(os.fsencode(text), b"")
        return self.replace(
            stdout=stdout, stderr=self.stderr.replace(text, ""), stderr_end=self.stderr_end.replace(text, "")
        )

    def error(self, hint: str = "") -> ReviewerError:
        if self.stage and not hint:
            hint = "mend that stage, or if this exit code is no failure, write it as { STAGE || true; }"
        elif self.crashed and not (self.exit_code or hint):
            hint = "mend that program, or if the answer does not need it, run it with 2>/dev/null"
        return ReviewerError(self.ending, exit_code=self.exit_code, hint=hint)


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


def working_folder(project: Path) -> Path:
    """The project, or else the current folder, because a cluster's worker may lack the caller's."""
    return project if project.is_dir() else Path.cwd()


def ask_command(command: str, question: str, timeout: float, project: Path, hidden: str = "") -> Reply:
    """For a command that reads one question and prints one answer. `hidden` is taken out of that."""
    folder = working_folder(project)
    environment = {**os.environ, "RIVERCEVAL_PROJECT": str(folder), "PWD": str(folder)}
    with tempfile.TemporaryDirectory(prefix="riverceval-") as scratch:
        stdin = Path(scratch, "question.json")
        stdin.write_bytes(question.encode())
        done = run_shell(command, stdin=stdin, cwd=folder, env=environment, timeout=timeout).without(hidden)
    if done.exit_code or done.crashed:
        raise done.error()
    return Reply(text=decode_text(done.stdout, lenient=True), ending=done.ending if done.stderr_end else "")


def run_shell(
    command: str, *, stdin: Path, cwd: Path, env: Mapping[str, str], timeout: float, key_variable: str = ""
) -> Completed:
    """A command reads untrusted changes, so it gets a token for GitHub only if it or `key_variable` names that."""
    env = _without_github_tokens(env, named={key_variable, *re.findall(r"\w+", command)})
    with watched(command) as watch:
        done = _run(watch.script, stdin=stdin, cwd=cwd, env=env, timeout=timeout)
        return _assess(command, done, list(watch.failed_stages()))


def run_program(
    words: Sequence[str],
    *,
    stdin: Path = Path(os.devnull),
    cwd: Path,
    env: Mapping[str, str] = os.environ,
    timeout: float,
    watch: Watch | None = None,
) -> Completed:
    """One program, whose own exit code is all that says how it ended."""
    env = _without_github_tokens(env, named=())
    return _run(f"exec {shlex.join(words)}", stdin=stdin, cwd=cwd, env=env, timeout=timeout, watch=watch)


def _without_github_tokens(env: Mapping[str, str], named: Container[str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name in named or name not in _GITHUB_VARIABLES}


def crash_in(command: str, recorded: Reply) -> str:
    """The sign of a crash in a recording that was made before pipelines were watched, if it has one."""
    if recorded.exit_code >= _NOT_THE_TOOLS_OWN_CODE or (recorded.exit_code and has_crash_report(recorded.text)):
        return f"the command exited with {recorded.exit_code}"
    if "2>&1" in command and _reports_a_death(command, recorded.text):
        return "its output has a crash report"
    if "|" in command or re.search(_MAY_HIDE_AN_EXIT_CODE, command):
        for warning in recorded.warnings:
            if warning.startswith("a crash was reported") and not _was_cut_short(command, warning):
                return warning
    return ""


def _reports_a_death(command: str, output: str) -> bool:
    """Whether a program died where its exit code cannot be seen, as in a shell script or before `|| true`."""
    # Python prints the same for an error that it has caught, so its own exit code decides where we have that.
    has_pythons_code = re.search(r"python|\.py\b", command) and not re.search(_MAY_HIDE_AN_EXIT_CODE, command)
    is_death = has_last_words(output) or (not has_pythons_code and has_top_level_traceback(output))
    return lacks_a_program(command, output) or (is_death and not _was_cut_short(command, output))


def _assess(command: str, done: Completed, stages: Sequence[FailedStage]) -> Completed:
    """Decide whether anything in the command crashed, and which exit code stands for it."""
    stdout = done.stdout[-_STDERR_KEPT:].decode(errors="replace")
    log = f"{done.stderr}\n{stdout}" if "2>&1" in command else done.stderr
    if not 0 <= done.exit_code < _NOT_THE_TOOLS_OWN_CODE or (
        done.exit_code and (has_crash_report(done.stderr) or has_crash_report(stdout))
    ):
        return done.replace(crashed=True)
    for stage in stages:
        has_own_code = stage.exit_code < _NOT_THE_TOOLS_OWN_CODE
        if stage.exit_code == _SIGPIPE_CODE or (has_own_code and _was_cut_short(command, log)):
            continue
        if stage.exit_code in _NO_MATCH_CODES and re.search(_SEARCHES, stage.command):
            continue
        if not has_own_code or not stage.has_output or has_crash_report(log):
            return done.replace(exit_code=stage.exit_code, stage=stage.command, crashed=True)
        if stage.exit_code > 1:  # 1 is a linter's, whose findings a later stage may well drop
            done = done.replace(exit_code=stage.exit_code, stage=stage.command)
    logged_an_error = has_crash_report(done.stderr) and not _was_cut_short(command, log)
    return done.replace(crashed=_reports_a_death(command, log), logged_an_error=logged_an_error)


def _was_cut_short(command: str, log: str) -> bool:
    """Python, Node.js and Rust ignore SIGPIPE, and crash instead when `head` has read enough."""
    return bool(re.search(_STOPS_READING, command) and re.search(_BROKEN_PIPE, log))


def _run(
    script: str, *, stdin: Path, cwd: Path, env: Mapping[str, str], timeout: float, watch: Watch | None = None
) -> Completed:
    try:
        with stdin.open("rb") as source:
            process = subprocess.Popen(
                script,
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
            _collect(process, stdout, stderr, timeout, watch)
        except ReviewerError as error:
            raise ReviewerError(f"{error}{_end_of(stderr)}", error.code, hint=error.hint) from None
        finally:
            _end_group(process)
            _end_session(process.pid)
    return Completed(bytes(stdout), process.returncode, _end_of(stderr), strip_colour(stderr.decode(errors="replace")))


def _collect(
    process: "subprocess.Popen[bytes]", stdout: bytearray, stderr: bytearray, timeout: float, watch: Watch | None
) -> None:
    assert process.stdout and process.stderr
    started, logged, seen = time.monotonic(), 0, 0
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
            if watch and (end := stdout.rfind(b"\n", seen) + 1):
                watch(bytes(stdout[seen:end]))
                seen = end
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
        text = re.sub(_STACK_FRAME, "", text)  # or they would crowd out the cause
    if len(text) > _STDERR_SHOWN:
        text = "…" + text[-_STDERR_SHOWN:]
    return f"; stderr: {text}" if text else ""
