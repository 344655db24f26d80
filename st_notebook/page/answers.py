"""Lays a model's remembered answers into a session, each where it was asked for.

An answer is kept under a digest of what was asked: its cell's *topic*, the question, and the picks
that led to it. So if any of those changes there is no answer, and a request is wanted. If only its
`Basis` has changed, the answer stands, and is flagged.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.grammar.cells import TESTING
from ..engine.identity import digest, folded
from ..engine.nodes import Node, Proposal, Thought, path_up, with_ancestors, with_descendants
from ..engine.runs import moves
from ..engine.runs.plans import Errand, Planner
from ..engine.steps import Write
from ..engine.text import summary
from .built import BuiltSession, Request
from .records import Answered, Basis
from .steps import More

GIVING_UP = "spent "  # before what was asked: the budget ran out just when that was next
STOPPED = "stopped"  # the mode of an answer that a person did not wait for


def led_by(node: Node) -> tuple[str, ...]:
    """Digests of the options above a node, and of the topics that a model works on there."""
    found = []
    for above in path_up(node.thought):
        if isinstance(above, Proposal):
            found.append(digest(folded(above.label)))
        elif above.plan and not above.test:
            found.append(digest(above.plan.topic))
    return tuple(found)


def question_asked(step: Write) -> str:
    return digest("question", folded(step.text))


def request_of(node: Node, act: str, hint: str, plan: ev.Plan | None = None) -> str:
    given = plan.variables if plan else ()
    return digest(act, folded(node.thought.text), folded(node.text), hint, *led_by(node), *given)


def plan_of_an_errand(node: Node | None, own: ev.Plan | None) -> ev.Plan:
    """It is given the data of every handover above it, as well as its own."""
    above = sorted(with_ancestors(node.thought), key=lambda t: t.number) if node else []
    plans = [plan for plan in (*(thought.plan for thought in above), own) if plan]
    variables = dict.fromkeys(name for plan in plans for name in plan.variables)
    return replace(own or ev.Plan("test"), variables=tuple(variables))


def change_in(was: Answered, now: Basis) -> str:
    """Why an answer is stale, if it is."""
    who, basis = summary(was.answer.author, 40), was.basis
    if now.model is not None and now.model not in (basis.model, was.answer.author):
        return f"{who} answered this, and the model is now {summary(now.model, 40)}."
    if (
        None not in (basis.instructions, now.instructions)
        and basis.instructions != now.instructions
    ):
        return f"The instructions have changed since {who} answered."
    if None not in (basis.data, now.data) and basis.data != now.data:
        return f"The data has changed since {who} answered."
    return ""


class AnswerLayer:
    def __init__(
        self,
        built: BuiltSession,
        answer: Callable[[str], Answered | None],
        commit: Callable[[Sequence[ev.Event]], None],
        used: list[str],
    ) -> None:
        self._built, self._answer, self._commit, self._used = built, answer, commit, used
        self._missed: dict[str, tuple[int, int, int]] = {}  # when each answer was first wanted
        self._waiting: set[int] = set()  # the runs that have missed one
        self._stirred: set[int] = set()  # the runs that may have something new to ask
        self._newest_run: int | None = None
        self._origins: dict[int, Errand] = {}  # of the thoughts that are in no run

    def flag(self, number: int, caveat: ev.Caveat, message: str) -> None:
        if self._built.tree.thoughts[number].caveats.get(caveat, "") != message:
            self._commit([ev.Flagged(thought=number, caveat=caveat, message=message, author="")])

    # Runs

    def notice(self, events: Sequence[ev.Event]) -> None:
        """A run's next task depends on its own thoughts, and on whether one of them is the last."""
        tree = self._built.tree
        for event in events if tree.handed else ():
            if isinstance(event, ev.Undid):
                self._stirred.update(root.number for root in tree.handed)
            for number in {ev.subject(event), ev.question_picked(event)}:
                if thought := tree.thoughts.get(number or 0):
                    roots = (t.number for t in (thought, *thought.handed_on_by) if t.plan)
                    self._stirred.update(
                        roots, filter(None, [thought.wording.run, self._newest_run])
                    )
        self._newest_run = tree.newest.wording.run if tree.newest else None

    def awaits(self, key: str) -> bool:
        """Whether this answer was first missed by the last step, with nothing done since."""
        return self._missed.get(key) == self._moment(len(self._built.steps) - 1)

    def _moment(self, step: int) -> tuple[int, int, int]:
        return step, len(self._built.history.events), len(self._used)

    def stir_those_waiting(self) -> None:
        self._stirred, self._waiting = self._stirred | self._waiting, set()

    def lay_next(self) -> bool:
        tree = self._built.tree
        while self._stirred:
            self._stirred.remove(number := min(self._stirred))
            root = tree.thoughts.get(number)
            if root and root.plan and self._lay_for(Planner(tree, root, root.plan)):
                self._stirred.add(number)
                return True
        return False

    def _lay_for(self, planner: Planner) -> bool:
        built, root = self._built, planner.root
        for task in (task for task in planner.tasks[:1] if task.kind != "try"):
            gist = moves.gist_of(planner, task)
            for asked in (gist, GIVING_UP + gist):
                if (found := self._answer(key := built.key_for(asked))) is None:
                    self._missed.setdefault(key, self._moment(len(built.steps)))
                    self._waiting.add(root.number)
                elif found.key not in built.faults:
                    cell = f"{root.wording.cell}:{digest(found.key)[:8]}"
                    try:
                        events = moves.events_for(planner, task, found.answer, built.strict, cell)
                        basis = built.bases.get(root.number, Basis())
                        self._lay(events, asked, found, basis, planner.plan.name in TESTING)
                    except (ThinkError, LookupError) as error:
                        built.faults[found.key] = str(error)
                    else:
                        return True
        return False

    def _lay(
        self, events: Sequence[ev.Event], asked: str, found: Answered, basis: Basis, is_tested: bool
    ) -> None:
        """A test runs on today's data, so a change in that shows in its result."""
        basis = replace(basis, data=None) if is_tested else basis
        self._commit(events)
        self._built.asked[asked] += 1
        self._used.append(found.key)
        if isinstance(events[0], ev.Wrote | ev.Offered) and found.answer.mode != "blocked":
            self.flag(ev.subject(events[0]) or 0, "old-answer", change_in(found, basis))

    # Single requests

    def ask(self, node: Node, step: More, basis: Basis, cell: str | None) -> Request | None:
        """What is still wanted of the model, if this has no answer."""
        built = self._built
        if step.act != "again":
            errand = Errand(step.act, node.ref, step.hint, step.plan)
        elif origin := self._set_aside(node.thought, basis):
            errand, node = (
                origin._replace(hint=step.hint or origin.hint),
                built.tree.node(origin.ref),
            )
        else:
            return None
        built.topics.add(step.topic)
        found = self._answer(key := built.key_for(step.topic)) if step.topic else None
        if found and found.answer.mode != STOPPED:
            cell = f"{cell}:{digest(found.key)[:8]}"
            event = moves.errand_event(built.tree, node, errand.act, found.answer, cell)
            self._lay([event], step.topic, found, basis, errand.act == "test")
            if isinstance(event, ev.Wrote):
                unapproved = errand.plan and replace(errand.plan, runs_tests=False)
                self._origins[event.number] = errand._replace(plan=unapproved)
            if isinstance(event, ev.Wrote) and event.test:  # so that a run can try it, and mend it
                plan = replace(plan_of_an_errand(node, errand.plan), topic=step.topic)
                self._commit([ev.Handed(thought=event.number, plan=plan, author="", via="model")])
                built.bases[event.number] = basis
            return None
        if not step.topic:
            return Request(errand, "", basis, is_stopped=False)
        self._used.append(key)
        built.requests[errand] = Request(errand, key, basis, is_stopped=found is not None)
        return built.requests[errand]

    def _set_aside(self, thought: Thought, basis: Basis) -> Errand | None:
        """In a run, its planner then asks again, and for all that followed."""
        run = thought.wording.run
        if not (run or thought.number in self._origins):
            raise ThinkError(f"Thought {thought.ref} is not a model's answer on this page.")
        following = (t for t in with_descendants(thought) if run and t.wording.run == run)
        for number in sorted({thought.number, *(each.number for each in following)}):
            self.flag(number, "asked-again", "The model was asked this again.")
        if run:
            self._built.bases[run] = basis
        return self._origins.get(thought.number)
