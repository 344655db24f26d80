"""The connection to the SQLite file that kernels and servers share.

A commit survives its process being killed. Any failure becomes `Unavailable`, and the next use
tries again. A damaged file is never repaired or replaced. One that is deleted is made anew, since
SQLite would go on writing to it unseen. No connection is open while the process forks.
"""

import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

from ..engine.errors import ThinkError
from .connecting import connect

LOCK_SECONDS = 5.0
RETRY_SECONDS = 2.0
_MOST_WAITING = 256


class Unavailable(ThinkError):  # noqa: N818 - reads as a state
    """The store can't be used just now."""

    code = "store"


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
        self._waiting: dict[Callable[[], None], None] = {}  # writes for the next retry, in order
        self._failed: set[Callable[[], None]] = set()  # those that have not succeeded since
        with _forking:
            _databases.add(self)

    def close(self) -> None:
        with self.lock:
            self._waiting.clear()
            self._failed.clear()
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
            self.retry(write)
            if write in self._waiting:
                self._failed.add(write)

    def retry(self, write: Callable[[], None]) -> None:
        with self.lock:
            if self.path and not self._waiting:
                timer = threading.Timer(RETRY_SECONDS, self.write_waiting)
                timer.daemon = True
                timer.start()
            if self.path and len(self._waiting) < _MOST_WAITING:
                self._waiting[write] = None

    def note_written(self, write: Callable[[], None]) -> None:
        """If `write` had been postponed, that outage is over, and the next one warns again."""
        with self.lock:
            if write in self._failed:
                self._failed.remove(write)
                self._warned.clear()

    def write_waiting(self) -> None:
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
        self._db = connect(path, LOCK_SECONDS if self._patient else LOCK_SECONDS / 50)
        self._files = _identity(path)
        return self._db


def _identity(path: Path) -> tuple[int, int]:
    """Which files now go by the store's name and by its write-ahead log's."""
    return _inode(path), _inode(f"{path}-wal")


def _inode(path: Path | str) -> int:
    with suppress(FileNotFoundError):
        return os.stat(path).st_ino
    return -1


_databases: WeakSet[Database] = WeakSet()
_forking = threading.RLock()
_held = ExitStack()  # the locks that are held across a fork


def _before_fork() -> None:
    """SQLite forbids a child to use an inherited connection, or even to close it.

    One left open would also make the child's own connections count on locks that it doesn't hold.
    So the parent closes each, between two transactions, and connects again at its next use.
    """
    _held.enter_context(_forking)
    for database in _databases:
        _held.enter_context(database.lock)
        database._disconnect()


def _after_fork() -> None:
    _held.pop_all().close()


def _after_fork_in_child() -> None:
    """The child's copy of a session is not the parent's session, so it is kept nowhere."""
    for database in _databases:
        database.path = None
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )
