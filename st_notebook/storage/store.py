"""One SQLite file that kernels and servers share.

It runs in write-ahead mode, so a commit survives its process being killed, and readers never wait.
Any failure becomes `Unavailable`, after one warning. The file is never repaired or replaced.
"""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..engine.errors import ThinkError, quoted
from ..engine.events import Event
from ..engine.text import summary
from ..files.codec import decode_event, encode_event

VERSION = 1
LOCK_SECONDS = 5.0
LIST_COLUMNS = ("Id", "Updated", "From", "Events", "About")
_RETRY_SECONDS = 60.0
_APPLICATION = int.from_bytes(b"STNB")
_SCHEMA = (
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY, title TEXT NOT NULL, strict INTEGER NOT NULL, kind TEXT NOT NULL,
        folder TEXT NOT NULL, notebook TEXT NOT NULL, updated REAL NOT NULL, length INTEGER NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE events (
        session TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (session, position)
    )""",
    """CREATE TABLE answers (
        folder TEXT NOT NULL, title TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (folder, title, key)
    )""",
    "CREATE TABLE watchers (id TEXT PRIMARY KEY, folder TEXT NOT NULL, until REAL NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)
_COLUMNS = "id, title, strict, kind, folder, notebook"


class Unavailable(ThinkError):  # noqa: N818 - reads as a state
    """The store can't be used just now."""


@dataclass(frozen=True, slots=True)
class Header:
    """What a session is, apart from its events."""

    id: str
    title: str = ""
    strict: bool = False
    kind: str = "notebook"  # or "agent"
    folder: str = ""
    notebook: str = ""


@dataclass(frozen=True, slots=True)
class Listed:
    header: Header
    updated: float
    length: int
    opening: str

    @property
    def row(self) -> tuple[str, str, str, int, str]:
        """Its cells under `LIST_COLUMNS`."""
        header = self.header
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.updated))
        return header.id, when, header.kind, self.length, summary(header.title or self.opening, 60)


def default_path() -> Path | None:
    named = os.environ.get("ST_NOTEBOOK_STORE")
    if named == ":memory:":
        return None
    if named:
        return Path(named).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("st-notebook", appauthor=False) / "store.sqlite3"


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr)


