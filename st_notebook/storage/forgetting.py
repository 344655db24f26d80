"""Deletes a session, so that none of its words stay in the store's files.

Its words are in its events, and in journals. A journal is kept by notebook and title, and not by
session: several sessions may share one, and a new name for either leaves a copy behind. So a
journal that no other session uses goes whole, and any other loses what only this session said.
"""

import sqlite3
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..engine.codec import parse_json
from ..engine.errors import ThinkError
from ..engine.text import label_of, summary
from .connecting import remove
from .database import Unavailable
from .location import backups_of
from .store import Header, Store, delete_session

# The fields, of events and of journal entries, that hold a person's or a model's words.
_SENTENCES = frozenset({"text", "reason", "about", "follows", "last"})
_WORDS = _SENTENCES | {"proposals", "options", "option"}
_OPENING = 40  # a journal names a thought or an option by so many characters
_EVERY_PART = """SELECT 'journal', notebook, part, rowid, body FROM journal
    UNION ALL SELECT 'answers', folder, title, rowid, body FROM answers"""


class _Part(NamedTuple):
    """One journal. Version 1 kept them in the table `answers`, by folder and title."""

    table: str
    place: str
    name: str


def forget(store: Store, header: Header) -> None:
    """Deletes its rows. Call `erase` afterwards."""
    with store.transaction() as db:
        users: dict[_Part, list[str]] = {}
        for other in store.sessions_in(db):
            for part in _parts_of(other.header) if other.header.id != header.id else ():
                users.setdefault(part, []).append(other.header.id)
        own, words = _parts_of(header), _words_in(db, [header.id])
        is_last_there = bool(own) and own[0] not in users
        for part, entries in _journals(db).items():
            # Elsewhere an option alone, such as "Yes", would prove nothing.
            fields = _WORDS if part in own else _SENTENCES
            said = {rowid: set(_strings(entry, fields)) for rowid, entry in entries.items()}
            is_here = part in own or (is_last_there and part.place == own[0].place)
            if not is_here and all(map(words.isdisjoint, said.values())):
                continue
            if part in users or part.name == "waiting":  # which many sessions may share
                theirs = _words_in(db, users.get(part, ()))
                only_ours = words - theirs
                doomed = [at for at, its in said.items() if not only_ours.isdisjoint(its)]
                if part in own[:1]:
                    doomed += _unused_cells(entries, said, theirs)
            else:
                doomed = list(entries)
            db.executemany(f"DELETE FROM {part.table} WHERE rowid = ?", [(at,) for at in doomed])
        delete_session(db, header.id)


def _parts_of(header: Header) -> list[_Part]:
    """The journals that a session uses. The first has its notebook's cells."""
    if header.kind == "agent":
        return []
    place = header.notebook or header.folder
    return [
        _Part("journal", place, "cells"),
        _Part("journal", place, f"session {header.title}"),
        _Part("answers", header.folder, header.title),
    ]


def _journals(db: sqlite3.Connection) -> dict[_Part, dict[int, object]]:
    found: dict[_Part, dict[int, object]] = {}
    for table, place, name, rowid, body in db.execute(_EVERY_PART):
        found.setdefault(_Part(table, place, name), {})[rowid] = _parsed(body)
    return found


def _unused_cells(
    entries: dict[int, object], said: dict[int, set[str]], used: Set[str]
) -> Iterator[int]:
    """Cells that hold words, such as an earlier source, and belong to no session that stays."""
    for at, entry in entries.items():
        holds_words = entry is None or said[at] or any(_strings(entry, {"source"}))
        if holds_words and used.isdisjoint([*said[at], *_strings(entry, {"key"})]):
            yield at


def _words_in(db: sqlite3.Connection, sessions: Sequence[str]) -> set[str]:
    """In each form that a journal may quote them, with the keys of their cells."""
    words: set[str] = set()
    for session in sessions:
        for (body,) in db.execute("SELECT body FROM events WHERE session = ?", (session,)):
            event = _parsed(body)
            words.update(_strings(event, {"cell"}))
            for text in _strings(event, _WORDS):
                words |= {text, summary(text, _OPENING), summary(label_of(text), _OPENING)}
    return words


def _parsed(body: str) -> object:
    """None for a damaged row."""
    with suppress(ThinkError):
        return parse_json(body)
    return None


def _strings(data: object, fields: Set[str], field: str = "") -> Iterator[str]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _strings(value, fields, name)
    elif isinstance(data, list):
        for value in data:
            yield from _strings(value, fields, field)
    elif data and isinstance(data, str) and field in fields:
        yield data


def erase(store: Store) -> None:
    """Deleted rows linger in free space, in the write-ahead log, and in older releases' backups."""
    try:
        with store.connection() as db:
            for backup in backups_of(store.path) if store.path else ():
                remove(backup)
            db.execute("VACUUM")
            is_held_up, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if is_held_up:
                raise sqlite3.OperationalError("another program is reading it")
    except Unavailable as error:
        store.retry(partial(_erase_later, store))
        raise Unavailable(
            f"{error} The session is deleted, but its text is not yet wiped from the disk. "
            "This kernel keeps trying, and so does the next forget."
        ) from None


def _erase_later(store: Store) -> None:
    with suppress(Unavailable):
        erase(store)
