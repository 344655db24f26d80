"""Keeps the page in step with the program that shows the notebook, in both directions."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..engine.errors import ThinkError
from ..engine.text import summary
from ..engine.verdict import Gap
from ..page import reading, saved, typed
from ..page.cells import Cell
from ..page.changes import changes
from ..page.home import Home
from ..page.page import Page
from ..storage.store import Store
from .carriers import Bundle, Carriers
from .companion import Companion, Message
from .host import Execution, in_notebook, is_typed_at_a_prompt, notebook_file
from .redraw import Redrawer

_QUEUED_SECONDS = 0.05  # a cell that starts this soon after the last was waiting for it


class Editor:
    def __init__(self, store: Store) -> None:
        self.companion: Companion | None = None
        self.carriers = Carriers()
        self.redrawer = Redrawer(self._redraw)
        self.is_queued = False
        self.has_ids = False  # the host says which cell runs, as editors do
        self.is_nested = False  # as under %%capture, where outputs don't reach the cell
        self.on_page: Callable[[Page], None] = lambda page: None
        self.on_order: Callable[[], None] = lambda: None
        self._store = store
        self._page: Page | None = None
        self._opening = threading.Lock()
        self._running: Execution | None = None
        self._sent_as = ""  # the running cell's source, before any rewriting
        self._ended = 0.0
        self._problems: dict[Cell, str] = {}
        self._gaps: tuple[Gap, ...] = ()
        self._unreadable: set[str] = set()  # the ids of cells whose saved steps were ignored

    @property
    def page(self) -> Page:
        """Made when it is first needed, since only then is it sure which file this is."""
        if self._page is None:
            with self._opening:  # the companion's greeting may come on a thread of its own
                self._page = self._page or self._new_page()
        return self._page

    def _new_page(self) -> Page:
        named = self.companion.path if self.companion else ""
        home = Home(self._store, str(Path.cwd()), notebook_file(self._running, named))
        if home.notebook:
            with suppress(ThinkError):  # it may never have been saved
                reading.recall(home, Path(home.notebook))
        page = Page(home)
        self.on_page(page)
        if running := self._running:
            page.start(running.id, running.source)
        return page

    @property
    def can_rerun(self) -> bool:
        """False in a terminal, where the same text typed again is a new cell."""
        return in_notebook() or bool(self._running and self._running.id)

    def close(self) -> None:
        self.redrawer.close()
        if self.companion:
            self.companion.close()

    # Cells

    def start(self, running: Execution) -> None:
        if self._running:  # its end was never reported
            self.finish(failed=False)
        self.is_queued = time.monotonic() - self._ended < _QUEUED_SECONDS
        self._sent_as, view = running.source, running.view
        if view and self.companion is None:
            self.companion = Companion(self._hear)
        listed = bool(view and self._look(view))
        if listed and view and self.companion:
            source = self.companion.as_rewritten(running.id or "", running.source, view)
            running = Execution(running.id, source, view)
            if running.id in self._unreadable:
                self._unreadable.remove(running.id)
                self.companion.send(marks={running.id: ""})
        self._running, self.has_ids = running, self.has_ids or bool(running.id)
        if page := self._page:
            page.start(running.id, running.source, listed)
            if page.running:
                self.redrawer.forget(page.running)

    def as_rewritten(self, line: str) -> str:
        """A magic's line, as its cell reads now that its references have been kept up."""
        source = self._running.source if self._running else self._sent_as
        for old, new in zip(self._sent_as.split("\n"), source.split("\n"), strict=False):
            if old != new and old.partition("think")[2].strip() == line.strip():
                return new.partition("think")[2]
        return line

    def finish(self, failed: bool) -> None:
        running = self._running
        if failed and running and typed.magics_in(running.source):
            with self.page.lock:
                self.page.touch()  # so that its output says so
        self._running = None
        if page := self._page:
            with page.lock:
                cell = page.running
                self.carriers.open(cell if in_notebook() else None)
                if self.companion:
                    is_for_good = not (cell and cell.listed)
                else:
                    is_for_good = not (running and running.id) and is_typed_at_a_prompt()
                page.finish(failed, is_for_good)
                for note in self.flush(cell):
                    print(note, file=sys.stderr)
                if cell and in_notebook():
                    self.carriers.close(cell, failed)
                if failed or self._gaps:
                    self._repaint_for_gaps()
        self._ended = time.monotonic()

    def _repaint_for_gaps(self) -> None:
        """They come and go with no event, and put a conclusion in doubt."""
        sessions, before = self.page.sessions(), self._gaps
        self._gaps = sessions[0].gaps_on_show() if sessions else ()
        for log in sessions if before != self._gaps else ():
            log.announce([])

    def flush(self, just_ran: Cell | None = None) -> list[str]:
        """Tells the host what has changed. Returns notes on cells that can't be marked."""
        notes, marks = [], {}
        with self.page.lock:
            found = changes(self.page)
            for change in found:
                cell, companion = change.cell, self.companion if change.cell.listed else None
                if companion and change.lines:
                    companion.rewrite(cell.key, change.lines)
                is_new = self.carriers.note(cell, change.saved)
                if cell is self.page.running:
                    continue
                if is_new and companion and not self.carriers.is_open(cell):
                    companion.send(steps={"cell": cell.key, "data": saved.as_output(change.saved)})
                    self.carriers.update(cell, send=False)
                elif is_new:
                    self.carriers.update(cell)
                if change.problem != self._problems.get(cell, ""):
                    self._problems[cell] = change.problem
                    if companion:
                        marks[cell.key] = change.problem
                    elif change.problem and cell is not just_ran:
                        notes.append(_about(cell, change.problem))
            if marks and self.companion:
                self.companion.send(marks=marks)
            if in_notebook():
                self.redrawer.later(self.page, (change.cell for change in found))
        return notes

    def _redraw(self, cell: Cell, bundle: Bundle) -> None:
        companion = self.companion if cell.listed else None
        self.carriers.redraw(cell, bundle, send=not companion)
        if companion:
            companion.send(figure={"cell": cell.key, "data": bundle})

    def unmarked_problems(self) -> dict[Cell, str]:
        """What is wrong with the cells that no companion marks."""
        return {
            cell: _about(cell, problem)
            for cell, problem in self._problems.items()
            if problem and not cell.listed and cell in self.page.cells
        }

    # The companion

    def _look(self, view: Message) -> bool:
        """Takes in the companion's view of the page. False if it is another notebook's."""
        if not (self.companion and self.companion.is_ours(view)):
            return False
        if self.companion.is_news(view):
            page = self.page
            with page.lock:
                file = notebook_file(None, view["path"])
                if Path(file).name != Path(page.home.notebook).name:
                    page.home.rename(file, page.sessions())
                page.arrange(view["order"])
        return True

    def _hear(self, message: Message) -> None:
        if not (self.companion and self._look(message)):
            return
        page, restored, marks = self.page, [], {}
        with page.lock:
            for id, source in message.get("sources", ()):
                page.texts[id] = self.companion.as_rewritten(id, source, message)
            for id, source, data, words in message.get("outputs", ()):
                try:
                    found = saved.from_output(data)
                except ThinkError as error:
                    marks[id] = f"This cell's saved steps {error}, and are ignored. Run it."
                    self._unreadable.add(id)
                    continue
                if not page.knows(id):
                    saved.restore(page, id, source, found, listed=True)
                    restored.append(found)
                    self.redrawer.saved_words[id] = words
            if restored:
                saved.adopt(page, restored)
            if page.running is None:
                self.flush()
                self._repaint_for_gaps()
            if marks or message.get("hello"):
                known = {cell.key: text for cell, text in self._problems.items() if cell.listed}
                self.companion.send(marks=known | marks)
        self.on_order()


def _about(cell: Cell, problem: str) -> str:
    return f"In the cell “{summary(cell.source, 40)}”: {problem}"
