"""The parts of a tree. Only `Tree` changes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from operator import ge

from .events import (
    PERSON,
    Caveat,
    Claim,
    Criterion,
    Echoed,
    Evidence,
    Plan,
    Sight,
    Strategy,
    TestResult,
    Via,
    Wording,
)
from .sight import has_changed
from .text import letters, summary

_LOOKS_BACK = 200  # nodes, so that a question costs the same in a session of any length


class _Hypothesis:
    """What proposals and thoughts share: other thoughts can support or refute them."""

    __slots__ = ()
    judges: tuple[tuple[Thought, bool], ...]  # each with whether it supports

    @property
    def standing_judges(self) -> list[tuple[Thought, bool]]:
        return [pair for pair in self.judges if pair[0].state not in ("failed", "revised")]

    @property
    def failed_tests(self) -> list[Thought]:
        """The thoughts that were to support it, and whose claims fail."""
        return [judge for judge, supports in self.judges if supports and judge.state == "failed"]

    @property
    def verdict(self) -> str | None:
        """supported, refuted, disputed or None. A failed or revised thought has no say."""
        sides = {supports for _, supports in self.standing_judges} if self.judges else set()
        if len(sides) == 2:
            return "disputed"
        return None if not sides else "supported" if True in sides else "refuted"


@dataclass(eq=False, slots=True, repr=False)
class Proposal(_Hypothesis):
    """An option under a thought, such as `2b`. Get one with `session["2b"]`, and only read it.

    It has `ref`, `label`, `text`, `state` (open, picked or passed), `score`, `evidence`, `error`,
    `values` (by criterion), `dominated`, `verdict`, `visits` (by a search), its `thought`, and
    the `children` built on it.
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
    numbers: tuple[float | None, ...] = ()  # by its thought's criteria
    judges: tuple[tuple[Thought, bool], ...] = ()
    visits: int = 0
    label: str = ""  # its text before the first colon, or all of it if that is another's too

    @property
    def values(self) -> dict[str, float | None]:
        """Its row of a grid, by criterion."""
        names = (criterion.name for criterion in self.thought.criteria)
        return dict(zip(names, self.numbers, strict=False))

    @property
    def beaten_by(self) -> Proposal | None:
        """One that is as good by every criterion, and better by some. A gap proves nothing."""
        if (own := self._merits()) is None:
            return None
        rivals = ((other, other._merits()) for other in self.thought.proposals)
        return next((p for p, its in rivals if its and its != own and all(map(ge, its, own))), None)

    @property
    def dominated(self) -> bool:
        """Whether another option is as good by every criterion, and better by some."""
        return self.beaten_by is not None

    def _merits(self) -> list[float] | None:
        pairs = zip(self.thought.criteria, self.numbers, strict=False)
        merits = [-value if c.lower else value for c, value in pairs if value is not None]
        return merits if merits and len(merits) == len(self.thought.criteria) else None

    @property
    def ref(self) -> str:
        """Its thought's number and its letter, as in "2b"."""
        return f"{self.thought.number}{letters(self.index)}"

    @property
    def state(self) -> str:
        """open, picked or passed."""
        choice = self.thought.choice
        if choice is None:
            return "open"
        return "picked" if self in choice.proposals else "passed"

    @property
    def came_later(self) -> bool:
        """Whether it was listed only after the pick, and so was never weighed."""
        choice = self.thought.choice
        return choice is not None and self not in choice.among

    def __repr__(self) -> str:
        return f"<Proposal {self.ref}: {summary(self.text, 60)}>"


@dataclass(frozen=True, slots=True)
class Choice:
    """A pick as it stands."""

    question: Thought
    among: tuple[Proposal, ...]  # those that were listed when it was made
    proposals: tuple[Proposal, ...]
    author: str
    via: Via
    reason: str = ""
    seen: Sight = Sight()

    @property
    def by_person(self) -> bool:
        return self.via in PERSON

    @property
    def outdated(self) -> bool:
        """Whether anything that it saw has changed since it was made."""
        return self.is_outdated()

    def is_outdated(self, so_far: bool = False) -> bool:
        if self.question.is_searched:  # whose values move with every visit
            return False
        return has_changed(self.seen, self.question.sight, self.labels, so_far)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(proposal.label for proposal in self.proposals)

    @property
    def start(self) -> Node:
        """What the next thought follows."""
        return self.proposals[0] if self.proposals else self.question


