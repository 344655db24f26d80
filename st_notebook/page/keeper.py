"""Keeps one session of a page in the store, in one row however often the notebook is run.

After a restart the session is built again from nothing. As soon as it is known for the same one as
an earlier row, it takes that row's place and id. If someone else has written to the row meanwhile,
it is left to them, and this session goes on as a copy.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.log import Log
from ..ledger import Ledger, new_id
from ..storage.database import Unavailable
from ..storage.store import Diverged, Listed, Store

_CANDIDATES = 5


class Keeper:
    """`in_use` says whether another session of this kernel has an id."""

    def __init__(
        self, ledger: Ledger, store: Store, in_use: Callable[[str], bool], row: Listed | None
    ) -> None:
        """With a `row`, the ledger's log starts with what that holds."""
        self._ledger, self._store, self._in_use = ledger, store, in_use
        self._kept, self._updated = (row.length, row.updated) if row else (0, 0.0)
        self._rivals: dict[Listed, set[str]] | None = {} if row else None
        ledger.subscribers.append(self._on_events)

    def close(self) -> None:
        with suppress(ValueError):
            self._ledger.subscribers.remove(self._on_events)

    def _on_events(self, events: Sequence[ev.Event]) -> None:
        if events:
            self.save()

    def save(self) -> None:
        ledger = self._ledger
        with ledger.lock:
            # An emptied session keeps its row as it was: the cells may be on the clipboard.
            if self._on_events not in ledger.subscribers or not ledger.log.tree.thoughts:
                return
            try:
                self._take_over()
                events = ledger.log.events
                self._updated = self._store.save(ledger.header, events, self._kept, self._updated)
                self._kept = len(events)
            except Diverged:
                self._store.warn_once(
                    f"Session {ledger.header.id} went on elsewhere, so this one is now a copy."
                )
                ledger.header, self._kept = replace(ledger.header, id=new_id()), 0
                self.save()
            except Unavailable as error:
                self._store.postpone(error, self.save)

    def _take_over(self) -> None:
        """A named notebook's row need only share a thought. Any other must lose none by it."""
        header, fresh = self._ledger.header, self._ledger.log.events[self._kept :]
        if self._rivals is None:
            where = {"folder": header.folder, "notebook": header.notebook, "title": header.title}
            rows = self._store.sessions(_CANDIDATES, 0, kind="page", **where)
            self._rivals = {row: self._texts(row) for row in rows}
        texts = {event.text for event in fresh if isinstance(event, ev.Wording)}
        texts |= {cell for e in fresh if header.notebook and (cell := getattr(e, "cell", None))}
        for row, lacking in list(self._rivals.items()):
            if lacking.isdisjoint(texts):
                continue
            if self._in_use(row.header.id):
                del self._rivals[row]  # to ask again at each step would walk the whole page
                continue
            lacking -= texts
            if header.notebook or not lacking:
                if self._kept:
                    self._store.delete(header.id)
                self._ledger.header = replace(header, id=row.header.id)
                self._kept, self._updated, self._rivals = 0, row.updated, {}
                return

    def _texts(self, row: Listed) -> set[str]:
        found = set()
        with suppress(ThinkError):
            for thought in Log(self._store.events(row.header.id)).tree.thoughts.values():
                found.add(thought.text)
                if row.header.notebook and thought.wording.cell:
                    found.add(thought.wording.cell)
        return found
