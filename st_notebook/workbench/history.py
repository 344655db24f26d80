"""Undo and Redo. What was undone can be redone until the person does anything else."""

from functools import partial

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.steps import Undo
from ..page.clicks import Edit, Sources
from ..page.ledger import PageSession
from ..page.undo import Undone, undo
from ..storage.session_log import SessionLog
from .frames import Data


class History:
    def __init__(self, log: SessionLog) -> None:
        self._log = log
        self._undone: list[Undone] = []
        self._news: Undone | None = None
        self._until = 0  # the last moment at which those two hold

    @property
    def _now(self) -> int:
        log = self._log
        return log.page.home.turn if isinstance(log, PageSession) else len(log.history.events)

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
        log = self._log
        self._news = news = undo(log, sources) if isinstance(log, PageSession) else _undo(log)
        self._undone += [news] if news.redo else []
        self._until = self._now + self._new_acts(news.edits)
        return news.edits

    def _new_acts(self, edits: list[Edit]) -> int:
        """A cell that is put back as it was keeps its old turn."""
        log = self._log
        written = log.page.written if isinstance(log, PageSession) else {}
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


def _undo(log: SessionLog) -> Undone:
    """For a session that is on no page."""
    before = [event for _, event in log.history.standing()]
    message = log.take(Undo(), "click").notes[0]
    return Undone(message, redo=partial(_restore, log, before))


def _restore(log: SessionLog, standing: list[ev.Event]) -> list[Edit]:
    events = log.history.changes_to(standing, log.author)
    if log.store:  # an agent's, where a person undoes only picks and options
        now = {id(event) for _, event in log.history.standing()}
        for event in (event for event in standing if id(event) not in now):
            log.add(event)
    else:
        log.history.extend(events)
        log.announce(events)
    return []