class Store:
    def __init__(self, path: Path | None, warn: Callable[[str], None] = _to_stderr) -> None:
        self.path = path
        self._warn = warn
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._problem = ""
        self._retry_at = 0.0

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
                self._db = None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        if self.path is None:
            raise Unavailable("No store is kept here, so there are no stored sessions.")
        with self._lock:
            if self._problem and time.monotonic() < self._retry_at:
                raise Unavailable(self._problem)
            try:
                self._db = self._db or _connect(self.path)
                yield self._db
            except (sqlite3.Error, OSError) as error:
                self.close()
                first = not self._problem
                self._problem = f"The store {self.path} can't be used: {error}."
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                if first:
                    self._warn(f"{self._problem} Work goes on in memory; export it to keep it.")
                raise Unavailable(self._problem) from None

    def append(
        self,
        header: Header,
        known: Sequence[Event],
        plan: Callable[[list[Event]], Sequence[Event]],
    ) -> Sequence[Event]:
        """Under the write lock, hands `plan` the events not in `known`, and commits its answer."""
        with self.connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            row = db.execute("SELECT length FROM sessions WHERE id = ?", (header.id,)).fetchone()
            stored = row[0] if row else 0
            unstored = known[stored:]
            events = plan(self._events(db, header.id, len(known)) if stored > len(known) else [])
            rows = [
                (header.id, position, encode_event(event))
                for position, event in enumerate((*unstored, *events), stored)
            ]
            if rows:
                db.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)
                h = header
                db.execute(
                    "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        h.id,
                        h.title,
                        h.strict,
                        h.kind,
                        h.folder,
                        h.notebook,
                        time.time(),
                        stored + len(rows),
                    ),
                )
            return events

    def events(self, session: str, start: int = 0, most: int = -1) -> list[Event]:
        with self.connection() as db:
            return self._events(db, session, start, most)

    @staticmethod
    def _events(db: sqlite3.Connection, session: str, start: int, most: int = -1) -> list[Event]:
        query = """SELECT body FROM events WHERE session = ? AND position >= ?
            ORDER BY position LIMIT ?"""
        try:
            return [decode_event(body) for (body,) in db.execute(query, (session, start, most))]
        except ThinkError as error:
            raise sqlite3.DatabaseError(f"session {session} is damaged ({error})") from None

    def header(self, prefix: str) -> Header:
        """The session whose id is, or alone starts with, `prefix`."""
        query = f"SELECT {_COLUMNS} FROM sessions WHERE id BETWEEN ? AND ? || '~' LIMIT 2"
        with self.connection() as db:
            found = [_header(row) for row in db.execute(query, (prefix, prefix))]
        if not found:
            raise ThinkError(f"No stored session has the id {quoted(prefix)}; list shows them.")
        if len(found) > 1 and found[0].id != prefix:
            raise ThinkError(f"Several ids start with {quoted(prefix)}. Give more of it.")
        return found[0]

    def sessions(self, most: int = -1, since: float = 0, **where: str) -> list[Listed]:
        """Sessions, newest first. `where` names header fields that must match."""
        tests = "".join(f" AND {column} = ?" for column in where)
        query = f"""
            SELECT {_COLUMNS}, updated, length, (
                SELECT substr(json_extract(body, '$.text'), 1, 300) FROM events
                WHERE session = id AND position = 0
            ) FROM sessions WHERE updated >= ?{tests} ORDER BY updated DESC LIMIT ?"""
        with self.connection() as db:
            rows = db.execute(query, (since, *where.values(), most)).fetchall()
        return [Listed(_header(row), row[6], row[7], row[8] or "") for row in rows]

    def forget(self, header: Header) -> None:
        """Deletes a session and, with the last of its title in its folder, their answers."""
        with self.connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("DELETE FROM events WHERE session = ?", (header.id,))
            db.execute("DELETE FROM sessions WHERE id = ?", (header.id,))
            db.execute(
                """DELETE FROM answers WHERE folder = :folder AND title = :title AND NOT EXISTS (
                    SELECT 1 FROM sessions
                    WHERE folder = :folder AND title = :title AND kind = 'notebook'
                )""",
                {"folder": header.folder, "title": header.title},
            )

    def changes(self) -> int:
        """A number that differs whenever another connection has committed."""
        with self.connection() as db:
            return int(db.execute("PRAGMA data_version").fetchone()[0])

    def heartbeat(self, watcher: str, folder: str, seconds: float) -> None:
        """Says that someone watches agents under `folder` ("" for all), for `seconds` more."""
        now = time.time()
        with self.connection() as db:
            db.execute("REPLACE INTO watchers VALUES (?, ?, ?)", (watcher, folder, now + seconds))
            db.execute("DELETE FROM watchers WHERE until <= ?", (now,))

    def watched(self, folder: str) -> bool:
        with self.connection() as db:
            rows = db.execute("SELECT folder FROM watchers WHERE until > ?", (time.time(),))
            return any(covers(watching, folder) for (watching,) in rows.fetchall())


def covers(watching: str, folder: str) -> bool:
    return not watching or Path(folder).is_relative_to(watching)


def _header(row: Sequence[str]) -> Header:
    return Header(row[0], row[1], bool(row[2]), row[3], row[4], row[5])


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not path.exists():
        # Never on a file that exists: closing it would drop this process's SQLite locks.
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    db = sqlite3.connect(path, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if _is_blank(db):
            with db:
                db.execute("BEGIN IMMEDIATE")
                for statement in _SCHEMA if _is_blank(db) else ():
                    db.execute(statement)
        _write_ahead(db)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA wal_autocheckpoint = 4000")  # pages; each checkpoint waits for the disk
        db.execute("PRAGMA secure_delete = FAST")
    except BaseException:
        db.close()
        raise
    return db


def _is_blank(db: sqlite3.Connection) -> bool:
    application, version, tables = db.execute(
        """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
        FROM pragma_application_id, pragma_user_version"""
    ).fetchone()
    if tables and application != _APPLICATION:
        raise sqlite3.DatabaseError("it is another program's database")
    if version > VERSION:
        raise sqlite3.DatabaseError(f"it is version {version}, from a newer st-notebook")
    return not tables


def _write_ahead(db: sqlite3.Connection) -> None:
    """Changing the journal mode doesn't wait for a lock as other statements do."""
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
