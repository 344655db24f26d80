"""Sessions and their events, as the store keeps them."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..engine.codec import decode_event, encode_event, with_repeats, without_repeats
from ..engine.errors import ThinkError, quoted
from ..engine.events import Event
from ..engine.log import Log
from ..engine.text import summary
from .database import Database, Unavailable

LIST_COLUMNS = ("Id", "Updated", "From", "Thoughts", "About")
_MISSING = "Some of its events are missing."
# A column can hold any type, so a damaged row is read as the right ones.
_COLUMNS = """CAST(id AS TEXT), CAST(title AS TEXT), strict, CAST(kind AS TEXT),
    CAST(folder AS TEXT), CAST(notebook AS TEXT), CAST(updated AS REAL), CAST(length AS INTEGER)"""


class Damaged(Unavailable):
    """One session can't be read. The others can."""

    def __init__(self, session: str, cause: object) -> None:
        super().__init__(
            f"The stored session {session} is damaged. {cause} "
            f"To delete it: %think forget {session}"
        )


class Diverged(Exception):  # noqa: N818 - reads as a state
    """The stored session and the one in memory each have events that the other lacks."""


@dataclass(frozen=True, slots=True)
class Header:
    """What a session is, apart from its events."""

    id: str
    title: str = ""
    strict: bool = False
    kind: str = "notebook"  # "agent"; or "page", which its notebook builds again after a restart
    folder: str = ""
    notebook: str = ""


@dataclass(frozen=True, slots=True)
class Stamp:
    """Differs after each write to a session."""

    id: str
    updated: float
    length: int


@dataclass(frozen=True, slots=True)
class Listed:
    header: Header
    updated: float
    length: int
    opening: str

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.header.id, self.updated, self.length)


