"""What cells don't hold, and the two places where it is kept."""

import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from ..engine.errors import ThinkError
from ..engine.events import Event, Record, Via, as_data
from ..files.codec import parse_json, require_version, validated
from ..files.disk import read_whole, write_atomically
from .store import Store, Unavailable

FORMAT = "st-notebook-answers"
VERSION = 1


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
        with suppress(Unavailable), self._store.connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)


class FileShelf:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self._warned = False

    def load(self) -> list[Answer]:
        if not self.path.parent.is_dir():
            raise ThinkError(f"There is no folder {self.path.parent} for the answers. Create it.")
        if not self.path.exists():
            return []
        try:
            data = parse_json(read_whole(self.path))
            require_version(data, FORMAT, VERSION)
            return list(validated(_Document, data).answers)
        except ThinkError as error:
            raise ThinkError(f"{self.path.name}: {error}") from None

    def save(self, answers: list[Answer]) -> None:
        try:
            merged = {answer.key: answer for answer in (*self.load(), *answers)}
            data = {"format": FORMAT, "version": VERSION, "answers": list(merged.values())}
            text = json.dumps(data, default=as_data, indent=1, ensure_ascii=False)
            write_atomically(self.path, f"{text}\n".encode())
        except ThinkError as error:
            if not self._warned:
                self._warned = True
                print(f"Answers are not being saved. {error}", file=sys.stderr)
