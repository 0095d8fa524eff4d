"""What becomes of the baseline and the recordings at the end of a run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from riverceval.calls.caller import Caller
from riverceval.commands.finishing import Finished, finish
from riverceval.loader.inputs import Inputs
from riverceval.loader.suites.reading import Case
from riverceval.reports.report import Report
from riverceval.text import plural

if TYPE_CHECKING:
    from riverceval.commands.baselines import Run
    from riverceval.model.saved_run import SavedRun


def conclude(
    run: "Run", view: Callable[["Run"], Report], baseline: "SavedRun | None", inputs: Inputs[Case], caller: Caller
) -> Finished:
    """Compares a run of suites with its baseline, writes its reports, and prunes."""
    options, why_keep = caller.options, ""
    if baseline:
        from riverceval.commands import baselines

        run = baselines.with_comparison(run, baseline, inputs, options)
        why_keep = baselines.why_keep(baseline, run, options)
    if why_keep and options.calls.refresh:
        run = run.replace(warnings=(*run.warnings, "--refresh has replaced the recordings that the baseline came from"))
    keep = baseline.file if baseline and why_keep else ""
    finished = finish(options, view(run), keep=keep, why=why_keep, suites=run.suites)
    return settle_recordings(finished, caller, is_sound=run.status != "error" and not why_keep)


def settle_recordings(finished: Finished, caller: Caller, *, is_sound: bool) -> Finished:
    """Reports one that could not be stored, and prunes. A run `is_sound` when it could replace its baseline."""
    finished = finished.replace(unwritten=[*caller.unwritten[:1], *finished.unwritten])
    if not caller.options.calls.prune:
        return finished
    if not is_sound or finished.kept_baseline or finished.unwritten:
        note = "warning", "nothing was pruned, because the earlier recordings may still be needed"
    else:
        unused = caller.recordings.unused(caller.keys)
        for path in unused:
            path.unlink(missing_ok=True)
        note = "note", f"pruned {plural(len(unused), 'recording')}"
    return finished.replace(notes=[*finished.notes, note])
