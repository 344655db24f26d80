"""What cells show.

A cell keeps a picture, with text for terminals. The live workbench is a second output, which the
next cell blanks: one bundle that held both would reopen as "model not found".
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from ..engine.text import printable
from ..ledger import Ledger
from ..render.details import plain
from ..render.look import DARK
from ..render.outline import to_text
from ..render.picture import picture
from ..render.tables import Table
from ..render.view import view_of
from ..session import session_of
from ..workbench.controls import Host
from ..workbench.painter import Painter

if TYPE_CHECKING:
    from ..workbench.widget import Workbench

_WIDGET = "application/vnd.jupyter.widget-view+json"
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


def in_notebook() -> bool:
    return getattr(get_ipython(), "kernel", None) is not None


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

    def __init__(self, ledger: Ledger, host: Host) -> None:
        self._ledger = ledger
        self._host = replace(host, painted=self._refresh_picture)
        self._bench: Workbench | None = None
        self._live = ""  # display ids
        self._picture = ""
        self._pictured: tuple[str, int] = ("", 0)

    @property
    def painter(self) -> Painter | None:
        return self._bench._painter if self._bench else None

    def attach(self, ledger: Ledger) -> None:
        self._ledger = ledger
        if self.painter:
            self.painter.attach(ledger)

    def show(self, focus: int | None = None, notes: Sequence[str] = ()) -> None:
        self._picture, self._pictured = "", self._state()
        bundle = _snapshot(self._ledger, focus, notes)
        if not in_notebook():
            print(bundle["text/plain"])
            return
        picture_id = _new_id()
        display(bundle, raw=True, display_id=picture_id)
        self.go_live(focus)
        self._picture = picture_id

    def go_live(self, focus: int | None = None) -> None:
        if not in_notebook():
            return
        from ..workbench.widget import Workbench  # a terminal never needs the widget libraries

        self._picture = ""
        if self._live:
            display(_BLANK, raw=True, display_id=self._live, update=True)
        if self._bench is None or self._bench.comm is None:
            self._bench = Workbench(session_of(self._ledger), _host=self._host)
        bench, self._live = self._bench, _new_id()
        with self._ledger.lock:
            bench._painter.controls.looking.follow(focus)
        bench._turn += 1
        bench._painter.paint()
        view: dict[str, Any] = {"version_major": 2, "version_minor": 0, "model_id": bench.model_id}
        display(_BLANK | {_WIDGET: view}, raw=True, display_id=self._live)

    def _state(self) -> tuple[str, int]:
        return self._ledger.header.id, len(self._ledger.log.events)

    def _refresh_picture(self) -> None:
        """What happens in the live view belongs to its cell, so the saved picture follows."""
        ledger, state = self._ledger, self._state()
        if self._picture and state != self._pictured and state[1]:
            self._pictured = state
            if ledger.header.kind == "agent" or ledger.log.events[-1].via in ("click", "model"):
                bundle = _snapshot(ledger, None, ())
                display(bundle, raw=True, display_id=self._picture, update=True)


def _new_id() -> str:
    return os.urandom(8).hex()
