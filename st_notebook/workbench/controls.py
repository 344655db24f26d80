"""What each click in the workbench does."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.refs import find_question
from ..engine.steps import Confirm, Pick
from ..engine.text import checked
from ..files.exports import rendered
from ..ledger import Ledger
from ..mcp.inbox import Agent
from ..model.plans import Act, Errand
from ..model.run import runs_of, shown_run
from ..page import clicks
from ..page.clicks import Edit, Sources
from ..page.ledger import PageLedger
from ..page.steps import More, target_of
from ..page.writing import new_cell
from .frames import Data, option_text, view_key
from .history import History
from .search import matches
from .viewpoint import Viewpoint

_MOST_MATCHES = 200


@dataclass(slots=True)
class Host:
    """What the notebook around a workbench adds to it."""

    panel: Callable[[], Data] = dict
    send: Callable[[Ledger, Errand], object] | None = None
    resume: Callable[[Ledger], object] | None = None
    switch: Callable[..., object] | None = None
    clicked: Callable[[], object] | None = None  # a person has used the session on show
    painted: Callable[[], object] | None = None


class Controls:
    """Each `do_` method is a command. Its result goes back to the browser.

    On a notebook's page a decision is not made here. It is written, as a cell or in the journal.
    """

    def __init__(self, ledger: Ledger, host: Host) -> None:
        self.ledger, self._host = ledger, host
        self.looking = Viewpoint(ledger.log)
        self._sources: Sources | None = None
        self._edits: list[Edit] = []
        self._history = History(ledger)

    def run(
        self, command: str, session: str, arguments: Data, sources: Sources | None = None
    ) -> tuple[Any, list[Data]]:
        """The result, and edits for the companion, which gave us the page's `sources`."""
        ledger = self.ledger
        if command == "switch" and self._host.switch:
            return self._host.switch(**arguments), []
        if session != view_key(ledger):
            raise ThinkError("The view moved to another session just then. Look again.")
        if self._host.clicked:
            self._host.clicked()
        with ledger.lock:
            self._sources, self._edits = None, []
            if isinstance(ledger, PageLedger):
                if (
                    sources
                    and ledger.page.order
                    and not ledger.page.order.keys().isdisjoint(sources)
                ):
                    self._sources = sources
                ledger.make_whole()
            result = getattr(self, f"do_{command}")(**arguments)
            if isinstance(ledger, PageLedger):
                ledger.page.removing.update(e.cell for e in self._edits if e.source is None)
                ledger.page.on_change()
            return result, [asdict(edit) for edit in self._edits]

    def panel(self) -> Data:
        return self._history.panel()

    # Deciding

    def do_pick(self, options: list[dict[str, str]], reason: str) -> str | None:
        """A queued click may arrive after its list was edited, so it says what it saw."""
        ledger = self.ledger
        ledger.sync()
        picks = [ledger.tree.proposal(option["ref"]) for option in options]
        if [option_text(pick) for pick in picks] != [option["text"] for option in options]:
            raise ThinkError("The options changed before your click arrived. Pick again.")
        if isinstance(ledger, PageLedger) and picks:
            self._edits = clicks.pick(ledger, picks[0].thought, picks, reason, self._sources)
        else:
            ledger.take(Pick(refs=tuple(pick.ref for pick in picks), reason=reason), "click")
        return ledger.picked(picks[0].thought) if isinstance(ledger, Agent) else None

    def do_offer(self, ref: str, text: str, reason: str) -> None:
        """Adds the person's own option, and picks it."""
        ledger = self.ledger
        question = find_question(ledger.tree, ref)
        if isinstance(ledger, PageLedger):
            self._edits = clicks.pick(ledger, question, (), reason, self._sources, own=text)
            return
        ledger.add(
            ev.Offered(
                thought=question.number,
                proposals=(checked(text, "The option").strip(),),
                picks=True,
                reason=checked(reason, "The reason").strip(),
                author=ledger.author,
                via="click",
            )
        )

    def do_confirm(self, ref: str) -> None:
        ledger = self.ledger
        if isinstance(ledger, PageLedger):
            self._edits = clicks.confirm(ledger, ledger.tree.node(ref).thought, self._sources)
        else:
            ledger.take(Confirm(ref=ref), "click")

    def do_undo(self) -> None:
        self._go_to_the_present()
        self._edits = self._history.undo(self._sources)

    def do_redo(self) -> None:
        self._go_to_the_present()
        self._edits = self._history.redo()

    def _go_to_the_present(self) -> None:
        if self.looking.step is not None:
            raise ThinkError("You are looking at an earlier step. Go back to the latest first.")
        self.looking.follow()

    def do_accept(self) -> None:
        self._edits = self._history.accept()

    def do_write(self, ref: str, way: str) -> Data:
        """The start of a cell, for the person to finish."""
        ledger = self.ledger
        if not isinstance(ledger, PageLedger):
            raise ThinkError("This session is not a notebook's, so no cell can add to it.")
        node = ledger.tree.node(ref) if ref else None
        line, after = new_cell(ledger, node, way, anywhere=self._sources is not None)
        self.looking.selected = ""
        return {"line": line, "after": after}

    def do_waive(self, ref: str) -> str:
        self.ledger.add(ev.Waived(thought=int(ref), author=self.ledger.author, via="click"))
        return "The agent will choose."

    def do_say(self, text: str) -> None:
        self.ledger.say(text)

    # The model

    def do_stop(self) -> None:
        for run in runs_of(self.ledger):
            run.stop()

    def do_resume(self) -> None:
        if self._host.resume:
            self._host.resume(self.ledger)
        elif run := shown_run(self.ledger):
            run.resume()

    def do_errand(self, act: Act, ref: str, hint: str) -> None:
        ledger = self.ledger
        if self._host.send and isinstance(ledger, PageLedger):
            node = target_of(ledger.tree, More(ref=ref, act=act))
            errand = Errand(act, node.ref, checked(hint, "The hint").strip())
            if errand not in ledger.builder.errands:
                self._edits = clicks.errand(ledger, node, act, errand.hint, self._sources)
            if not self._edits and errand in ledger.builder.errands:
                self._host.send(ledger, errand)

    # Looking

    def do_select(self, ref: str) -> None:
        self.looking.select(ref)

    def do_open(self, ref: str) -> None:
        self.looking.open(ref)

    def do_fold(self, ref: str) -> None:
        self.looking.fold(ref)

    def do_step(self, step: int) -> None:
        self.looking.go_to_step(step)

    def do_cards(self, wanted: bool | None) -> None:
        self.looking.cards = wanted

    def do_latest(self) -> None:
        self.looking.follow()

    def do_search(self, query: str) -> Data:
        refs = matches(self.looking.tree, query)
        return {"refs": refs[:_MOST_MATCHES], "count": len(refs)}

    def do_download(self, extension: str) -> bytes:
        return rendered(self.ledger.document, extension)
