"""Has Graphviz place boxes of known size. No user text goes in, and only coordinates come out."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

Point = tuple[float, float]
_GRAPHVIZ = threading.Lock()  # its library is not safe to enter from two threads
_INCH = 72
_STRAIGHT = 1000  # an edge's weight, against 1 for each of its siblings
_LONGEST_MERGE = 40
_LONGEST_REVISION = 8  # in ranks; longer links cost much time, and each card names its target


@dataclass(eq=False, slots=True)
class Box:
    width: float
    height: float
    parent: "Box | None" = None
    drop: int = 1  # ranks below its parent
    x: float = 0  # of its centre
    y: float = 0

    @property
    def rank(self) -> int:
        rank, box = 0, self
        while box.parent:
            rank, box = rank + box.drop, box.parent
        return rank


Link = tuple[Box, Box]


@dataclass(slots=True)
class Layout:
    width: float = 0
    height: float = 0
    routes: dict[Link, list[Point]] = field(default_factory=dict)  # cubic Bézier control points


def lay_out(
    boxes: Sequence[Box], merges: Sequence[Link], revisions: Sequence[Link], flush: bool = False
) -> Layout:
    """Sets each box's centre. Boxes come parents first, and siblings in the order to keep.

    With `flush`, each stands over its first child, so the root is in the top left corner.
    """
    firsts = {box.parent: box for box in reversed(boxes)} if flush else {}
    for tip, merge in merges:
        merge.drop += min(max(0, tip.rank + 1 - merge.rank), _LONGEST_MERGE)
    links = [(a, b) for a, b in merges if abs(a.rank - b.rank) <= _LONGEST_MERGE]
    links += [(a, b) for a, b in revisions if 0 < abs(a.rank - b.rank) <= _LONGEST_REVISION]
    index = {box: at for at, box in enumerate(boxes)}
    source = [
        "digraph{ordering=out;nodesep=.25;ranksep=.46;",
        'node[shape=box,fixedsize=true,label=""];edge[arrowhead=none];',
        *(f"{index[b]}[width={b.width / _INCH:.3f},height={b.height / _INCH:.3f}];" for b in boxes),
        *(
            f"{index[b.parent]}->{index[b]}"
            f"[minlen={b.drop},weight={_STRAIGHT if firsts.get(b.parent) is b else 1}];"
            for b in boxes
            if b.parent
        ),
        *(f"{index[a]}->{index[b]}[constraint=false];" for a, b in links if b.parent is not a),
        "}",
    ]
    layout = Layout()
    for kind, *fields in _solved("".join(source)):
        if kind == "graph":
            layout.width, layout.height = float(fields[1]) * _INCH, float(fields[2]) * _INCH
        elif kind == "node":
            box = boxes[int(fields[0])]
            box.x, box.y = _point(fields[1], fields[2], layout)
        elif kind == "edge":
            numbers = fields[3 : 3 + 2 * int(fields[2])]
            points = [
                _point(x, y, layout) for x, y in zip(numbers[::2], numbers[1::2], strict=True)
            ]
            layout.routes[boxes[int(fields[0])], boxes[int(fields[1])]] = points
    return layout


@lru_cache(maxsize=4)
def _solved(source: str) -> list[list[str]]:
    """A cell's picture and its live view often have the same shape."""
    import pygraphviz

    with _GRAPHVIZ:
        graph = pygraphviz.AGraph(string=source)
        graph.has_layout = True  # with `prog="dot"`, it would print a warning past 1,000 nodes
        try:
            placed = graph.draw(format="plain", args="-Kdot")
        finally:
            graph.close()
    return [line.split() for line in placed.decode().splitlines()]


def _point(x: str, y: str, layout: Layout) -> Point:
    return float(x) * _INCH, layout.height - float(y) * _INCH
