"""What cells show.

A cell keeps a picture, with text for terminals. The live workbench is a second output, which the
next cell blanks: one bundle that held both would reopen as "model not found".
"""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from IPython.display import display

from ..engine.events import Replaced
from ..engine.text import printable
from ..ledger import Ledger
from ..page.cells import Cell
from ..render.details import plain
from ..render.look import DARK
from ..render.outline import to_text
from ..render.picture import picture
from ..render.tables import Table
from ..render.view import view_of
from ..session import session_of
from ..workbench.controls import Host
from ..workbench.painter import Painter
from .carriers import Shown
from .editor import Editor
from .host import in_notebook

if TYPE_CHECKING:
    from ..workbench.widget import Workbench

_WIDGET = "application/vnd.jupyter.widget-view+json"
_PATIENCE = 0.08  # seconds for the next queued cell to take the workbench instead
_BLANK = {"text/plain": ""}
_NEXT = ".jp-OutputArea-child:has(.stn-picture)+.jp-OutputArea-child"
# Saved with the picture, since it must also work when no widget can load. Jupyter then leaves a
# panel with a message and no element, and nbconvert an empty box.
_STYLE = (
    f"<style>{_NEXT}:has(>.lm-Panel):not(:has(>.lm-Panel>*)),"
    f'{_NEXT}:has([data-mime-type="{_WIDGET}"]):not(:has(.stn)),'
    f"{_NEXT}:has(pre:empty){{display:none}}"
    f".stn-picture{{color-scheme:light}}{DARK} .stn-picture{{color-scheme:dark}}</style>"
)


def say(text: str) -> None:
    print(printable(text))


def tabulate(table: Table) -> None:
    if in_notebook():
        display({"text/html": table.html, "text/plain": table.text}, raw=True)
    else:
        print(table.text)


def _snapshot(ledger: Ledger, focus: int | None, notes: Sequence[str]) -> dict[str, str]:
    with ledger.lock:
        near = partial(view_of, ledger.tree, ledger.tree.thoughts.get(focus or 0), reach=5)
        view = near(budget=14)
        bundle = {"text/plain": "\n".join([*map(printable, notes), to_text(view)])}
        if in_notebook():
            lines = "".join(f'<p class="stn-note"><i>{plain(note)}</i></p>' for note in notes)
            closer = (near(budget=budget) for budget in (9, 5, 1))
            image = f'<div class="stn-picture">{picture(view, closer)}</div>'
            bundle["text/html"] = (
                f'<div class="tex2jax_ignore mathjax_ignore">{_STYLE}{lines}{image}</div>'
            )
    return bundle


class CellOutput:
    """One session's workbench, and the cell that it is under."""

    def __init__(self, ledger: Ledger, host: Host, editor: Editor) -> None:
        self._ledger, self._editor = ledger, editor
        self._host = replace(host, painted=self._refresh_picture)
        self._moving = threading.RLock()
        self._bench: Workbench | None = None
        self._live: Shown | None = None
        self._cells: list[Cell] = []  # those that it has been under, the latest last
        self._timer: threading.Timer | None = None
        self._picture: Shown | None = None
        self._pictured: tuple[Ledger, int] = (ledger, 0)

    @property
    def painter(self) -> Painter | None:
        return self._bench._painter if self._bench else None

    def attach(self, ledger: Ledger) -> None:
        self._ledger = ledger
        if self.painter:
            self.painter.attach(ledger)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def show(self, focus: int | None = None, notes: Sequence[str] = ()) -> None:
        editor, earlier, self._picture = self._editor, self._picture, None
        lines = [*notes, *editor.flush()]
        self._pictured = self._ledger, len(self._ledger.log.events)
        bundle = _snapshot(self._ledger, focus, lines)
        if not in_notebook():
            print(bundle["text/plain"])
            return
        cell = None if editor.is_nested else editor.page.running
        editor.carriers.open(cell)
        picture = editor.carriers.show(cell, bundle)
        if self._stays():
            self._picture = earlier
            self.go_live(focus)
            return
        if editor.is_queued and cell and cell.listed:
            self._go_live_later(cell, focus)
        else:
            self.go_live(focus)
        self._picture = picture

    def go_live(self, focus: int | None = None) -> None:
        if self._stays() and self.painter:
            with self._ledger.lock:
                self.painter.controls.looking.follow()
            self.painter.paint()
        elif in_notebook():
            with self._moving:
                self._picture = None
                self._leave(self._editor.page.running)
                self._live = Shown(self._view(focus))
                self._live.send()

    def _stays(self) -> bool:
        """A cell that a click has just written leaves the workbench under the pointer."""
        cell = self._editor.page.running
        if not (cell and cell.is_for_a_click and self._live):
            return False
        return self._cells[-1:] != [cell]

    def _go_live_later(self, cell: Cell, focus: int | None) -> None:
        """Under Run All, a workbench for every cell would be drawn only to be taken away."""
        with self._moving:
            self._leave(cell)
            self._timer = threading.Timer(_PATIENCE, self._go_under, (cell, focus))
            self._timer.daemon = True
            self._timer.start()

    def _go_under(self, cell: Cell, focus: int | None) -> None:
        with self._moving:
            if self._cells[-1] is cell and self._live is None and self._editor.companion:
                self._live = Shown(self._view(focus))
                self._editor.companion.send(live={"cell": cell.key, "data": self._live.bundle})

    def stay_on_the_page(self) -> None:
        """If its cell has been deleted, goes back to the last one that it was under."""
        present = set(self._editor.page.cells)
        with self._moving:
            if self._cells and self._cells[-1] not in present:
                left = [cell for cell in self._cells if cell in present and cell.listed]
                self._picture = None
                if left:
                    self._leave(left[-1])
                    self._go_under(left[-1], None)

    def _leave(self, cell: Cell | None) -> None:
        """Takes the workbench away from where it is, on its way to `cell`."""
        self.close()
        if cell:
            self._cells = [*(other for other in self._cells[-50:] if other is not cell), cell]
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
            self._bench = Workbench(session_of(self._ledger), _host=self._host)
        painter = self._bench._painter
        with self._ledger.lock:
            painter.controls.looking.follow(focus)
            painter.follow()
        painter.paint()
        view = {"version_major": 2, "version_minor": 0, "model_id": self._bench.model_id}
        return _BLANK | {_WIDGET: view}

    def _refresh_picture(self) -> None:
        """What happens in the live view belongs to its cell, so the saved picture follows."""
        ledger, picture = self._ledger, self._picture
        with ledger.lock:
            fresh = ledger.log.events[self._pictured[1] if self._pictured[0] is ledger else 0 :]
            self._pictured = ledger, len(ledger.log.events)
            unseen = any(e.via != "user" or isinstance(e, Replaced) for e in fresh)
            if picture and (unseen or (fresh and ledger.header.kind == "agent")):
                picture.bundle = _snapshot(ledger, None, ())
                picture.send()
