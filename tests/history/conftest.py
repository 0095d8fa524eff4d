import sqlite3
from contextlib import closing

import pytest

from riverceval.history.store import Store


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def sql(store):
    """Runs a script on the store's file."""

    def run(script):
        store.path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(store.path)) as database:
            database.executescript(script)

    return run
