"""The tree as SVG: our cards, where Graphviz puts them."""

import re
from dataclasses import dataclass
from functools import cache
from math import atan2, degrees

from ..engine.nodes import Proposal, Thought
from . import cards
from .layout import Box, Layout, Point, lay_out
from .look import DASHES, TONES, tone
from .view import FAN, Fold, Item, View

_MARGIN = 8
_MOST_CENTRED = 3  # leaves; any more are wider than a phone
_EDGE_TONES = ("open", "passed", "branch")


@dataclass(frozen=True, slots=True)
class Drawing:
    body: str
    width: int
    height: int
    anchor: Point  # the middle of the focus and its proposals

    def markup(self, style: str = "") -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="stt" width="{self.width}" '
            f'height="{self.height}" viewBox="{-_MARGIN} {-_MARGIN} {self.width} {self.height}">'
            f"{style and f'<style>{style}</style>'}{self.body}</svg>"
        )

    def standalone(self) -> str:
        """With only the colours in use, since a notebook saves one of these in each cell."""
        classes = " ".join(re.findall('<g class="([^"]*)"', self.body)).split()
        return self.markup(_adaptive_styles(tuple(name for name in TONES if name in classes)))


def _colour_rules(scope: str, theme: int, tones: tuple[str, ...]) -> str:
    rules = []
    for name in tones:
        fill, stroke, text = TONES[name][theme]
        rules.append(
            f"{scope} .{name} rect{{fill:{fill};stroke:{stroke}}}"
            f"{scope} .{name} text{{fill:{text}}}{scope} .{name} path{{stroke:{stroke}}}"
        )
    return "".join(rules) + f"{scope} .list rect{{fill:none}}"


@cache
def styles(dark_scope: str = "", tones: tuple[str, ...] = tuple(TONES)) -> str:
    """The light theme, and the dark one inside `dark_scope`."""
    dashes = "".join(f".stt .{name} rect{{stroke-dasharray:{d}}}" for name, d in DASHES.items())
    return (
        f".stt text{{font:{cards.TEXT}px Arial,Helvetica,'Liberation Sans',sans-serif}}"
        f".stt text.h{{font-size:{cards.SMALL}px;opacity:.86}}"
        ".stt text.w{font-style:italic}.stt text.d{font-weight:bold}"
        ".stt rect{stroke-width:1.2}.stt .chosen rect{stroke-width:1.7}"
        ".stt .done rect{stroke-width:2.4}.stt .row:not(.chosen,.doubted) rect{stroke-width:0}"
        ".stt path{fill:none;stroke-width:1.3;stroke-linecap:round;stroke-linejoin:round}"
        ".stt .chosen path{stroke-width:2.4}.stt .link path:first-child{stroke-dasharray:5 4}"
        f"{dashes}{_colour_rules('.stt', 0, tones)}"
        f"{dark_scope and _colour_rules(f'{dark_scope} .stt', 1, tones)}"
    )


@cache
def _adaptive_styles(tones: tuple[str, ...]) -> str:
    dark = _colour_rules(".stt", 1, tones)
    return f"{styles('', tones)}@media(prefers-color-scheme:dark){{{dark}}}"


def _in_list(item: Item | None) -> Thought | None:
    """The thought in whose list this item is a row, if it is one."""
    if isinstance(item, Proposal) and len(item.thought.proposals) > FAN:
        return item.thought
    return item.target if isinstance(item, Fold) and item.what == "options" else None


