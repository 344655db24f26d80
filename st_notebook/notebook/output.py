"""What cells show, and which of them has the live workbench.

A cell keeps a figure. The workbench is a second output, which the next cell blanks: one bundle that
held both would reopen as "model not found". While the dock is open, the workbench is there instead.
"""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from IPython.display import display

from ..engine.runs.trying import is_untried
from ..engine.text import printable
from ..model.run import runs_of
from ..render.outline import to_text
from ..render.tables import RenderedTable
from ..render.tests import tests_text
from ..render.view import view_of
from ..session.api import session_of
from ..storage.session_log import SessionLog
from ..workbench.controls import Host
from ..workbench.painter import Painter
from .dock import Dock, view_of_widget
from .editor import Editor
from .figures import alarm, overview
from .host import in_notebook
from .outputs import Display

if TYPE_CHECKING:
    from ..workbench.widget import Workbench

_PATIENCE = 0.08  # seconds for the next queued cell to take the workbench instead
_BLANK = {"text/plain": ""}
_HINT = "%think shows the workbench."


def say(text: str) -> None:
    print(printable(text))


def tabulate(table: RenderedTable) -> None:
    if in_notebook():
        display({"text/html": table.html, "text/plain": table.text}, raw=True)
    else:
        print(table.text)


class CellOutput:
    """One session's workbench, and the cell that it is under."""

    def __init__(
        self, log: SessionLog, host: Host, editor: Editor, dock: Dock | None = None
    ) -> None:
        self._log, self._editor, self._dock = log, editor, dock
        self._host = host if dock else replace(host, painted=self._refresh_picture)
        self._moving = threading.RLock()
        self._bench: Workbench | None = None
        self._live: Display | None = None
        self._cells: list[str] = []  # those that it has been under, the latest last
        self._timer: threading.Timer | None = None
        self._picture: Display | None = None  # an agent's, which follows its workbench
        self._pictured = ""

    @property
    def painter(self) -> Painter | None:
        return self._bench._painter if self._bench else None

    @property
    def place(self) -> tuple["Workbench | None", str]:
        return self._bench, "".join(self._cells[-1:])

    def attach(self, log: SessionLog) -> None:
        self._log = log
        if self.painter:
            self.painter.attach(log)

    def close(self) -> None:
        timer, self._timer = self._timer, None
        if timer:
            timer.cancel()

    def show(self, focus: int | None = None, notes: Sequence[str] = (), problem: str = "") -> None:
        editor, log = self._editor, self._log
        lines = [*notes, *editor.flush()]
        run = None if editor.is_nested or not editor.page.started else editor.page.run
        with log.lock:
            thought = log.tree.thoughts.get(focus or 0)
            if not in_notebook():
                outline = to_text(view_of(log.tree, thought, budget=14, reach=5))
                tests = (t for t in log.tree.thoughts.values() if log.tree.handed and is_untried(t))
                print(
                    *map(printable, lines), outline, *filter(None, [tests_text([*tests])]), sep="\n"
                )
                return
            result = editor.page.built.cell(run.id) if run and log.on_page else None
            figure = editor.outputs.figures.of(editor.page.built, result) if result else None
            # Where we can't see a cell go, its workbench would go with it, and leave no trace.
            hint = _HINT if editor.has_ids and not editor.companion else ""
            bundle = (figure or overview(log.tree, thought)).bundle(lines, hint)
        picture = editor.outputs.show(run.id if run else None, bundle, figure)
        if problem:
            self._say_until_it_goes_on(problem)
        if (
            editor.is_queued
            and self._dock  # no later cell takes an agent's workbench
            and run
            and run.cell.is_listed
            and not (self._stays() or self._is_docked)
        ):
            self._go_live_later(run.id, focus)
        else:
            self.go_live(focus)
        self._picture, self._pictured = picture, bundle["text/plain"]

    def _say_until_it_goes_on(self, problem: str) -> None:
        log, shown = self._log, Display(alarm(problem))
        shown.send()

        def take_back(_: object) -> None:
            if any(run.state == "running" for run in runs_of(log)):
                log.subscribers.remove(take_back)
                shown.bundle = _BLANK
                shown.send()

        log.subscribers.append(take_back)

    @property
    def _is_docked(self) -> bool:
        return bool(self._dock and self._dock.is_open)

    def go_live(self, focus: int | None = None) -> None:
        if self._dock and self._is_docked:
            with self._moving:
                self._leave(self._running)
            self._dock.show(self._log, focus)
        elif self._stays() and self.painter:
            with self._log.lock:
                self.painter.controls.looking.follow(focus)
            self.painter.paint()
        elif in_notebook():
            with self._moving:
                self._picture = None
                self._leave(self._running)
                self._live = Display(self._view(focus))
                self._live.send()

    def _stays(self) -> bool:
        """A cell that a click has just written leaves the workbench under the pointer."""
        run = self._editor.page.run
        return bool(run and run.is_for_a_click and self._live and self._cells[-1:] != [run.id])

    @property
    def _running(self) -> str | None:
        page = self._editor.page
        return page.run.id if page.run and page.started else None

    def _go_live_later(self, cell: str, focus: int | None) -> None:
        """Under Run All, a workbench for every cell would be drawn only to be taken away."""
        with self._moving:
            self._leave(cell)
            self._timer = threading.Timer(_PATIENCE, self._go_under, (cell, focus))
            self._timer.daemon = True
            self._timer.start()

    def _go_under(self, cell: str, focus: int | None) -> None:
        with self._moving:
            if self._cells[-1] == cell and self._live is None and self._editor.companion:
                self._live = Display(self._view(focus))
                self._editor.companion.send(live={"cell": cell, "data": self._live.bundle})

    def stay_on_the_page(self) -> None:
        """Gives way to the dock. Without that, finds another cell if its own has been deleted."""
        log, page = self._log, self._editor.page
        with page.lock:
            present = {cell.id: cell.is_listed for cell in page.order.cells}
            own = (
                [each.cell for each in page.built.session(log.on_page.key).steps]
                if log.on_page
                else []
            )
        with self._moving:
            is_due = self._timer and self._timer.is_alive()
            if self._is_docked:
                self._leave(None)
            elif self._cells and not (self._cells[-1] in present and (self._live or is_due)):
                left = [cell for cell in (*own, *self._cells) if present.get(cell)]
                if left:
                    self._leave(left[-1])
                    self._go_under(left[-1], None)

    def _leave(self, cell: str | None) -> None:
        """Takes the workbench away from where it is, on its way to `cell`."""
        self.close()
        if cell:
            self._cells = [*(other for other in self._cells[-50:] if other != cell), cell]
        live, self._live = self._live, None
        if live and self._bench:
            self._bench._turn += 1
            self._bench._painter.detach()
            if self._editor.companion:  # which can reach an output from before a page reload
                self._editor.companion.send(blank=self._bench.model_id)
            if live.id:
                live.bundle = _BLANK
                live.send()

    def _view(self, focus: int | None) -> dict[str, Any]:
        from ..workbench.widget import Workbench  # a terminal never needs the widget libraries

        if self._bench is None or self._bench.comm is None:
            self._bench = Workbench(session_of(self._log), _host=self._host)
        painter = self._bench._painter
        with self._log.lock:
            painter.controls.looking.follow(focus)
            painter.follow()
        painter.paint()
        return view_of_widget(self._bench)

    def _refresh_picture(self) -> None:
        log, picture = self._log, self._picture
        with log.lock:
            if picture and (figure := overview(log.tree)).text not in self._pictured:
                picture.bundle, self._pictured = figure.bundle(), figure.text
                picture.send()
