"""`history`: saves a finished run, and lists, finds, shows and deletes saved ones."""

import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from riverceval import limits
from riverceval.commands.finishing import Finished, check_report_paths, without_history_id, write_reports
from riverceval.errors import InputError
from riverceval.history.contents import StoredRun, pack, unpack
from riverceval.history.rows import Row, current_project, row_of, timestamp
from riverceval.history.store import Store, store_path
from riverceval.loader.runs import load_run, read_run
from riverceval.model.record import Record
from riverceval.model.run import PlannerRun, ReviewRun, SuiteRun
from riverceval.options import Options
from riverceval.reports.formats import FORMATS
from riverceval.text import clip, plural, relative

_DAY = 24 * 3600
_SECONDS = {"hour": 3600, "day": _DAY, "week": 7 * _DAY, "month": 30.44 * _DAY, "year": 365.25 * _DAY}
_LARGE_STORE = 1024 * limits.MIB
_HOW_TO_LIST = "`riverceval history` lists the saved runs"


def save_to_history(finished: Finished, options: Options, seconds: float) -> Finished:
    """Store the run under `options.history.run_id`. Nothing that goes wrong here fails the run."""
    run = finished.run
    if not (finished.report and isinstance(run, ReviewRun | PlannerRun)):
        return finished
    try:
        store = Store()
        store.add(row_of(run, options, finished.report.verdict, seconds), pack(run, finished.attachments))
    except Exception as error:  # whatever it is, a run that was paid for must still be shown
        why = "; ".join(filter(None, (error.headline, error.hint))) if isinstance(error, InputError) else repr(error)
        warning = f"the run is not saved in the history: {why}"
        return without_history_id(finished, options).noting([("warning", warning)])
    note = f"saved in the history as {options.history.run_id}"
    if (size := store.size()) > _LARGE_STORE:
        note += f"; it now takes {size // limits.MIB:,} MiB, which `riverceval history prune` can shrink"
    return finished.replace(run_id=options.history.run_id).noting([("note", note)])


# Finding runs


def list_runs(options: Options) -> list[Row]:
    """Newest first."""
    since = _timestamp_of(options.history.since) if options.history.since else ""
    return Store().rows(_chosen_project(options), since)[: options.suite.limit]


def find_run(written: str, *, anywhere: bool = True) -> Row:
    """By its id or the start of it. This project's runs go before those of others."""
    found = _runs_starting_with(written, anywhere=anywhere)
    if not found:
        raise InputError(f'no saved run has the id "{clip(written, 100)}"', hint=_HOW_TO_LIST)
    if len(found) > 1:
        ids = clip(", ".join(row.id for row in found), 100)
        raise InputError(f'the ids of {len(found):,} runs start with "{written}"', hint=f"give more of it: {ids}")
    return found[0]


def _runs_starting_with(written: str, *, anywhere: bool = True) -> list[Row]:
    prefix = written.strip().lower()
    found = Store().starting_with(prefix) if re.fullmatch("[0-9a-f]+", prefix) else []
    home = current_project().home
    return [row for row in found if row.project == home] or (found if anywhere else [])


def _chosen_project(options: Options) -> str | None:
    return None if options.history.all else current_project().home


def _timestamp_of(date: str) -> str:
    """From a date or an age, in the form in which the options hold it."""
    if date.startswith("@"):
        return timestamp(int(date[1:].split()[0]))
    age = re.match(rf"(\d+).({'|'.join(_SECONDS)})", date)
    return timestamp(time.time() - (int(age[1]) * _SECONDS[age[2]] if age else _DAY))  # or else it is "yesterday"


# Opening them


def load_file_or_id(path: Path) -> tuple[str, SuiteRun]:
    """The file's name or the whole id, and the run that it stands for. A file wins over an id of the same name."""
    if os.path.isfile(path) or not re.fullmatch("[0-9a-fA-F]{4,8}", str(path)):
        return str(path), load_run(path)
    if not _runs_starting_with(str(path)):
        raise InputError("is neither a file nor the id of a saved run", file=path, hint=_HOW_TO_LIST)
    row = find_run(str(path))
    return row.id, run_of(row)


def run_of(row: Row) -> SuiteRun:
    """The row's run, with the paths of its suites starting from the current folder."""
    run, project = read_run(Store().document(row.id), row.id), current_project()
    folder = (project.root if row.project == project.home else Path(row.project)) / row.folder
    return run.replace(meta=run.meta.replace(suites=tuple(relative(folder / suite) for suite in run.meta.suites)))


def show_run(row: Row, options: Options) -> Finished:
    """Build the run's report and write its files, as its own command did."""
    for name in options.output.formats:
        if FORMATS[name].needs_reviews and row.command == "planner":
            raise InputError(f"a run of planner has no {name} format", hint="use --format json")
    stored = unpack(row.id, Store().contents(row.id))
    options = options.replace(command=row.command, history=options.history.replace(run_id=row.id))
    check_report_paths(options, lambda: [store_path(), *_files_read_by(stored)])
    finished = write_reports(stored.run, stored.attachments, options).replace(run_id=row.id)
    if (cut := stored.attachments.diffs_cut) and "html" in options.output.formats:
        return finished.noting([("note", f"the history kept only a part of {plural(cut, 'large diff')}")])
    return finished


def _files_read_by(stored: StoredRun) -> list[str | Path]:
    """A report must not take the place of a suite, diff or skill that the run read."""
    files: set[str | Path] = {*stored.attachments.skill_files}
    files.update(diff.origin for diff in stored.attachments.diffs.values())
    for results in stored.run.results.values():
        files.update(result.source.file for result in results if result.source)
    return [file for file in files if os.path.isfile(file)]


def check_list_paths(options: Options, rows: Sequence[Row]) -> None:
    """The list and the trend must not take the place of a suite that they show."""
    root = current_project().root
    suites = {root / suite for subject in {row.subject for row in rows} for suite in subject.split(", ")}
    check_report_paths(options, lambda: [store_path(), *filter(os.path.isfile, suites)])


# Deleting them


class Pruned(Record):
    runs: list[Row]
    left: int
    freed_bytes: int


def prune(options: Options) -> Pruned:
    """Deletes only under `--yes`. Under `--all`, each project keeps its own newest runs."""
    keep, older_than = options.history.keep, options.history.older_than
    if (keep is None) == (not older_than):
        raise InputError("prune takes either --keep N or --older-than AGE", hint="for example: --older-than 30d")
    store = Store()
    rows = store.rows(_chosen_project(options))
    if keep is None:
        limit = _timestamp_of(older_than)
        old = [row for row in rows if row.started_at < limit]
    else:
        seen: Counter[str] = Counter()
        old = []
        for row in rows:
            seen[row.project] += 1
            if seen[row.project] > keep:
                old.append(row)
    size = store.size()
    if options.history.yes and old:
        store.delete([row.id for row in old])
    return Pruned(old, len(rows) - len(old), max(size - store.size(), 0))
