"""`history`: lists, finds and deletes saved runs. It loads little, so that a long list comes at once."""

import re
import time
from collections import Counter

from riverceval.errors import InputError
from riverceval.history.places import store_path, this_project
from riverceval.history.rows import Row, timestamp
from riverceval.history.store import Store
from riverceval.model.record import Record
from riverceval.options import Options
from riverceval.text import clip

_DAY = 24 * 3600
_SECONDS = {"hour": 3600, "day": _DAY, "week": 7 * _DAY, "month": 30.44 * _DAY, "year": 365.25 * _DAY}
HOW_TO_LIST = "`riverceval history` lists the saved runs"


class Pruned(Record):
    runs: list[Row]
    left: int
    freed_bytes: int


def list_runs(options: Options) -> list[Row]:
    """Newest first."""
    since = _moment(options.history.since) if options.history.since else ""
    return Store(store_path()).rows(None if options.history.all else this_project().home, since)[: options.suite.limit]


def find_run(written: str, *, anywhere: bool = True) -> Row:
    """By its id or the start of it. This project's runs go before those of others."""
    found = runs_starting_with(written, anywhere=anywhere)
    if not found:
        raise InputError(f'no saved run has the id "{clip(written, 100)}"', hint=HOW_TO_LIST)
    if len(found) > 1:
        ids = clip(", ".join(row.id for row in found), 100)
        raise InputError(f'the ids of {len(found):,} runs start with "{written}"', hint=f"give more of it: {ids}")
    return found[0]


def runs_starting_with(written: str, *, anywhere: bool = True) -> list[Row]:
    prefix = written.strip().lower()
    found = Store(store_path()).starting_with(prefix) if re.fullmatch("[0-9a-f]+", prefix) else []
    home = this_project().home
    return [row for row in found if row.project == home] or (found if anywhere else [])


def prune(options: Options) -> Pruned:
    """Deletes only with `yes`. Under `all`, each project keeps its own newest runs."""
    if (options.history.keep is None) == (not options.history.older_than):
        raise InputError("prune takes either --keep N or --older-than AGE", hint="for example: --older-than 30d")
    store = Store(store_path())
    rows = store.rows(None if options.history.all else this_project().home)
    if options.history.keep is None:
        moment = _moment(options.history.older_than)
        old = [row for row in rows if row.started_at < moment]
    else:
        seen: Counter[str] = Counter()
        old = []
        for row in rows:
            seen[row.project] += 1
            if seen[row.project] > options.history.keep:
                old.append(row)
    size = store.size()
    if options.history.yes and old:
        store.delete([row.id for row in old])
    return Pruned(old, len(rows) - len(old), max(size - store.size(), 0))


def _moment(date: str) -> str:
    """From the form in which the options hold a date or an age."""
    if date.startswith("@"):
        return timestamp(int(date[1:].split()[0]))
    age = re.match(rf"(\d+).({'|'.join(_SECONDS)})", date)
    return timestamp(time.time() - (int(age[1]) * _SECONDS[age[2]] if age else _DAY))  # or else it is "yesterday"
