"""The states that a search has seen, and the one place where a person's functions are called."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from ..engine.errors import ThinkError, quoted
from ..engine.text import cut, mended
from ..model.sampling import Meter
from .calling import Caller
from .protocol import Path, SearchNode
from .state_text import LONGEST, text_of
from .workers import Workers

MAX_NEXT = 10_000
PRUNED, REPEATED, DEAD_END = "Pruned", "Already on this path", "Dead end"
_HUGE = 1e100  # stands for infinity, which can be neither averaged nor saved


class Over(Exception):  # noqa: N818 - it is an end, and no error
    """Its message says why the search has ended."""


@dataclass(frozen=True, slots=True)
class Problem:
    expand: Callable[[Path], Iterable[Any] | None]
    value: Callable[[Path], Any] | None
    goal: Callable[[Path], Any] | None
    revisit: bool
    executor: Executor | None


def node_for(state: Any, parent: SearchNode | None) -> SearchNode:
    text = mended(cut(text_of(state), LONGEST))
    text = text if text.strip() else repr(text)
    return SearchNode(state, text, parent, parent.depth + 1 if parent else 0)


class Space:
    """A node is expanded wholly or not at all, whatever interrupts it."""

    def __init__(self, start: Any, problem: Problem, tests_all: bool) -> None:
        self.root = self.best = node_for(start, None)
        self.expanded: list[SearchNode] = []  # in order
        self.evaluations = self.repeats = 0
        self.meter = Meter()
        self.problem, self._tests_all = problem, tests_all
        self.workers = Workers(problem.executor) if problem.executor else None
        self._expand = Caller(partial(_next_states, problem.expand), self.workers)
        self._value = Caller(problem.value, self.workers) if problem.value else None

    def go_to(self, start: SearchNode) -> None:
        """From now on only what lies under `start` counts as the best."""
        self.best, todo = start, [start]
        while todo:
            children = todo.pop().children or []
            self._note(children)
            todo += children

    def _note(self, nodes: Iterable[SearchNode]) -> None:
        best = self.best
        for node in nodes:
            rank, highest = (node.value, node.depth), (best.value, best.depth)
            if not best.is_goal and (node.is_goal or rank > highest or best is self.root):
                best = node
        self.best = best

    def take(self, nodes: Sequence[SearchNode], room: int) -> None:
        """Tests these, and expands as many as there is room for. Raises `Over` at a goal."""
        self._test(nodes)
        fresh = [node for node in dict.fromkeys(nodes) if node.children is None]
        lineages = [node.lineage() for node in fresh[:room]]
        paths = [tuple([node.state for node in lineage]) for lineage in lineages]
        lists = [*map(self._listed, lineages, self._expand.on(paths, self.meter))]
        worths = self._worths(paths, lists)
        for node, listed in zip(fresh, lists, strict=False):
            for child in listed if self._value else ():
                child.note = child.note or self._valued(child, next(worths))
            node.listed, node.children = listed, [child for child in listed if not child.note]
            if not (listed or node.note):
                node.note = DEAD_END
            self.expanded.append(node)
            self._note(node.children)
        for node in nodes if self._tests_all else ():
            self._test(node.children or ())
        if len(fresh) > room:
            raise Over

    def _test(self, nodes: Iterable[SearchNode]) -> None:
        goal = self.problem.goal
        for node in nodes if goal else ():
            if node.is_goal is None and goal:
                node.is_goal = bool(goal(node.path))
            if node.is_goal:
                self.best = node
                raise Over

    def _listed(self, lineage: list[SearchNode], states: list[Any]) -> list[SearchNode]:
        """Equal states are listed once. They are sorted by their text, so none is ever hashed."""
        if len(states) > MAX_NEXT:
            raise Over(f"expand gave more than {MAX_NEXT:,} next states, and may be endless.")
        by_text: dict[str, list[SearchNode]] = {}
        listed = []
        for state in states:
            node = node_for(state, lineage[-1])
            twins = by_text.setdefault(node.text, [])
            if not (twins and any(_equal(state, twin.state) for twin in twins)):
                twins.append(node)
                listed.append(node)
        for above in () if self.problem.revisit else lineage:
            for node in by_text.get(above.text, ()):
                if not node.note and _equal(node.state, above.state):
                    node.note, self.repeats = REPEATED, self.repeats + 1
        return listed

    def _worths(self, paths: list[Path], lists: list[list[SearchNode]]) -> Iterator[Any]:
        pairs = zip(paths, lists, strict=True)
        asked = [(*path, n.state) for path, listed in pairs for n in listed if not n.note]
        return self._value.on(asked, self.meter) if self._value else iter(())

    def _valued(self, node: SearchNode, worth: Any) -> str:
        """Sets its value, and returns why it is dropped, if it is."""
        self.evaluations += 1
        if worth is None:
            return PRUNED
        if isinstance(worth, str | bytes) or not hasattr(worth, "__float__"):
            raise ThinkError(f"value must give a number or None, not {quoted(worth)}.")
        if (number := float(worth)) != number:
            return PRUNED
        node.value = max(-_HUGE, min(number, _HUGE))
        return ""


def _next_states(expand: Callable[[Path], Iterable[Any] | None], path: Path) -> list[Any]:
    if (states := expand(path)) is None:
        return []
    if isinstance(states, str | bytes) or not isinstance(states, Iterable):
        raise ThinkError(f"expand must give a list of next states, not {quoted(states)}.")
    listed = list(islice(states, MAX_NEXT + 1))
    # A set's order changes from one process to the next, and the same seed must give the same tree.
    return sorted(listed, key=text_of) if isinstance(states, set | frozenset) else listed


def _equal(a: Any, b: Any) -> bool:
    """An array's `==` gives an array. States that can't be compared are taken to differ."""
    try:
        same: Any = a is b or a == b
        while getattr(same, "ndim", 0):
            same = same.all()
        return bool(same)
    except (TypeError, ValueError):
        return False
