"""Puts a finished run into the history. Nothing that goes wrong here fails the run."""

from riverceval import limits
from riverceval.commands.finishing import Finished
from riverceval.errors import InputError
from riverceval.history import summary
from riverceval.history.documents import outline_of
from riverceval.history.objects import dumps
from riverceval.history.packing import pack
from riverceval.history.places import storable, store_path, this_project
from riverceval.history.rows import Row
from riverceval.history.store import Store
from riverceval.model.planner_run import PlannerRun
from riverceval.model.review_run import ReviewRun
from riverceval.options import Options
from riverceval.reports.report import Report
from riverceval.secrets import hide_in_log

_LARGE_STORE = 1024 * limits.MIB


def keep(finished: Finished, options: Options, seconds: float) -> Finished:
    run = finished.run
    if not (finished.report and isinstance(run, ReviewRun | PlannerRun)):
        return finished
    try:
        store = Store(store_path())
        _save(store, run, finished.report, options, seconds)
    except Exception as error:  # whatever it is, a run that was paid for must still be shown
        why = "; ".join(filter(None, (error.headline, error.hint))) if isinstance(error, InputError) else repr(error)
        return finished.noting([("warning", f"the run is not saved in the history: {why}")])
    note = f"saved in the history as {options.history.run_id}"
    if (size := store.size()) > _LARGE_STORE:
        note += f"; it now takes {size // limits.MIB:,} MiB, which `riverceval history prune` can shrink"
    return finished.replace(run_id=options.history.run_id, notes=[*finished.notes, ("note", note)])


def _save(store: Store, run: ReviewRun | PlannerRun, report: Report, options: Options, seconds: float) -> None:
    project, document = this_project(), outline_of(run)
    figures = summary.figures_of(document)
    is_of_suites = options.command != "review"
    row = Row(
        id=options.history.run_id,
        project=project.home,
        folder=project.inside("."),
        started_at=run.origin.started_at,
        command=options.command,
        status=run.status,
        verdict=report.verdict,
        label=storable(hide_in_log(options.history.label.strip())),
        subject=", ".join(sorted(map(project.inside, run.suites))) if is_of_suites else storable(run.suite),
        result=storable(summary.result_of(options.command, figures)),
        git_commit=run.origin.commit,
        duration_ms=round(seconds * 1000),
        spent_usd=summary.spent_on(document),
        partial=options.suite.is_partial,
        cases=summary.cases_digest(document),
        judge=storable(summary.judge_of(document)),
        reviewers=dumps(figures),
    )
    store.add(row, pack(run, document, report.findings_folder))
