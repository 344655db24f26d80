"""What `build` gives."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.log import Log
from ..engine.planning import Outcome
from ..engine.runs.plans import Errand
from ..engine.tree import Tree
from ..engine.verdict import Gap
from .records import Basis, CellRecord, Click, PickRead, PlacedStep, Ran, RefTarget
from .steps import ONLY_LOOKS, Begin, PageStep, Tried

FIRST = "first"  # the key of the session that steps go to until one is begun
UNSIGNED = "user"


@dataclass(frozen=True, slots=True)
class Request:
    """One question to a model, about one node, that has no answer yet."""

    errand: Errand
    key: str  # where its answer is to be kept
    basis: Basis
    is_stopped: bool  # by a person, so it is not to be sent again unasked


@dataclass(frozen=True, slots=True, kw_only=True)
class StepResult:
    """What came of one step, and of all that it made due."""

    cell: str
    session: str
    placed: PlacedStep
    step: PageStep  # with its references spelt for this place
    respelt: Mapping[str, str]  # those that differ, by how they are typed
    targets: tuple[tuple[str, RefTarget], ...]
    outcome: Outcome
    error: ThinkError | None
    problem: Gap | None
    own: range  # where the session's log holds its events
    end: int  # and where those that it made due end
    entries: tuple[str, ...]  # the keys of what it uses from the journal
    request: Request | None


@dataclass(slots=True)
class BuiltSession:
    key: str
    begin: Begin = field(default_factory=Begin)
    author: str = UNSIGNED
    strict: bool = False
    history: Log = field(default_factory=Log)
    steps: list[StepResult] = field(default_factory=list)
    clicks: Sequence[Click] = ()  # the journal's
    applied: dict[str, int | None] = field(default_factory=dict)  # each one's question, by its key
    readers: dict[int, list[str]] = field(default_factory=dict)  # by question, the cells
    what_ifs: list[tuple[str, Tried]] = field(default_factory=list)  # each with its cell
    # What a model may be asked. A run's next task follows from the tree.
    requests: dict[Errand, Request] = field(default_factory=dict)
    topics: set[str] = field(default_factory=set)
    asked: Counter[str] = field(default_factory=Counter)
    bases: dict[int, Basis] = field(default_factory=dict)  # of each run, by its first thought
    faults: dict[str, str] = field(default_factory=dict)  # why an answer can't be used, by its key

    @property
    def tree(self) -> Tree:
        return self.history.tree

    @property
    def last_step(self) -> StepResult:
        """What a new step follows, at the end. A `require` there must stay below what it guards."""
        adding = (each for each in reversed(self.steps) if not isinstance(each.step, ONLY_LOOKS))
        return next(adding, self.steps[-1])

    @property
    def ran(self) -> tuple[Ran, ...]:
        return tuple(dict.fromkeys(filter(None, (each.placed.ran for each in self.steps))))

    def key_for(self, asked: str) -> str:
        """Where an answer to this is kept. Asking the same again in one tree is a new sample."""
        return f"{asked}-{self.asked[asked]}"

    def with_events(self) -> Iterator[tuple[StepResult, list[ev.Event]]]:
        """Each step, with the events that stand from it and from what it made due."""
        standing = dict(self.history.standing())
        for result in self.steps:
            events = (standing.get(at) for at in range(result.own.start, result.end))
            yield result, [event for event in events if event and not isinstance(event, ev.Flagged)]


@dataclass(frozen=True, slots=True)
class CellResult:
    cell: CellRecord
    session: str  # at its end
    steps: tuple[StepResult, ...]
    mark: Gap | None  # what is to be said under it
    ran_under: PickRead | None  # a pick that no longer stands
    behind: Gap | None  # which says so


@dataclass(frozen=True, slots=True)
class Built:
    cells: Sequence[CellResult] = ()
    sessions: Mapping[str, BuiltSession] = field(default_factory=dict)
    problems: Mapping[str, Gap] = field(default_factory=dict)  # by cell, in page order
    places: Mapping[str, int] = field(default_factory=dict)  # by cell, in `cells`
    titles: Mapping[str, str] = field(default_factory=dict)  # the latest session with each

    def cell(self, id: str) -> CellResult | None:
        return self.cells[self.places[id]] if id in self.places else None

    def session_begun(self, placed: PlacedStep) -> str:
        """The one that this `Begin` would lead to, as the next step."""
        return session_begun(placed, self.titles)

    def session(self, key: str) -> BuiltSession:
        return self.sessions.get(key) or BuiltSession(key)


def session_begun(placed: PlacedStep, titles: Mapping[str, str]) -> str:
    """`new` returns to a session above that has its title."""
    if not isinstance(step := placed.step, Begin):
        raise TypeError(step)
    may_return = step.title and not (step.id or step.fresh)
    return step.returns or (titles.get(step.title, placed.key) if may_return else placed.key)
