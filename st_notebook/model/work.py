"""Where a run's tasks come from, and where their answers go."""

from collections.abc import Sequence

from ..engine import events as ev
from ..engine.nodes import Thought
from ..ledger import Ledger
from . import moves
from .plans import Planner, Task


class Work:
    """A thought that a model works on. With a `hint`, even an empty one, it only adds options.

    Here each answer is committed as it comes. A notebook's page keeps them instead, as steps.
    """

    def __init__(self, ledger: Ledger, root: Thought, hint: str | None = None) -> None:
        self.ledger, self.hint = ledger, hint
        self._cell, self._number = root.wording.cell, root.number
        self._offered = False

    @property
    def root(self) -> Thought | None:
        tree = self.ledger.log.tree
        return tree.cells.get(self._cell) if self._cell else tree.thoughts.get(self._number)

    def planner(self) -> Planner | None:
        """None once the thought, or its handover, has been taken back."""
        root = self.root
        if root and self.hint is not None:
            planner = Planner(self.ledger.log.tree, root, ev.Plan("propose"))
            planner.awaits = []
            planner.tasks = [] if self._offered else [Task("offer", root.ref)]
            return planner
        return Planner(self.ledger.log.tree, root, root.plan) if root and root.plan else None

    def deliver(self, task: Task, gist: str, answer: moves.Answer) -> None:
        """`gist` is what the task asked when it went out. The tree may have changed since."""
        if planner := self._wanting(task, gist):
            strict = self.ledger.header.strict
            self.ledger.commit(lambda _: moves.events_for(planner, task, answer, strict))
            self._offered = True

    def _wanting(self, task: Task, gist: str) -> Planner | None:
        planner = self.planner()
        wanted = planner and task in planner.tasks and moves.gist_of(planner, task) == gist
        return planner if wanted else None

    def is_woken_by(self, events: Sequence[ev.Event]) -> bool:
        """Whether a person has just picked something that this run goes on from."""
        picks = (e for e in events if e.via in ev.PERSON and isinstance(e, ev.Picked | ev.Offered))
        questions = (self.ledger.log.tree.thoughts.get(ev.subject(pick) or 0) for pick in picks)
        return any(question and self.goes_on_from(question) for question in questions)

    def goes_on_from(self, question: Thought) -> bool:
        root = self.root
        if root is None or self.hint is not None:
            return False
        return question is root.question or question.wording.run == root.number
