"""Keeps the figures of earlier cells true, as numbers shift, words change and a model works.

It waits for the page to be still, and takes one cell at a time, so no running cell is held up.
"""

import threading
from collections.abc import Callable, Iterable

from ..page.cells import Cell
from ..page.ledger import PageSession
from ..page.page import Page
from .carriers import Bundle
from .figures import Figure, figure_of

_STILL = 0.3  # seconds


class Redrawer:
    def __init__(self, send: Callable[[Cell, Bundle], None]) -> None:
        self._send = send
        self._shown: dict[Cell, tuple[PageSession, str]] = {}
        self.saved_words: dict[str, str] = {}  # of each restored cell's figure, by its key
        self._stale: set[Cell] = set()
        self._timer: threading.Timer | None = None

    def forget(self, cell: Cell) -> None:
        self._shown.pop(cell, None)

    def note(self, cell: Cell, log: PageSession, figure: Figure) -> None:
        self._shown[cell] = log, figure.words

    def later(self, page: Page, cells: Iterable[Cell]) -> None:
        self._stale.update(cells)
        self.close()
        if self._stale:
            self._timer = threading.Timer(_STILL, self.now, (page,))
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        timer, self._timer = self._timer, None
        if timer:
            timer.cancel()

    def now(self, page: Page) -> None:
        timer = self._timer
        with page.lock:
            cells, sessions = [cell for cell in page.cells if cell in self._stale], page.sessions()
        for cell in cells:
            with page.lock:
                if page.running or self._timer is not timer:
                    return  # and the next change starts it again
                self._stale.discard(cell)
                self._redraw(cell, sessions)

    def _redraw(self, cell: Cell, sessions: list[PageSession]) -> None:
        if cell in self._shown:
            log, was = self._shown[cell]
            if (figure := figure_of(log, cell)) and figure.words != was:
                self.note(cell, log, figure)
                self._send(cell, figure.bundle())
        elif not cell.has_run:  # it came back from its saved output, and the page may have changed
            for log in sessions:
                if figure := figure_of(log, cell):
                    self.note(cell, log, figure)
                    if self.saved_words.pop(cell.key, figure.words) != figure.words:
                        self._send(cell, figure.bundle())
