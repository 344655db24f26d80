"""The widget. State travels as traits, which survive a page reload; commands travel as messages."""

import threading
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Dict, Int, List

from ..engine.errors import MAX_CRITERIA, ThinkError, quoted
from ..engine.text import summary
from ..render.grid import grid_style
from ..render.look import DARK
from ..render.svg import styles
from ..session import Session, ledger_of
from .controls import Host
from .painter import Painter

_STATIC = Path(__file__).with_name("static")


class Workbench(AnyWidget):
    """A session's live tree, with buttons to pick. It is an ordinary ipywidgets widget."""

    _esm = (_STATIC / "widget.js").read_text("utf-8")
    _css = (_STATIC / "widget.css").read_text("utf-8") + styles(DARK) + grid_style(MAX_CRITERIA + 1)
    _tree: Any = Dict().tag(sync=True)
    _panel: Any = Dict().tag(sync=True)
    _words: Any = List().tag(sync=True)
    _turn = Int().tag(sync=True)  # rises when the view moves to another cell

    def __init__(self, session: Session, *, _host: Host | None = None, **traits: Any) -> None:
        if not isinstance(session, Session):
            raise ThinkError(f"A Workbench shows a Session, not {quoted(session)}.")
        super().__init__(**traits)
        self._sending = threading.Lock()
        self._painter = Painter(ledger_of(session), _host or Host(), self._show)
        self.on_msg(self._on_command)
        if _host is None:  # a host paints once it knows where to look
            self._painter.paint()

    def _show(self, **parts: object) -> None:
        with self._sending, self.hold_sync():
            for name, part in parts.items():
                setattr(self, f"_{name}", part)

    def _on_command(self, _: object, message: dict[str, Any], buffers: object) -> None:
        reply: dict[str, Any] = {"id": message.get("id")}
        files = []
        try:
            sources = dict(message["cells"]) if "cells" in message else None
            result, reply["edits"] = self._painter.controls.run(
                message["do"], message["session"], message["with"], sources
            )
            if isinstance(result, bytes):
                files.append(result)
            else:
                reply["result"] = result
            self._painter.paint()
        except ThinkError as error:
            reply["error"] = str(error)
        except Exception as error:  # a callback has no cell to show its traceback in
            reply["error"] = f"That failed: {summary(repr(error), 200)}"
        self.send(reply, files)

    def close(self) -> None:
        if painter := getattr(self, "_painter", None):
            painter.detach()
        super().close()

    def __repr__(self) -> str:
        return "<Workbench>"
