"""Keeps a widget up to date with a log, without making whoever writes to it wait."""

import threading
import time
from typing import Any, Protocol

from ..engine.errors import ThinkError
from ..engine.text import summary
from ..files.account import gap_lines
from ..mcp.inbox import Agent
from ..model.run import shown_run
from ..render.map import map_of
from ..render.svg import Sketch
from ..storage.session_log import SessionLog
from .controls import Controls, Host
from .frames import panel_of
from .outcomes import outcomes_of
from .partner import words_of

_PAUSE = 0.04  # seconds for a burst of events to gather into one frame
_GAPS_SHOWN = 2
_MOST_CARDS_UNASKED = 24  # more would not fit any screen


class _Send(Protocol):
    """Takes the parts that have been painted: `tree` and `panel`, or a model's `words`."""

    def __call__(self, **parts: Any) -> None: ...


class Painter:
    def __init__(self, log: SessionLog, host: Host, send: _Send) -> None:
        self._host, self._send = host, send
        self._listening = threading.Lock()
        self._painting = threading.RLock()
        self._flags = threading.Lock()
        self._dirty = self._scheduled = False
        self.controls = Controls(log, host)
        log.subscribers.append(self.request)

    def attach(self, log: SessionLog) -> None:
        with self._painting:
            self.detach()
            self.controls = Controls(log, self._host)
            log.subscribers.append(self.request)
            self.paint()

    def follow(self) -> None:
        """Undoes `detach`."""
        if self.request not in (subscribers := self.controls.log.subscribers):
            subscribers.append(self.request)

    def detach(self) -> None:
        if self.request in (subscribers := self.controls.log.subscribers):
            subscribers.remove(self.request)

    def obey(self, message: dict[str, Any]) -> tuple[dict[str, Any], list[bytes]]:
        """Runs a command from the browser, paints, and returns the reply with any file."""
        reply: dict[str, Any] = {"id": message.get("id")}
        files = []
        try:
            sources = dict(message["cells"]) if "cells" in message else None
            result, reply["edits"] = self.controls.run(
                message["do"], message["session"], message["with"], sources
            )
            if isinstance(result, bytes):
                files.append(result)
            else:
                reply["result"] = result
            self.paint()
        except ThinkError as error:
            reply["error"] = str(error)
        except Exception as error:  # a callback has no cell to show its traceback in
            reply["error"] = f"That failed: {summary(repr(error), 200)}"
        return reply, files

    def request(self, *_: Any) -> None:
        with self._flags:
            self._dirty = True
            if not self._scheduled:
                self._scheduled = True
                threading.Thread(target=self._catch_up, daemon=True).start()

    def _catch_up(self) -> None:
        try:
            time.sleep(_PAUSE)
            if self._dirty:
                started = time.monotonic()
                self.paint()
                # Python runs one thread at a time, so leave the producer most of it.
                time.sleep(min(4 * (time.monotonic() - started), 0.4))
        finally:
            with self._flags:
                self._scheduled = False
            if self._dirty:
                self.request()

    def paint(self) -> None:
        """Never call this with the log's lock held: that is taken second, and briefly."""
        with self._painting:
            log, looking = self.controls.log, self.controls.looking
            with log.lock:
                self._dirty = False
                view = looking.view()
                view.finished |= isinstance(log, Agent) and log.has_gone  # so nothing waits
                if view.doubts and looking.step is None:  # a conclusion is on show
                    view = view.warned(gap_lines(log.gaps_on_show(), _GAPS_SHOWN))
                may_fit = looking.cards is None and len(view.parents) <= _MOST_CARDS_UNASKED
                sketch = Sketch(view) if looking.cards or may_fit else None
                read = log.on_page.built.session(log.on_page.key).readers if log.on_page else ()
                tree = map_of(view, read, outcomes_of(log) if looking.step is None else {})
                panel = panel_of(log, looking) | self.controls.panel() | self._host.panel()
                if view.warning and not panel["ranUnder"]:
                    panel["problems"] = view.warning
            if sketch:
                drawing = sketch.draw()
                tree |= {"svg": drawing.markup(), "anchor": drawing.anchor}
            self._send(tree=tree, panel=panel, words=words_of(log))
            if self._is_writing() and self._listening.acquire(blocking=False):
                threading.Thread(target=self._listen, daemon=True).start()
        if self._host.painted:
            self._host.painted()

    def _is_writing(self) -> bool:
        log = self.controls.log
        run = shown_run(log)
        return run is not None and run.state == "running" and self.request in log.subscribers

    def _listen(self) -> None:
        """Words are sent by themselves, so they never wait for a tree to be laid out."""
        try:
            while self._is_writing():
                if words := words_of(self.controls.log):
                    self._send(words=words)
                time.sleep(_PAUSE)
        finally:
            self._listening.release()
        self.request()  # in case another run began just then
