"""Keeps each cell's steps in its output, beside what is shown, so the saved notebook holds them."""

import os
from dataclasses import dataclass
from typing import Any

from IPython.display import display

from ..page.cells import Cell
from ..page.room import MOST_BYTES
from ..page.saved import MIME, Saved, as_output
from .figures import alarm

Bundle = dict[str, Any]
# Jupyter would give an output that shows nothing a line of its own.
_UNSEEN = {
    "text/plain": "",
    "text/html": '<style class="stn-steps">'
    ".jp-OutputArea-child:has(.stn-steps){display:none}</style>",
}

_TOO_LARGE = alarm(
    f" This cell's steps take over {MOST_BYTES // 2**20} MB, so the saved notebook won't hold them."
    " Export the session, or spread the work over several cells."
)


@dataclass(slots=True)
class Shown:
    """An output that can be changed later."""

    bundle: Bundle
    saved: Saved | None = None
    id: str = ""

    def send(self) -> None:
        steps = {MIME: as_output(self.saved)} if self.saved else {}
        bundle = self.bundle
        if steps and steps[MIME].get("too_large"):
            bundle = {kind: bundle.get(kind, "") + text for kind, text in _TOO_LARGE.items()}
        update, self.id = bool(self.id), self.id or os.urandom(8).hex()
        display(bundle | steps, raw=True, display_id=self.id, update=update)


class Carriers:
    """A cell's first figure carries its steps. A cell with no figure gets an unseen output."""

    def __init__(self) -> None:
        self._shown: dict[Cell, Shown] = {}
        self._latest: dict[Cell, Saved] = {}
        self._open: Cell | None = None

    def is_open(self, cell: Cell) -> bool:
        """Whether this is the cell whose outputs are still being written."""
        return cell is self._open

    def open(self, cell: Cell | None) -> None:
        """A cell that runs again has lost its outputs."""
        if cell and cell is not self._open:
            self._shown.pop(cell, None)
        self._open = cell

    def note(self, cell: Cell, saved: Saved) -> bool:
        """Whether that is a change."""
        changed = self._latest.get(cell) != saved
        self._latest[cell] = saved
        return changed

    def show(self, cell: Cell | None, bundle: Bundle) -> Shown:
        shown = Shown(bundle)
        if cell in self._latest and cell not in self._shown:
            self._shown[cell], shown.saved = shown, self._latest[cell]
        shown.send()
        return shown

    def update(self, cell: Cell, send: bool = True) -> None:
        if (shown := self._shown.get(cell)) and shown.saved != self._latest[cell]:
            shown.saved = self._latest[cell]
            if send:
                shown.send()

    def redraw(self, cell: Cell, bundle: Bundle, send: bool) -> None:
        if shown := self._shown.get(cell):
            shown.bundle = bundle
            if send:
                shown.send()

    def close(self, cell: Cell, failed: bool) -> None:
        """At the end of a cell. With no output, a reader would take its text for what it did."""
        if cell in self._shown:
            self.update(cell)
        elif cell in self._latest and (cell.items or cell.text.told_agent or failed):
            self.show(cell, _UNSEEN)
        self._open = None
