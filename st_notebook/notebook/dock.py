"""The workbench in the companion's side panel.

It shows the session of the active cell or, where that has nothing to show, a watched agent's.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..page.drafts import cell_of, place_of
from ..session.api import session_of
from ..storage.session_log import SessionLog
from ..workbench.controls import Host
from .editor import Editor
from .figures import WIDGET

if TYPE_CHECKING:
    from ..workbench.widget import Workbench


def view_of_widget(bench: "Workbench") -> dict[str, object]:
    view = {"version_major": 2, "version_minor": 0, "model_id": bench.model_id}
    return {"text/plain": "", WIDGET: view}


class Dock:
    def __init__(self, editor: Editor, host: Host) -> None:
        self._editor, self._host = editor, host
        self._bench: Workbench | None = None
        self._sent_to = ""  # the page, by the name that it took when it loaded
        self._active = ""
        self._sent: Workbench | None = None
        # A watched agent's workbench, and the cell that it is under.
        self.agents: Callable[[], tuple[Workbench | None, str]] = lambda: (None, "")

    @property
    def is_open(self) -> bool:
        return bool(self._editor.companion and self._editor.companion.is_docked)

    def close(self) -> None:
        self._active = ""
        if self._bench:
            self._bench._painter.detach()

    def follow_the_active_cell(self) -> None:
        companion, page = self._editor.companion, self._editor.page
        if not companion or (companion.active, companion.who) == (self._active, self._sent_to):
            return
        self._active = companion.active
        with page.lock:
            key, focus = place_of(page.built, page.order.listed, companion.active)
            log = page.session(key or page.latest)
            if self._bench and self._bench._painter.controls.log is log:
                looking = self._bench._painter.controls.looking
                if looking.node and cell_of(looking.node) == companion.active:
                    focus = looking.node.thought.number  # which is what led to this cell
                else:
                    looking.selected = ""
        self.show(log, focus)

    def show(self, log: SessionLog, focus: int | None) -> None:
        from ..workbench.widget import Workbench

        if self._bench is None or self._bench.comm is None:
            self._bench, self._sent_to = Workbench(session_of(log), _host=self._host), ""
        painter, companion = self._bench._painter, self._editor.companion
        if painter.controls.log is not log:
            painter.attach(log)
        with log.lock:
            painter.controls.looking.follow(focus)
            painter.follow()
        if self._editor.is_queued and self._editor.page.started:
            painter.request()  # under Run All, many cells share one frame
        else:
            painter.paint()
        if companion:
            agents, cell = self.agents()
            is_their_turn = not log.tree.thoughts or cell == companion.active
            shown = agents if agents and is_their_turn else self._bench
            if (self._sent_to, self._sent) != (companion.who, shown):
                self._sent_to, self._sent = companion.who, shown
                companion.send(dock=view_of_widget(shown))

    def look_again(self) -> None:
        self._active = ""
        if self.is_open:
            self.follow_the_active_cell()
