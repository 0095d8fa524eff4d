"""Shows `improve` while it runs, and then its result."""

import gc
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from riverceval.cli.printing import show
from riverceval.colour import paint, wants_colour
from riverceval.commands.finishing import Finished
from riverceval.commands.improve import perform
from riverceval.model.improvement import ImproveRun
from riverceval.options import Options
from riverceval.reports.escaping import one_line, without_commands
from riverceval.reports.formats.text import STYLES
from riverceval.reports.improvement import Line, closing_lines, progress_lines, verdict
from riverceval.terminal import progress_bar, say, say_json, tell, warn

_MOST_ERRORS = 20


def run(options: Options) -> Finished:
    """Beside JSON, stderr tells how it goes."""
    gc.enable()  # SDKs leave cycles behind
    stream, told = sys.stderr if options.output.stdout == "json" else sys.stdout, set[str]()

    def warn_once(warnings: Sequence[str]) -> None:
        warn(each for each in warnings if each not in told)
        told.update(warnings)

    with progress_bar() as progress:

        def watch(so_far: ImproveRun) -> None:
            progress(0, 0)
            _say(progress_lines(so_far), stream)

        finished = perform(options, progress, warn_once, watch)
    if not isinstance(result := finished.run, ImproveRun):
        show(finished, options)
        return finished
    warn_once(result.warnings)
    for error in result.errors[:_MOST_ERRORS]:
        tell("error", error)
    if stream is sys.stdout:
        _say(closing_lines(result), stream)
    else:
        say_json(result)
    word = result.status.upper()
    say(f"{paint(word, STYLES[word]) if wants_colour(stream) else word} {verdict(result)}\n", stream=stream)
    return finished


def _say(lines: Iterable[Line], stream: TextIO) -> None:
    colour = wants_colour(stream)
    for text, style in lines:
        say(paint(without_commands(one_line(text)), style if colour else "") + "\n", stream=stream)
