"""Keeps one session of a page in the store. It only ever appends to a stored session.

After a restart the session is built again from nothing, while the store may hold the only copy of
cells that were never saved. So, as to each row that an earlier kernel left:

- While the page holds just the start of that row, it goes by the row's id, and writes nothing.
- Once the page accounts for all of the row, it appends to that, and gives up any row that it had.
- Otherwise it leaves the row alone, and writes one of its own.

If someone else writes to its row, that is left to them, and this session goes on as a copy.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..engine import events as ev
from ..engine.errors import MAX_EVENTS
from .database import Unavailable
from .earlier import Earlier, Progress, joined
from .session_log import SessionLog, new_id
from .store import Damaged, Diverged, Listed, Stamp, Store

_CANDIDATES = 5


class StoreWriter:
    """`in_use` says whether another session of this kernel writes to the row with an id."""

    def __init__(self, log: SessionLog, store: Store, in_use: Callable[[str], bool]) -> None:
        self._log, self._store, self._in_use = log, store, in_use
        self._events: list[ev.Event] = []  # what its row is to hold
        self._offset = 0  # how many more those are than the log's
        self._written: Stamp | None = None
        self._is_writing = False
        self._progress = Progress()
        self._earlier: list[Earlier] | None = None  # the latest first
        self._opened: list[Listed] = []
        self.is_behind = False  # the row with its id holds all that it does, and more
        log.subscribers.append(self._on_events)

    def carry_on(self, row: Listed, is_whole: bool) -> None:
        """For a log whose log starts with this row's. `is_whole` if the page has all of it."""
        if is_whole:
            self._written, self._earlier = row.stamp, []
        else:
            self._opened = [row]

    def may_join(self, id: str) -> bool:
        """Whether it would take over that row, if the page came to account for it."""
        return any(earlier.row.header.id == id for earlier in self._earlier or ())

    def close(self) -> None:
        with suppress(ValueError):
            self._log.subscribers.remove(self._on_events)

    def _on_events(self, events: Sequence[ev.Event]) -> None:
        if events:
            self.save()

    def save(self) -> None:
        log = self._log
        with log.lock:
            # An emptied session keeps its row as it was: the cells may be on the clipboard.
            if self._on_events not in log.subscribers or not log.history.tree.thoughts:
                return
            try:
                self._write()
                self._store.note_written(self.save)
            except Diverged:
                self._store.warn_once(
                    f"Session {log.header.id} went on elsewhere, so this one is now a copy."
                )
                self._start_a_row()
                self._earlier = []
                self.save()
            except Unavailable as error:
                self._store.postpone(error, self.save)

    def _write(self) -> None:
        log = self._log
        self._events += log.history.events[len(self._events) - self._offset :]
        if candidates := self._candidates():
            self._progress.follow(log.history)
        if not self._written and self._stay_behind(candidates):
            return
        is_anothers = not self._written and (self.is_behind or self.may_join(log.header.id))
        has_joined = False
        for earlier in sorted(candidates, key=lambda earlier: earlier.row.length):
            if earlier.is_accounted_for(self._progress.names):
                has_joined |= self._join(earlier)
                candidates.remove(earlier)
        if not has_joined:
            if is_anothers:
                self._start_a_row()
            self._save_own()
        self.is_behind = False

    def _save_own(self) -> None:
        """An interrupt may have come between the last write and our note of it."""
        store, header = self._store, self._log.header
        if self._is_writing:
            for row in store.sessions(1, 0, id=header.id):
                if (
                    row.stamp != self._written
                    and store.log(row).events == self._events[: row.length]
                ):
                    self._written = row.stamp
        self._is_writing = True
        self._written = store.save(header, self._events, self._written, None)
        self._is_writing = False

    def _candidates(self) -> list[Earlier]:
        """Until it has written, it relies on them, so it reads them again if they have changed."""
        known = self._earlier
        if known is None or (not self._written and not all(map(self._is_unchanged, known))):
            header = self._log.header
            where = {"folder": header.folder, "notebook": header.notebook, "title": header.title}
            rows = self._store.sessions(_CANDIDATES, 0, kind="page", **where)
            rows += [now for row in self._opened for now in self._store.sessions(id=row.header.id)]
            known = []
            for row in dict.fromkeys(rows):
                with suppress(Damaged):
                    if self._in_use(row.header.id):
                        continue
                    if (history := self._store.log(row)).tree.thoughts:
                        known.append(Earlier(row, history))
            self._earlier = known
        return known

    def _is_unchanged(self, earlier: Earlier) -> bool:
        return self._store.stamp(earlier.row.header.id) == earlier.row.stamp

    def _stay_behind(self, candidates: list[Earlier]) -> bool:
        for earlier in candidates:
            if earlier.goes_beyond(self._progress.steps):
                self._log.header = replace(self._log.header, id=earlier.row.header.id)
                self.is_behind = True
                return True
        return False

    def _join(self, earlier: Earlier) -> bool:
        """Appends to that row from now on, unless it has changed, been forgotten, or is full."""
        log, row = self._log, earlier.row
        if self._in_use(row.header.id) or not self._is_unchanged(earlier):
            return False
        events = joined(earlier.log, self._events, log.author)
        if len(events) > MAX_EVENTS:
            return False
        header = replace(log.header, id=row.header.id)
        try:
            self._written = self._store.save(header, events, row.stamp, self._written)
        except Diverged:
            return False
        log.header, self._events = header, events
        self._offset = len(events) - len(log.history.events)
        return True

    def _start_a_row(self) -> None:
        self._log.header = replace(self._log.header, id=new_id(), kind="page")
        self._written, self.is_behind = None, False
