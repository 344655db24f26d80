"""What cells don't hold, and the two places where it is kept."""

import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from ..engine.errors import ThinkError
from ..engine.events import Event, Record, Via, as_data
from ..files.codec import Migration, parse_json, upgraded, validated
from ..files.disk import explained, locked, read_whole, write_atomically
from .database import Unavailable
from .store import Store

FORMAT = "st-notebook-answers"
MIGRATIONS: list[Migration] = []
VERSION = len(MIGRATIONS) + 1


@dataclass(frozen=True, slots=True)
class Option(Record):
    text: str
    author: str
    via: Via = "click"


@dataclass(frozen=True, slots=True)
class Click(Record):
    proposals: tuple[str, ...]  # by their text
    author: str
    reason: str = ""
    via: Via = "click"
    seen: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Place(Record):
    """Where a cell stood at the time of a late click. Questions are named by their answer's key."""

    question: str | None = None
    proposal: str | None = None
    stands_for: str | None = None
    after_click: bool = False


@dataclass(frozen=True, slots=True)
class Answer(Record):
    """All that is remembered for one cell."""

    key: str
    about: str  # the cell's opening words, for whoever reads the file
    digest: str
    name: str | None = None
    cell: str | None = None
    options: tuple[Option, ...] = ()
    clicks: tuple[Click, ...] = ()
    overruled: tuple[tuple[str, ...], ...] = ()  # picks in cells that a click then changed
    place: Place | None = None
    meant: tuple[tuple[str, str], ...] = ()  # a reference, and the text that it pointed to
    verbs: tuple[str, ...] = ()  # `undo` and `retry` lines whose effect is already in here
    run: tuple[Event, ...] = ()  # the model's work, numbered as if this cell were thought 1


@dataclass(frozen=True, slots=True)
class _Document(Record):
    format: Literal["st-notebook-answers"]
    version: Literal[1]
    answers: tuple[Answer, ...]


class Shelf(Protocol):
    def load(self) -> list[Answer]: ...

    def save(self, answers: list[Answer]) -> None:
        """Adds these answers, or replaces those with the same keys. Never raises."""


class StoreShelf:
    def __init__(self, store: Store, folder: str, title: str) -> None:
        self._store = store
        self._scope = (folder, title)

    def load(self) -> list[Answer]:
        query = "SELECT body FROM answers WHERE folder = ? AND title = ? ORDER BY rowid"
        answers = []
        with suppress(Unavailable), self._store.connection() as db:
            for (body,) in db.execute(query, self._scope).fetchall():
                with suppress(ThinkError):
                    answers.append(validated(Answer, parse_json(body)))
        return answers

    def save(self, answers: list[Answer]) -> None:
        rows = [(*self._scope, a.key, json.dumps(a, default=as_data)) for a in answers]
        with suppress(Unavailable), self._store.transaction() as db:
            db.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)

    def clear(self) -> None:
        with suppress(Unavailable), self._store.transaction() as db:
            db.execute("DELETE FROM answers WHERE folder = ? AND title = ?", self._scope)


class FileShelf:
    """While the file can't be written, answers wait in the store, and join it once it can."""

    def __init__(self, path: Path, store: Store) -> None:
        self.path = path.expanduser().absolute()
        self._waiting = StoreShelf(store, str(self.path), "")
        self._warned = False

    def load(self) -> list[Answer]:
        if not self.path.parent.is_dir():
            raise ThinkError(f"There is no folder {self.path.parent} for the answers. Create it.")
        answers, waiting = self._read(), self._waiting.load()
        if waiting:
            self.save([])
        return [*answers, *waiting]

    def _read(self) -> list[Answer]:
        if not self.path.exists():
            return []
        try:
            data = upgraded(parse_json(read_whole(self.path)), FORMAT, MIGRATIONS)
            return list(validated(_Document, data).answers)
        except ThinkError as error:
            raise ThinkError(f"{self.path.name}: {error}") from None

    def save(self, answers: list[Answer]) -> None:
        try:
            with explained("write", self.path), locked(self.path):
                waiting = self._waiting.load()
                merged = {answer.key: answer for answer in (*self._read(), *waiting, *answers)}
                data = {"format": FORMAT, "version": VERSION, "answers": list(merged.values())}
                text = json.dumps(data, default=as_data, indent=1, ensure_ascii=False)
                write_atomically(self.path, f"{text}\n".encode())
                if waiting:
                    self._waiting.clear()
            self._warned = False
        except ThinkError as error:
            self._waiting.save(answers)
            if not self._warned:
                self._warned = True
                print(f"{error} Until then, answers wait in the store.", file=sys.stderr)
