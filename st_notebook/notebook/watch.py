"""Follows agents' sessions through the store, and tells their servers that someone is looking."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from ..engine.errors import ThinkError
from ..engine.nodes import Thought
from ..engine.text import summary
from ..ledger import Ledger, new_header
from ..storage.store import Listed, Store, covers
from ..workbench.controls import Host
from ..workbench.frames import Data
from .editor import Editor
from .output import CellOutput

_POLL_SECONDS = 0.1
_BEAT_SECONDS = 5.0
_LAPSE_SECONDS = 30.0  # long enough for a kernel to restart
_RECENT_SECONDS = 24 * 3600
_LISTED = 20


def waiting_question(ledger: Ledger) -> Thought | None:
    newest = ledger.tree.newest
    question = newest.question if newest and newest.wording.action == "delegate" else None
    return question if question and question.undecided and not question.waived else None


class Watcher:
    def __init__(self, store: Store, folder: str, author: str, editor: Editor) -> None:
        self._store, self._folder, self._author = store, folder, author
        self._id = os.urandom(6).hex()
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        self._listed: list[Listed] = []
        self._ledgers: dict[str, Ledger] = {}
        self._pinned = ""
        self.ledger = Ledger(new_header(kind="agent"))
        self.output = CellOutput(self.ledger, Host(panel=self._panel, switch=self._switch), editor)
        store.heartbeat(self._id, folder, _LAPSE_SECONDS)
        self.refresh()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        with suppress(ThinkError):
            self._store.heartbeat(self._id, self._folder, 0)
        self._repaint()

    def waiting(self) -> list[Ledger]:
        """The sessions whose agents await a pick, the one on show first."""
        self.refresh()
        ledgers = dict.fromkeys([self.ledger, *self._ledgers.values()])
        return [ledger for ledger in ledgers if waiting_question(ledger)]

    def _poll(self) -> None:
        seen, beat = None, time.monotonic()
        while not self._stopped.wait(_POLL_SECONDS):
            with suppress(ThinkError):  # the store has warned, and may come back
                if time.monotonic() - beat > _BEAT_SECONDS:
                    beat = time.monotonic()
                    self._store.heartbeat(self._id, self._folder, _LAPSE_SECONDS)
                if (changes := self._store.changes()) != seen:
                    seen = changes
                    self.refresh()

    def refresh(self) -> None:
        with self._lock:
            recent = self._store.sessions(
                since=time.time() - _RECENT_SECONDS, most=500, kind="agent"
            )
            ours = (found for found in recent if covers(self._folder, found.header.folder))
            self._listed = [
                found
                for at, found in enumerate(ours)
                if at < _LISTED or found.header.id == self._pinned
            ]
            self._ledgers = {found.header.id: self._open(found) for found in self._listed}
            wanted = self._wanted()
            if wanted is not self.ledger:
                self.ledger = wanted
                self.output.attach(wanted)
            else:
                self._repaint()

    def _open(self, found: Listed) -> Ledger:
        ledger = self._ledgers.get(found.header.id)
        if ledger is None:
            ledger = Ledger(found.header, store=self._store, author=self._author)
        if len(ledger.log.events) < found.length:
            ledger.sync()
        return ledger

    def _wanted(self) -> Ledger:
        """Buttons that a person may be about to press stay where they are."""
        if self._pinned in self._ledgers:
            return self._ledgers[self._pinned]
        # A server stops waiting after ten minutes, and some agents never come back.
        lately = [self._ledgers[s.header.id] for s in self._listed if s.updated > time.time() - 600]
        waiting = [ledger for ledger in lately if waiting_question(ledger)]
        if self.ledger in waiting:
            return self.ledger
        return next(iter(waiting or self._ledgers.values()), self.ledger)

    def _switch(self, id: str) -> None:
        self._pinned = id
        self.refresh()

    def _repaint(self) -> None:
        if self.output.painter:
            self.output.painter.request()

    def _panel(self) -> Data:
        ledgers = self._ledgers
        sessions = [[id, _label(ledger)] for id, ledger in ledgers.items()]
        watching = not self._stopped.is_set()
        return {"agent": {"sessions": sessions, "pinned": self._pinned, "watching": watching}}


def _label(ledger: Ledger) -> str:
    root = ledger.tree.root
    state = "waiting" if waiting_question(ledger) else "done" if ledger.tree.finished else ""
    parts = [state, root.author if root else "", Path(ledger.header.folder).name, ledger.heading]
    return summary(" · ".join(filter(None, parts)), 90)
