"""What a run should do next, read from the tree alone.

Nothing else is state, so stopping, resuming, replaying and a changed pick are all the same case.
"""

import re
from itertools import takewhile
from typing import Literal, NamedTuple

from ..events import Plan, TestResult
from ..nodes import Node, Proposal, Thought, path_up
from ..tree import Tree
from .code import code_in
from .results import has_run
from .tally import MOST_VOTES, Tally

Kind = Literal[
    "proposals",
    "offer",  # more proposals under a thought that is there
    "choice",
    "thought",
    "merge",
    "conclusion",
    "step",  # of the free plan
    "vote",
    "tally",
    "challenge",
    "test",
    "leads",  # hypotheses, or ways to an answer
    "try",  # which is no request: it runs a test
    "repair",
    "findings",  # a conclusion from results
    "review",  # of a notebook's code, which is about no thought
]
_FOR_A_CAUSE = re.compile(
    r"\b(why|whether|(check|determine) if|what (explains|causes|caused|drives|drove))\b", re.I
)
_FOR_A_VALUE = re.compile(
    r"\b(how (many|much|long|old|far|often)|calculate|compute|count|determine|estimate|find|"
    r"what (is|are|was|were|share|fraction|percent\w*))\b",
    re.I,
)
MOST_TRIES = 3  # of a test: its first code, and two repairs
Act = Literal["more", "deepen", "challenge", "test"]
KINDS: dict[Act, Kind] = {
    "more": "offer",
    "deepen": "thought",
    "challenge": "challenge",
    "test": "test",
}


class Errand(NamedTuple):
    """A single request about one node, outside any plan."""

    act: Act
    ref: str
    hint: str = ""
    plan: Plan | None = None  # for a test: its variables, and whether it is approved


class Task(NamedTuple):
    """One request. It holds refs, since an undo rebuilds the nodes."""

    kind: Kind
    at: str
    others: tuple[str, ...] = ()  # thoughts that it also sees, or chooses among
    fork: bool = False


