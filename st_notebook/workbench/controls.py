"""What each click in the workbench does."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.refs import find_question
from ..engine.runs.plans import Act, Errand
from ..engine.steps import Confirm, Pick
from ..engine.text import checked
from ..files.exports import rendered
from ..mcp.inbox import Agent
from ..model.run import runs_of, shown_run
from ..page import clicks
from ..page.clicks import Edit, Sources
from ..page.ledger import PageSession
from ..page.steps import More, target_of
from ..page.writing import new_cell
from ..storage.session_log import SessionLog
from .frames import Data, option_text, view_key
from .history import History
from .search import matches
from .viewpoint import Viewpoint

_MOST_MATCHES = 200


@dataclass(slots=True)
class Host:
    """What the notebook around a workbench adds to it."""

    panel: Callable[[], Data] = dict
    send: Callable[[SessionLog, Errand], object] | None = None
    resume: Callable[[SessionLog], object] | None = None
    switch: Callable[..., object] | None = None
    clicked: Callable[[], object] | None = None  # a person has used the session on show
    painted: Callable[[], object] | None = None


class Controls:
    """Each `do_` method is a command. Its result goes back to the browser.

    On a notebook's page a decision is not made here. It is written, as a cell or in the journal.
    """

    def __init__(self, log: SessionLog, host: Host) -> None:
        self.log, self._host = log, host
        self.looking = Viewpoint(log.history)
        self._sources: Sources | None = None
        self._edits: list[Edit] = []
        self._history = History(log)

    def run(
        self, command: str, session: str, arguments: Data, sources: Sources | None = None
    ) -> tuple[Any, list[Data]]:
        """The result, and edits for the companion, which gave us the page's `sources`."""
        log = self.log
        if command == "switch" and self._host.switch:
            return self._host.switch(**arguments), []
        if session != view_key(log):
            raise ThinkError("The view moved to another session just then. Look again.")
        if self._host.clicked:
            self._host.clicked()
        with log.lock:
            self._sources, self._edits = None, []
            if isinstance(log, PageSession):
                if sources and log.page.order and not log.page.order.keys().isdisjoint(sources):
                    self._sources = sources
                log.make_whole()
            result = getattr(self, f"do_{command}")(**arguments)
            if isinstance(log, PageSession):
                log.page.removing.update(e.cell for e in self._edits if e.source is None)
                log.page.on_change()
            return result, [asdict(edit) for edit in self._edits]

    def panel(self) -> Data:
        return self._history.panel()

    # Deciding

    def do_pick(self, options: list[dict[str, str]], reason: str) -> str | None:
        """A queued click may arrive after its list was edited, so it says what it saw."""
        log = self.log
        log.sync()
        picks = [log.tree.proposal(option["ref"]) for option in options]
        if [option_text(pick) for pick in picks] != [option["text"] for option in options]:
            raise ThinkError("The options changed before your click arrived. Pick again.")
        if isinstance(log, PageSession) and picks:
            self._edits = clicks.pick(log, picks[0].thought, picks, reason, self._sources)
        else:
            log.take(Pick(refs=tuple(pick.ref for pick in picks), reason=reason), "click")
        return log.picked(picks[0].thought) if isinstance(log, Agent) else None

    def do_offer(self, ref: str, text: str, reason: str) -> None:
        """Adds the person's own option, and picks it."""
        log = self.log
        question = find_question(log.tree, ref)
        if isinstance(log, PageSession):
            self._edits = clicks.pick(log, question, (), reason, self._sources, own=text)
            return
        log.add(
            ev.Offered(
                thought=question.number,
                proposals=(checked(text, "The option").strip(),),
                picks=True,
                reason=checked(reason, "The reason").strip(),
                author=log.author,
                via="click",
            )
        )

    def do_confirm(self, ref: str) -> None:
        log = self.log
        if isinstance(log, PageSession):
            self._edits = clicks.confirm(log, log.tree.node(ref).thought, self._sources)
        else:
            log.take(Confirm(ref=ref), "click")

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
        log = self.log
        if not isinstance(log, PageSession):
            raise ThinkError("This session is not a notebook's, so no cell can add to it.")
        node = log.tree.node(ref) if ref else None
        line, after = new_cell(log, node, way, anywhere=self._sources is not None)
        self.looking.selected = ""
        return {"line": line, "after": after}

    def do_waive(self, ref: str) -> str:
        self.log.add(ev.Waived(thought=int(ref), author=self.log.author, via="click"))
        return "The agent will choose."

    def do_say(self, text: str) -> None:
        self.log.say(text)

    # The model

    def do_stop(self) -> None:
        for run in runs_of(self.log):
            run.stop()

    def do_resume(self) -> None:
        if self._host.resume:
            self._host.resume(self.log)
        elif run := shown_run(self.log):
            run.resume()

    def do_errand(self, act: Act, ref: str, hint: str) -> None:
        log = self.log
        if self._host.send and isinstance(log, PageSession):
            node = target_of(log.tree, More(ref=ref, act=act))
            errand = Errand(act, node.ref, checked(hint, "The hint").strip())
            if errand not in log.builder.errands:
                self._edits = clicks.errand(log, node, act, errand.hint, self._sources)
            if not self._edits and errand in log.builder.errands:
                self._host.send(log, errand)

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
        return rendered(self.log.document, extension)
