"""Reports from the history: one run again, or the trend of many."""

import os
from collections.abc import Sequence

from riverceval.commands.finishing import Finished, finish
from riverceval.commands.history_lookup import saved_run_of
from riverceval.commands.report_paths import check_report_paths
from riverceval.errors import InputError
from riverceval.history.places import store_path, this_project
from riverceval.history.rows import Row
from riverceval.history.store import Store
from riverceval.history.trend import trends_of
from riverceval.history.unpacking import Unpacked, unpack
from riverceval.model.planner_run import PlannerRun
from riverceval.options import Options
from riverceval.reports.formats import FORMATS
from riverceval.reports.report import Report
from riverceval.reports.views.change import change_report
from riverceval.reports.views.planner import planner_report
from riverceval.reports.views.suite import eval_report, fixtures_report
from riverceval.reports.views.trend import trend_page
from riverceval.text import plural


def show_run(row: Row, options: Options) -> Finished:
    """Writes its report files, as its own command would."""
    for name in (options.output.stdout, *(file.format for file in options.output.files)):
        if name and FORMATS[name].needs_reviews and row.command == "planner":
            raise InputError(f"a run of planner has no {name} format", hint="use --format json")
    stored = unpack(row.id, Store(store_path()).contents(row.id))
    report = _report(stored, show_held_out=options.output.show_held_out)
    options = options.replace(command=row.command, history=options.history.replace(run_id=row.id))
    check_report_paths(options, lambda: [store_path(), *_inputs(stored)])
    finished = finish(options, report).replace(run_id=row.id)
    if stored.diffs_cut and "html" in (options.output.stdout, *(file.format for file in options.output.files)):
        note = "note", f"the history kept only a part of {plural(stored.diffs_cut, 'large diff')}"
        return finished.replace(notes=[*finished.notes, note])
    return finished


def draw_trend(rows: Sequence[Row]) -> tuple[str, str]:
    """Its answer, and its page."""
    from riverceval.reports.formats.html import render_template  # Jinja is slow to load

    page = trend_page(trends_of(rows, saved_run_of), rows)
    return page.answer, render_template("trend.html", page=page)


def check_list_paths(options: Options, rows: Sequence[Row]) -> None:
    root = this_project().root
    suites = {root / suite for subject in {row.subject for row in rows} for suite in subject.split(", ")}
    check_report_paths(options, lambda: [store_path(), *filter(os.path.isfile, suites)])


def _report(stored: Unpacked, *, show_held_out: bool) -> Report:
    run = stored.run
    if isinstance(run, PlannerRun):
        return planner_report(run)
    if run.command == "review":
        return change_report(run, stored.findings_folder.removesuffix("/") or ".")
    return (eval_report if run.command == "eval" else fixtures_report)(run, show_held_out=show_held_out)


def _inputs(stored: Unpacked) -> set[str]:
    """A report must not take the place of a suite, diff or skill that the run read."""
    run = stored.run
    results = run.results if isinstance(run, PlannerRun) else run.reviewers[0].results
    files = {file for each in results for file in (each.case.source.file, each.case.diff and each.case.diff.origin)}
    skills = (*run.origin.skills, *(skill for each in getattr(run, "reviewers", ()) for skill in each.skills))
    files |= {str(file) for skill in skills for file in (skill.path, skill.path.with_name("rules.yaml"))}
    return {file for file in files if file and os.path.isfile(file)}
