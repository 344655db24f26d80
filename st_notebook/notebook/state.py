"""All that one kernel holds: its page, its store, its model and its connections."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.log import Log
from ..engine.nodes import Thought
from ..engine.planning import Outcome
from ..engine.runs.moves import Answer
from ..engine.text import summary
from ..files.session_json import CodeCell
from ..model.sampling import Slot
from ..model.transcript import charge
from ..page import typed
from ..page.records import Answered
from ..page.steps import Ask, Begin, PageStep
from ..session.api import Session, session_of
from ..storage.location import default_path
from ..storage.store import Store
from ..workbench.controls import Host
from ..workbench.frames import Data
from . import forks
from .dock import Dock
from .editor import Editor, Page
from .given import tables_in
from .host import in_notebook, is_within_a_cell, running_cell
from .output import CellOutput
from .page_session import PageSession
from .reviews import Reviews
from .runs import Runs
from .watch import Watcher
from .what_ifs import WhatIfs

if TYPE_CHECKING:
    from ..mcp.client import Remote

_PROBLEMS_SHOWN = 3
_UNRUN = "not run in this kernel"


class KernelState:
    def __init__(self) -> None:
        self.process = os.getpid()
        self.store = Store(default_path())
        self.editor = Editor(self.store, self._new_session, self._after_a_move)
        self.what_ifs = WhatIfs(self.editor)
        self.reviews = Reviews(self.editor, self.what_ifs)
        self.editor.on_change = self._keep_up
        self.is_loaded = False  # the extension
        self.names: Mapping[str, Any] = {}
        self.runs = Runs(lambda: self.names)
        self.remote: Remote | None = None
        self.watcher: Watcher | None = None
        self.blocking = False  # a cell is waiting for a model's run
        self._sessions: dict[PageSession, Session] = {}
        self._outputs: dict[PageSession, CellOutput] = {}
        self._greeted = False
        self._host = Host(
            panel=self._panel,
            send=self.runs.send,
            resume=self.runs.resume,
            basis=self.runs.basis_for,
            again=self.runs.ask_again,
        )
        self._dock = Dock(self.editor, self._host)
        self._dock.agents = lambda: self.watcher.output.place if self.watcher else (None, "")

    @property
    def page(self) -> Page:
        return self.editor.page

    @property
    def log(self) -> PageSession:
        return self.page.current()

    @property
    def session(self) -> Session:
        return self._sessions[self.log]

    @property
    def output(self) -> CellOutput:
        return self._outputs[self.log]

    def take(self, step: PageStep) -> Outcome:
        """A magic's step. The whole page follows at once, since its output draws on that."""
        with self.page.lock:
            outcome = self.log.take(step)
            self.page.rebuild()
            return outcome

    # What the page's sessions need

    def _new_session(self, key: str, begin: Begin, history: Log | None) -> PageSession:
        log = PageSession(self.page, self, key, begin, history)
        forks.keep_from_children(log)
        self._sessions[log] = session_of(log)
        self._outputs[log] = CellOutput(log, self._host, self.editor, self._dock)
        known = {thought.wording.cell for thought in log.tree.thoughts.values()}
        log.subscribers.append(partial(self._on_events, log, known))
        return log

    def picked(self, session: PageSession, question: Thought) -> None:
        self.runs.go_on_from(session, question)

    def code_above(self) -> list[tuple[str | None, CodeCell]]:
        """Each cell above the running one, with its id, as it ran and not as it now reads."""
        cells, _, is_a_guess = self.what_ifs.cells_above()
        if is_a_guess and self.editor.has_ids:  # so some that ran may have been deleted since
            raise ThinkError(
                "We can't see the page here. Save the notebook, and in a terminal run: "
                "st-notebook export NOTEBOOK.ipynb NAME.html --code"
            )
        ran = self.editor.as_run.texts_of((cell.id, cell.source) for cell in cells)
        return [
            (id, CodeCell(at if is_a_guess else number, text or source, "" if text else _UNRUN))
            for at, ((number, id, source, *_), text) in enumerate(zip(cells, ran, strict=True), 1)
        ]

    def digest_of_what_ran(self) -> str:
        """Of the code above the running cell. Nothing, where we can't see the page."""
        order = self.page.order
        if (place := order.listed.get(self.page.touch().id)) is None:
            return ""
        above = ((id, order.texts.get(id, "")) for id in islice(order.listed, place))
        return typed.digest_of_python(self.editor.as_run.texts_of(above))

    def clicked(self) -> None:
        self.editor.flush()

    @contextmanager
    def drawn_live(self, session: PageSession) -> Iterator[None]:
        is_in_a_cell = self.page.started and threading.current_thread() is threading.main_thread()
        if not (is_in_a_cell and in_notebook()):
            yield
            return
        self._outputs[session].go_live()
        try:
            yield
        finally:
            session.sync()
            self._outputs[session].show()

    def _panel(self) -> Data:
        return {
            "model": self.runs.model and summary(self.runs.model.name, 40),
            "tables": tables_in(self.names) if self.runs.model else [],
            "blocking": self.blocking,
            "problems": self.editor.unmarked_problems()[:_PROBLEMS_SHOWN],
        }

    def _on_events(
        self, log: PageSession, known: set[str | None], events: Sequence[ev.Event]
    ) -> None:
        """A rebuilt tree repeats its thoughts, and only those that are new go to a server."""
        new = [e for e in events if isinstance(e, ev.Wrote) and e.cell not in known]
        known.update(event.cell for event in new)
        if self.remote:
            self.remote.forward(log, new)
        if not events and self.page.started is None and not self.runs.going(log):
            self.editor.flush()  # a run in the background has come to rest

    def _keep_up(self) -> None:
        self.what_ifs.keep_up()
        self.reviews.keep_up()

    def _after_a_move(self) -> None:
        for output in list(self._outputs.values()):
            output.stay_on_the_page()
        if self._dock.is_open:
            self._dock.follow_the_active_cell()
        else:
            self._dock.close()

    def greeting(self, thought: Thought) -> list[str]:
        """Mentions this notebook's last session, if the kernel's first thought is not from it."""
        first, self._greeted = not self._greeted, True
        log, run = self.log, self.page.touch()
        alone = len(log.tree.thoughts) == 1 and not log.header.title
        if not (first and alone) or run.cell.is_listed or run.last_time:
            return []
        where = {"folder": log.header.folder, "notebook": log.header.notebook}
        with suppress(ThinkError):
            for last in self.store.sessions(3, 0, **where):
                id = last.header.id
                if last.header.kind != "agent" and id != log.header.id:
                    if last.opening == thought.text[: len(last.opening)]:
                        break
                    about = summary(last.header.title or last.opening, 60)
                    return [f"Last time here: “{about}”. To carry it on: %think open {id}"]
        return []

    def recall(self, author: str, gist: str) -> Slot:
        """Where the page keeps a sample of `Model.ask`. Asking is a step, so it has its turn."""
        page = self.page
        with page.lock:
            log = self.log
            log.take(Ask(gist=gist))
            asking = page.here().cells[-1].steps[-1]
            key = asking.entries[0]
            known = log.journal.answers.get(key)

        def keep(text: str) -> None:
            with page.lock:
                log.journal.put(Answered(key=key, answer=Answer(author=author, text=text)))
                page.changed.add(asking.cell)

        return Slot(known.answer.text if known else None, keep, partial(charge, log, thought=0))

    def disconnect(self) -> None:
        remote, self.remote = self.remote, None
        if remote:
            remote.close()

    def stop_watching(self) -> None:
        watcher, self.watcher = self.watcher, None
        if watcher:
            watcher.inbox.close()

    def watch(self, watcher: Watcher, note: str) -> None:
        self.stop_watching()
        self.watcher = watcher
        watcher.output.show(None, [note])
        self._dock.look_again()

    def close(self) -> None:
        self.disconnect()
        self.stop_watching()
        for log, output in self._outputs.items():
            output.close()
            for run in self.runs.going(log):
                run.stop()
            if log.writer:  # a request that ends late must not write to a row that has moved on
                log.writer.close()
        self.reviews.close()
        self._dock.close()
        self.editor.close()
        self.store.close()


@cache
def _state() -> KernelState:
    return KernelState()


def kernel_state() -> KernelState:
    state = _state()
    if state.process != os.getpid():
        raise forks.refusal()
    if state.is_loaded and state.editor.running is None and is_within_a_cell():
        state.editor.start(
            running_cell()
        )  # the one that loads us, or one whose start was interrupted
    return state


def close_kernel_state() -> None:
    kernel_state().close()
    _state.cache_clear()


def current() -> Session:
    """The session of the cell that is running: the one that `%%think` would write to there."""
    return kernel_state().session
