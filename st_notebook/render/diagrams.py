"""The tree in other programs' languages: DOT and Mermaid. Node ids are generated, never typed."""

import re
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from ..engine.errors import ThinkError
from ..engine.tree import Tree
from .cards import lines_of
from .look import DASHES, TONES, corner, heading, legend_of, tone
from .view import Fold, Item, View, whole_view

if TYPE_CHECKING:
    from graphviz import Digraph

Edge = tuple[str, str, dict[str, str]]  # tail, head and attributes

_PNG_INCHES = 160  # at 96 dots an inch, well inside what the rasteriser can make
_ROUTED_RANKS = 500  # crossed by all links together; the time to route them grows steeply
_SMALL = 80  # nodes
_LONGEST_REVISION = 20  # longer links make layout take minutes, and each label names its target
_MERMAID_CHARACTERS, _MERMAID_EDGES = 49_900, 500  # its maxTextSize, less a stamp, and maxEdges


def _ids(view: View) -> dict[Item, str]:
    return {
        item: f"f{at}" if isinstance(item, Fold) else f"n{item.ref}"
        for at, item in enumerate(view.parents)
    }


def _lines(item: Item, view: View) -> list[str]:
    if isinstance(item, Fold):
        return [item.text]
    head = " · ".join(filter(None, [heading(item, view), corner(item)]))
    room = 400 if view.is_unabridged and len(item.text) >= 120 else 230
    return [head, *(line.text for line, _ in lines_of(item, view, room, 4))]


def fold_notice(view: View) -> str:
    if not view.folds:
        return ""
    return "Part of this tree is folded into the +N nodes. The JSON export holds all of it."


def _notices(view: View) -> list[str]:
    return list(filter(None, [*view.warning, fold_notice(view)]))


def _dot_label(lines: list[str]) -> str:
    """Graphviz reads backslashes as escapes and ampersands as entities."""
    return "".join(line.replace("\\", "\\\\").replace("&", "&amp;") + r"\l" for line in lines)


def to_digraph(view: View) -> "Digraph":
    graph = _tree(view)
    for _, (tail, head, style) in _links(view):
        graph.edge(tail, head, **style)
    return graph


def _tree(view: View) -> "Digraph":
    from graphviz import Digraph, nohtml

    graph = Digraph(
        graph_attr={"ordering": "out", "nodesep": "0.25", "ranksep": "0.4", "fontname": "Arial"},
        node_attr={"shape": "box", "fontname": "Arial", "fontsize": "11", "margin": "0.16,0.1"},
        edge_attr={"arrowsize": "0.7"},
    )
    if notices := _notices(view):
        graph.attr(label=nohtml(_dot_label(notices)), labelloc="t")
    ids = _ids(view)
    for item, parent in view.parents.items():
        name = tone(item, view)
        fill, stroke, text = TONES[name][0]
        style = "rounded,filled" + (",dashed" if name in DASHES else "")
        label = nohtml(_dot_label(_lines(item, view)))
        graph.node(ids[item], label, style=style, fillcolor=fill, color=stroke, fontcolor=text)
        if parent and item in view.chosen:
            graph.edge(ids[parent], ids[item], color=TONES["chosen"][0].stroke, penwidth="2.2")
        elif parent:
            graph.edge(ids[parent], ids[item], color=stroke)
    return graph


def _links(view: View) -> list[tuple[int, Edge]]:
    """The edges of merges and revisions, each with the number of ranks that it touches."""
    ids = _ids(view)
    ranks: dict[Item | None, int] = {None: 0}
    for item, parent in view.parents.items():
        ranks[item] = ranks[parent] + 1
    # A merge goes below its lines. In a large tree that makes the links too long to route.
    is_small = len(view.parents) <= _SMALL
    merging = {"color": TONES["branch"][0].stroke, "constraint": str(is_small).lower()}
    revising = {"color": TONES["revision"][0].stroke, "style": "dashed", "constraint": "false"}
    links = [(tip, merge, merging) for tip, merge in view.merges()]
    links += [
        (new, old, revising)
        for old, new in view.revisions()
        if abs(new.depth - old.depth) <= _LONGEST_REVISION
    ]
    return [(abs(ranks[a] - ranks[b]) + 1, (ids[a], ids[b], style)) for a, b, style in links]


