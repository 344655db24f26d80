"""The best child first, and back to the next best at a dead end."""

from collections.abc import Iterator
from random import Random

from .protocol import SearchNode


def dfs(start: SearchNode, width: int, random: Random) -> Iterator[list[SearchNode]]:
    stack = [start]
    while stack:
        yield [node := stack.pop()]
        stack += sorted(node.children or (), key=lambda child: -child.value)[::-1]
