"""Where a run's tasks come from, and where their answers go."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.identity import digest, folded
from ..engine.nodes import Node, Proposal, Thought, with_ancestors
from ..engine.planning import Outcome
from ..engine.runs import moves
from ..engine.runs.plans import KINDS, Errand, Planner, Task
from ..engine.steps import Try, Write
from ..page.answers import GIVING_UP, STOPPED
from ..page.built import Request
from ..page.records import Answered, Basis
from ..page.references import listed_in, option_in
from ..storage.session_log import OnPage, SessionLog
from .settings import Model, backends_of, plan_for
from .situation import described


class Work:
    """A thought that a model works on by its plan or, with an `errand`, one request about a node.

    Here each answer is committed as it comes.
    """

    def __init__(self, log: SessionLog, node: Node, errand: Errand | None = None) -> None:
        self.log, self.errand = log, errand
        self._cell, self._number = node.thought.wording.cell, node.thought.number
        self._option = node.text if isinstance(node, Proposal) else None
        self._listed, self._is_delivered = listed_in(node.thought), False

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
        return option_in(root, self._option, self._listed)

    def planner(self) -> Planner | None:
        """None once the thought, or its handover, has been taken back."""
        node, tree = self.node, self.log.history.tree
        if node and self.errand:
            planner = Planner(tree, node.thought, ev.Plan("propose"))
            task = Task(KINDS[self.errand.act], node.ref)
            planner.awaits, planner.tasks = [], [task] if self._is_due() else []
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

    def deliver_a_result(self, task: Task, step: Try) -> None:
        self.log.take(replace(step, ref=task.at))

    def check(self) -> None:
        """Raises if no request may go out."""

    def note_stop(self) -> None:
        """A person has stopped it."""

    def is_woken_by(self, events: Sequence[ev.Event]) -> bool:
        """Whether a person has just picked or tried something that this run goes on from."""
        picks = (e for e in events if e.via in ev.PERSON and isinstance(e, ev.Picked | ev.Offered))
        tried = (e for e in events if isinstance(e, ev.Edited) and e.test)
        numbers = (ev.subject(event) or 0 for event in (*picks, *tried))
        questions = map(self.log.history.tree.thoughts.get, numbers)
        return any(question and self.goes_on_from(question) for question in questions)

    def goes_on_from(self, question: Thought) -> bool:
        root = self.root
        if root is None or self.errand:
            return False
        return question is root.question or question.wording.run == root.number


class PageWork(Work):
    """On a notebook's page an answer goes into the journal, and `build` lays it out."""

    def __init__(self, log: SessionLog, page: OnPage, node: Node, errand: Errand | None) -> None:
        super().__init__(log, node, errand)
        self._page = page

    def _request(self) -> Request | None:
        node, errand, wanted = self.node, self.errand, self._page.built.session(self._page.key)
        return wanted.requests.get(errand._replace(ref=node.ref)) if node and errand else None

    def _is_due(self) -> bool:
        return self._request() is not None

    def deliver(self, task: Task, gist: str, answer: moves.Answer) -> None:
        page = self._page
        self.log.sync()
        session, root = page.built.session(page.key), self.root
        if request := self._request():
            key, basis = request.key, request.basis
        elif root and not self.errand:
            key = session.key_for(GIVING_UP + gist if answer.mode == "blocked" else gist)
            basis = session.bases.get(root.number, Basis())
        else:
            return
        page.remember(Answered(key=key, answer=answer, basis=basis))
        if fault := page.built.session(page.key).faults.get(key):
            raise ThinkError(fault)

    def deliver_a_result(self, task: Task, step: Try) -> None:
        """It goes where Run All would put it: in the cell that led to the test."""
        number, session = int(task.at), self._page.built.session(self._page.key)
        plan = self.root.plan if self.root else None
        for result, events in session.with_events():
            if plan and any(isinstance(e, ev.Wrote) and e.number == number for e in events):
                self._page.add_to(result.cell, replace(step, topic=plan.topic))
                return

    def check(self) -> None:
        above = with_ancestors(self.root) if self.root else ()
        if any(t.plan and t.plan.variables and "other-pick" in t.caveats for t in above):
            raise ThinkError("Its --with data is of another pick. Restart the kernel, and run all.")

    def note_stop(self) -> None:
        if request := self._request():
            stopped = moves.Answer(author="", mode=STOPPED)
            self._page.remember(Answered(key=request.key, answer=stopped))

    def is_woken_by(self, events: Sequence[ev.Event]) -> bool:
        """A rebuilt tree repeats old picks, so the page says itself when there is a new one."""
        return False


def work_on(log: SessionLog, node: Node, errand: Errand | None = None) -> Work:
    return PageWork(log, log.on_page, node, errand) if log.on_page else Work(log, node, errand)


def basis_of(model: Model | None, variables: Mapping[str, object] | None) -> Basis:
    data = None if variables is None else digest(*described(variables)) if variables else ""
    if model is None:
        return Basis(data=data)
    return Basis(model.name, digest(backends_of(model)[0].instructions), data)


def hand_over(
    log: SessionLog, step: Write, model: Model | None, variables: Mapping[str, object] | None
) -> Outcome:
    """Takes a step that has a plan. With no model, that must be one that a page remembers."""
    if step.plan and model:
        topic = digest(folded(step.text), *map(folded, step.proposals))
        step = replace(step, plan=replace(plan_for(model, step.plan), topic=topic))
    return log.on_page.ask(step, basis_of(model, variables)) if log.on_page else log.take(step)
