"""The SQLite file. Every failure of it leaves here as an InputError."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import astuple

from riverceval.errors import InputError
from riverceval.history.rows import Row
from riverceval.model.record import Record

SCHEMA_VERSION = 1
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
_ROWS = f"SELECT {', '.join(Row.__struct_fields__)} FROM runs"
_NEWEST_FIRST = "ORDER BY started_at DESC, number DESC"
_IS_ODD = "(datetime(started_at) IS NULL OR NOT json_valid(reviewers))"
_START_AGAIN = "move it away, and a new history starts"


class Contents(Record):
    """A run as JSON texts."""

    document: str | bytes
    """What `--json` prints. Bytes are its pieces, each compressed already with `deflate`."""
    objects: str
    """What its other reports are made from."""
    parts: Mapping[str, str]
    """The cases, diffs and skills that `objects` refers to, by digest. Runs share them."""


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, row: Row, contents: Contents) -> None:
        # Compressed first, so that other runs wait only for the writing.
        document = contents.document if isinstance(contents.document, bytes) else deflate(contents.document)
        objects = deflate(contents.objects)
        with self._open(create=True) as database:
            assert database
            known = "SELECT 1 FROM parts WHERE digest = ?"
            database.execute("BEGIN")
            new = [digest for digest in contents.parts if not database.execute(known, [digest]).fetchone()]
            database.execute("COMMIT")
            packed = {digest: deflate(contents.parts[digest]) for digest in new}
            database.execute("BEGIN IMMEDIATE")
            insert = (
                f"INSERT INTO runs ({', '.join(Row.__struct_fields__)}) VALUES ({', '.join('?' * len(astuple(row)))})"
            )
            run = database.execute(insert, astuple(row)).lastrowid
            database.execute("INSERT INTO contents VALUES (?, ?, ?)", (run, document, objects))
            for digest, text in contents.parts.items():
                if not database.execute(known, [digest]).fetchone():  # a prune may have taken it meanwhile
                    data = packed.get(digest) or deflate(text)
                    database.execute("INSERT INTO parts (digest, data) VALUES (?, ?)", (digest, data))
            uses = "INSERT INTO uses SELECT ?, number FROM parts WHERE digest = ?"
            database.executemany(uses, ((run, digest) for digest in contents.parts))
            database.execute("COMMIT")

    def rows(self, project: str | None, since: str = "") -> list[Row]:
        """Newest first. Without a project, those of all."""
        if project is None:
            return self._select("started_at >= ?", since)
        return self._select("project = ? AND started_at >= ?", project, since)

    def starting_with(self, prefix: str) -> list[Row]:
        return self._select("id >= ? AND id < ?", prefix, prefix + "~")

    def document(self, id: str) -> str:
        with self._open() as database:
            return _inflate(self._contents(database, "document", id)[0])

    def contents(self, id: str) -> Contents:
        with self._open() as database:
            assert database
            database.execute("BEGIN")  # so that a prune cannot come between the two
            document, objects, run = self._contents(database, "document, objects, run", id)
            query = "SELECT digest, data FROM uses JOIN parts ON part = number WHERE run = ?"
            parts = database.execute(query, [run]).fetchall()
            database.execute("COMMIT")
            return Contents(_inflate(document), _inflate(objects), {digest: _inflate(data) for digest, data in parts})

    def delete(self, ids: Sequence[str]) -> None:
        with self._open() as database:
            if database:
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
            if not database:
                return []
            if odd := database.execute(f"SELECT id FROM runs WHERE {where} AND {_IS_ODD}", values).fetchone():
                raise InputError(f"is damaged: the run {odd[0]} cannot be read", file=self.path, hint=_START_AGAIN)
            return [Row(*row) for row in database.execute(f"{_ROWS} WHERE {where} {_NEWEST_FIRST}", values)]

    def _contents(self, database: sqlite3.Connection | None, columns: str, id: str) -> Sequence[bytes]:
        query = f"SELECT {columns} FROM contents JOIN runs ON run = number WHERE id = ?"
        found: Sequence[bytes] | None = database.execute(query, [id]).fetchone() if database else None
        if not found:
            raise InputError(f"the run {id} has just been deleted", hint="`riverceval history` lists the others")
        return found

    @contextmanager
    def _open(self, *, create: bool = False) -> Iterator[sqlite3.Connection | None]:
        """None when nothing was ever saved. Closing it takes back whatever is not committed."""
        try:
            if create:
                self._make_file()
            try:
                self.path.stat()
            except FileNotFoundError:
                if create:
                    raise
                yield None
                return
            with closing(sqlite3.connect(self.path, timeout=WAIT_SECONDS, isolation_level=None)) as database:
                if create and not self._has_tables(database):
                    self._make_tables(database)
                yield database if self._has_tables(database) else None
        except (OSError, sqlite3.Error, zlib.error) as error:
            raise self._explained(error) from None

    def _make_file(self) -> None:
        """Private, because it holds the diffs of every project. SQLite gives its journal the same mode."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))

    def _make_tables(self, database: sqlite3.Connection) -> None:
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

    def _explained(self, error: Exception) -> InputError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            cause, hint = f"is still locked after {WAIT_SECONDS:g} s", "close the program that has it open"
        elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")) or isinstance(error, zlib.error):
            cause, hint = f"is damaged: {error}", _START_AGAIN
        else:
            cause = f"cannot be used: {getattr(error, 'strerror', None) or error}"
            hint = "check its folder, permissions and free space, or set XDG_STATE_HOME to another folder"
        return InputError(cause, file=self.path, hint=hint)


def deflate(text: str) -> bytes:
    return zlib.compress(text.encode(), 3)  # higher levels take twice the time to save a fifth


def _inflate(data: bytes) -> str:
    pieces: list[bytes] = []
    while data or not pieces:
        stream = zlib.decompressobj()
        pieces.append(stream.decompress(data))
        if not stream.eof:
            raise zlib.error("a run is cut off")
        data = stream.unused_data
    return b"".join(pieces).decode()
