"""Where a run's results go: its report paths are checked before it, and written after it with its comment."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from riverceval import limits
from riverceval.calls.caller import Caller
from riverceval.errors import InputError, raise_all
from riverceval.files import check_writable, write_all
from riverceval.loader.project import SETTINGS_FILES, project_folder
from riverceval.loader.runs import good_baseline_kind, load_run
from riverceval.model.comparison import CompareRun
from riverceval.model.record import Record
from riverceval.model.results import Status
from riverceval.model.run import Attachments, AuditRun, Forecast, Run, ShownPrompt, SuiteRun
from riverceval.options import Options
from riverceval.options.groups import ReportFile
from riverceval.reports.formats import render
from riverceval.reports.report import Report
from riverceval.reports.views import report_of
from riverceval.scoring.comparison import what_it_leaves_out
from riverceval.text import plural

if TYPE_CHECKING:
    from riverceval.github.posting import Posted

_BASELINE_KINDS = {"fixtures": "suite", "eval": "suite", "planner": "planner"}
_TOO_LARGE = f"this run is past the limit of {limits.RUN_BYTES // limits.MIB} MiB for reading it back"

Note = tuple[str, str]
"""`note` or `warning`, and its text."""


class Finished(Record):
    """What a command has made, for its door to show."""

    run: Run | CompareRun | Forecast | ShownPrompt
    report: Report | None = None
    """None when nothing was run."""
    attachments: Attachments = Attachments()
    notes: Sequence[Note] = ()
    """What became of files and comments."""
    unwritten: Sequence[InputError] = ()
    """They wait, so that a full disk does not cost the result as well."""
    kept_baseline: bool = False
    run_id: str = ""
    """Its id in the history, when it was kept there."""
    annotate: bool = False
    """GitHub would not take a comment, so annotations stand in for it."""

    @property
    def status(self) -> Status:
        return self.run.status if isinstance(self.run, Run | CompareRun) else "pass"

    def noting(self, notes: Sequence[Note]) -> "Finished":
        """Add notes. Python sees none, so the warnings among them join the run's too."""
        run = self.run
        if isinstance(run, Run):
            run = run.with_warnings(text for kind, text in notes if kind == "warning")
        return self.replace(run=run, report=self.report and self.report.replace(run=run), notes=[*self.notes, *notes])

    def after_posting(self, posted: "Posted") -> "Finished":
        return self.noting(posted.notes).replace(unwritten=[*self.unwritten, *posted.errors], annotate=posted.refused)

    def raise_if_unwritten(self) -> None:
        raise_all(self.unwritten)


class KeptBaseline(Record):
    """A baseline that this run must not replace."""

    file: str
    reason: str


def check_report_paths(options: Options, files_read: Callable[[], Iterable[str | Path]], baseline: str = "") -> None:
    """Refuse a report that could not be delivered, or would replace something of value, before it costs any call.

    A folder among `files_read` stands for all that is in it.
    """
    if not options.output.files:
        return
    settings = (project_folder() / name for name in SETTINGS_FILES)
    taken = set(map(_real, (*settings, *_named_in_the_settings(options), *files_read())))
    targets = [_real(file.path) for file in options.output.files]
    for file, target in zip(options.output.files, targets, strict=True):
        check_writable(file.path)
        clashes = sum(other.is_relative_to(target) for other in targets) > 1
        spoils_the_baseline = bool(baseline) and target == _real(baseline) and file.format != "json"
        if clashes or spoils_the_baseline or not taken.isdisjoint((target, *target.parents)):
            raise InputError("is already an input or output of this run", file=file.path, hint="choose another path")
        kind = good_baseline_kind(file.path)
        if kind and (file.format != "json" or kind != _BASELINE_KINDS.get(options.command)):
            cause = f"holds a baseline of {'planner' if kind == 'planner' else 'fixtures or eval'}, which would be lost"
            raise InputError(cause, file=file.path, hint="choose another path, or delete it first")


def write_reports(
    run: SuiteRun | AuditRun, attachments: Attachments, options: Options, keep: KeptBaseline | None = None
) -> Finished:
    report = report_of(run, attachments, show_held_out=options.output.show_held_out)
    return deliver(Finished(run, report, attachments), options, run.meta.suites, keep)


