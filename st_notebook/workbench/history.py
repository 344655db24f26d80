"""Undo and Redo. What was undone can be redone until the person does anything else."""

from functools import partial

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.steps import Undo
from ..ledger import Ledger
from ..page.clicks import Edit, Sources
from ..page.ledger import PageLedger
from ..page.undo import Undone, undo
from .frames import Data


class History:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._undone: list[Undone] = []
        self._news: Undone | None = None
        self._until = 0  # the last moment at which those two hold

    @property
    def _now(self) -> int:
        ledger = self._ledger
        return ledger.page.home.turn if isinstance(ledger, PageLedger) else len(ledger.log.events)

    def _expire(self) -> None:
        if self._now > self._until:
            self._undone, self._news = [], None

    def panel(self) -> Data:
        """What Undo has to say is state, since the cell that it writes may move the view."""
        self._expire()
        news = self._news
        said = (
            {"undone": {"message": news.message, "offer": news.offer and news.offer[0]}}
            if news
            else {}
        )
        return said | {"canRedo": bool(self._undone)}

    def undo(self, sources: Sources | None) -> list[Edit]:
        self._expire()
        ledger = self._ledger
        self._news = news = (
            undo(ledger, sources) if isinstance(ledger, PageLedger) else _undo(ledger)
        )
        self._undone += [news] if news.redo else []
        self._until = self._now + self._new_acts(news.edits)
        return news.edits

    def _new_acts(self, edits: list[Edit]) -> int:
        """A cell that is put back as it was keeps its old turn."""
        ledger = self._ledger
        written = ledger.page.written if isinstance(ledger, PageLedger) else {}
        return sum(edit.runs and not written[edit.cell].turn for edit in edits)

    def redo(self) -> list[Edit]:
        self._expire()
        again = self._undone.pop().redo if self._undone else None
        if again is None:
            raise ThinkError("There is nothing to redo.")
        edits, self._news = again(), None
        self._until = self._now
        return edits

    def accept(self) -> list[Edit]:
        """Does what Undo offered."""
        self._expire()
        news, self._news, self._undone = self._news, None, []
        return news.offer[1] if news and news.offer else []


def _undo(ledger: Ledger) -> Undone:
    """For a session that is on no page."""
    before = [event for _, event in ledger.log.standing()]
    message = ledger.take(Undo(), "click").notes[0]
    return Undone(message, redo=partial(_restore, ledger, before))


def _restore(ledger: Ledger, standing: list[ev.Event]) -> list[Edit]:
    events = ledger.log.changes_to(standing, ledger.author)
    if ledger.store:  # an agent's, where a person undoes only picks and options
        now = {id(event) for _, event in ledger.log.standing()}
        for event in (event for event in standing if id(event) not in now):
            ledger.add(event)
    else:
        ledger.log.extend(events)
        ledger.announce(events)
    return []