@dataclass(eq=False, slots=True, repr=False)
class Thought(_Hypothesis):
    """A numbered step of reasoning. Get one with `session[2]`, and only read it.

    It has `number`, `ref`, `text`, `name`, `author`, `mode`, `state` (active, failed, revised or
    stale), `layer`, `branch`, `confidence`, `parents`, `children`, `revises`, `proposals`, `picks`,
    `choice`, `evidence`, `claim`, `verdict` and `test`.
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
    criteria: tuple[Criterion, ...] = ()
    judges: tuple[tuple[Thought, bool], ...] = ()
    judged: tuple[tuple[Node, bool], ...] = ()  # what it supports or refutes
    confirmed: int = 0  # it holds, despite any revision up to this number
    caveats: dict[Caveat, str] = field(default_factory=dict)

    @property
    def thought(self) -> Thought:
        """Itself, so that any node can be asked for its thought."""
        return self

    @property
    def ref(self) -> str:
        """Its number, as text."""
        return str(self.number)

    @property
    def text(self) -> str:
        """Its wording, without its options."""
        return self.wording.text

    @property
    def author(self) -> str:
        """The person, model or agent that wrote it."""
        return self.wording.author

    @property
    def name(self) -> str | None:
        """What `--name` called it, if anything."""
        return self.wording.name

    @property
    def confidence(self) -> float | None:
        """From 0 to 1, if it gave one."""
        return self.wording.confidence

    @property
    def mode(self) -> str:
        """continue, branch, merge, explore, delegate or done."""
        return self.wording.action or self.wording.placement

    @property
    def state(self) -> str:
        """active, failed (its claim), revised, or stale (what it was built on has changed)."""
        if self.revisions or "asked-again" in self.caveats:
            return "revised"
        if self.claim and not self.claim.holds:
            return "failed"
        return "stale" if self.stale or "old-answer" in self.caveats else "active"

    @property
    def sight(self) -> Sight:
        """The scores and verdicts of its options, as a pick would now see them."""
        numbers = tuple(
            (option.label, column, float(value))
            for option in self.proposals
            for column, value in (("", option.score), *option.values.items())
            if value is not None
        )
        verdicts = tuple((p.label, verdict) for p in self.proposals if (verdict := p.verdict))
        lower = sorted(criterion.name for criterion in self.criteria if criterion.lower)
        if self.lower_is_better:
            lower.insert(0, "")
        return Sight(numbers, verdicts, tuple(lower) if numbers else ())

    @property
    def claim(self) -> Claim | None:
        """None, or its `holds`, `test` and the `values` that it saw."""
        return self.wording.claim

    @property
    def test(self) -> TestResult | None:
        """If its text ends with a model's code: that test's `status`, `problem` and `holds`."""
        return self.wording.test

    @property
    def evidence(self) -> dict[str, Evidence]:
        """By name. Each has a `kind`, and its `text`, or its `columns`, `rows` and `shape`."""
        return {item.name: item for item in self.wording.evidence}

    @property
    def picks(self) -> tuple[Proposal, ...]:
        """The options picked here, best first."""
        choice = self.question.choice
        return choice.proposals if choice else ()

    @property
    def changes_of_mind(self) -> list[Choice]:
        """The picks that a record tells, oldest first. A new reason alone replaces the old."""
        runs = groupby(self.choices if self.choice else (), lambda choice: choice.proposals)
        last = ([*same][-1] for _, same in runs)
        return [choice for choice in last if any(p in self.proposals for p in choice.proposals)]

    @property
    def question(self) -> Thought:
        """The thought that holds the proposals this one is about."""
        return self.stands_for or self

    @property
    def stated(self) -> int:
        """The number that its caller gave it, which an agent may have skipped or reused."""
        return self.wording.stated or self.number

    @property
    def delegated(self) -> bool:
        """Whether a pick was asked for here."""
        return self.wording.action == "delegate" or bool(self.handed_on_by)

    @property
    def undecided(self) -> bool:
        """Whether it has options, and none is picked."""
        return bool(self.proposals) and self.choice is None

    @property
    def is_left_behind(self) -> bool:
        """Whether a model or an agent asked this under an option that is no longer picked."""
        run = self.wording.run
        if not (run or self.wording.via == "tool"):
            return False
        for node in islice(path_up(self), _LOOKS_BACK):
            if isinstance(node, Proposal):
                if node.state == "passed":
                    return True
            elif node.wording.run != run if run else node.starts_line:
                break  # what lies above is not its own, or it went there on purpose
        return False

    @property
    def is_open(self) -> bool:
        """Whether it still calls for a pick."""
        return self.undecided and not (self.is_searched or self.is_left_behind or self.is_tested)

    @property
    def is_tested(self) -> bool:
        """Whether a run investigates its options, and so follows them all."""
        tests = (child for p in self.proposals[:1] for child in p.children if child.test)
        return any(test.wording.run for test in tests)

    @property
    def is_searched(self) -> bool:
        """Whether its options are the states that a search found."""
        return bool(self.proposals) and "search" in (self.wording.via, self.proposals[0].added)

    @property
    def starts_line(self) -> bool:
        """Whether it is the first thought of a branch."""
        return bool(self.parents) and self.parents[0].thought.branch != self.branch

    def ranked(self) -> list[Proposal]:
        """The scored proposals, best first."""
        sign = 1 if self.lower_is_better else -1
        scored = [p for p in self.proposals if p.score is not None]
        return sorted(scored, key=lambda p: sign * (p.score or 0))

    def with_proposals(self) -> list[Node]:
        """Itself, then its options."""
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
    turns: list[Node] = field(default_factory=list)  # changed picks that nothing follows yet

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


def with_ancestors(thought: Thought) -> set[Thought]:
    found, todo = {thought}, [thought]
    while todo:
        fresh = {parent.thought for parent in todo.pop().parents} - found
        found |= fresh
        todo += fresh
    return found


def below(node: Node) -> list[Node]:
    """What is drawn under a node: its proposals, then the thoughts it is first parent of."""
    children: list[Node] = [child for child in node.children if child.parents[0] is node]
    return [*node.proposals, *children] if isinstance(node, Thought) else children
