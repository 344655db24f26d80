"""Writes a search into a session, a batch at a time, and reads a person's pick back from it."""

from itertools import islice

from ..engine import events as ev
from ..engine.errors import MAX_PROPOSALS, ThinkError
from ..engine.growth import sprouted
from ..engine.nodes import Proposal, Thought
from ..engine.refs import spelling
from ..engine.steps import Grow, Spot, Sprout, Write
from ..engine.tree import Tree
from ..storage.session_log import SessionLog
from .protocol import SearchNode
from .space import DEAD_END, Space, node_for

_CHUNK = MAX_PROPOSALS - 10  # which leaves a person room for options of their own
_NONE = None, 0, ""
Mark = tuple[int, int, float | None, int, str]


class Recorder:
    def __init__(self, space: Space, log: SessionLog) -> None:
        self._space, self.log = space, log
        with log.lock:
            number = log.take(Write(text=space.root.text)).number or 0
            self._number, self._cell = number, log.tree_here().thought(number).wording.cell
        self._spots: dict[SearchNode, Spot] = {}
        self._owners: list[tuple[SearchNode, int]] = []  # by thought, with where its list starts
        self._sprouts: list[Sprout] = []
        self._seen = self._sent = 0  # of the expanded nodes, and of the sprouts
        self._changed: dict[SearchNode, None] = {}

    @property
    def _root(self) -> Thought:
        tree = self.log.tree_here()
        root = tree.cells.get(self._cell) if self._cell else tree.thoughts.get(self._number)
        if root is None or root.text != self._space.root.text:
            raise ThinkError("This search is no longer in its session. Search again.")
        return root

    def send_again(self) -> None:
        """An undo, or a cell that runs again, may have taken some of it out of the tree."""
        self._sent, self._changed = 0, dict.fromkeys(self._spots)

    def write(self, ending: str = "", reason: ev.DoneReason = "complete") -> None:
        space = self._space
        for node in islice(space.expanded, self._seen, None):
            self._list(node)
            self._seen += 1
        with self.log.lock:
            root, tree = self._root, self.log.tree_here()
            due = self._sprouts[self._sent :]
            step = Grow(
                ref=root.ref,
                sprouts=tuple(s for s in due if not (s.index and sprouted(tree, root, s.index))),
                marks=tuple(filter(None, map(self._mark, self._changed))),
                best=self._spots.get(space.best),
                ending=ending,
                reason=reason,
            )
            self.log.take(step, "search")
        self._sent, self._changed = len(self._sprouts), {}

    def _list(self, node: SearchNode) -> None:
        """More next states than a thought may hold go on in further thoughts."""
        for start in range(0, len(node.listed), _CHUNK):
            index, part = len(self._sprouts), node.listed[start : start + _CHUNK]
            under = None if start else self._spots.get(node)
            text = f"More after {node.text}" if start else node.text
            self._spots.update((child, (index, at)) for at, child in enumerate(part))
            self._owners.append((node, start))
            self._sprouts.append(Sprout(index, under, text, tuple([c.text for c in part])))
        above: SearchNode | None = node
        while above and (above is node or above.visits):
            if above in self._changed and above is not node and above.parent in self._changed:
                break
            self._changed[above], above = None, above.parent
        self._changed.update(dict.fromkeys(node.listed))

    def _mark(self, node: SearchNode) -> Mark | None:
        value = None
        if self._space.problem.value and node.note in ("", DEAD_END):
            value = (node.value + node.total) / (node.visits + 1)
        note = node.note or ("Solved" if node.is_goal else "")
        spot = self._spots.get(node)
        return (
            (*spot, value, node.visits, note)
            if spot and (value, node.visits, note) != _NONE
            else None
        )

    def last_pick(self) -> SearchNode | None:
        """The option that a person picked last."""
        with self.log.lock:
            root, tree = self._root, self.log.tree_here()
            found = self._last_pick_in(tree, root)
            # On a page, what this search has written may be below the cell that is running.
            has_gone_on = any(not sprouted(tree, root, at) for at in range(self._sent)[-1:])
            below = self.log.tree.cells.get(self._cell or "") if has_gone_on else None
            newest = below and self._last_pick_in(self.log.tree, below)
            if newest and (not found or spelling(newest[0]) != spelling(found[0])):
                raise ThinkError("A newer pick is below this cell. Resume in a cell under that.")
            return found and self._node_of(*found)

    def _last_pick_in(self, tree: Tree, root: Thought) -> tuple[Proposal, int] | None:
        indexes = {sprouted(tree, root, at): at for at in range(len(self._sprouts))}
        choices = (c for c in reversed(tree.unheard) if not isinstance(c, ev.Noted))
        picks = (pick for choice in choices for pick in choice.proposals[:1])
        pick = next((p for p in picks if p.thought in indexes and p.state == "picked"), None)
        return None if pick is None else (pick, indexes[pick.thought])

    def _node_of(self, pick: Proposal, index: int) -> SearchNode:
        parent, start = self._owners[index]
        if pick.index < len(self._sprouts[index].proposals):
            return parent.listed[start + pick.index]
        own = (
            n
            for n, spot in self._spots.items()
            if (spot, n.text) == ((index, pick.index), pick.text)
        )
        if node := next(own, None):
            return node
        if not isinstance(parent.state, str):
            raise ThinkError(f"{pick.ref} is text of your own, but this search's states are not.")
        self._spots[node := node_for(pick.text, parent)] = index, pick.index
        node.value = parent.value
        return node
