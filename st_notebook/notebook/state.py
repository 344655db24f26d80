"""All that one kernel holds: its sessions, its store, its model and its connections."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine import events as ev
from ..engine.errors import MAX_NAME, ThinkError
from ..engine.nodes import Thought
from ..engine.refs import find
from ..engine.text import checked, summary
from ..files.session_json import Document
from ..ledger import Ledger, Running, new_header
from ..memory import Memory
from ..session import Session, session_of
from ..storage.answers import FileShelf, StoreShelf
from ..storage.store import Store, default_path
from ..workbench.controls import Host
from ..workbench.frames import Data, shown_run
from .output import CellOutput
from .watch import Watcher

if TYPE_CHECKING:
    from ..mcp.client import Remote
    from ..model import Model


@dataclass(frozen=True, slots=True)
class Sitting:
    """A session, with what a notebook adds to it."""

    session: Session
    ledger: Ledger
    memory: Memory
    output: CellOutput


class KernelState:
    def __init__(self) -> None:
        self.store = Store(default_path())
        self.model: Model | None = None
        self.remote: Remote | None = None
        self.watcher: Watcher | None = None
        self.cell: str | None = None  # the id of the cell that is running
        self.blocking = False  # a cell is waiting for a model's run
        self._sittings: dict[str, Sitting] = {}  # by session id
        self._known: dict[tuple[str, str | None], Sitting] = {}  # by title, or else by cell
        self._sitting: Sitting | None = None
        self._greeted = False

    @property
    def sitting(self) -> Sitting:
        return self._sitting or self.begin()

    @property
    def ledger(self) -> Ledger:
        return self.sitting.ledger

    # Sessions

    def begin(
        self,
        title: str = "",
        author: str | None = None,
        answers: Path | None = None,
        fresh: bool = False,
        strict: bool = False,
        cell: str | None = None,
    ) -> Sitting:
        key = (title, None if title else cell)
        shelf = FileShelf(answers, self.store) if answers else None
        author = author and checked(author, "The author", MAX_NAME)
        sitting = None if fresh else self._known.get(key)
        if sitting is None:
            header = new_header(title, strict, **_whereabouts())
            sitting = self._seat(Ledger(header, store=self.store), shelf, fresh)
        elif shelf:
            sitting.memory.move_to(shelf)
        ledger = sitting.ledger
        ledger.author = author or ledger.author
        ledger.header = replace(ledger.header, strict=strict)
        if any(key):
            self._known[key] = sitting
        self._sitting = sitting
        return sitting

    def _seat(self, ledger: Ledger, shelf: FileShelf | None = None, fresh: bool = False) -> Sitting:
        usual = StoreShelf(self.store, str(Path.cwd()), ledger.header.title)
        memory = Memory(ledger, shelf or usual, fresh, lambda: self.cell)
        ledger.subscribers.append(partial(self._forward, ledger))
        host = Host(panel=self._panel, more=self.more_options, resume=self.resume)
        sitting = Sitting(session_of(ledger), ledger, memory, CellOutput(ledger, host))
        self._sittings[ledger.header.id] = sitting
        return sitting

    def open(self, id: str) -> None:
        id = self.store.header(id).id
        sitting = self._sittings.get(id) or self._seat(Ledger.stored(self.store, id))
        sitting.ledger.sync()
        self._carry_on(sitting)

    def load(self, document: Document) -> None:
        """The file's id is kept, unless another history already goes by it."""
        header = new_header(document.title, document.strict, **_whereabouts())
        stored: list[ev.Event] = []
        with suppress(ThinkError):
            stored = self.store.events(document.id)
        if document.id not in self._sittings and stored == document.log.events[: len(stored)]:
            header = replace(header, id=document.id)
        self._carry_on(self._seat(Ledger(header, document.log, self.store)))

    def _carry_on(self, sitting: Sitting) -> None:
        self._sitting, self._greeted = sitting, True
        if title := sitting.ledger.header.title:
            self._known[title, None] = sitting

    def forget(self, id: str) -> str:
        header = self.store.header(id)
        if sitting := self._sittings.pop(header.id, None):
            sitting.ledger.close()
            self._known = {key: kept for key, kept in self._known.items() if kept is not sitting}
            if sitting is self._sitting:
                self._sitting = None
        self.store.forget(header)
        return header.id

    @contextmanager
    def home_of(self, cell: str | None) -> Iterator[list[str]]:
        """Lends the state to the session that `cell` wrote to before, and gives a note if so.

        A session that is empty, has the same title or shares a cell is that one begun again.
        """
        here = self.sitting
        mine, title = here.ledger.tree.cells, here.ledger.header.title
        home = next(
            (s for s in reversed(self._sittings.values()) if cell in s.ledger.tree.cells), None
        )
        if (
            home is None
            or not mine
            or cell in mine
            or home.ledger.header.title == title
            or not mine.keys().isdisjoint(home.ledger.tree.cells)
        ):
            yield []
            return
        self._sitting = home
        try:
            there = home.ledger.heading
            yield [f"This cell belongs to “{there}”. New cells go to “{here.ledger.heading}”."]
        finally:
            self._sitting = here

    def greeting(self, thought: Thought) -> list[str]:
        """Mentions this notebook's last session, if the kernel's first thought is not from it."""
        first, self._greeted = not self._greeted, True
        if not first or len(self.ledger.tree.thoughts) > 1 or self.ledger.header.title:
            return []
        with suppress(ThinkError):
            for last in self.store.sessions(2, 0, kind="notebook", **_whereabouts()):
                if last.header.id != self.ledger.header.id:
                    events = self.store.events(last.header.id, most=1)
                    if _opens_with(events, thought):
                        break
                    about = summary(last.header.title or last.opening, 60)
                    return [
                        f"Last time here: “{about}”. To carry it on: %think open {last.header.id}"
                    ]
        return []

    # The model and the remote server

    def _panel(self) -> Data:
        return {"canAsk": self.model is not None, "blocking": self.blocking}

    def require_model(self) -> "Model":
        if self.model is None:
            raise ThinkError(
                "No model is connected. Run %think model ollama/NAME, or see %think help."
            )
        return self.model

    def more_options(self, ledger: Ledger, ref: str, hint: str = "") -> Running:
        from ..model.plans import Brief
        from ..model.run import Run

        with ledger.lock:
            number = find(ledger.tree, ref).thought.question.number
            if 0 in ledger.runs and ledger.runs[0].state == "running":
                raise ThinkError("The model is still adding options.")
            return Run(ledger, number, self.require_model(), Brief("propose", hint=hint)).resume()

    def resume(self, ledger: Ledger) -> Running:
        with ledger.lock:
            runs = [r for r in ledger.runs.values() if r.state in ("stopped", "failed", "blocked")]
            run = runs[-1] if runs else shown_run(ledger)
            if run is None:
                raise ThinkError("There is no run to resume. Start one with %%think --auto.")
            run.resume(self.require_model())
            return run

    def _forward(self, ledger: Ledger, events: Sequence[ev.Event]) -> None:
        if self.remote:
            self.remote.forward(ledger, events)

    def disconnect(self) -> None:
        remote, self.remote = self.remote, None
        if remote:
            remote.close()

    def stop_watching(self) -> None:
        watcher, self.watcher = self.watcher, None
        if watcher:
            watcher.stop()

    def close(self) -> None:
        self.disconnect()
        self.stop_watching()
        for sitting in self._sittings.values():
            for run in sitting.ledger.runs.values():
                run.stop()
            sitting.ledger.close()
        self.store.close()


def _whereabouts() -> dict[str, str]:
    return {"folder": str(Path.cwd()), "notebook": os.environ.get("JPY_SESSION_NAME", "")}


def _opens_with(events: Sequence[ev.Event], thought: Thought) -> bool:
    return any(
        (mine := getattr(thought.wording, key)) and mine == getattr(event, key, None)
        for event in events
        for key in ("name", "cell", "text")
    )


@cache
def kernel_state() -> KernelState:
    return KernelState()


def current() -> Session:
    """The session that this notebook's `%%think` cells write to."""
    return kernel_state().sitting.session
