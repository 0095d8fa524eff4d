"""Sends a result to each place that was asked for, and turns it into an exit code."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path

from riverceval.cli.arguments import Arguments
from riverceval.cli.terminal import say, tell, wants_colour
from riverceval.core.skill import Skill
from riverceval.errors import InputError
from riverceval.files import check_writable, write_all
from riverceval.loader.suites.reading import Case, Suite
from riverceval.reports.formats import json, text
from riverceval.reports.report import Report

EXIT_CODES = {"pass": 0, "fail": 1, "error": 3}
_MOST_ERRORS_REPEATED = 20

Documents = Mapping[str, Callable[[], object]]
"""The formats that are made from the run itself, not from its report."""


class Outputs:
    """Made before the run, so that a path which cannot be written costs nothing."""

    def __init__(
        self,
        arguments: Arguments,
        inputs: Iterable[str | Path] = (),
        *,
        baseline: str | None = None,
        has_miucr: bool = False,
    ) -> None:
        wanted = [
            *arguments.format,
            *[("json", None)] * arguments.json,
            *[("json", arguments.out)] * bool(arguments.out),
        ]
        wanted = list(dict.fromkeys(wanted))
        on_stdout = [name for name, path in wanted if not path]
        self.annotate = "github" in on_stdout or os.environ.get("GITHUB_ACTIONS", "").lower() == "true"
        if on_stdout == ["github"]:
            self.stdout = "github"
        elif len(others := [name for name in on_stdout if name != "github"]) > 1:
            raise InputError(
                f"{' and '.join(others)} cannot share stdout", hint=f"give one a path: -o {others[1]}=PATH"
            )
        else:
            self.stdout = others[0] if others else "text"
        if not has_miucr and any(name == "miucr" for name, _ in wanted):
            raise InputError(f"{arguments.command} has no miucr format", hint="use --format json")
        self.verbose = arguments.verbose or getattr(arguments, "report", False)
        self.files: list[tuple[str, Path]] = [(name, path) for name, path in wanted if path]
        self._baseline = baseline and os.path.realpath(baseline)
        self._check_paths(inputs)

    def _check_paths(self, inputs: Iterable[str | Path]) -> None:
        taken = set(map(os.path.realpath, inputs)) if any(os.path.exists(path) for _, path in self.files) else set()
        outputs = [Path(os.path.realpath(path)) for _, path in self.files]
        for (name, path), real in zip(self.files, outputs, strict=True):
            check_writable(path)
            clashes = sum(other.is_relative_to(real) for other in outputs) > 1
            if clashes or str(real) in taken or (str(real) == self._baseline and name != "json"):
                raise InputError("is already an input or output of this run", file=path, hint="choose another path")

    def finish(self, report: Report, documents: Documents) -> int:
        for warning in report.warnings:
            tell("warning", warning)
        files = self.files
        if report.status == "error":  # such a baseline would let anything pass afterwards
            files = [(name, path) for name, path in files if os.path.realpath(path) != self._baseline]
            if files != self.files:
                tell("warning", "the baseline is left as it was, because this run has errors")
        try:
            write_all({path: self._render(name, report, documents) for name, path in files})
        finally:  # a full disk must not cost the result as well
            self._print(report, documents)
        return EXIT_CODES[report.status]

    def _render(self, name: str, report: Report, documents: Documents) -> str:
        if name in documents:
            return json.dump(documents[name]())
        if name == "text":
            return text.render(report, verbose=self.verbose)
        module = import_module(f"riverceval.reports.formats.{name}")
        return str(module.render(report, _folder_in_workspace()) if name == "github" else module.render(report))

    def _print(self, report: Report, documents: Documents) -> None:
        is_for_people = self.stdout in ("text", "github")
        if self.annotate:
            # GitHub reads commands on either stream, so a machine format can keep stdout to itself.
            say(self._render("github", report, documents), stream=sys.stdout if is_for_people else sys.stderr)
            _append_job_summary(report)
        if self.stdout == "text":
            say(text.render(report, colour=wants_colour(), verbose=self.verbose))
            return
        if not is_for_people:
            say(self._render(self.stdout, report, documents), encoding="utf-8")
        for entry in [entry for entry in report.entries if entry.status == "error"][:_MOST_ERRORS_REPEATED]:
            tell("error", f"{report.label(entry)}: {entry.problems[0].message}")
        if is_for_people or report.status != "pass":
            say(text.closing_line(report) + "\n", stream=sys.stderr)


def files_of(suite: Suite[Case], skills: Iterable[Skill]) -> Iterator[str | Path]:
    """The inputs that no report may replace."""
    yield suite.path
    for case in suite.cases:
        yield from (case.source.file, case.diff.origin) if case.diff else ()
    for skill in skills:
        yield from (skill.path, skill.path.with_name("rules.yaml"))


def _folder_in_workspace() -> str:
    """GitHub wants paths from the repository's root, and a step may run below it."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    return str(Path.cwd().relative_to(workspace)) if Path.cwd().is_relative_to(workspace) else ""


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
