"""Which agents are still there, and which question each waits on.

A server holds a lock on a file of its own for as long as it lives. The system drops that however
the process ends, so a killed server is known at once, and an idle one writes nothing.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .database import Database, Unavailable

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Presence(NamedTuple):
    """A session's server and, while `until` has not passed, the question that it waits on."""

    server: str
    question: int = 0
    since: float = 0
    until: float = 0


class Server:
    """This process, as watchers know it."""

    def __init__(self, store: Database) -> None:
        self.id, self._store = os.urandom(6).hex(), store
        self._lock: BaseFileLock | None = None

    def tell(self, session: str, question: int = 0, since: float = 0, until: float = 0) -> None:
        with suppress(Unavailable), self._store.connection() as db:
            if self._lock is None or not os.path.exists(self._lock.lock_file):
                self._hold()
            row = session, self.id, question, since, until
            db.execute("REPLACE INTO presence VALUES (?, ?, ?, ?, ?)", row)

    def _hold(self) -> None:
        folder = _folder(self._store)
        folder.mkdir(mode=0o700, exist_ok=True)
        for other in folder.iterdir():
            is_alive(self._store, other.name)
        self._lock = _lock_on(folder / self.id)
        self._lock.acquire()


def presence_of(store: Database, session: str) -> Presence | None:
    """None for a session that no server holds."""
    query = "SELECT server, question, since, until FROM presence WHERE session = ?"
    with store.connection() as db:
        row = db.execute(query, (session,)).fetchone()
    return Presence(*row) if row else None


def is_alive(store: Database, server: str) -> bool:
    """The file of one that has gone is removed."""
    from filelock import Timeout

    file = _folder(store) / Path(server).name
    try:
        if file.exists():
            with _lock_on(file).acquire(blocking=False):
                pass
            file.unlink(missing_ok=True)
    except (Timeout, OSError):
        return True
    return False


def _folder(store: Database) -> Path:
    return Path(f"{store.path}.servers")


def _lock_on(file: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(file, mode=0o600, thread_local=False)
