"""Shows a finished run on stdout and stderr, and in a GitHub job."""

import os
import sys
from collections.abc import Sequence

from riverceval.colour import wants_colour
from riverceval.commands.finishing import Finished
from riverceval.model.run import Forecast, ShownPrompt
from riverceval.options import Options
from riverceval.reports.escaping import printable, printable_json, without_commands
from riverceval.reports.formats import FORMATS, render, text
from riverceval.reports.report import Report
from riverceval.reports.usage import forecast_lines
from riverceval.terminal import say, say_json, say_lines, tell, warn

_MOST_ERRORS_REPEATED = 20
_JOB_SUMMARY_BYTES = 2**20 - 50_000  # GitHub's limit, less some room for the rest of the step


def show(finished: Finished, options: Options) -> None:
    run, stdout = finished.run, options.output.stdout or "text"
    if isinstance(run, ShownPrompt):
        say(printable_json(run) if stdout == "json" else _as_sent(run.prompt), encoding="utf-8")
    elif isinstance(run, Forecast):
        warn(run.warnings)
        if stdout == "json":
            say_json(run)
        else:
            say_lines(forecast_lines(run))
    elif finished.report:
        _show_report(finished.report, stdout, finished.notes, annotate=options.output.annotate or finished.annotate)


def _show_report(report: Report, stdout: str, notes: Sequence[tuple[str, str]], *, annotate: bool) -> None:
    """`stdout` names the format for that stream. Beside any other than text, stderr tells how the run went."""
    warn(report.warnings)
    for kind, message in notes:
        tell(kind, message)
    is_for_people = FORMATS[stdout].for_people
    if annotate or os.environ.get("GITHUB_ACTIONS", "").lower() == "true":
        # GitHub reads commands on either stream, so a machine format can keep stdout to itself.
        say(render("github", report), stream=sys.stdout if is_for_people else sys.stderr)
        _append_job_summary(report)
    if stdout == "text":
        say(text.render(report, colour=wants_colour(sys.stdout), width=_terminal_width()))
        return
    if not is_for_people:
        say(render(stdout, report), encoding="utf-8")
    for entry in [entry for entry in report.entries if entry.status == "error"][:_MOST_ERRORS_REPEATED]:
        tell("error", f"{report.label(entry)}: {entry.problems[0].message}", entry.problems[0].advice)
    if is_for_people or report.status != "pass":
        say(text.verdict_line(report) + "\n", stream=sys.stderr)


def _terminal_width() -> int:
    """0 where there is no terminal to fit."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns
    except (OSError, ValueError):
        return 0


def _as_sent(prompt: str) -> str:
    """The prompt exactly, except where a terminal or a job's log would act on some of it."""
    return without_commands(printable(prompt)) if sys.stdout.isatty() or "GITHUB_ACTIONS" in os.environ else prompt


def _append_job_summary(report: Report) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "ab") as summary:
                room = _JOB_SUMMARY_BYTES - summary.tell()
                if room > 1_000:
                    summary.write(("\n" + render("markdown", report, most_bytes=room)).encode(errors="replace"))
        except OSError as error:
            tell("warning", f"the job summary {path} cannot be written: {error.strerror}")
