"""The kernel's end of the companion. `js/src/companion/kernel.ts` is the other.

The page's order comes with every execution, since a message on a comm waits behind the cells that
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
        self._latest: tuple[str, int] = ("", 0)
        self._rewrites: list[tuple[str, list[tuple[str, str]]]] = []  # each cell, and its lines
        self._before: dict[str, int] = {}  # how many of those there were when each page loaded
        self._comm = create_comm(target_name=TARGET)
        self._comm.on_msg(lambda message: on_message(message["content"]["data"]))

    def close(self) -> None:
        self._comm.close()

    @property
    def who(self) -> str:
        """The page's name for itself, which is new each time that it loads."""
        return self._latest[0]

    def is_ours(self, view: Message) -> bool:
        """False of a second notebook that shares this kernel."""
        return self.path in ("", view["path"]) or not self._ids.isdisjoint(view["order"])

    def is_news(self, view: Message) -> bool:
        who, number = view["who"], view["number"]
        self._before.setdefault(who, len(self._rewrites))
        if who == self._latest[0] and number <= self._latest[1]:
            return False
        self._latest, self.path, self._ids = (who, number), view["path"], set(view["order"])
        self.active, self.is_docked = view.get("active", ""), view.get("docked", False)
        return True

    def send(self, **message: Any) -> None:
        self._comm.send(message)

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
