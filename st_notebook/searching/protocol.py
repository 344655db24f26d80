"""What a strategy is, and what it sees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol

Path = tuple[Any, ...]


@dataclass(eq=False, slots=True, repr=False)
class SearchNode:
    """A path in a search. A strategy may set `visits` and `total`, and reads the rest.

    `children` is None until it is expanded, and leaves out what was pruned or repeated.
    """

    state: Any
    text: str
    parent: "SearchNode | None" = None
    depth: int = 0
    value: float = 0
    children: "list[SearchNode] | None" = None
    visits: int = 0
    total: float = 0  # of the values seen on its visits
    is_goal: bool | None = None  # None until it is tested
    note: str = ""  # why it leads nowhere
    listed: "Sequence[SearchNode]" = ()  # its next states as they are drawn, with the pruned ones

    @property
    def path(self) -> Path:
        return tuple([node.state for node in self.lineage()])

    def lineage(self) -> "list[SearchNode]":
        """From the start to here."""
        nodes = [node := self]
        while node.parent:
            nodes.append(node := node.parent)
        return nodes[::-1]


class Strategy(Protocol):
    """Yields the nodes to expand next, all of which have their `children` when it goes on.

    It returns when nothing is left. It is simply dropped once a goal is found or the budget is
    spent, and a resumed search calls it anew: a node that is already expanded costs nothing.
    Every new state is tested for the goal, unless the strategy has `tests_only_kept = True`.
    """

    def __call__(
        self, start: SearchNode, width: int, random: Random
    ) -> Iterator[Sequence[SearchNode]]: ...
