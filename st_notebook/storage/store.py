"""Sessions and their events, as the store keeps them."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..engine.errors import ThinkError, quoted
from ..engine.events import Event
from ..engine.log import Log
from ..engine.text import summary
from ..files.codec import decode_event, encode_event, with_repeats, without_repeats
from .database import Database

LIST_COLUMNS = ("Id", "Updated", "From", "Thoughts", "About")
_COLUMNS = "id, title, strict, kind, folder, notebook"


class Diverged(Exception):  # noqa: N818 - reads as a state
    """The stored session and the one in memory each have events that the other lacks."""


@dataclass(frozen=True, slots=True)
class Header:
    """What a session is, apart from its events."""

    id: str
    title: str = ""
    strict: bool = False
    kind: str = "notebook"  # "agent"; or "page", which its notebook writes afresh after a restart
    folder: str = ""
    notebook: str = ""


@dataclass(frozen=True, slots=True)
class Listed:
    header: Header
    updated: float
    length: int
    opening: str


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

    def save(self, header: Header, events: Sequence[Event], kept: int, updated: float) -> float:
        """Makes the stored session just these events, of which it has the first `kept`.

        `updated` is when the caller last saw it change, and the result is that for next time.
        """
        with self.transaction() as db:
            row = db.execute("SELECT updated FROM sessions WHERE id = ?", (header.id,)).fetchone()
            if row and row[0] != updated:
                raise Diverged
            start = kept if row else 0
            db.execute("DELETE FROM events WHERE session = ? AND position >= ?", (header.id, start))
            return self._insert(db, header, start, without_repeats(events, start))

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

    @staticmethod
    def _events(db: sqlite3.Connection, session: str, start: int, most: int = -1) -> list[Event]:
        query = """SELECT body FROM events WHERE session = ? AND position >= ?
            ORDER BY position LIMIT ?"""
        try:
            rows = db.execute(query, (session, start, most))
            return with_repeats([decode_event(body) for (body,) in rows])
        except ThinkError as error:
            raise sqlite3.DatabaseError(f"session {session} is damaged ({error})") from None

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

    def row(self, listed: Listed) -> tuple[str, str, str, int, str]:
        """A session's cells under `LIST_COLUMNS`."""
        header = listed.header
        query = """SELECT total(type = 'thought'), total(type IN ('undo', 'replace'))
            FROM (SELECT json_extract(body, '$.type') AS type FROM events WHERE session = ?)"""
        with self.connection() as db:
            thoughts, taken_back = db.execute(query, (header.id,)).fetchone()
        about = listed.opening
        if taken_back:
            tree = Log(self.events(header.id)).tree
            thoughts, about = len(tree.thoughts), tree.root.text if tree.root else ""
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(listed.updated))
        source = "agent" if header.kind == "agent" else Path(header.notebook).name or "notebook"
        return header.id, when, source, int(thoughts), summary(header.title or about, 60)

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

    def delete(self, id: str) -> None:
        with self.transaction() as db:
            db.execute("DELETE FROM events WHERE session = ?", (id,))
            db.execute("DELETE FROM sessions WHERE id = ?", (id,))
            db.execute("DELETE FROM presence WHERE session = ?", (id,))

    def forget(self, header: Header) -> None:
        """Deletes a session and, with the last of its title in its place, their journal."""
        self.delete(header.id)
        folder, title = header.folder, header.title
        others = [s.header for s in self.sessions(folder=folder) if s.header.kind != "agent"]
        beside = [other for other in others if other.notebook == header.notebook]
        with self.transaction() as db:
            if not any(other.title == title for other in others):
                db.execute("DELETE FROM answers WHERE folder = ? AND title = ?", (folder, title))
            if not beside:
                db.execute("DELETE FROM journal WHERE notebook = ?", (header.notebook or folder,))
            elif not any(other.title == title for other in beside):
                db.execute(
                    "DELETE FROM journal WHERE notebook = ? AND part = ?",
                    (header.notebook or folder, f"session {title}"),
                )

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


def covers(watching: str, folder: str) -> bool:
    return not watching or Path(folder).is_relative_to(watching)


def _header(row: Sequence[str]) -> Header:
    return Header(row[0], row[1], bool(row[2]), row[3], row[4], row[5])