class Store(Database):
    def append(
        self,
        header: Header,
        known: Sequence[Event],
        agreed: int,
        plan: Callable[[list[Event]], Sequence[Event]],
    ) -> Sequence[Event]:
        """Under the write lock, hands `plan` the events not in `known`, and commits its answer.

        The first `agreed` of `known` were once seen in the store. Any that it lacks go in too.
        """
        with self.transaction() as db:
            row = db.execute("SELECT length FROM sessions WHERE id = ?", (header.id,)).fetchone()
            stored = row[0] if row else 0
            unseen = self._events(db, header.id, agreed) if stored > agreed else []
            if any(mine != theirs for mine, theirs in zip(known[agreed:], unseen, strict=False)):
                raise Diverged
            unstored = known[stored:]
            events = plan(unseen[len(known) - agreed :])
            if unstored or events:
                self._insert(db, header, stored, [*unstored, *events])
            return events

    def save(
        self, header: Header, events: Sequence[Event], known: Stamp | None, merged: Stamp | None
    ) -> Stamp:
        """Adds those of `events` that lie beyond `known`, the session as the caller last saw it.

        `merged` is another session that `events` take in. It goes, unless it has changed since.
        """
        with self.transaction() as db:
            stored = _stamp(db, header.id)
            if stored and stored != known:
                raise Diverged
            if merged and merged == _stamp(db, merged.id):
                delete_session(db, merged.id)
            start = stored.length if stored else 0
            updated = self._insert(db, header, start, without_repeats(events, start))
            return Stamp(header.id, updated, len(events))

    def stamp(self, id: str) -> Stamp | None:
        with self.connection() as db:
            return _stamp(db, id)

    @staticmethod
    def _insert(db: sqlite3.Connection, h: Header, start: int, events: Sequence[Event]) -> float:
        rows = [(h.id, at, encode_event(event)) for at, event in enumerate(events, start)]
        db.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)
        now = time.time()
        db.execute(
            "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (h.id, h.title, h.strict, h.kind, h.folder, h.notebook, now, start + len(rows)),
        )
        return now

    def events(self, session: str, start: int = 0, most: int = -1) -> list[Event]:
        with self.connection() as db:
            return self._events(db, session, start, most)

    def log(self, listed: Listed) -> Log:
        """The session as it was when it was listed."""
        id = listed.header.id
        events = self.events(id, 0, listed.length)
        if not events or len(events) != listed.length:
            raise Damaged(id, _MISSING)
        try:
            return Log(events)
        except ThinkError as error:
            raise Damaged(id, error) from None

    @staticmethod
    def _events(db: sqlite3.Connection, session: str, start: int, most: int = -1) -> list[Event]:
        query = """SELECT position, CAST(body AS BLOB) FROM events
            WHERE session = ? AND position >= ? ORDER BY position LIMIT ?"""
        rows = db.execute(query, (session, start, most)).fetchall()
        if rows and rows[-1][0] != start + len(rows) - 1:
            raise Damaged(session, _MISSING)
        try:
            return with_repeats([decode_event(body.decode()) for _, body in rows])
        except ThinkError as error:
            raise Damaged(session, error) from None
        except UnicodeDecodeError:
            raise Damaged(session, "It is not UTF-8 text.") from None

    def find(self, name: str) -> Listed:
        """The session whose id is, or alone starts with, `name`; or the latest with that title."""
        query = "SELECT id FROM sessions WHERE id BETWEEN ? AND ? || '~' LIMIT 2"
        with self.connection() as db:
            ids = [id for (id,) in db.execute(query, (name, name))]
        titled = [] if name in ids else self.sessions(1, title=name)
        if not (ids or titled):
            raise ThinkError(f"No stored session has the id or title {quoted(name)}; see list.")
        if len(ids) > 1 and ids[0] != name and not titled:
            raise ThinkError(f"Several ids start with {quoted(name)}. Give more of it.")
        return (titled or self.sessions(1, id=ids[0]))[0]

    def row(self, listed: Listed) -> tuple[str, str, str, int | str, str]:
        """A session's cells under `LIST_COLUMNS`."""
        header = listed.header
        source = "agent" if header.kind == "agent" else Path(header.notebook).name or "notebook"
        try:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(listed.updated))
            thoughts, opening = self._size(listed)
        except (Unavailable, OverflowError, OSError, ValueError):
            return header.id, "", source, "damaged", summary(header.title or listed.opening, 60)
        return header.id, when, source, thoughts, summary(header.title or opening, 60)

    def _size(self, listed: Listed) -> tuple[int, str]:
        """How many thoughts stand, and the first. Only where it must does it build the tree."""
        query = """SELECT count(type), total(type = 'thought'), total(type IN ('undo', 'replace'))
            FROM (
                SELECT CASE WHEN json_valid(body) THEN json_extract(body, '$.type') END AS type
                FROM events WHERE session = ? AND position < ?
            )"""
        with self.connection() as db:
            counts = db.execute(query, (listed.header.id, listed.length)).fetchone()
        readable, thoughts, taken_back = counts
        if readable and readable == listed.length and not taken_back:
            return int(thoughts), listed.opening
        tree = self.log(listed).tree
        return len(tree.thoughts), tree.root.text if tree.root else ""

    def sessions(self, most: int = -1, since: float = 0, **where: str) -> list[Listed]:
        """Sessions, newest first. `where` names header fields that must match."""
        with self.connection() as db:
            return self.sessions_in(db, most, since, **where)

    @staticmethod
    def sessions_in(
        db: sqlite3.Connection, most: int = -1, since: float = 0, **where: str
    ) -> list[Listed]:
        tests = "".join(f" AND {column} = ?" for column in where)
        query = f"""
            SELECT {_COLUMNS}, (
                SELECT substr(json_extract(body, '$.text'), 1, 300) FROM events
                WHERE session = id AND position = 0 AND json_valid(body)
            ) FROM sessions WHERE updated >= ?{tests} ORDER BY updated DESC LIMIT ?"""
        rows = db.execute(query, (since, *where.values(), most)).fetchall()
        return [Listed(_header(row), row[6], row[7], row[8] or "") for row in rows]

    def changes(self) -> int:
        """A number that differs whenever another connection has committed."""
        with self.connection() as db:
            return int(db.execute("PRAGMA data_version").fetchone()[0])

    def heartbeat(self, watcher: str, folder: str, seconds: float) -> None:
        """Says that someone watches agents under `folder` ("" for all), for `seconds` more."""
        now = time.time()
        with self.transaction() as db:
            db.execute("REPLACE INTO watchers VALUES (?, ?, ?)", (watcher, folder, now + seconds))
            db.execute("DELETE FROM watchers WHERE until <= ?", (now,))

    def watched(self, folder: str) -> bool:
        with self.connection() as db:
            rows = db.execute("SELECT folder FROM watchers WHERE until > ?", (time.time(),))
            return any(covers(watching, folder) for (watching,) in rows.fetchall())


def delete_session(db: sqlite3.Connection, id: str) -> None:
    db.execute("DELETE FROM events WHERE session = ?", (id,))
    db.execute("DELETE FROM sessions WHERE id = ?", (id,))
    db.execute("DELETE FROM presence WHERE session = ?", (id,))


def _stamp(db: sqlite3.Connection, id: str) -> Stamp | None:
    row = db.execute("SELECT updated, length FROM sessions WHERE id = ?", (id,)).fetchone()
    return Stamp(id, *row) if row else None


def covers(watching: str, folder: str) -> bool:
    return not watching or Path(folder).is_relative_to(watching)


def _header(row: Sequence[str]) -> Header:
    return Header(row[0], row[1], bool(row[2]), row[3], row[4], row[5])
