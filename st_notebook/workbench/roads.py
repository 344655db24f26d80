"""A what-if's live view. `js/src/roads.ts` is its other half."""

from collections.abc import Callable, Sequence
from typing import Any

from anywidget import AnyWidget
from traitlets import Dict

from ..engine.errors import ThinkError
from ..engine.roads.analysis import Analysis
from ..engine.roads.result import Labels, Result
from ..engine.roads.words import number, outcome, road_words
from ..page.actions import Edit, Sources
from ..render.roads import STYLE, as_html, beside, notes_html
from .assets import static
from .controls import as_sent

Take = Callable[[str, Labels, str, Sources | None], Sequence[Edit]]  # a question, a pick, a reason


class RoadsView(AnyWidget):
    """A road's details are a message, and not state, since a traceback must not be saved."""

    _esm, _css = static("roads.js"), static("roads.css") + STYLE
    _panel: Any = Dict().tag(sync=True)

    def __init__(self, result: Result, tracebacks: Sequence[str], take: Take) -> None:
        super().__init__()
        self._analysis, self._tracebacks, self._take = Analysis(result), tracebacks, take
        self._places = {id(road): at for at, road in enumerate(result.roads)}
        self._ranks = {id(road): at for at, road in enumerate(self._analysis.in_order)}
        self.on_msg(self._on_command)
        self._paint(is_stale=False)

    def _paint(self, is_stale: bool) -> None:
        analysis, result = self._analysis, self._analysis.result
        failed = (at for at, road in enumerate(result.roads) if road.status == "failed")
        self._panel = {
            "session": "",
            "html": as_html(analysis, is_stale),
            "notes": notes_html(analysis),
            "first": 1 if result.kind == "chosen" and result.roads[1:] else None,
            "failed": next(failed, None),
        }

    def _on_command(self, _: object, message: dict[str, Any], buffers: object) -> None:
        reply: dict[str, Any] = {"id": message.get("id")}
        try:
            if message["do"] == "take":
                road, key, reason = (message["with"][name] for name in ("road", "key", "reason"))
                labels = self._analysis.result.roads[road].picks[key]
                sources = dict(message["cells"]) if "cells" in message else None
                reply["edits"] = as_sent(self._take(key, labels, reason, sources))
            else:
                reply["result"] = self._selected(**message["with"])
        except ThinkError as error:
            reply["error"] = str(error)
        self.send(reply)

    def _selected(self, road: int = 0, rank: int | None = None) -> dict[str, Any]:
        """By its place in the result, or along the curve."""
        analysis = self._analysis
        at = road if rank is None else self._places[id(analysis.in_order[rank])]
        found = analysis.result.roads[at]
        value = analysis.value(found)
        brief = ("" if value is None else number(value), outcome(found, analysis.claim))
        return {
            "road": at,
            "rank": self._ranks.get(id(found)),
            "title": road_words(analysis, found),
            "brief": " · ".join(filter(None, brief)) or "Selected",
            "html": beside(analysis, found, self._tracebacks[at]),
            "keys": [] if found.status == "ruled out" else [*found.picks],
            "isOwn": found is analysis.own,
        }

    def __repr__(self) -> str:
        return "<What if>"
