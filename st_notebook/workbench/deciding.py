"""What a decision in the workbench does: to a plain session, or to a notebook's page.

Both keep Undo and Redo. What was undone can be redone until the person does anything else.
"""

from collections.abc import Sequence

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.nodes import Proposal, Thought
from ..engine.steps import Confirm, Pick, Undo
from ..engine.text import checked
from ..page.actions import Action, ConfirmThought, Edit, Edits, PickOptions, Sources, UndoLast
from ..storage.session_log import OnPage, SessionLog
from .frames import Data

_NO_PAGE = "This session is not a notebook's, so no cell can add to it."


class Direct:
    """Each decision is a step, taken at once."""

    def __init__(self, log: SessionLog) -> None:
        self.sources: Sources | None = None  # of the click in hand
        self.cells: Sequence[Edit] = ()  # and what the companion is to do for it
        self._log = log
        self._undone: list[list[ev.Event]] = []  # what stood before each
        self._news = Edits()  # what Undo last said
        self._until = 0  # the last moment at which those two hold

    def pick(self, question: Thought, picks: Sequence[Proposal], reason: str) -> None:
        refs = tuple(pick.ref for pick in picks)
        self._log.take(Pick(refs=refs or (question.ref,), none=not refs, reason=reason), "click")

    def offer(self, question: Thought, text: str, reason: str) -> None:
        event = ev.Offered(
            thought=question.number,
            proposals=(checked(text, "The option").strip(),),
            picks=True,
            reason=checked(reason, "The reason").strip(),
            author=self._log.author,
            via="click",
        )
        self._log.add(event)

    def confirm(self, thought: Thought) -> None:
        self._log.take(Confirm(ref=thought.ref), "click")

    def act(self, action: Action) -> Edits:
        raise ThinkError(_NO_PAGE)

    def undo(self) -> None:
        self._expire()
        before = [event for _, event in self._log.history.standing()]
        self._news = Edits(message=self._log.take(Undo(), "click").notes[0])
        self._undone.append(before)
        self._until = self._now

    def redo(self) -> None:
        if not self._can_redo:
            raise ThinkError("There is nothing to redo.")
        self._redo()
        self._news, self._until = Edits(), self._now

    def _redo(self) -> None:
        log, standing = self._log, self._undone.pop()
        if log.store:  # an agent's, where a person undoes only picks and options
            now = {id(event) for _, event in log.history.standing()}
            for event in (event for event in standing if id(event) not in now):
                log.add(event)
        else:
            log.history.extend(events := log.history.changes_to(standing, log.author))
            log.announce(events)

    def accept(self) -> None:
        """Does what Undo offered."""

    @property
    def _now(self) -> int:
        return len(self._log.history.events)

    @property
    def _can_redo(self) -> bool:
        return self._now <= self._until and bool(self._undone)

    def _expire(self) -> None:
        if self._now > self._until:
            self._undone, self._news = [], Edits()

    def panel(self) -> Data:
        """What Undo has to say is state, since the cell that it writes may move the view."""
        news = self._news if self._now <= self._until else Edits()
        said = {"message": news.message, "offer": news.offer and news.offer[0]}
        return ({"undone": said} if news.message else {}) | {"canRedo": self._can_redo}


class OnAPage(Direct):
    """A decision is not made here. It is written, as a cell or in the journal."""

    def __init__(self, log: SessionLog, page: OnPage) -> None:
        super().__init__(log)
        self._page = page
        self._redos: list[Edits] = []
        self._before: int | None = None

    def act(self, action: Action) -> Edits:
        edits = self._page.act(action, self.sources)
        self.cells = edits.cells
        return edits

    def pick(self, question: Thought, picks: Sequence[Proposal], reason: str) -> None:
        refs = tuple(pick.ref for pick in picks)
        self.act(PickOptions(question=question.number, options=refs, reason=reason))

    def offer(self, question: Thought, text: str, reason: str) -> None:
        self.act(PickOptions(question=question.number, own=text, reason=reason))

    def confirm(self, thought: Thought) -> None:
        self.act(ConfirmThought(thought=thought.number))

    def undo(self) -> None:
        if self._now > self._until:
            self._redos, self._before = [], None
        self._news = news = self.act(UndoLast(before=self._before))
        self._redos += [news.redo] if news.redo else []
        self._before, self._until = news.left_alone or self._before, self._now

    def _redo(self) -> None:
        self._apply(self._redos.pop())

    def accept(self) -> None:
        if self._now <= self._until and self._news.offer:
            self._apply(self._news.offer[1])
        self._news, self._redos = Edits(), []

    def _apply(self, edits: Edits) -> None:
        self._page.apply(edits)
        self.cells = edits.cells

    @property
    def _now(self) -> int:
        return self._page.turn

    @property
    def _can_redo(self) -> bool:
        return self._now <= self._until and bool(self._redos)


def decider_for(log: SessionLog) -> Direct:
    return OnAPage(log, log.on_page) if log.on_page else Direct(log)
