"""The best `width` paths at each depth. Width 1 is greedy."""

from collections.abc import Iterator
from heapq import nlargest
from operator import attrgetter
from random import Random

from .protocol import SearchNode


def beam(start: SearchNode, width: int, random: Random) -> Iterator[list[SearchNode]]:
    kept = [start]
    while kept:
        yield kept
        children = (child for node in kept for child in node.children or ())
        kept = nlargest(width, children, key=attrgetter("value"))  # ties keep their order


beam.tests_only_kept = True  # type: ignore[attr-defined]
