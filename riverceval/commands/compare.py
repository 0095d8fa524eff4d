"""`compare`: two runs, or the reviewers of one."""

import os

from riverceval.calls.caller import Progress
from riverceval.commands.finishing import Finished, check_report_paths, deliver
from riverceval.commands.history import load_file_or_id
from riverceval.errors import InputError
from riverceval.loader.runs import read_run
from riverceval.model.comparison import ERRORS_GATE, CompareRun
from riverceval.model.record import Record
from riverceval.model.results import Gate
from riverceval.model.run import ReviewRun, SuiteRun
from riverceval.options import Options, values
from riverceval.redaction import hide_in_run
from riverceval.reports.views import compare_report
from riverceval.scoring.cases import case_scores
from riverceval.scoring.comparison import beside_the_floor, compare, compare_reviewers, rank
from riverceval.scoring.gates import NO_CHECK, comparison_gate, no_check_gates
from riverceval.text import plural, relative


def perform(options: Options, progress: Progress) -> Finished:
    if len(options.operands) not in (1, 2):
        raise InputError("compare takes one or two saved runs", hint="name files, or ids from `riverceval history`")
    loaded = [_load(*each) for each in zip(options.operands, ("the first run", "the second run"), strict=False)]
    loaded = [(name, hide_in_run(run, options.secrets())) for name, run in loaded]
    (before_name, before), (after_name, after) = loaded[0], loaded[-1]
    check_report_paths(options, lambda: [before_name, after_name])
    if before.kind != after.kind:
        raise InputError(f"is a {after.kind} run, and {before_name} is a {before.kind} run", file=after_name)
    scores = case_scores(after)
    comparison = compare(before, after, before_name) if len(loaded) == 2 else compare_reviewers(scores, after_name)
    if any(pair.before != pair.after for pair in comparison.pairs):
        comparison = comparison.replace(of_rivals=True)
    gates = [comparison_gate(comparison, significant=options.comparison.significant)]
    if errors := sum(case.error for cases in scores.values() for case in cases.values()):
        gates.append(Gate(ERRORS_GATE, False, f"the reviewer or judge failed on {plural(errors, 'case')}"))
    # Only the run itself knew which of its cases have no check.
    gates += [gate for gate in after.gates if gate.name == NO_CHECK] or no_check_gates(after.results.values(), ())
    close_floor = after.close_floor if isinstance(after, ReviewRun) else None
    ranking = beside_the_floor(rank(scores), close_floor) if len(loaded) == 1 else None
    run = CompareRun(relative(after_name), comparison, tuple(gates), ranking)
    report = compare_report(run, before, after, show_held_out=options.output.show_held_out)
    return deliver(Finished(run, report), options, after.meta.suites)


def _load(given: object, name: str) -> tuple[str, SuiteRun]:
    """A path, an id or a run from Python, with what to call it."""
    if isinstance(given, str | os.PathLike):
        return load_file_or_id(values.path(os.fspath(given)))
    if not isinstance(given, Record):
        raise InputError("is neither a run nor the path of a saved one", file=name)
    return name, given if isinstance(given, SuiteRun) else read_run(given.to_json(), name)
