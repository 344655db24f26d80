"""Where a run's tasks come from, and where their answers go."""

from collections.abc import Sequence

from ..engine import events as ev
from ..engine.likeness import counterparts
from ..engine.nodes import Node, Proposal, Thought
from ..engine.runs import moves
from ..engine.runs.plans import KINDS, Errand, Planner, Task
from ..storage.session_log import SessionLog


class Work:
    """A thought that a model works on by its plan or, with an `errand`, one request about a node.

    Here each answer is committed as it comes. A notebook's page keeps them instead, as steps.
    """

    def __init__(self, log: SessionLog, node: Node, errand: Errand | None = None) -> None:
        self.log, self.errand = log, errand
        self._cell, self._number = node.thought.wording.cell, node.thought.number
        self._option = node.text if isinstance(node, Proposal) else None
        self._is_delivered = False

    @property
    def root(self) -> Thought | None:
        tree = self.log.history.tree
        return tree.cells.get(self._cell) if self._cell else tree.thoughts.get(self._number)

    @property
    def node(self) -> Node | None:
        """As it now stands: its number or letter may have changed while the model wrote."""
        root = self.root
        if root is None or self._option is None:
            return root
        found = counterparts([self._option], [proposal.text for proposal in root.proposals])
        return next((root.proposals[at] for at in found), None)

    def planner(self) -> Planner | None:
        """None once the thought, or its handover, has been taken back."""
        node, tree = self.node, self.log.history.tree
        if node and self.errand:
            planner = Planner(tree, node.thought, ev.Plan("propose"))
            task = Task(KINDS[self.errand.act], node.ref)
            planner.awaits, planner.tasks = [], [task] * self._is_due()
            return planner
        plan = node and node.thought.plan
        return Planner(tree, node.thought, plan) if node and plan else None

    def _is_due(self) -> bool:
        return not self._is_delivered

    def deliver(self, task: Task, gist: str, answer: moves.Answer) -> None:
        """`gist` is what the task asked when it went out. The tree may have changed since."""
        planner, errand, strict = self.planner(), self.errand, self.log.header.strict
        if errand and (node := self.node):
            self.log.commit(lambda tree: [moves.errand_event(tree, node, errand.act, answer)])
            self._is_delivered = True
        elif planner and task in planner.tasks and moves.gist_of(planner, task) == gist:
            self.log.commit(lambda _: moves.events_for(planner, task, answer, strict))

    def is_woken_by(self, events: Sequence[ev.Event]) -> bool:
        """Whether a person has just picked something that this run goes on from."""
        picks = (e for e in events if e.via in ev.PERSON and isinstance(e, ev.Picked | ev.Offered))
        questions = (self.log.history.tree.thoughts.get(ev.subject(pick) or 0) for pick in picks)
        return any(question and self.goes_on_from(question) for question in questions)

    def goes_on_from(self, question: Thought) -> bool:
        root = self.root
        if root is None or self.errand:
            return False
        return question is root.question or question.wording.run == root.number
