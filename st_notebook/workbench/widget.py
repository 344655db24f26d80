"""The widget. State travels as traits, which survive a page reload; commands travel as messages."""

import threading
from typing import Any

from anywidget import AnyWidget
from traitlets import Dict, Int, List

from ..engine.errors import ThinkError, quoted
from ..session.api import Session, log_of
from .assets import all_styles, static
from .controls import Host
from .painter import Painter


class Workbench(AnyWidget):
    """A session's live tree, with buttons to pick. It is an ordinary ipywidgets widget."""

    _esm, _css = static("widget.js"), all_styles()
    _tree: Any = Dict().tag(sync=True)
    _panel: Any = Dict().tag(sync=True)
    _words: Any = List().tag(sync=True)
    _turn = Int().tag(sync=True)  # rises when the view moves to another cell

    def __init__(self, session: Session, *, _host: Host | None = None, **traits: Any) -> None:
        if not isinstance(session, Session):
            raise ThinkError(f"A Workbench shows a Session, not {quoted(session)}.")
        super().__init__(**traits)
        self._sending = threading.Lock()
        self._painter = Painter(log_of(session), _host or Host(), self._show)
        self.on_msg(self._on_command)
        if _host is None:  # a host paints once it knows where to look
            self._painter.paint()

    def _show(self, **parts: object) -> None:
        with self._sending, self.hold_sync():
            for name, part in parts.items():
                setattr(self, f"_{name}", part)

    def _on_command(self, _: object, message: dict[str, Any], buffers: object) -> None:
        self.send(*self._painter.obey(message))

    def close(self) -> None:
        """Stops following the session, and removes the view."""
        if painter := getattr(self, "_painter", None):
            painter.detach()
        super().close()

    def __repr__(self) -> str:
        return "<Workbench>"
