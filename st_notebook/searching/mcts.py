"""Monte Carlo tree search by UCT, with the value function in place of random playouts.

A visit goes down to a path that is still open, expands it, and credits every node on the way with
the value of its best child. Values are scaled by the range seen, so their unit doesn't matter. A
path with nothing left under it is never entered again, so the search ends when the tree does.
"""

from collections.abc import Iterator
from math import log, sqrt
from random import Random

from .protocol import SearchNode

_CURIOSITY = sqrt(2)


def mcts(start: SearchNode, width: int, random: Random) -> Iterator[list[SearchNode]]:
    live: dict[SearchNode, list[SearchNode]] = {}  # the children that may still lead somewhere
    low, high = float("inf"), float("-inf")
    while True:
        way = [node := start]
        while node in live:
            way.append(node := _most_promising(node, live[node], high - low or 1))
        is_new = node.children is None
        yield [node]
        values = [child.value for child in node.children or ()]
        if values:
            low, high = min(low, *values), max(high, *values)
            live[node] = random.sample(node.children or (), len(values))  # which breaks ties
        reward = max(values, default=min(low, node.value))
        for above in way if is_new else ():
            above.visits += 1
            above.total += reward
        while not live.get(way[-1]):
            spent = way.pop()
            if not way:
                return
            live[way[-1]].remove(spent)


def _most_promising(node: SearchNode, children: list[SearchNode], span: float) -> SearchNode:
    """A child's own value counts as one visit, so that a poor one need not be tried at all."""
    pull = _CURIOSITY * span * sqrt(log(node.visits + 1))
    best, highest = children[0], float("-inf")
    for child in children:
        seen = child.visits + 1
        if (bound := (child.value + child.total) / seen + pull / sqrt(seen)) > highest:
            best, highest = child, bound
    return best
