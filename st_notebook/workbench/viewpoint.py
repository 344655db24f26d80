"""Where a workbench is looking: which part of the tree, at which step, with what selected."""

from contextlib import suppress

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.log import Log, describe
from ..engine.nodes import Node, Proposal, path_up
from ..engine.tree import Tree
from ..render.view import WORKBENCH_BUDGET, View, view_of

_MOST_NODES = 300
_MORE_ON_A_MAP = 150


class Viewpoint:
    """Use it with the log's lock held. It keeps refs, since an undo rebuilds the nodes."""

    def __init__(self, history: Log) -> None:
        self._log = history
        self.focus: int | None = None  # None follows the newest thought
        self.selected = ""
        self.step: int | None = None  # None is the present
        self.cards: bool | None = None  # or the map; None leaves it to what fits
        self.budget = WORKBENCH_BUDGET
        self.listed: set[int] = set()
        self.closed: set[int] = set()
        self._steps: list[int] = []  # positions in the log of the events that show
        self._scanned = 0
        self._past = Log()

    @property
    def steps(self) -> int:
        events, at = self._log.events, self._scanned
        while at < len(events):
            event = events[at]
            if not isinstance(event, ev.Spent | ev.Told | ev.Echoed | ev.Handed | ev.Flagged):
                self._steps.append(at)
            at += _length(event)
        self._scanned = at
        return len(self._steps)

    @property
    def caption(self) -> str:
        step = self.step or self.steps
        return describe(self._log.events[self._steps[step - 1]]) if step else ""

    @property
    def tree(self) -> Tree:
        return self._log.tree if self.step is None else self._past.tree

    @property
    def node(self) -> Node | None:
        with suppress(ThinkError):
            return self.tree.node(self.selected)
        return None

    def view(self) -> View:
        focus = self.tree.thoughts.get(self.focus or 0)
        budget = self.budget if self.cards else self.budget + _MORE_ON_A_MAP
        return view_of(self.tree, focus, budget, None, self.listed, self.closed, bool(self.cards))

    def follow(self, number: int | None = None) -> None:
        """Back to the present, and to this thought or else the newest."""
        newest = self._log.tree.newest
        self.focus = None if newest and newest.number == number else number
        self.step, self.budget, self._past = None, WORKBENCH_BUDGET, Log()
        self.closed.clear()

    def go_to_step(self, step: int) -> None:
        if not 1 <= step < self.steps:
            self.follow()
            return
        start = self._steps[step - 1]
        end = start + _length(self._log.events[start])
        if len(self._past.events) > end:
            self._past = Log()
        self._past.extend(self._log.events[len(self._past.events) : end])
        self.step, self.focus = step, ev.subject(self._log.events[end - 1])

    def select(self, ref: str) -> None:
        self.selected = ref
        node, shown = self.node, self.view().parents
        if isinstance(node, Proposal) and node.thought.is_searched and node.children:
            self.focus = self.focus if node.children[0] in shown else node.children[0].number
        elif node and node not in shown:
            self.focus = node.thought.number
            self.closed -= {above.thought.number for above in path_up(node)}
            if isinstance(node, Proposal):
                self.listed.add(node.thought.number)

    def open(self, ref: str) -> None:
        fold = next((fold for fold in self.view().folds if fold.ref == ref), None)
        if fold is None:
            return
        above = fold.target.parents[0].thought.number if fold.target.parents else 0
        if fold.what == "options":
            self.listed.add(fold.target.number)
        elif above in self.closed:
            self.closed.remove(above)
        else:
            self.focus = fold.target.number
            self.budget = min(self.budget + WORKBENCH_BUDGET // 2, _MOST_NODES)

    def fold(self, ref: str) -> None:
        """Hides what follows a thought, or shows it again."""
        thought = self.tree.node(ref).thought
        self.closed ^= {thought.number}
        self.listed.discard(thought.number)
        focus = self.tree.thoughts.get(self.focus or 0) or self.tree.newest
        if focus and any(above is thought for above in path_up(focus)):
            self.focus = thought.number


def _length(event: ev.Event) -> int:
    """A replacement and the events that it brings are one step."""
    return 1 + event.count if isinstance(event, ev.Replaced) else 1
