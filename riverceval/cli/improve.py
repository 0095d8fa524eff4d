"""Shows each round of `improve` as it ends, and then the patch and the report."""

import sys
from collections.abc import Iterator

from riverceval.cli.printing import show
from riverceval.commands.finishing import Finished
from riverceval.commands.improve import perform
from riverceval.model.improvement import ImproveRun
from riverceval.options import Options
from riverceval.terminal import DIFF_COLOURS, progress_bar, say_styled, warn
from riverceval.text import clip, listed, plural


def run(options: Options) -> Finished:
    is_text, warned = options.output.stdout == "text", set[str]()
    with progress_bar() as progress:

        def watch(so_far: ImproveRun) -> None:
            progress(0, 0)
            warn(each for each in so_far.warnings if each not in warned)
            warned.update(so_far.warnings)
            for line, style in _latest_step(so_far):
                say_styled(line, style, sys.stdout if is_text else sys.stderr)

        finished = perform(options, progress, watch)
    if isinstance(result := finished.run, ImproveRun) and finished.report:
        if is_text:
            _show_patch(result.patch)
        warnings = [each for each in result.warnings if each not in warned]
        finished = finished.replace(report=finished.report.replace(warnings=warnings))
    show(finished, options)
    return finished


def _show_patch(patch: str) -> None:
    """After an empty line, and without the marks of how the file was saved."""
    for line in (patch and f"\n{patch}").replace("\ufeff", "").replace("\r\n", "\n").split("\n"):
        say_styled(line.expandtabs(), DIFF_COLOURS.get(line[:1], ""))


def _latest_step(run: ImproveRun) -> Iterator[tuple[str, str]]:
    """Its lines, each with a style."""
    if run.rounds:
        latest = run.rounds[-1]
        what = latest.problem or f"{plural(len(latest.improved), 'case')} improved"
        which = f": {listed(latest.regressed)}" if latest.regressed else ""
        colour = "green" if latest.outcome == "kept" else "yellow"
        yield f"Round {len(run.rounds)}: {latest.outcome}, {what}{which}", colour
        if latest.reason:
            yield f"  {clip(latest.reason, 300)}", "dim"
    elif run.failing is not None:
        yield f"{run.skill} fails {run.failing:,} of the {plural(run.cases, 'case')} that the editor may see.", ""
