"""Keeps what cells don't hold, for one notebook: clicks, a model's answers, and how cells last ran.

Entries are only ever put, by key. An undone click stays, marked as such, so that an older saved
copy of the notebook can't bring it back. What can't be written now is written later.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from ..engine.errors import ThinkError
from ..engine.events import as_data
from ..files.older.journal import Older, entry_from
from ..page.answers import STOPPED
from ..page.records import Answered, Click, Entry, Topic, standing_clicks
from .backends import JournalBackend


class Journal:
    """One that is not loaded ignores what its backend holds, and still writes there."""

    def __init__(self, backend: JournalBackend) -> None:
        self.backend = backend
        self.entries: dict[str, Entry] = {}
        self.older: dict[str, Older] = {}
        self.clicks: tuple[Click, ...] = ()
        self.answers: dict[str, Answered] = {}
        self.topics: dict[str, dict[str, Topic]] = {}  # by what they ask, and then by key

    def load(self) -> "Journal":
        found = {}
        for body in self.backend.load():
            with suppress(ThinkError):  # from a later release, which will know what to do with it
                found[body["key"]] = entry_from(body)
        self.older = {key: entry for key, entry in found.items() if isinstance(entry, Older)}
        self.entries, self.clicks, self.answers, self.topics = {}, (), {}, {}
        self._index([entry for entry in found.values() if not isinstance(entry, Older)])
        return self

    def put(self, *entries: Entry) -> None:
        changed = [entry for entry in entries if self.entries.get(entry.key) != entry]
        self._index(changed)
        self._save(changed)

    def _index(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.entries[entry.key] = entry
            self.older.pop(entry.key, None)
            if isinstance(entry, Answered):
                self.answers[entry.key] = entry
            elif isinstance(entry, Topic):
                self.topics.setdefault(entry.asked, {})[entry.key] = entry
        if any(isinstance(entry, Click) for entry in entries):
            self.clicks = standing_clicks(self.entries.values())

    def move_to(self, backend: JournalBackend) -> None:
        self.backend = backend
        self._save([*self.older.values(), *self.entries.values()])

    def _save(self, entries: Iterable[Entry | Older]) -> None:
        if bodies := json.loads(json.dumps([*entries], default=as_data)):
            self.backend.save(bodies)

    def adopt(self, entries: Iterable[Entry]) -> None:
        """Takes in what a saved notebook holds.

        A click that was never made here means that the notebook is someone else's work. Then it is
        the record, and ours that it lacks give way. A saved answer is what its text builds on, so
        that always counts.
        """
        theirs = {entry.key: entry for entry in entries}
        if any(isinstance(e, Click) and key not in self.entries for key, e in theirs.items()):
            self.put(*(replace(c, undone=True) for c in self.clicks if c.key not in theirs))
            self.put(*theirs.values())
        else:
            self.put(
                *(e for key, e in theirs.items() if key not in self.entries or _is_built_on(e))
            )


def _is_built_on(entry: Entry) -> bool:
    return isinstance(entry, Answered) and entry.answer.mode != STOPPED
