"""The two places where a journal is kept: the store, and an answers file.

Each holds JSON objects, each with a `key`, and knows nothing else about them.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from ..engine.codec import Migration, parse_json, upgraded
from ..engine.errors import ThinkError
from ..files.disk import explained, locked, read_whole, write_atomically
from ..files.older import answers_v1
from .database import Unavailable
from .store import Store

FORMAT = "st-notebook-answers"
MIGRATIONS: list[Migration] = [answers_v1.to_journal, *[dict] * 3]  # `files/older/` does the rest
VERSION = len(MIGRATIONS) + 1
Body = dict[str, Any]


class JournalBackend(Protocol):
    def load(self) -> list[Body]:
        """Of two with one key, the later counts."""

    def save(self, bodies: Sequence[Body]) -> None:
        """Adds these, or replaces those with the same keys. Never raises."""


class StoreBackend:
    """`released` names the folder and title under which version 1 kept its answers."""

    def __init__(
        self, store: Store, notebook: str, part: str, released: tuple[str, str] | None = None
    ) -> None:
        self._store, self._scope, self._released = store, (notebook, part), released
        self._all: dict[str, Body] = {}
        self._unsaved: dict[str, Body] = {}
        self._generation = store.generation

    def load(self) -> list[Body]:
        old: list[Body] = []
        if self._released:
            answers = self._rows("answers WHERE folder = ? AND title = ?", self._released)
            for answer in answers:
                with suppress(ThinkError):
                    old += answers_v1.entries_of(answer, answers)
        rows = self._rows("journal WHERE notebook = ? AND part = ?", self._scope)
        self._all = {body["key"]: body for body in rows if _has_key(body)} | self._unsaved
        return [*old, *self._all.values()]

    def _rows(self, source: str, scope: tuple[str, str]) -> list[Body]:
        bodies, oldest_first = [], f"SELECT body FROM {source} ORDER BY rowid"
        if self._store.exists():
            with suppress(Unavailable), self._store.connection() as db:
                for (body,) in db.execute(oldest_first, scope).fetchall():
                    with suppress(ThinkError):
                        bodies.append(parse_json(body))
        return [body for body in bodies if isinstance(body, dict)]

    def save(self, bodies: Sequence[Body] = ()) -> None:
        try:
            with self._store.lock:
                for body in bodies:
                    self._all[body["key"]] = self._unsaved[body["key"]] = body
                with self._store.transaction() as db:
                    is_new = self._generation != self._store.generation
                    unsaved = self._all if is_new else self._unsaved
                    rows = [(*self._scope, key, json.dumps(body)) for key, body in unsaved.items()]
                    db.executemany("REPLACE INTO journal VALUES (?, ?, ?, ?)", rows)
                self._unsaved, self._generation = {}, self._store.generation
                self._store.note_written(self.save)
        except Unavailable as error:
            self._store.postpone(error, self.save)

    def refill(self) -> None:
        """Writes everything again, if the store has been deleted since."""
        if self._all and self._generation != self._store.generation:
            self.save()

    def clear(self) -> None:
        self._all, self._unsaved = {}, {}
        with suppress(Unavailable), self._store.transaction() as db:
            db.execute("DELETE FROM journal WHERE notebook = ? AND part = ?", self._scope)


class FileBackend:
    """While the file can't be written, entries wait in the store, and join it once it can."""

    def __init__(self, path: Path, store: Store) -> None:
        self.path = path.expanduser().absolute()
        self._waiting = StoreBackend(store, str(self.path), "waiting")
        self._warned = False

    def load(self) -> list[Body]:
        if not self.path.parent.is_dir():
            raise ThinkError(f"There is no folder {self.path.parent} for the answers. Create it.")
        bodies, waiting = self._read(), self._waiting.load()
        if waiting:
            self.save([])
        return [*bodies, *waiting]

    def _read(self) -> list[Body]:
        if not self.path.exists():
            return []
        try:
            data = upgraded(parse_json(read_whole(self.path)), FORMAT, MIGRATIONS)
            bodies = data.get("journal")
            if not (isinstance(bodies, list) and all(map(_has_key, bodies))):
                raise ThinkError("Its journal must be a list of entries, each with a key.")
        except ThinkError as error:
            raise ThinkError(f"{self.path.name}: {error}") from None
        return bodies

    def save(self, bodies: Sequence[Body]) -> None:
        try:
            with explained("write", self.path), locked(self.path):
                waiting = self._waiting.load()
                merged = {body["key"]: body for body in (*self._read(), *waiting, *bodies)}
                data = {"format": FORMAT, "version": VERSION, "journal": list(merged.values())}
                text = json.dumps(data, indent=1, ensure_ascii=False)
                write_atomically(self.path, f"{text}\n".encode(errors="replace"))
                if waiting:
                    self._waiting.clear()
            self._warned = False
        except ThinkError as error:
            self._waiting.save(bodies)
            if not self._warned:
                self._warned = True
                print(f"{error} Until then, answers wait in the store.", file=sys.stderr)


def _has_key(body: object) -> bool:
    return isinstance(body, dict) and isinstance(body.get("key"), str)
