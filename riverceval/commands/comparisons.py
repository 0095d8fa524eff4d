"""`compare`: two runs, or the reviewers of one."""

import os
from pathlib import Path

from riverceval.calls.caller import Progress
from riverceval.commands.finishing import Finished, finish
from riverceval.commands.history_lookup import load_file_or_id
from riverceval.commands.report_paths import check_report_paths
from riverceval.errors import InputError
from riverceval.loader.runs import read_run
from riverceval.model.comparison import CompareRun
from riverceval.model.run import Gate, Result
from riverceval.model.saved_run import SavedRun
from riverceval.options import Options, values
from riverceval.reports.views.compare import compare_report
from riverceval.scoring.comparison import compare_reviewers, compare_runs, comparison_gate
from riverceval.scoring.ranking import rank
from riverceval.text import plural, relative


def perform(options: Options, progress: Progress) -> Finished:
    if len(options.runs) not in (1, 2):
        raise InputError("compare takes one or two saved runs", hint="name files, or ids from `riverceval history`")
    runs = [_saved(run, name) for run, name in zip(options.runs, ("the first run", "the second run"), strict=False)]
    check_report_paths(options, lambda: [run.file for run in runs])
    comparison = compare_runs(runs[0], runs[1]) if len(runs) == 2 else compare_reviewers(runs[0])
    if any(pair.before_name != pair.after_name for pair in comparison.pairs):
        comparison = comparison.replace(of_rivals=True)
    # Two judges are compared for their agreement, which nothing passes or fails.
    gates = [] if comparison.agreement else [comparison_gate(comparison, significant=options.comparison.significant)]
    if errors := sum(record.error for records in runs[-1].reviewers.values() for record in records.values()):
        gates.append(Gate("errors", False, f"the reviewer or judge failed on {plural(errors, 'case')}"))
    run = CompareRun(subject=relative(runs[-1].file), comparison=comparison, gates=tuple(gates))
    if len(runs) == 1:
        run = run.replace(ranking=rank(runs[0]))
    return finish(options, compare_report(run, show_held_out=options.output.show_held_out), suites=runs[-1].suites)


def _saved(run: str | Path | Result, name: str) -> SavedRun:
    if isinstance(run, str | os.PathLike):
        return load_file_or_id(values.path(os.fspath(run)))
    if not hasattr(run, "to_json"):
        raise InputError("is neither a run nor the path of a saved one", file=name)
    return read_run(run.to_json(), name)
