"""Keeps each cell's saved output true: its steps, unseen, its figure, and any mark under it.

Steps and marks go out at once. Figures wait for the page to be still, and take one cell at a time,
so that no running cell is held up.
"""

import os
import threading
from dataclasses import dataclass, field
from typing import Any

from IPython.display import display

from ..page.built import CellResult
from ..page.saved import MIME, MOST_BYTES, Saved, as_output
from ..page.steps import picks_in
from .companion import Companion
from .figures import Figure, Figures, alarm, mark_of
from .live import LivePage

Bundle = dict[str, Any]
_STILL = 0.3  # seconds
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
class Display:
    """An output that can be changed later."""

    bundle: Bundle
    id: str = ""

    def send(self) -> None:
        update, self.id = bool(self.id), self.id or os.urandom(8).hex()
        display(self.bundle, raw=True, display_id=self.id, update=update)


@dataclass(slots=True)
class _Output:
    """A cell's first figure carries its steps. A cell with no figure gets an unseen output."""

    saved: Saved | None = None
    sent: Saved | None = None  # as the host has it
    figure: Bundle = field(default_factory=lambda: _UNSEEN)
    words: str | None = None  # of that figure, if it is one that follows the page
    display: Display | None = None
    mark: str = ""
    ran_under: str | None = ""  # the mark that stays in the saved file; None if we don't know
    is_open: bool = False  # its cell is running, or has only just ended
    is_lost: bool = False  # the browser may never have got it

    def bundle(self, with_its_mark: bool = False) -> Bundle:
        steps, shown = as_output(self.saved) if self.saved else {}, self.figure
        if with_its_mark and self.ran_under:
            shown = _joined(mark_of(self.ran_under), {} if shown is _UNSEEN else shown)
        if steps.get("too_large"):
            shown = _joined(shown, _TOO_LARGE)
        return shown | ({MIME: steps} if steps else {})

    def update(self, with_its_mark: bool = False) -> None:
        if self.display:
            self.display.bundle = self.bundle(with_its_mark)
            self.display.send()
            self.sent = self.saved


def _joined(first: Bundle, second: Bundle) -> Bundle:
    return {
        kind: first.get(kind, "") + second.get(kind, "") for kind in ("text/plain", "text/html")
    }


