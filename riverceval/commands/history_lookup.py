"""A saved run by its file or its id, for `compare`, `--compare` and `triage`."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from riverceval.errors import InputError
from riverceval.loader.runs import load_run, read_run, reduce_run
from riverceval.model.record import Json
from riverceval.model.run import FORMAT_VERSION
from riverceval.model.saved_run import SavedRun
from riverceval.text import relative

if TYPE_CHECKING:
    from riverceval.history.rows import Row


def load_file_or_id(path: Path) -> SavedRun:
    """A file of that name wins."""
    if os.path.isfile(path) or not re.fullmatch("[0-9a-fA-F]{4,8}", str(path)):
        return load_run(path)
    from riverceval.commands.history import HOW_TO_LIST, find_run, runs_starting_with

    if not runs_starting_with(str(path)):
        raise InputError("is neither a file nor the id of a saved run", file=path, hint=HOW_TO_LIST)
    return saved_run_of(find_run(str(path)))


def saved_run_of(row: "Row") -> SavedRun:
    from riverceval.history.places import this_project

    document, project = document_of(row), this_project()
    # We wrote it, so only one of another version needs the slow check.
    run = (reduce_run if document.get("formatVersion") == FORMAT_VERSION else read_run)(document, row.id)
    top = project.root if row.project == project.home else Path(row.project)
    return run.replace(suites=[relative(top / row.folder / suite) for suite in run.suites])


def document_of(row: "Row") -> Json:
    from riverceval.history.places import store_path
    from riverceval.history.store import Store

    document: Json = json.loads(Store(store_path()).document(row.id))
    return document