def deliver(finished: Finished, options: Options, suites: Sequence[str], keep: KeptBaseline | None = None) -> Finished:
    """Write the report's files, and then post the comment that stands for these `suites`."""
    assert finished.report
    kept = {_real(file.path): why for file in options.output.files if (why := _why_keep(file.path, finished))}
    if keep:  # the baseline may lie beside its suite, and a new file under the typed name would then hide it
        kept |= {_real(path): keep.reason for path in (keep.file, options.comparison.baseline) if path}
    saved = (str(file.path) for file in options.output.files if file.format == "json" and _real(file.path) not in kept)
    report = finished.report.replace(
        verbose=options.output.verbose or options.output.report, saved_as=next(saved, options.history.run_id)
    )
    finished = _write_files(finished.replace(report=report), options.output.files, kept)
    if not options.github.comment:
        return finished
    from riverceval.github.commenting import post_report

    return finished.after_posting(post_report(report, options, suites or [report.subject]))


def without_history_id(finished: Finished, options: Options) -> Finished:
    """Write the reports again if their commands name an id that the history did not take."""
    assert finished.report
    if finished.report.saved_as != options.history.run_id:
        return finished
    finished = finished.replace(report=finished.report.replace(saved_as=""))
    files = [file for file in options.output.files if file.format != "json"]
    return finished.replace(unwritten=finished.unwritten or _write_files(finished, files, {}).unwritten)


def settle_recordings(
    finished: Finished,
    caller: Caller,
    find_stale: Callable[[], tuple[list[Path], list[str]]] | None = None,
    *,
    is_sound: bool = True,
) -> Finished:
    """Report a recording that could not be stored, and prune. A run `is_sound` when it could replace its baseline."""
    finished = finished.replace(unwritten=[*caller.unwritten[:1], *finished.unwritten])
    if finished.unwritten:
        caller.journal.keep()
    if not find_stale:
        return finished
    if finished.status == "error" or not is_sound or finished.kept_baseline or finished.unwritten:
        notes = [("warning", "nothing was pruned, because the earlier recordings may still be needed")]
    else:
        stale, warnings = find_stale()
        for path in stale:
            path.unlink(missing_ok=True)
        notes = [*(("warning", each) for each in warnings), ("note", f"pruned {plural(len(stale), 'recording')}")]
    return finished.replace(notes=[*finished.notes, *notes])


def why_it_covers_less(run: SuiteRun, baseline: SuiteRun) -> str:
    """Empty unless the run is a narrowed one, and the baseline fuller."""
    what = what_it_leaves_out(run, baseline)
    return what and f"this run leaves out {what}; to save it, choose another path or delete that file first"


def _write_files(finished: Finished, files: Sequence[ReportFile], kept: dict[Path, str]) -> Finished:
    """Never over a baseline that is `kept`, and never over a good one with a run that could not serve as one."""
    assert finished.report
    contents, warnings = {}, []
    for file in files:
        content = render(file.format, finished.report).encode(errors="replace")
        is_too_large = file.format == "json" and len(content) > limits.RUN_BYTES
        if reason := kept.get(_real(file.path)) or (is_too_large and good_baseline_kind(file.path) and _TOO_LARGE):
            warnings.append(f"the baseline {file.path} is left as it was, because {reason}")
            continue
        contents[file.path] = content
        if file.format == "json" and file.path.suffix == ".html":
            warnings.append(f"{file.path} holds JSON; for a page, use -o html={file.path}")
        if is_too_large:
            warnings.append(f"{file.path} can never be compared, because {_TOO_LARGE}; split the suite")
    finished = finished.replace(
        notes=[("warning", each) for each in warnings], kept_baseline=len(contents) < len(files)
    )
    try:
        write_all(contents)
    except InputError as error:
        return finished.replace(unwritten=[error], kept_baseline=True)
    return finished


def _why_keep(path: Path, finished: Finished) -> str:
    """Empty if the file holds no good baseline, or the run can take its place."""
    if not good_baseline_kind(path):
        return ""
    if finished.status == "error":
        return "this run has errors; to save it, choose another path"
    try:
        return why_it_covers_less(finished.run, load_run(path)) if isinstance(finished.run, SuiteRun) else ""
    except InputError:  # so it could not be compared with either
        return ""


def _named_in_the_settings(options: Options) -> Iterator[Path]:
    """Another command or reviewer reads these files when it runs the same suite."""
    for variant in (*options.reviewers.variants, *options.reviewers.in_the_settings):
        yield from filter(None, [variant.prompt])
        if variant.command:
            from riverceval.calls.inputs import CommandInputs

            with suppress(InputError):
                yield from CommandInputs(variant.command, variant.folder.resolve(), variant.inputs).files()


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))
