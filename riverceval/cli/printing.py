"""Shows a finished run on stdout and stderr, and in a GitHub job."""

import os
import sys
from typing import TYPE_CHECKING, cast

from riverceval.cli.terminal import say, tell
from riverceval.colour import wants_colour
from riverceval.commands.finishing import Finished
from riverceval.options import Options
from riverceval.reports.escaping import one_line, printable, without_commands
from riverceval.reports.formats import FORMATS, json, render, text
from riverceval.reports.report import Report

if TYPE_CHECKING:
    from riverceval.model.forecast import Forecast

_MOST_ERRORS_REPEATED = 20


def show(finished: Finished, options: Options) -> None:
    if options.output.show_prompt:
        document = finished.run.to_json()
        say(json.dump(document) if options.output.stdout == "json" else _as_sent(document["prompt"]), encoding="utf-8")
        return
    if not finished.report:
        _show_forecast(cast("Forecast", finished.run), options)
        return
    report, stdout = finished.report, options.output.stdout or "text"
    for kind, message in [*(("warning", warning) for warning in report.warnings), *finished.notes]:
        tell(kind, message)
    is_for_people = FORMATS[stdout].for_people
    if options.output.annotate or finished.annotate or os.environ.get("GITHUB_ACTIONS", "").lower() == "true":
        # GitHub reads commands on either stream, so a machine format can keep stdout to itself.
        say(render("github", report), stream=sys.stdout if is_for_people else sys.stderr)
        _append_job_summary(report)
    if stdout == "text":
        say(text.render(report, colour=wants_colour(sys.stdout), width=_width()))
        return
    if not is_for_people:
        for piece in json.pieces(report) if stdout == "json" else [render(stdout, report)]:
            say(piece, encoding="utf-8")
    for entry in [entry for entry in report.entries if entry.status == "error"][:_MOST_ERRORS_REPEATED]:
        tell("error", f"{report.label(entry)}: {entry.problems[0].message}", entry.problems[0].advice)
    if is_for_people or report.status != "pass":
        say(text.closing_line(report) + "\n", stream=sys.stderr)


def _width() -> int:
    """0 where there is no terminal to fit."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns
    except (OSError, ValueError):
        return 0


def _as_sent(prompt: str) -> str:
    """Exactly, except where a terminal or a job's log would act on some of it."""
    return without_commands(printable(prompt)) if sys.stdout.isatty() or "GITHUB_ACTIONS" in os.environ else prompt


def _show_forecast(forecast: "Forecast", options: Options) -> None:
    from riverceval.reports.views.forecast import forecast_lines

    for warning in forecast.warnings:
        tell("warning", warning)
    if options.output.stdout == "json":
        say(json.dump(forecast.to_json()), encoding="utf-8")
    else:
        say(without_commands("".join(one_line(line) + "\n" for line in forecast_lines(forecast))))


def _append_job_summary(report: Report) -> None:
    from riverceval.reports.formats import github, markdown

    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "ab") as summary:
                room = github.SUMMARY_BYTES - summary.tell() - 50_000  # some is left for the rest of the step
                if room > 1_000:
                    summary.write(("\n" + markdown.render(report, room)).encode(errors="replace"))
        except OSError as error:
            tell("warning", f"the job summary {path} cannot be written: {error.strerror}")