def dot_for_png(view: View, title: str, notice: str) -> tuple[str, list[Edge]]:
    """The source, whose links go around the nodes; and longer ones, to go straight behind them."""
    graph = _tree(view)
    graph.attr(size=f"{_PNG_INCHES},{_PNG_INCHES}", pad="0.15", outputorder="edgesfirst")
    graph.attr(label=_heading(view, title, notice), labelloc="t", labeljust="l")
    crossed, loose = 0, []
    for length, (tail, head, style) in sorted(_links(view), key=lambda link: link[0]):
        if (crossed := crossed + length) <= _ROUTED_RANKS:
            graph.edge(tail, head, **style)
        else:
            loose.append((tail, head, style))
    return graph.source, loose


def _heading(view: View, title: str, notice: str) -> str:
    """In Graphviz's own HTML, which reads backslashes as escapes too."""
    keys = "".join(
        f'<td border="1" style="rounded" bgcolor="{TONES[name][0].fill}" '
        f'color="{TONES[name][0].stroke}"><font point-size="10">{label}</font></td>'
        for name, label in legend_of(view).items()
    )
    words, *warning = (escape(t).replace("\\", "&#92;&#92;") or " " for t in (title, *view.warning))
    rows = [
        f'<font point-size="17"><b>{words}</b></font>',
        f'<table border="0" cellspacing="4" cellpadding="4"><tr>{keys}<td> </td></tr></table>',
        *(f'<font color="{TONES["doubted"][0].stroke}">{line}</font>' for line in warning),
        f'<font point-size="10">{notice or " "}</font>',
    ]
    cells = "".join(f'<tr><td align="left">{row}</td></tr>' for row in rows)
    return f'<<table border="0">{cells}</table>>'


def _mermaid_text(line: str) -> str:
    """Mermaid takes any line that holds "direction TB" for that statement, even within quotes."""
    return re.sub(r"[^\w ,.?!·…'-]|_|(?<=direction) ", lambda match: f"#{ord(match[0])};", line)


def mermaid_view(tree: Tree, warning: Sequence[str] = ()) -> View:
    """As much of the tree as Mermaid will draw."""
    view = whole_view(tree).warned(warning)
    limit = len(view.parents)
    while (load := _mermaid_load(view)) > 1:
        if limit == 1:
            raise ThinkError(
                "Even folded, this is more than Mermaid draws. Export to .svg instead."
            )
        limit = max(1, int(limit / load))
        view = whole_view(tree, limit).warned(warning)
    return view


def _mermaid_load(view: View) -> float:
    """The share of Mermaid's limits that this takes. JavaScript measures text in UTF-16 units."""
    characters = len(to_mermaid(view).encode("utf-16-le", "replace")) // 2
    edges = len(view.parents) - 1 + len([*view.merges(), *view.revisions()])
    return max(characters / _MERMAID_CHARACTERS, edges / _MERMAID_EDGES)


def to_mermaid(view: View) -> str:
    ids = _ids(view)
    lines = ["flowchart TD"]
    if notices := _notices(view):
        label = "<br>".join(map(_mermaid_text, notices))
        lines.append(f'  notice["{label}"]:::{"doubted" if view.warning else "fold"}')
    for item, parent in view.parents.items():
        label = "<br>".join(map(_mermaid_text, _lines(item, view)))
        lines.append(f'  {ids[item]}("{label}"):::{tone(item, view)}')
        if parent:
            lines.append(f"  {ids[parent]} {'==>' if item in view.chosen else '-->'} {ids[item]}")
    lines += [f"  {ids[tip]} --> {ids[merge]}" for tip, merge in view.merges()]
    lines += [f"  {ids[new]} -. revises .-> {ids[old]}" for old, new in view.revisions()]
    for name, ((fill, stroke, text), _) in TONES.items():
        dash = f",stroke-dasharray:{DASHES[name]}" if name in DASHES else ""
        lines.append(f"  classDef {name} fill:{fill},stroke:{stroke},color:{text}{dash}")
    return "\n".join(lines) + "\n"
