"""Finds out how each stage of a command's pipelines ended. The shell tells only of the last one.

`pipefail` would not do: not every `sh` has it, it changes what `if` and `||` do, and it names no stage.
So each stage before a `|` is wrapped in shell code that notes its exit code, and whether it printed anything.
"""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from riverceval.model.record import Record

# On one line, so that the shell's errors keep their line numbers. Both take the number of the stage.
_SHELL_FUNCTIONS = (
    '_riverceval_note_exit() { set -- "$1" $?; '
    'trap "echo \\$? >>\\"\\$_riverceval_notes/$1.exit\\"" EXIT; return $2; }; '
    "_riverceval_note_output() { "
    'command -p dd bs=1 count=1 2>/dev/null | command -p tee -a "$_riverceval_notes/$1.output"; command -p cat; }; '
)

_BLANKS = r"(?:[ \t]|\\\n)*(?:#.*)?"
_OPERATOR = r"\|[|&]?|&&|;;|[;()\n]|&(?!>)"
_HERE_DOCUMENT = r"<<(?!<)-?[ \t]*([^\s;&|()<>]+)"
_ESCAPE_OR_EXPANSION = r"(?s)\\.|`[^`]*`|\$\(\(.*?\)\)|\$\{[^}]*\}"
_UNQUOTED = r"'[^']*'|<<<|[<>][&|]|&>|[^ \t\n;&|()]"
_CLOSERS = {"(": ")", "{": "}", "if": "fi", "for": "done", "while": "done", "until": "done", "case": "esac"}
_SEPARATORS = ("|", "|&", "||", "&&", ";", ";;", "&", "\n")
_BEFORE_A_COMMAND = ("!", "then", "elif", "else", "do")


class FailedStage(Record):
    """A stage that ended with a code other than 0."""

    command: str
    exit_code: int
    has_output: bool


class Watched(Record):
    """A command, as the shell is to run it."""

    script: str
    stages: tuple[str, ...] = ()
    notes: Path = Path()

    def failed_stages(self) -> Iterator[FailedStage]:
        for number, command in enumerate(self.stages):
            with suppress(FileNotFoundError):  # it did not run
                codes = (self.notes / f"{number}.exit").read_text().split()  # several, in a loop
                has_output = bool((self.notes / f"{number}.output").stat().st_size)
                yield from (FailedStage(command, int(code), has_output) for code in codes if code != "0")


@contextmanager
def watched(command: str) -> Iterator[Watched]:
    script, stages = _with_wrapped_stages(command)
    if not stages:
        yield Watched(command)
        return
    with tempfile.TemporaryDirectory(prefix="riverceval-", ignore_cleanup_errors=True) as notes:
        yield Watched(f"_riverceval_notes={shlex.quote(notes)}; {_SHELL_FUNCTIONS}{script}", stages, Path(notes))


@cache
def _with_wrapped_stages(command: str) -> tuple[str, tuple[str, ...]]:
    """The new command, and the stages. There are none if the shell cannot read it, so the user's own text runs."""
    scanner = _Scanner(command)
    with suppress(RecursionError):
        scanner.read_commands()
    insertions = []
    for number, (start, end) in enumerate(scanner.stages):
        # `&& :` hands on the earlier `$?` without setting off `set -e`.
        insertions += [
            (start, f" ( _riverceval_note_exit {number} && :; ( "),
            (end, f" ) ) | _riverceval_note_output {number} "),
        ]
    script = command
    for position, text in sorted(insertions, reverse=True):
        script = script[:position] + text + script[position:]
    if (
        not insertions
        or "\0" in script
        or subprocess.run(["/bin/sh", "-n", "-c", script], capture_output=True, check=False).returncode
    ):
        return command, ()
    return script, tuple(command[start:end].strip() for start, end in scanner.stages)


class _Scanner:
    """Reads just enough of the shell's grammar to tell where each stage starts and ends."""

    def __init__(self, text: str) -> None:
        self._text, self._position = text, 0
        self._here_document_ends: list[str] = []
        self.stages: list[tuple[int, int]] = []

    def read_commands(self, closer: str = "") -> None:
        """Up to the word or bracket that closes them."""
        start, may_be_keyword, in_case_pattern = None, True, closer == "esac"
        while token := self._read_token():
            position = self._position - len(token)
            if token == closer and (may_be_keyword or token == ")"):
                return
            if in_case_pattern:
                in_case_pattern = token != ")"
            elif token in _SEPARATORS:
                if token == "|" and start is not None:
                    self.stages.append((start, position))
                start, may_be_keyword, in_case_pattern = None, True, token == ";;"
            elif may_be_keyword and token in _BEFORE_A_COMMAND:
                start = None
            else:
                start = position if start is None else start
                may_be_keyword = token == "(" or (may_be_keyword and token in _CLOSERS)
                if may_be_keyword:
                    self.read_commands(_CLOSERS[token])

    def _read_token(self) -> str:
        """An operator or a word. It is empty at the end."""
        self._take(_BLANKS)
        start = self._position
        if not self._take(_OPERATOR):
            self._read_word()
        elif self._text[start] == "\n":
            while self._here_document_ends:
                self._take(rf"(?ms).*?^\t*{re.escape(self._here_document_ends.pop(0))}$")
            return "\n"
        return self._text[start : self._position]

    def _read_word(self) -> None:
        is_quoted = False
        while True:
            if self._take(_ESCAPE_OR_EXPANSION):
                continue
            if self._take(r"\$\("):
                self.read_commands(")")
            elif self._take('"'):
                is_quoted = not is_quoted
            elif not is_quoted and (here_document := self._take(_HERE_DOCUMENT)):
                self._here_document_ends.append(re.sub(r"""['"\\]""", "", here_document[1]))
            elif not self._take("(?s)." if is_quoted else _UNQUOTED):
                return

    def _take(self, pattern: str) -> re.Match[str] | None:
        """Move past the pattern, if it comes next."""
        if found := re.compile(pattern).match(self._text, self._position):
            self._position = found.end()
        return found
