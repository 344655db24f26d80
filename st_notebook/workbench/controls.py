"""What each click in the workbench does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.records import nodes_of
from ..files.exports import rendered
from ..ledger import Ledger
from .frames import Data, option_text, shown_run
from .viewpoint import Viewpoint

_MOST_MATCHES = 200


@dataclass(slots=True)
class Host:
    """What the notebook around a workbench adds to it."""

    panel: Callable[[], Data] = dict
    more: Callable[[Ledger, str], object] | None = None
    resume: Callable[[Ledger], object] | None = None
    switch: Callable[[str], object] | None = None
    painted: Callable[[], object] | None = None


class Controls:
    """Each `do_` method is a command. Its result goes back to the browser."""

    def __init__(self, ledger: Ledger, host: Host) -> None:
        self.ledger, self._host = ledger, host
        self.looking = Viewpoint(ledger.log)

    def run(self, command: str, session: str, arguments: dict[str, Any]) -> Any:
        if command == "switch" and self._host.switch:
            return self._host.switch(arguments["id"])
        if session != self.ledger.header.id:
            raise ThinkError("The view moved to another session just then. Look again.")
        with self.ledger.lock:
            return getattr(self, f"do_{command}")(**arguments)

    # Deciding

    def do_pick(self, options: list[dict[str, str]], reason: str) -> None:
        """A queued click may arrive after its list was edited, so it says what it saw."""
        self.ledger.sync()
        if any(option_text(self.ledger.tree.proposal(o["ref"])) != o["text"] for o in options):
            raise ThinkError("The options changed before your click arrived. Pick again.")
        self.ledger.pick([option["ref"] for option in options], reason, via="click")

    def do_offer(self, ref: str, text: str, reason: str) -> None:
        self.ledger.offer(ref, text, reason)

    def do_undo(self) -> str:
        self.looking.follow()
        return f"Took back {self.ledger.undo('click')}"

    def do_waive(self, ref: str) -> str:
        self.ledger.add(ev.Waived(thought=int(ref), author=self.ledger.author, via="click"))
        return "The agent will choose."

    def do_say(self, text: str) -> None:
        self.ledger.say(text)

    # The model

    def do_stop(self) -> None:
        for run in self.ledger.runs.values():
            run.stop()

    def do_resume(self) -> None:
        if self._host.resume:
            self._host.resume(self.ledger)
        elif run := shown_run(self.ledger):
            run.resume()

    def do_more(self, ref: str) -> None:
        if self._host.more:
            self._host.more(self.ledger, ref)

    # Looking

    def do_select(self, ref: str) -> None:
        self.looking.select(ref)

    def do_open(self, ref: str) -> None:
        self.looking.open(ref)

    def do_fold(self, ref: str) -> None:
        self.looking.fold(ref)

    def do_step(self, step: int) -> None:
        self.looking.go_to_step(step)

    def do_latest(self) -> None:
        self.looking.follow()

    def do_search(self, query: str) -> Data:
        wanted = query.strip().casefold()
        nodes = nodes_of(self.looking.tree) if wanted else []
        refs = [n.ref for n in nodes if wanted == n.ref or wanted in n.text.casefold()]
        refs.sort(key=lambda ref: ref != wanted)
        return {"refs": refs[:_MOST_MATCHES], "count": len(refs)}

    def do_download(self, extension: str) -> bytes:
        return rendered(self.ledger.document, extension)[0]
