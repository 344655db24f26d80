"""Always the best open path. Of equals, the deepest, and then the one found first."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from random import Random

from .protocol import SearchNode


def best_first(start: SearchNode, width: int, random: Random) -> Iterator[list[SearchNode]]:
    order = count()
    open_paths = [(0.0, 0, next(order), start)]
    while open_paths:
        yield [node := heappop(open_paths)[-1]]
        for child in node.children or ():
            heappush(open_paths, (-child.value, -child.depth, next(order), child))
