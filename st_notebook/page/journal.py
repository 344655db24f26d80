"""Keeps what cells don't hold, for one notebook: clicks, a model's answers, and how cells last ran.

Entries are only ever put, by key. An undone click stays, marked as such, so that an older saved
copy of the notebook can't bring it back. What can't be written now is written later.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar, cast

from ..engine.codec import validated
from ..engine.errors import ThinkError
from ..engine.events import as_data
from ..storage.shelves import Shelf
from .entries import Click, Entry

E = TypeVar("E", bound=Entry)


class Journal:
    def __init__(self, shelf: Shelf | None = None) -> None:
        self.entries: dict[str, Entry] = {}
        self.clicks: tuple[Click, ...] = ()  # those not undone, oldest first
        self.shelf = shelf
        self.load()

    def load(self) -> None:
        self.entries = {}
        for body in self.shelf.load() if self.shelf else ():
            with suppress(ThinkError):  # from a later release, which will know what to do with it
                entry = validated(cast(Any, Entry), body)
                self.entries[entry.key] = entry
        self._sort()

    def all(self, kind: type[E]) -> Iterator[E]:
        return (entry for entry in self.entries.values() if isinstance(entry, kind))

    def put(self, *entries: Entry) -> None:
        changed = [entry for entry in entries if self.entries.get(entry.key) != entry]
        self.entries.update((entry.key, entry) for entry in changed)
        if any(isinstance(entry, Click) for entry in changed):
            self._sort()
        self._save(changed)

    def move_to(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self._save(list(self.entries.values()))

    def _save(self, entries: list[Entry]) -> None:
        if entries and self.shelf:
            self.shelf.save(json.loads(json.dumps(entries, default=as_data)))

    def adopt(self, entries: Iterable[Entry]) -> None:
        """Takes in what a saved notebook holds.

        A click that was never made here means that the notebook is someone else's work. Then it is
        the record, and ours that it lacks give way.
        """
        theirs = {entry.key: entry for entry in entries}
        if any(isinstance(e, Click) and key not in self.entries for key, e in theirs.items()):
            self.put(*(replace(c, undone=True) for c in self.clicks if c.key not in theirs))
            self.put(*theirs.values())
        else:
            self.put(*(e for key, e in theirs.items() if not self._outranks(key, e)))

    def _outranks(self, key: str, saved: Entry) -> bool:
        """A saved answer is what the notebook's text builds on, so only that overrules ours."""
        return key in self.entries and saved.type != "answer"

    def _sort(self) -> None:
        standing = (click for click in self.all(Click) if not click.undone)
        self.clicks = tuple(sorted(standing, key=lambda click: (click.turn, click.act == "pick")))
