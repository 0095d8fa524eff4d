"""The SQLite file that holds the history. Every failure of it leaves here as an InputError."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import astuple

from riverceval.errors import InputError
from riverceval.files import state_folder
from riverceval.history.rows import Row
from riverceval.model.record import Json, Record

SCHEMA_VERSION = 1
"""Of the tables. Each run has a version of its own, so that projects with different releases can share the file."""
WAIT_SECONDS = 15.0

# The big values have a table of their own, so that a list never reads past them.
_SCHEMA = (
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL, folder TEXT NOT NULL,
        started_at TEXT NOT NULL, command TEXT NOT NULL, status TEXT NOT NULL, verdict TEXT NOT NULL,
        label TEXT NOT NULL, subject TEXT NOT NULL, result TEXT NOT NULL, git_commit TEXT,
        duration_ms INTEGER NOT NULL, spent_usd REAL, partial INTEGER NOT NULL, cases TEXT NOT NULL,
        judge TEXT NOT NULL, reviewers TEXT NOT NULL)""",
    "CREATE INDEX runs_by_time ON runs (project, started_at)",
    """CREATE TABLE contents (
        run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, document BLOB NOT NULL, objects BLOB NOT NULL)""",
    "CREATE TABLE parts (number INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, data BLOB NOT NULL)",
    """CREATE TABLE uses (
        run INTEGER REFERENCES runs ON DELETE CASCADE, part INTEGER, PRIMARY KEY (run, part)) WITHOUT ROWID""",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_COLUMNS = ", ".join(Row.__struct_fields__)
_IS_DAMAGED = "(datetime(started_at) IS NULL OR NOT json_valid(reviewers))"
_HOW_TO_GO_ON = "`riverceval history` lists the others"
_HOW_TO_START_AGAIN = "move it away, and a new history starts"


class Contents(Record):
    """A stored run, as JSON in UTF-8."""

    document: bytes
    """What `--json` prints."""
    attachments: bytes
    """What else its reports need. Its column is `objects`."""
    parts: Mapping[str, bytes]
    """The large values that `attachments` names by their digest. Runs share them."""


def store_path() -> Path:
    return state_folder() / "history.sqlite"


