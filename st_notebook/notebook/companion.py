"""The kernel's end of the companion. `js/src/companion/kernel.ts` is the other.

The page's order comes with executions, since a message on a comm waits behind the cells that
Run All has queued, and by the comm in between. Where comms have a thread of their own, one can also
overtake those cells. So each view of the page is numbered, and an older one is ignored.
"""

from collections.abc import Callable
from typing import Any

from ..page import typed

TARGET = "st_notebook"
Message = dict[str, Any]


class Companion:
    def __init__(self, on_message: Callable[[Message], None]) -> None:
        from comm import create_comm

        self.path = ""
        self.active = ""  # the cell that the person is in, or the code cell above it
        self.is_docked = False
        self._ids: set[str] = set()
        self.who = ""  # the page that spoke last, by the name that it took when it loaded
        self._writer = ""  # the one that is to change the document
        self._numbers: dict[str, int] = {}  # of each page's latest view
        self._rewrites: list[tuple[str, list[tuple[str, str]]]] = []  # each cell, and its lines
        self._before: dict[str, int] = {}  # how many of those there were when each page loaded
        self._comm = create_comm(target_name=TARGET)
        self._comm.on_msg(lambda message: on_message(message["content"]["data"]))

    def close(self) -> None:
        self._comm.close()

    def is_ours(self, view: Message) -> bool:
        """False of a second notebook that shares this kernel."""
        return self.path in ("", view["path"]) or not self._ids.isdisjoint(view.get("order", ()))

    def is_news(self, view: Message) -> bool:
        who, number = view["who"], view["number"]
        self._before.setdefault(who, len(self._rewrites))
        if number <= self._numbers.get(who, 0):
            return False
        self.who, self._numbers[who], self.path = who, number, view["path"]
        if not (self._writer and view.get("shared") and view.get("hello")):
            self._writer = who  # a browser that has only joined may not have the latest outputs
        self._ids = set(view.get("order", self._ids))
        self.active, self.is_docked = view.get("active", ""), view.get("docked", False)
        return True

    def send(self, **message: Any) -> None:
        """Browsers may share one document, so only the one that it is `to` changes that."""
        self._comm.send(message | {"to": self._writer})

    def rewrite(self, cell: str, lines: list[tuple[str, str]]) -> None:
        self._rewrites.append((cell, lines))
        self.send(rewrite={"cell": cell, "lines": lines, "number": len(self._rewrites)})

    def as_rewritten(self, cell: str, source: str, view: Message) -> str:
        """A queued cell was sent as it read then, and we may have rewritten it since."""
        known = self._before.get(view["who"], 0)
        for rewritten, lines in self._rewrites[max(view["rewritten"], known) :]:
            if rewritten == cell:
                source = typed.with_lines(source, lines)
        return source
