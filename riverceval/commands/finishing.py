"""The end of every run: its report files are written, and its comment is posted."""

import io
import os
from collections.abc import Sequence
from typing import Any

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.files import write_all
from riverceval.loader.baselines import good_baseline_kind
from riverceval.model.record import Record
from riverceval.model.run import Origin, Result
from riverceval.model.skill import homes_of
from riverceval.options import Options
from riverceval.reports.formats import json, render
from riverceval.reports.report import Report


class Finished(Record):
    run: Result
    report: Report | None = None
    """None for a dry run."""
    notes: Sequence[tuple[str, str]] = ()
    """What became of files. Each is a `note` or a `warning`, and its text."""
    unwritten: Sequence[InputError] = ()
    """They wait, so that a full disk does not cost the result as well."""
    kept_baseline: bool = False
    run_id: str = ""
    """Its id in the history, when it was kept there."""
    annotate: bool = False
    """GitHub would not take a comment, so annotations stand in for it."""

    def noting(self, notes: Sequence[tuple[str, str]]) -> "Finished":
        """Python sees no notes, so a run that has warnings gets these too."""
        run: Any = self.run
        if (warnings := [text for kind, text in notes if kind == "warning"]) and hasattr(run, "warnings"):
            run = run.replace(warnings=(*run.warnings, *warnings))
        return self.replace(run=run, report=self.report and self.report.replace(run=run), notes=[*self.notes, *notes])

    def raise_if_unwritten(self) -> None:
        raise_all(self.unwritten)


def _skills_from(run: Result) -> str:
    of_variants = (skill for each in getattr(run, "reviewers", ()) for skill in each.skills)
    return ", ".join(homes_of(of_variants) or homes_of(getattr(run, "origin", Origin()).skills))


def finish(options: Options, report: Report, *, keep: str = "", why: str = "", suites: Sequence[str] = ()) -> Finished:
    """Writes the report files, and then the comment for these `suites`."""
    finished = _write_files(options, report, keep, why)
    if not options.github.comment:
        return finished
    from riverceval.commands.commenting import comment

    return comment(finished, options, suites or [report.subject])


def _write_files(options: Options, report: Report, keep: str, why: str) -> Finished:
    """Never over the baseline `keep`, or over a good baseline with a useless run."""
    # The baseline may lie beside its suite, and a new file under the typed name would then hide it.
    kept = set(map(os.path.realpath, (keep, options.comparison.baseline or keep))) if keep else set()
    saved = (
        str(file.path)
        for file in options.output.files
        if file.format == "json" and os.path.realpath(file.path) not in kept
    )
    report = report.replace(
        verbose=options.output.verbose or options.output.report,
        skills_from=_skills_from(report.run),
        saved_as=next(saved, options.history.run_id),
    )
    texts, notes, kept_baseline = {}, [], False
    for file in options.output.files:
        format, path = file.format, file.path
        text = io.BytesIO()  # the JSON of a big run is held only once
        for piece in json.pieces(report) if format == "json" else [render(format, report)]:
            text.write(piece.encode(errors="replace"))
        is_too_large = format == "json" and text.tell() > limits.RUN_BYTES
        too_large = f"this run is past the limit of {limits.RUN_BYTES // limits.MIB} MiB for reading it back"
        if os.path.realpath(path) in kept:
            reason = why
        elif (is_too_large or report.status == "error") and good_baseline_kind(path):
            reason = too_large if is_too_large else "this run has errors; to save it, choose another path"
        else:
            texts[path] = text.getvalue()
            if format == "json" and path.suffix == ".html":
                notes.append(("warning", f"{path} holds JSON; for a page, use -o html={path}"))
            if is_too_large:
                notes.append(("warning", f"{path} can never be compared, because {too_large}; split the suite"))
            continue
        kept_baseline = True
        notes.append(("warning", f"the baseline {path} is left as it was, because {reason}"))
    try:
        write_all(texts)
    except InputError as error:
        return Finished(report.run, report, notes, [error], kept_baseline=True)
    return Finished(report.run, report, notes, kept_baseline=kept_baseline)
