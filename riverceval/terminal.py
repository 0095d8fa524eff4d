"""Writes to stdout and stderr, whatever they are connected to."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TextIO

from riverceval import limits
from riverceval.colour import paint, wants_colour
from riverceval.errors import InputError
from riverceval.reports.escaping import one_line, printable, printable_json, without_commands

_MOST_ERRORS_SHOWN = 1_000
DIFF_COLOURS = {"+": "green", "-": "red"}


def say(text: str, *, stream: TextIO | None = None, encoding: str | None = None) -> None:
    """Write and flush, escaping what the encoding lacks. It is the stream's own, unless a format needs another."""
    stream = stream or sys.stdout
    encoding = encoding or stream.encoding
    try:
        for start in range(0, len(text), limits.MIB):  # in pieces, because each step copies it
            data = text[start : start + limits.MIB].encode(encoding, "backslashreplace")
            if encoding == stream.encoding:
                stream.write(data.decode(encoding))
            else:
                stream.buffer.write(data)
        stream.flush()
    except OSError as error:
        # Python flushes again on exit, and must not complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):  # that is `| head`, and the exit code still tells the result
            raise InputError(f"the output cannot be written: {error.strerror}") from None


def say_lines(lines: Iterable[str]) -> None:
    """Write lines that may hold users' text, so that a terminal or a job's log acts on none of it."""
    say(without_commands("".join(f"{one_line(line)}\n" for line in lines)))


def say_styled(line: str, style: str = "", stream: TextIO | None = None) -> None:
    """Unlike `say_lines`, this keeps the indentation of code."""
    line = without_commands(printable(line).replace("\n", " "))
    say(paint(line, style if wants_colour(stream or sys.stdout) else "") + "\n", stream=stream)


def ask(prompt: str, at_the_end: str = "") -> str:
    """The line that a person types. Once the input has ended, it is `at_the_end`."""
    say(prompt)
    line = sys.stdin.buffer.readline()
    return line.decode(errors="replace").strip() if line else at_the_end


def choose(prompt: str, choices: Sequence[str]) -> str:
    """Ask until the answer is a choice or its first letter. The end of the input takes the last choice."""
    answers = {answer: choice for choice in choices for answer in (choice, choice[0])}
    while (answer := ask(prompt, choices[-1]).lower()) not in answers:
        pass
    return answers[answer]


def say_json(value: object) -> None:
    say(printable_json(value), encoding="utf-8")


def tell(kind: str, message: str, hint: str = "") -> None:
    """Write a warning, an error or a note to stderr."""
    say(without_commands(f"{kind}: {one_line(message)}\n" + (hint and f"  {one_line(hint)}\n")), stream=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        tell("warning", warning)


def show_errors(error: InputError, *, as_json: bool = False) -> None:
    for each in error.errors[:_MOST_ERRORS_SHOWN]:
        tell("error", each.headline, each.hint)
    if len(error.errors) > _MOST_ERRORS_SHOWN:
        tell("error", f"and {len(error.errors) - _MOST_ERRORS_SHOWN:,} more")
    if as_json:
        with suppress(InputError):  # stdout may be the very thing that failed
            say_json(error.to_json())


@contextmanager
def progress_bar(unit: str = "call") -> Iterator[Callable[[int, int], None]]:
    """A bar that appears only on a terminal, and only once there is something slow to wait for."""
    bars: list[Any] = []
    with ExitStack() as stack:

        def update(done: int, total: int) -> None:
            if not done:  # another round of calls, or with no total an end to them
                stack.close()
                bars.clear()
            if not bars and total and sys.stderr.isatty():
                from tqdm import tqdm

                bars.append(stack.enter_context(tqdm(total=total, unit=unit, leave=False)))
            for bar in bars:
                bar.update(done - bar.n)

        yield update