class Outputs:
    def __init__(self, page: LivePage[Any]) -> None:
        self.companion: Companion | None = None
        self.figures = Figures()
        self._page = page
        self._cells: dict[str, _Output] = {}
        self._unheard: set[str] = set()  # those changed since the browser last spoke
        self._stale: set[str] = set()
        self._timer: threading.Timer | None = None

    def close(self) -> None:
        timer, self._timer = self._timer, None
        if timer:
            timer.cancel()

    def marks(self, is_listed: bool) -> dict[str, str]:
        built = self._page.built
        marked = ((built.cell(id), out.mark) for id, out in self._cells.items() if out.mark)
        return {r.cell.id: mark for r, mark in marked if r and r.cell.is_listed == is_listed}

    # One cell

    def start(self, id: str, is_lost: bool) -> None:
        """A cell that runs again has lost its outputs."""
        old = self._cells.get(id) or _Output()
        ran_under = "" if old.ran_under == "" else None
        self._cells[id] = _Output(mark=old.mark, ran_under=ran_under, is_open=True, is_lost=is_lost)

    def restore(self, id: str, words: str) -> None:
        self._cells[id] = _Output(words=words or None, ran_under=None)

    def show(self, id: str | None, bundle: Bundle, figure: Figure | None) -> Display:
        output = self._cells.get(id or "")
        if not (output and output.saved) or (output.display and not (figure and output.words)):
            (shown := Display(bundle)).send()
            return shown
        output.figure, output.words = bundle, figure.words if figure else None
        output.display = output.display or Display({})  # a later line redraws the cell's figure
        output.update(with_its_mark=self.companion is None)
        return output.display

    def end(self, id: str, failed: bool) -> None:
        """With no output, a reader would take a cell's text for what it did."""
        if (output := self._cells.get(id)) and (saved := output.saved):
            output.is_open = False
            if not output.display and (saved.steps or saved.cell.told_agent or failed):
                self.show(id, _UNSEEN, None)
            if output.is_lost:
                self._resend(id, output)

    # The page

    def flush(self, may_display: bool) -> list[CellResult]:
        """Tells the host what has changed. Gives the cells with new marks that it can't be told."""
        page, untold = self._page, []
        news: Bundle = {"marks": {}, "lasting": {}}
        for id, lines in page.rewrites:
            if self.companion:
                self.companion.rewrite(id, lines)
        page.rewrites.clear()
        for result, saved in page.changes():
            id, output = result.cell.id, self._cells.setdefault(result.cell.id, _Output())
            output.saved = saved
            self._stale.add(id)
            self._unheard.add(id)
            if page.started and page.run and page.run.id == id:
                continue
            if self.companion and result.cell.is_listed:
                self._tell(self.companion, result, output, news)
                continue
            mark, ran_under = (gap.message if gap else "" for gap in (result.mark, result.behind))
            if mark not in ("", output.mark):
                untold.append(result)
            is_changed = saved != output.sent or ran_under != output.ran_under
            output.mark, output.ran_under = mark, ran_under
            if is_changed and may_display:
                output.update(with_its_mark=True)
        if self.companion and any(news.values()):
            self.companion.send(**news)
        if may_display:
            self._redraw_later()
        return untold

    def _tell(
        self, companion: Companion, result: CellResult, output: _Output, news: Bundle
    ) -> None:
        """A mark for another pick is an output of its own, so it lasts as long as the numbers."""
        cell, saved, is_changed = result.cell, output.saved, output.saved != output.sent
        if is_changed and output.is_open:
            output.update()
        elif is_changed and saved and cell.has_run:
            companion.send(steps={"cell": cell.id, "data": as_output(saved)})
            output.sent = saved
        ran_under = result.behind.message if result.behind else ""
        mark = result.mark.message if result.mark and result.mark is not result.behind else ""
        problem = self._page.built.problems.get(cell.id)
        if problem and problem.code == "edited" and any(picks_in(p.step) for p in cell.steps):
            mark = problem.message  # or its text would show one pick, above the numbers of another
        if mark != output.mark:
            news["marks"][cell.id] = mark
        if ran_under != output.ran_under:
            steps = {MIME: as_output(saved)} if saved and not (cell.steps or cell.raised) else {}
            mark_data = {"data": mark_of(ran_under) | steps, "hasRun": cell.id in self._page.ran}
            news["lasting"][cell.id] = mark_data if ran_under else None
        output.mark, output.ran_under = mark, ran_under

    def hear(self, is_a_new_page: bool) -> None:
        """A browser that is reloaded loses whatever came while it was away."""
        for id, output in self._cells.items() if is_a_new_page else ():
            if output.ran_under:  # any that its file has stay, with the numbers that are there
                output.ran_under = None
                self._page.changed.add(id)
        for id in self._unheard if is_a_new_page else ():
            if (output := self._cells[id]).is_open:
                output.is_lost = True
            else:
                self._resend(id, output)
        self._unheard = {id for id in self._unheard if self._cells[id].is_open}

    def _resend(self, id: str, output: _Output) -> None:
        """An older output stays, as those around it do, unless it lacks a model's answer."""
        is_newer = bool(output.saved and output.saved.journal)
        if self.companion and output.display:
            self.companion.send(output={"cell": id, "data": output.bundle(), "isNewer": is_newer})

    # Figures

    def _redraw_later(self) -> None:
        self.close()
        if self._stale and self._page.started is None:  # or the end of that cell will see to it
            self._timer = threading.Timer(_STILL, self.redraw)
            self._timer.daemon = True
            self._timer.start()

    def redraw(self) -> None:
        page, timer = self._page, self._timer
        with page.lock:
            ids = [
                id for id in page.built.places if id in self._stale or id in self.figures.following
            ]
        for id in ids:
            with page.lock:
                if page.started or self._timer is not timer:
                    return  # and the next change starts it again
                self._stale.discard(id)
                self._redraw(id, self._cells.get(id))

    def _redraw(self, id: str, output: _Output | None) -> None:
        result = self._page.built.cell(id)
        if not (output and output.words is not None and result):
            return
        if (figure := self.figures.of(self._page.built, result)) and figure.words != output.words:
            output.figure, output.words = figure.bundle(), figure.words
            if self.companion and result.cell.is_listed:
                self.companion.send(figure={"cell": id, "data": output.figure})
            else:
                output.update(with_its_mark=True)