class Store:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or store_path()

    def add(self, row: Row, contents: Contents) -> None:
        # Compressed before the lock is taken, so that other runs wait only for the writing.
        document, attachments = _compress(contents.document), _compress(contents.attachments)
        parts = {digest: _compress(data) for digest, data in contents.parts.items()}
        with self._open(create=True) as database:
            database.execute("BEGIN IMMEDIATE")
            values = astuple(row)
            insert = f"INSERT INTO runs ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})"
            run = database.execute(insert, values).lastrowid
            database.execute("INSERT INTO contents VALUES (?, ?, ?)", (run, document, attachments))
            database.executemany("INSERT OR IGNORE INTO parts (digest, data) VALUES (?, ?)", parts.items())
            insert = "INSERT INTO uses SELECT ?, number FROM parts WHERE digest = ?"
            database.executemany(insert, ((run, digest) for digest in parts))
            database.execute("COMMIT")

    def rows(self, project: str | None, since: str = "") -> list[Row]:
        """Newest first. Without a project, those of all."""
        if project is None:
            return self._select("started_at >= ?", since)
        return self._select("project = ? AND started_at >= ?", project, since)

    def starting_with(self, prefix: str) -> list[Row]:
        return self._select("id >= ? AND id < ?", prefix, prefix + "~")

    def document(self, id: str) -> Json:
        """The JSON that the run printed, which has the same form in every version."""
        with self._open() as database:
            (data,) = _select_contents(database, "document", id)
            try:
                document: Json = json.loads(_decompress(data))
            except ValueError as error:
                raise InputError(f"the run {id} is damaged ({error})", hint=_HOW_TO_GO_ON) from None
            return document

    def contents(self, id: str) -> Contents:
        with self._open() as database:
            database.execute("BEGIN")  # so that a prune cannot come between the two queries
            document, attachments, run = _select_contents(database, "document, objects, run", id)
            query = "SELECT digest, data FROM uses JOIN parts ON part = number WHERE run = ?"
            rows = database.execute(query, [run]).fetchall()
            database.execute("COMMIT")
            parts = {digest: _decompress(data) for digest, data in rows}
            return Contents(_decompress(document), _decompress(attachments), parts)

    def delete(self, ids: Sequence[str]) -> None:
        with self._open() as database:
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("BEGIN IMMEDIATE")
            database.executemany("DELETE FROM runs WHERE id = ?", ([id] for id in ids))
            database.execute("DELETE FROM parts WHERE number NOT IN (SELECT part FROM uses)")
            database.execute("COMMIT")

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0

    def _select(self, where: str, *values: str) -> list[Row]:
        with self._open() as database:
            if damaged := database.execute(f"SELECT id FROM runs WHERE {where} AND {_IS_DAMAGED}", values).fetchone():
                cause = f"is damaged: the run {damaged[0]} cannot be read"
                raise InputError(cause, file=self.path, hint=_HOW_TO_START_AGAIN)
            query = f"SELECT {_COLUMNS} FROM runs WHERE {where} ORDER BY started_at DESC, number DESC"
            return [Row(*row) for row in database.execute(query, values)]

    @contextmanager
    def _open(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Leaving the block rolls back whatever is not committed."""
        try:
            if create:
                self._create_file()
            if self._exists():
                with closing(sqlite3.connect(self.path, timeout=WAIT_SECONDS, isolation_level=None)) as database:
                    if create and not self._has_tables(database):
                        self._create_tables(database)
                    if self._has_tables(database):
                        yield database
                        return
            # Nothing was ever saved, and looking must create nothing.
            with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
                self._create_tables(database)
                yield database
        except (OSError, sqlite3.Error, zlib.error) as error:
            raise self._explain(error) from None

    def _exists(self) -> bool:
        """Unlike `Path.exists`, this raises when the path cannot be used."""
        with suppress(FileNotFoundError):
            return bool(self.path.stat())
        return False

    def _create_file(self) -> None:
        """Private, because it holds the diffs of every project. SQLite gives its journal the same mode."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        self.path.stat()  # raises for a link that leads nowhere

    def _create_tables(self, database: sqlite3.Connection) -> None:
        database.execute("PRAGMA auto_vacuum = FULL")  # a prune then shrinks the file, and needs no room for a copy
        database.execute("BEGIN IMMEDIATE")
        if not self._has_tables(database):  # another process may have been quicker
            for statement in _SCHEMA:
                database.execute(statement)
        database.execute("COMMIT")

    def _has_tables(self, database: sqlite3.Connection) -> bool:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            cause = f"is a newer history, of version {version}, and this riverceval reads {SCHEMA_VERSION}"
            raise InputError(cause, file=self.path, hint="upgrade riverceval")
        return bool(version)

    def _explain(self, error: Exception) -> InputError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            cause, hint = f"is still locked after {WAIT_SECONDS:g} s", "close the program that has it open"
        elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")) or isinstance(error, zlib.error):
            cause, hint = f"is damaged: {error}", _HOW_TO_START_AGAIN
        else:
            cause = f"cannot be used: {getattr(error, 'strerror', None) or error}"
            hint = "check its folder, permissions and free space, or set XDG_STATE_HOME to another folder"
        return InputError(cause, file=self.path, hint=hint)


def _select_contents(database: sqlite3.Connection, columns: str, id: str) -> Sequence[bytes]:
    query = f"SELECT {columns} FROM contents JOIN runs ON run = number WHERE id = ?"
    found: Sequence[bytes] | None = database.execute(query, [id]).fetchone()
    if not found:
        raise InputError(f"the run {id} has just been deleted", hint=_HOW_TO_GO_ON)
    return found


def _compress(data: bytes) -> bytes:
    return zlib.compress(data, 3)  # higher levels take twice the time to save a fifth


def _decompress(data: bytes) -> bytes:
    """A run of version 1 is several zlib streams in a row."""
    pieces: list[bytes] = []
    while data or not pieces:
        stream = zlib.decompressobj()
        pieces.append(stream.decompress(data))
        if not stream.eof:
            raise zlib.error("a run is cut off")
        data = stream.unused_data
    return b"".join(pieces)
