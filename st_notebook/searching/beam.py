"""The best `width` paths at each depth. Width 1 is greedy."""

from collections.abc import Iterator
from operator import attrgetter
from random import Random

from ..session.scoring import best
from .protocol import Node


def beam(start: Node, width: int, random: Random) -> Iterator[list[Node]]:
    kept = [start]
    while kept:
        yield kept
        children = (child for node in kept for child in node.children or ())
        kept = best(children, attrgetter("value"), width)


beam.tests_only_kept = True  # type: ignore[attr-defined]
