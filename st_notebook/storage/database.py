"""The connection to the SQLite file that kernels and servers share.

It runs in write-ahead mode, so a commit survives its process being killed, and readers never wait.
Any failure becomes `Unavailable`, and the next use tries again. A damaged file is never repaired or
replaced. One that is deleted is made anew, since SQLite would go on writing to it unseen.
"""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..engine.errors import ThinkError
from ..files.disk import locked
from .migrations import migrate

LOCK_SECONDS = 5.0
RETRY_SECONDS = 2.0
_MOST_WAITING = 256


class Unavailable(ThinkError):  # noqa: N818 - reads as a state
    """The store can't be used just now."""


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr)


class Database:
    def __init__(self, path: Path | None, warn: Callable[[str], None] = _to_stderr) -> None:
        self.path = path
        self.generation = 0  # rises when the file turns out to have been deleted or replaced
        self._warn = warn
        self._warned: set[str] = set()
        self.lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._files = (0, 0)
        self._patient = True  # after one long wait, don't make every step wait too
        self._waiting: dict[Callable[[], None], None] = {}

    def close(self) -> None:
        with self.lock:
            self._waiting.clear()
            self._disconnect()

    def _disconnect(self) -> None:
        with self.lock:
            if self._db:
                self._db.close()
                self._db = None

    def exists(self) -> bool:
        """So that merely looking for something doesn't make a store."""
        return self.path is not None and self.path.exists()

    def warn_once(self, message: str) -> None:
        if self.path and message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def postpone(self, error: Unavailable, write: Callable[[], None]) -> None:
        """Warns, and has `write` tried again shortly, since there may be no next step."""
        self.warn_once(
            f"{error} Work goes on in memory, and is stored once that is over. "
            "To be sure of it, export it."
        )
        with self.lock:
            if self.path and not self._waiting:
                timer = threading.Timer(RETRY_SECONDS, self._retry)
                timer.daemon = True
                timer.start()
            if self.path and len(self._waiting) < _MOST_WAITING:
                self._waiting[write] = None

    def _retry(self) -> None:
        with self.lock:
            writes, self._waiting = self._waiting, {}
        for write in writes:
            write()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        if self.path is None:
            raise Unavailable("No store is kept here, so there are no stored sessions.")
        with self.lock:
            try:
                yield self._connected(self.path)
            except (sqlite3.Error, OSError) as error:
                self._disconnect()
                self._patient = False
                raise Unavailable(f"The store {self.path} can't be used: {error}.") from None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Holds the write lock, and commits unless an exception passes through."""
        with self.connection() as db:
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db
            if not self._patient:
                self._patient = True
                db.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000:.0f}")

    def _connected(self, path: Path) -> sqlite3.Connection:
        if self._db and _identity(path) == self._files:
            if self._db.in_transaction:  # an interrupt fell between two statements
                self._db.rollback()
            return self._db
        if self._files[0] not in (0, _identity(path)[0]):
            self.generation, self._files = self.generation + 1, (0, 0)
            self._warn(
                f"The store {path} was deleted or replaced. "
                "Each session goes into the new one, whole, with its next step."
            )
        self._disconnect()
        self._db = _connect(path, LOCK_SECONDS if self._patient else LOCK_SECONDS / 50)
        self._files = _identity(path)
        return self._db


def _identity(path: Path) -> tuple[int, int]:
    """Which files now go by the store's name and by its write-ahead log's."""
    return _inode(path), _inode(f"{path}-wal")


def _inode(path: Path | str) -> int:
    with suppress(FileNotFoundError):
        return os.stat(path).st_ino
    return -1


def _connect(path: Path, patience: float) -> sqlite3.Connection:
    if not path.exists():
        _create(path)
    db = sqlite3.connect(path, timeout=patience, isolation_level=None, check_same_thread=False)
    try:
        migrate(db, path)
        _write_ahead(db, patience)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA wal_autocheckpoint = 4000")  # pages; each checkpoint waits for the disk
        db.execute("PRAGMA secure_delete = FAST")
        db.execute("SELECT 1 FROM sqlite_master").fetchall()  # which opens the write-ahead log
    except BaseException:
        db.close()
        raise
    return db


def _create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with locked(path, 0o600):
        # Never open a file that exists: closing it would drop this process's SQLite locks.
        if not path.exists():
            for leftover in ("-wal", "-shm"):  # of a deleted store, which others may still hold
                Path(f"{path}{leftover}").unlink(missing_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def _write_ahead(db: sqlite3.Connection, patience: float) -> None:
    """Changing the journal mode doesn't wait for a lock as other statements do."""
    deadline = time.monotonic() + patience
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
