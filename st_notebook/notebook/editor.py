"""Keeps the page in step with the program that shows the notebook, in both directions."""

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..engine.errors import ThinkError
from ..engine.log import Log
from ..engine.text import summary
from ..engine.verdict import Gap
from ..files.older.journal import saved_from
from ..page import typed
from ..page.steps import Begin
from ..storage.notebook import NotebookStorage
from ..storage.store import Store
from .as_run import CellsAsRun
from .companion import Companion, Message
from .figures import RUN_AGAIN
from .host import Execution, in_notebook, is_typed_at_a_prompt, notebook_file
from .inside import Inside
from .live import LivePage, Start
from .outputs import Outputs
from .page_session import PageSession

Page = LivePage[PageSession]
_QUEUED_SECONDS = 0.05  # a cell that starts this soon after the last was waiting for it


class Editor:
    """`new_session` is the page's, and `heard` is called after each word from the companion."""

    def __init__(
        self,
        store: Store,
        new_session: Callable[[str, Begin, Log | None], PageSession],
        heard: Callable[[], None],
    ) -> None:
        self.companion: Companion | None = None
        self.as_run = CellsAsRun()
        self.on_change: Callable[[], object] = lambda: None  # to a cell or a pick, under the lock
        self.running: Execution | None = None
        self.is_queued = False
        self.has_ids = False  # the host says which cell runs, as editors do
        self.is_nested = False  # as under %%capture, where outputs don't reach the cell
        self._store, self._new_session, self._heard = store, new_session, heard
        self._opened: tuple[Page, Outputs] | None = None
        self._opening = threading.Lock()
        self._sent_as = ""  # the running cell's source, before any rewriting
        self._ended = 0.0
        self._gaps: tuple[Gap, ...] = ()
        self._unreadable: set[str] = set()  # the ids of cells whose saved steps were ignored

    @property
    def page(self) -> Page:
        return (self._opened or self._open())[0]

    @property
    def outputs(self) -> Outputs:
        return (self._opened or self._open())[1]

    def _open(self) -> tuple[Page, Outputs]:
        """When the page is first needed, since only then is it sure which file this is."""
        with self._opening:  # the companion's greeting may come on a thread of its own
            if self._opened is None:
                file = notebook_file(self.running, self.companion.path if self.companion else "")
                file, saved = (road.notebook, road.saved) if (road := Inside.road) else (file, None)
                storage = NotebookStorage(self._store, str(Path.cwd()), file, saved)
                page = LivePage(storage, self._new_session)
                if self.running and not self.companion:
                    page.start(Start(self.running.id, self.running.source))
                self._opened = page, Outputs(page)
            return self._opened

    @property
    def can_rerun(self) -> bool:
        """False in a terminal, where the same text typed again is a new cell."""
        return in_notebook() or bool(self.running and self.running.id)

    def close(self) -> None:
        if self._opened:
            self.outputs.close()
        if self.companion:
            self.companion.close()

    # Cells

    def start(self, running: Execution) -> None:
        if self.running:  # its end was never reported
            self.finish(failed=False)
        self.is_queued = time.monotonic() - self._ended < _QUEUED_SECONDS
        self._sent_as, view = running.source, running.view
        if view and self.companion is None:
            self.companion = Companion(self._hear)
        is_listed = bool(view and self._look(view, running.id))
        if is_listed and view and self.companion:
            source = self.companion.as_rewritten(running.id or "", running.source, view)
            running = replace(running, source=source)
            if running.id in self._unreadable:
                self._unreadable.remove(running.id)
                self.companion.send(marks={running.id: ""})
        self.as_run.start(running.id, running.source, running.number)
        if self._opened:
            with self.page.lock:
                self.page.start(Start(running.id, running.source, is_listed))
                self.on_change()
                is_lost = bool(view and self.companion and view["who"] != self.companion.who)
                id = self.page.run.id if self.page.run else running.id if is_listed else None
                if id:
                    self.outputs.start(id, is_lost)
        self.running, self.has_ids = running, self.has_ids or bool(running.id)

    def as_rewritten(self, line: str) -> str:
        """A magic's line, as its cell reads now that its references have been kept up."""
        source = self.running.source if self.running else self._sent_as
        for old, new in zip(self._sent_as.split("\n"), source.split("\n"), strict=False):
            if old != new and old.partition("think")[2].strip() == line.strip():
                return new.partition("think")[2]
        return line

    def finish(self, failed: bool, awaits_a_pick: bool = False, number: int | None = None) -> None:
        running = self.running
        if (
            failed
            and running
            and (typed.magics_in(running.source) or typed.names_read(running.source))
        ):
            self.page.touch()  # so that its output says so
        self.running = None
        self.as_run.finish(failed and not (awaits_a_pick and running and running.id), number)
        if self._opened:
            page = self.page
            with page.lock:
                if self.companion:
                    can_be_mended = bool(page.started and page.started.is_listed)
                else:
                    can_be_mended = bool(running and running.id) or not is_typed_at_a_prompt()
                is_ours = page.run is not None
                id = page.finish(failed, can_be_mended)
                for note in self.flush(id):
                    print(note, file=sys.stderr)
                if id and in_notebook():
                    self.outputs.end(id, failed and is_ours)
                self._repaint_for_gaps()
        self._ended = time.monotonic()

    def _repaint_for_gaps(self) -> None:
        """They come and go with no event, and put a conclusion in doubt."""
        before, self._gaps = self._gaps, tuple(self.page.built.problems.values())
        for session in self.page.sessions.values() if before != self._gaps else ():
            session.announce([])

    def flush(self, just_ran: str | None = None) -> list[str]:
        """Tells the host what has changed. Returns notes on cells that can't be marked."""
        if Inside.road:
            return []
        with self.page.lock:
            self.on_change()
            untold = self.outputs.flush(in_notebook())
            untold.sort(key=lambda result: self.page.built.places[result.cell.id])
            marks = {r.cell.id: r.mark.message for r in untold if r.mark and r.cell.id != just_ran}
            return self._in_words(marks)

    def unmarked_problems(self) -> list[str]:
        """What is wrong with the cells that no companion marks."""
        return self._in_words(self.outputs.marks(is_listed=False))

    def _in_words(self, marks: dict[str, str]) -> list[str]:
        """Every cell below a changed pick has the same mark, and it is said once."""
        results = filter(None, map(self.page.built.cell, marks))
        first = {marks[r.cell.id]: r for r in reversed([*results])}
        return [
            f"From the cell “{summary(r.cell.source, 40)}” down: {mark} {RUN_AGAIN}"
            if r.mark and r.mark.code == "other-pick"
            else f"In the cell “{summary(r.cell.source, 40)}”: {mark}"
            for mark, r in reversed(first.items())
        ]

    # The companion

    def _look(self, view: Message, running: str | None = None) -> bool:
        """Takes in the companion's view of the page. False if it is another notebook's."""
        if not (self.companion and self.companion.is_ours(view)):
            return False
        is_news, page = self.companion.is_news(view), self.page
        self.outputs.companion = self.companion
        with page.lock:
            if is_news and "order" in view:
                file = notebook_file(None, view["path"])
                if Path(file).name != Path(page.storage.notebook).name:
                    page.storage.rename(file)
                    for session in page.sessions.values():
                        session.rename(notebook=file)
                page.arrange(view["order"])
            elif running and "order" not in view and not page.order.listed:
                return False  # the one cell of its Run All that had the order ran before we loaded
        return True

    def _hear(self, message: Message) -> None:
        if not (self.companion and self._look(message)):
            return
        page, outputs, marks = self.page, [], {}
        with page.lock:
            sources = message.get("sources", ())
            texts = {id: self.companion.as_rewritten(id, source, message) for id, source in sources}
            for id, source, data, words in message.get("outputs", ()):
                try:
                    saved = saved_from(data)
                except ThinkError as error:
                    marks[id] = f"This cell's saved steps {error}, and are ignored. Run it."
                    self._unreadable.add(id)
                    continue
                if not (id in page.ran or ((known := page.order.get(id)) and known.has_run)):
                    outputs.append((id, source, saved))
                    self.outputs.restore(id, words)
            if texts or outputs:
                page.learn(texts, outputs)
            self.outputs.hear(is_a_new_page=bool(message.get("hello")))
            if page.started is None:
                self.flush()
                self._repaint_for_gaps()
            if marks or message.get("hello"):
                self.companion.send(marks=self.outputs.marks(is_listed=True) | marks)
        self._heard()