class Planner:
    """`tasks` can be done at once. With none, the run is over, unless it `awaits` a person's
    pick, or has `untried` tests that await their approval.
    """

    def __init__(self, tree: Tree, root: Thought, plan: Plan) -> None:
        self.tree, self.root, self.plan = tree, root, plan
        self._keep, self._human = plan.keep, not plan.chooser
        later = takewhile(lambda thought: thought is not root, reversed(tree.thoughts.values()))
        self._made = [thought for thought in later if thought.wording.run == root.number][::-1]
        self.own = [thought for thought in self._made if self._is_own(thought)]
        self.strategy = root.wording.strategy or "parallel"
        self.untried: list[Thought] = []
        self.awaits: list[Thought] = []
        self.tasks: list[Task]
        if tree.finished and self.own[-1:] == [tree.newest] and not tree.steered:
            self.tasks = []  # only a person's pick reopens what the run has concluded
        elif plan.name == "layered":
            self.tasks = self._layered(plan.rounds)
        elif plan.name == "free":
            self.tasks = self._free()
        elif plan.name == "vote":
            self.tasks = self._vote()
        elif plan.name == "investigate":
            self.strategy, self.tasks = "converge", self._investigation()
        elif plan.name == "test":
            self.tasks = self._testing([root])
        elif plan.name == "challenge":
            self.tasks = [] if self.own else [Task(plan.name, root.ref, fork=True)]
        elif any(proposal.added == "model" for proposal in root.proposals):
            self.tasks = self._choosing([root])
        else:
            self.tasks = [Task("offer", root.ref)]

    def _is_own(self, thought: Thought) -> bool:
        is_spent = thought.wording.done_reason == "blocked" or "asked-again" in thought.caveats
        return thought.wording.run == self.root.number and not is_spent

    def _after(self, node: Node) -> Thought | None:
        return next((c for c in node.children if self._is_own(c) and c.parents[0] is node), None)

    @property
    def has_begun(self) -> bool:
        """Whether the model has given any answer to this question."""
        return bool(self._made) or any(p.added == "model" for p in self.root.proposals)

    @property
    def last(self) -> Thought:
        return self.own[-1] if self.own else self.root

    @property
    def open_lines(self) -> list[str]:
        """The lines that this run started and has not merged."""
        started = (thought.branch for thought in self._made if thought.starts_line)
        return [name for name in started if name in self.tree.open_lines]

    @property
    def must_merge(self) -> bool:
        return self.strategy == "converge" and bool(self.open_lines)

    def _given_up(self, last: Thought) -> Thought | None:
        """The first question whose pick has moved away from what this thought builds on."""
        found = None
        for node in path_up(last):
            if node is self.root or (isinstance(node, Thought) and node.parents[1:]):
                break
            ours = self._is_own(node.thought) or node.thought is self.root.question
            if ours and isinstance(node, Proposal) and node.state == "passed":
                found = node.thought
        return found

    def _choosing(self, questions: list[Thought]) -> list[Task]:
        undecided = [question for question in questions if question.undecided]
        if self._human and undecided:
            self.awaits = undecided
        elif len(undecided) == len(questions):
            return [Task("choice", questions[0].ref, tuple(q.ref for q in questions))]
        return []

    def _layered(self, rounds: int) -> list[Task]:
        first = self.root.question
        if not first.proposals:
            asked = (t for t in self.own if t.proposals)
            if (first := next(asked, self.root)) is self.root:
                return [Task("proposals", first.ref)]
        level = [first]
        for left in reversed(range(rounds)):
            if choice := self._choosing(level):
                return choice
            kept = [pick for question in level for pick in self._followed(question)]
            kept.sort(key=lambda pick: -(pick.score or 0))
            if tasks := self._drilling(kept, "proposals" if left else "thought", len(level)):
                return tasks
            level = [after for pick in kept if (after := self._after(pick))]
            if not level:
                return []
        return [] if self.awaits else self._ending(level)

    def _followed(self, question: Thought) -> tuple[Proposal, ...]:
        """All that a person picked, however many the model would keep."""
        by_person = question.choice is not None and question.choice.by_person
        return question.picks if by_person else question.picks[: self._keep]

    def _drilling(self, kept: list[Proposal], kind: Kind, questions: int) -> list[Task]:
        fork = len(kept) > 1 or questions > 1
        if kind == "thought" and not (fork or self.must_merge or self.awaits):
            kind = "conclusion"
        missing = [pick for pick in kept if not self._after(pick)]
        if self.strategy != "sequential":
            return [Task(kind, pick.ref, fork=fork) for pick in missing]
        earlier = tuple(after.ref for pick in kept if (after := self._after(pick)))
        return [Task(kind, pick.ref, earlier, fork) for pick in missing[:1]]

    def _ending(self, level: list[Thought]) -> list[Task]:
        newest = max(thought.number for thought in level)
        closing = [thought for thought in self.own if thought.number >= newest]
        tips = tuple(thought.ref for thought in level)
        concluded = (thought for thought in closing if thought.mode == "done")
        if any(not self._given_up(conclusion) for conclusion in concluded):
            return []
        if self.must_merge:
            return [Task("merge", level[0].ref, tips)]
        merge = next((thought for thought in closing if thought.mode == "merge"), None)
        back = self.strategy == "sequential" and level[0].number != newest
        return [Task("conclusion", (merge or level[0]).ref, tips, back)]

    def tries_at(self, node: Node) -> list[Thought]:
        """The run's test of a node, and its repairs. An errand's test is its own root."""
        found = [self.root] if node is self.root and self.root.test else []
        while after := self._after(found[-1] if found else node):
            if not after.test:
                break
            found.append(after)
        return found

    def _testing(self, nodes: list[Node]) -> list[Task]:
        """All are written before any is tried, so their numbers never depend on a result."""
        tries = {node: self.tries_at(node) for node in nodes}
        if missing := [node for node in nodes if not tries[node]]:
            return [Task("test", node.ref, fork=True) for node in missing]
        standing = [its for its in tries.values() if its[-1].state != "revised"]
        self.untried = [its[-1] for its in standing if its[-1].test == TestResult()]
        if self.untried and self.plan.runs_tests:
            return [Task("try", self.untried[0].ref)]
        mendable = (its[-1] for its in standing if len(its) < MOST_TRIES and code_in(its[-1].text))
        return [Task("repair", t.ref) for t in mendable if not (has_run(t) or t in self.untried)]

    @property
    def leads(self) -> Thought | None:
        """The thought whose options an investigation tests."""
        return next((t for t in (self.root.question, *self.own) if t.proposals), None)

    @property
    def are_ways(self) -> bool:
        """Whether its leads are ways to one answer, and not rival hypotheses.

        Small models can't tell which a question calls for, so its words do, or its `--strategy`.
        """
        text, strategy = self.root.text, self.root.wording.strategy
        if self.plan.name != "investigate" or strategy or self.root.question.proposals:
            return self.plan.name == "investigate" and strategy == "converge"
        return not _FOR_A_CAUSE.search(text) and bool(
            _FOR_A_VALUE.search(text) or not self.plan.variables
        )

    @property
    def tests(self) -> list[Thought]:
        """The last for each option of an investigation."""
        options = self.leads.proposals if self.leads else []
        return [test for option in options for test in self.tries_at(option)[-1:]]

    def _investigation(self) -> list[Task]:
        if (leads := self.leads) is None:
            return [Task("leads", self.root.ref)]
        if self.own and self.own[-1].mode == "done":
            return []
        tasks = self._testing([*leads.proposals])
        return tasks if tasks or self.untried else [Task("findings", leads.ref)]

    def _vote(self) -> list[Task]:
        if self.own and self.own[-1].mode == "done":
            return []
        tally, at = Tally.of([thought.text for thought in self.own], self.root.text), self.root.ref
        needed = tally.still_needed(self.root.wording.count or MOST_VOTES)
        votes = [Task("vote", at, fork=True)] * needed
        return votes or [Task("tally", at, tuple(thought.ref for thought in self.own))]

    def _free(self) -> list[Task]:
        for question in reversed([self.root.question, *self.own]):
            if question.picks and not self._after(question.picks[0]):
                return [Task("step", question.picks[0].ref)]
        latest = self.last
        if changed := self._given_up(latest):  # so an earlier pick is back, with its thoughts
            earlier = (t for t in reversed(self.own) if not self._given_up(t))
            latest = next(earlier, changed)
        last = latest.question
        if last.undecided:
            self._human &= last.delegated
            return self._choosing([last])
        return [] if last.mode == "done" else [Task("step", latest.ref)]
