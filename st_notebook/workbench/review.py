"""A review's live view. `js/src/review.ts` is its other half."""

from collections.abc import Sequence
from typing import Any, Protocol

from anywidget import AnyWidget
from traitlets import Dict

from ..engine.errors import ThinkError
from ..page.actions import Edit
from ..render.review import STYLE
from .assets import static
from .controls import as_sent


class Acts(Protocol):
    """Each is given a finding's name."""

    def start_trying(self, name: str) -> None: ...
    def stop(self, name: str) -> None: ...
    def accept(self, name: str, can_write: bool) -> Sequence[Edit] | list[str]: ...
    def take_back(self, name: str) -> Sequence[Edit]: ...


class ReviewView(AnyWidget):
    _esm, _css = static("review.js"), static("review.css") + STYLE
    _panel: Any = Dict().tag(sync=True)

    def __init__(self, acts: Acts) -> None:
        super().__init__()
        self._acts = acts
        self.on_msg(self._on_command)

    def paint(self, head: str, cards: Sequence[tuple[str, str, list[str]]]) -> None:
        """Each card has a name, its HTML, and the commands that it offers."""
        self._panel = {"session": "", "head": head, "cards": cards}

    def _on_command(self, _: object, message: dict[str, Any], buffers: object) -> None:
        reply: dict[str, Any] = {"id": message.get("id")}
        acts, name = self._acts, message["with"]["name"]
        try:
            if message["do"] == "accept":
                made = acts.accept(name, can_write=bool(message.get("cells")))
                reply["edits"] = as_sent(each for each in made if isinstance(each, Edit))
                reply["result"] = [each for each in made if isinstance(each, str)]
            elif message["do"] == "back":
                reply["edits"] = as_sent(acts.take_back(name))
            else:
                (acts.start_trying if message["do"] == "try" else acts.stop)(name)
        except ThinkError as error:
            reply["error"] = str(error)
        self.send(reply)

    def __repr__(self) -> str:
        return "<Review>"