class Sketch:
    """All that drawing needs from the tree, so that layout can go on while the tree changes."""

    def __init__(self, view: View) -> None:
        boxes, self._pieces = _boxes(view)
        merges = sorted(view.merges(), key=lambda link: link[1].number)
        self._merges = [(boxes[tip], boxes[merge]) for tip, merge in merges]
        self._revisions = [(boxes[old], boxes[new]) for old, new in view.revisions()]
        focused = (view.focus, *view.focus.proposals) if view.focus else ()
        self._near = [boxes[item] for item in focused if item in boxes]
        self._tones: dict[Box, str] = {}
        for item in view.parents:
            if item in view.chosen:
                self._tones[boxes[item]] = "chosen"
            else:
                own = tone(item, view)
                self._tones.setdefault(boxes[item], own if own in _EDGE_TONES else "plain")

    def draw(self, flush: bool = False) -> Drawing:
        if not self._near:
            empty = '<g class="passed"><text y="14">No thoughts yet.</text></g>'
            return Drawing(empty, 130, 36, (0, 0))
        layout = lay_out(list(self._pieces), self._merges, self._revisions, flush)
        body = self._edges(layout)
        for box, svg in self._pieces.items():
            left, top = box.x - box.width / 2, box.y - box.height / 2
            body.append(f'<g transform="translate({left:.0f} {top:.0f})">{svg}</g>')
        focus = self._near[0]
        top, bottom = focus.y - focus.height / 2, max(b.y + b.height / 2 for b in self._near)
        return Drawing(
            "".join(body),
            round(layout.width) + 2 * _MARGIN,
            round(layout.height) + 2 * _MARGIN,
            (focus.x + _MARGIN, min((top + bottom) / 2, top + 200) + _MARGIN),
        )

    def _edges(self, layout: Layout) -> list[str]:
        edges = []
        for box, name in self._tones.items():
            if parent := box.parent:
                route = layout.routes.get((parent, box)) if box.drop > 1 else None
                edges.append(_arrow(route or _curve(parent, box), name))
        routes = (layout.routes.get(link) for link in self._merges)
        edges += [_arrow(route, "branch") for route in routes if route]
        for a, b in self._revisions:
            if route := _loop(a, b) if b.parent is a else layout.routes.get((a, b)):
                edges.append(_arrow(route[::-1], "revision link"))
        return edges


def draw_for_a_file(view: View) -> Drawing:
    """A file opens at its top left corner, so a wide tree has its root there."""
    leaves = len(view.parents.keys() - view.parents.values())
    return Sketch(view).draw(flush=leaves > _MOST_CENTRED)


def _boxes(view: View) -> tuple[dict[Item, Box], dict[Box, str]]:
    rows: dict[Thought, list[Proposal | Fold]] = {}
    for item in view.parents:
        if (owner := _in_list(item)) and not isinstance(item, Thought):
            rows.setdefault(owner, []).append(item)
    boxes: dict[Item, Box] = {}
    pieces: dict[Box, str] = {}
    for item, parent in view.parents.items():
        if item in boxes:
            continue
        members: list[Item] = [item]
        if owner := _in_list(item):
            card, members = cards.listing(rows[owner], view), list(rows[owner])
        elif isinstance(item, Fold):
            card = cards.pill(item)
        else:
            source = f" · from {parent.ref}" if parent and _in_list(parent) else ""
            card = cards.card(item, view, source)
        box = Box(card.width, card.height, boxes[parent] if parent else None)
        boxes.update(dict.fromkeys(members, box))
        pieces[box] = card.svg
    return boxes, pieces


def _curve(a: Box, b: Box) -> list[Point]:
    top, bottom = a.y + a.height / 2, b.y - b.height / 2
    if abs(b.x - a.x) < min(a.width, b.width) / 3:
        x = (a.x + b.x) / 2
        return [(x, top), (x, top), (x, bottom), (x, bottom)]
    x = a.x + max(-a.width / 4, min(a.width / 4, (b.x - a.x) / 6))
    neck = (b.x, bottom - 7)  # a straight end, for the arrowhead to sit on
    middle = (top + neck[1]) / 2
    return [(x, top), (x, middle + 4), (b.x, middle - 4), neck, neck, neck, (b.x, bottom)]


def _loop(a: Box, b: Box) -> list[Point]:
    """Beside the edge that already joins these two."""
    x = min(a.x + a.width / 2, b.x + b.width / 2) - 18
    top, bottom = a.y + a.height / 2, b.y - b.height / 2
    return [(x, top), (x, top + 8), (x, bottom - 8), (x, bottom)]


def _arrow(points: list[Point], classes: str) -> str:
    start, *rest = (f"{x:.0f} {y:.0f}" for x, y in points)
    x, y = points[-1]
    before = next((p for p in reversed(points) if abs(p[0] - x) + abs(p[1] - y) > 3), points[0])
    angle = degrees(atan2(y - before[1], x - before[0]))
    head = f'<path d="M-6-4l5 4-5 4" transform="translate({rest[-1]})rotate({angle:.0f})"/>'
    return f'<g class="{classes}"><path d="M{start}C{" ".join(rest)}"/>{head}</g>'
