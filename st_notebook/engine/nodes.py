"""The parts of a tree. Only `Tree` changes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from .events import PERSON, Echoed, Plan, Strategy, Via, Wording
from .text import label_of, letters, summary


@dataclass(eq=False, slots=True, repr=False)
class Proposal:
    """An option under a thought, such as `2b`. Get one with `session["2b"]`, and only read it.

    It has `ref`, `label`, `text`, `state` (open, picked or passed), `score`, `evidence`, `error`,
    its `thought`, and the `children` built on it.
    """

    thought: Thought
    index: int
    text: str
    author: str
    added: Via | None = None  # how it came, if it was not written with its thought
    score: float | None = None
    evidence: str = ""
    error: str = ""
    children: list[Thought] = field(default_factory=list)

    @property
    def ref(self) -> str:
        return f"{self.thought.number}{letters(self.index)}"

    @property
    def label(self) -> str:
        return label_of(self.text)

    @property
    def state(self) -> str:
        choice = self.thought.choice
        if choice is None:
            return "open"
        return "picked" if self in choice.proposals else "passed"

    def __repr__(self) -> str:
        return f"<Proposal {self.ref}: {summary(self.text, 60)}>"


@dataclass(frozen=True, slots=True)
class Choice:
    """A pick as it stands."""

    proposals: tuple[Proposal, ...]
    author: str
    via: Via
    reason: str = ""
    seen: tuple[tuple[str, float], ...] = ()

    @property
    def by_person(self) -> bool:
        return self.via in PERSON

    @property
    def outdated(self) -> bool:
        """Whether a score has changed since the pick was made."""
        then = dict(self.seen)
        now = dict(self.proposals[0].thought.scores())
        return any(then[label] != now[label] for label in then.keys() & now.keys())


@dataclass(eq=False, slots=True, repr=False)
class Thought:
    """A numbered step of reasoning. Get one with `session[2]`, and only read it.

    It has `number`, `ref`, `text`, `name`, `author`, `mode`, `state` (active, revised or stale),
    `layer`, `branch`, `confidence`, `parents`, `children`, `revises`, `proposals`, `picks` and
    `choice`.
    """

    wording: Wording
    number: int
    branch: str
    parents: list[Node] = field(default_factory=list)
    children: list[Thought] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)
    layer: int = 1
    depth: int = 0  # thoughts above it, by first parents
    streak: int = 0  # plain steps in a row, ending with this one
    stale: bool = False
    revises: Thought | None = None
    revisions: int = 0
    stands_for: Thought | None = None
    handed_on_by: tuple[Thought, ...] = ()
    choices: tuple[Choice, ...] = ()  # every pick made here, oldest first
    choice: Choice | None = None
    waived: bool = False
    lower_is_better: bool = False
    scored_by: str = ""
    history: tuple[Wording, ...] = ()
    echo: Echoed | None = None
    plan: Plan | None = None  # if it was handed to a model
    led_by: tuple[str, ...] = ()  # the labels of the options above it just then

    @property
    def thought(self) -> Thought:
        """Itself, so that any node can be asked for its thought."""
        return self

    @property
    def ref(self) -> str:
        return str(self.number)

    @property
    def text(self) -> str:
        return self.wording.text

    @property
    def author(self) -> str:
        return self.wording.author

    @property
    def name(self) -> str | None:
        return self.wording.name

    @property
    def confidence(self) -> float | None:
        return self.wording.confidence

    @property
    def mode(self) -> str:
        return self.wording.action or self.wording.placement

    @property
    def state(self) -> str:
        return "revised" if self.revisions else "stale" if self.stale else "active"

    @property
    def picks(self) -> tuple[Proposal, ...]:
        choice = self.question.choice
        return choice.proposals if choice else ()

    @property
    def question(self) -> Thought:
        """The thought that holds the proposals this one is about."""
        return self.stands_for or self

    @property
    def stated(self) -> int:
        return self.wording.stated or self.number

    @property
    def delegated(self) -> bool:
        return self.wording.action == "delegate" or bool(self.handed_on_by)

    @property
    def undecided(self) -> bool:
        return bool(self.proposals) and self.choice is None

    @property
    def starts_line(self) -> bool:
        return bool(self.parents) and self.parents[0].thought.branch != self.branch

    def scores(self) -> tuple[tuple[str, float], ...]:
        return tuple((p.label, p.score) for p in self.proposals if p.score is not None)

    def ranked(self) -> list[Proposal]:
        """The scored proposals, best first."""
        sign = 1 if self.lower_is_better else -1
        scored = [p for p in self.proposals if p.score is not None]
        return sorted(scored, key=lambda p: sign * (p.score or 0))

    def with_proposals(self) -> list[Node]:
        return [self, *self.proposals]

    def followers(self) -> list[Thought]:
        """The thoughts built directly on this one, or on its proposals."""
        return self.children + [child for p in self.proposals for child in p.children]

    def __repr__(self) -> str:
        return f"<Thought {self.number}: {summary(self.text, 60)}>"


Node = Thought | Proposal


@dataclass(eq=False, slots=True)
class Line:
    """The thoughts that share a branch id, by number. Never empty."""

    name: str
    thoughts: list[Thought]
    turns: list[Proposal] = field(default_factory=list)  # changed picks that nothing follows yet

    @property
    def tip(self) -> Thought:
        return self.thoughts[-1]

    @property
    def origin(self) -> Node | None:
        parents = self.thoughts[0].parents
        return parents[0] if parents else None


@dataclass(eq=False, slots=True)
class Fork:
    """The lines that start at one thought or at its proposals."""

    strategy: Strategy | None = None
    lines: list[Line] = field(default_factory=list)


def path_up(node: Node) -> Iterator[Node]:
    """`node`, then its first parent, and so on to the root."""
    while True:
        yield node
        if isinstance(node, Proposal):
            node = node.thought
        elif node.parents:
            node = node.parents[0]
        else:
            return


def with_descendants(thought: Thought) -> set[Thought]:
    found, todo = {thought}, [thought]
    while todo:
        fresh = {follower for follower in todo.pop().followers() if follower not in found}
        found |= fresh
        todo += fresh
    return found


def below(node: Node) -> list[Node]:
    """What is drawn under a node: its proposals, then the thoughts it is first parent of."""
    children: list[Node] = [child for child in node.children if child.parents[0] is node]
    return [*node.proposals, *children] if isinstance(node, Thought) else children
