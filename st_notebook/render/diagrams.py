"""The tree in other programs' languages: DOT and Mermaid. Node ids are generated, never typed."""

import re
from typing import TYPE_CHECKING

from .graphviz_run import run_dot
from .look import DASHES, TONES, corner, heading, tone
from .measure import wrapped
from .view import Fold, Item, View

if TYPE_CHECKING:
    from graphviz import Digraph

_PNG_INCHES = 160  # at 96 dots an inch, well inside what the rasteriser can make


def _ids(view: View) -> dict[Item, str]:
    return {
        item: f"f{at}" if isinstance(item, Fold) else f"n{item.ref}"
        for at, item in enumerate(view.parents)
    }


def _lines(item: Item) -> list[str]:
    if isinstance(item, Fold):
        return [item.text]
    head = " · ".join(filter(None, [heading(item), corner(item)]))
    return [head, *(line.text for line in wrapped(item.text, 230, 4, 13))]


def fold_notice(view: View) -> str:
    if not view.folds:
        return ""
    return "Part of this tree is folded into the +N nodes. The JSON export holds all of it."


def _dot_label(lines: list[str]) -> str:
    """Graphviz reads backslashes as escapes and ampersands as entities."""
    return "".join(line.replace("\\", "\\\\").replace("&", "&amp;") + r"\l" for line in lines)


def to_digraph(view: View) -> "Digraph":
    from graphviz import Digraph, nohtml

    graph = Digraph(
        graph_attr={"ordering": "out", "nodesep": "0.25", "ranksep": "0.4", "fontname": "Arial"},
        node_attr={"shape": "box", "fontname": "Arial", "fontsize": "11", "margin": "0.16,0.1"},
        edge_attr={"arrowsize": "0.7"},
    )
    if notice := fold_notice(view):
        graph.attr(label=notice, labelloc="t")
    ids = _ids(view)
    for item, parent in view.parents.items():
        name = tone(item, view)
        fill, stroke, text = TONES[name][0]
        style = "rounded,filled" + (",dashed" if name in DASHES else "")
        label = nohtml(_dot_label(_lines(item)))
        graph.node(ids[item], label, style=style, fillcolor=fill, color=stroke, fontcolor=text)
        if parent and item in view.chosen:
            graph.edge(ids[parent], ids[item], color=TONES["chosen"][0].stroke, penwidth="2.2")
        elif parent:
            graph.edge(ids[parent], ids[item], color=stroke)
    for tip, merge in view.merges():
        graph.edge(ids[tip], ids[merge], color=TONES["branch"][0].stroke, constraint="false")
    for target, revision in view.revisions():
        if abs(revision.depth - target.depth) <= 20:  # longer links make layout take minutes
            colour = TONES["revision"][0].stroke
            graph.edge(ids[revision], ids[target], color=colour, style="dashed", constraint="false")
    return graph


def to_png(view: View) -> bytes:
    graph = to_digraph(view)
    graph.attr(size=f"{_PNG_INCHES},{_PNG_INCHES}", pad="0.15")
    return run_dot(graph.source, "png")


def _mermaid_text(line: str) -> str:
    return re.sub(r"[^\w ,.?!·…'-]|_", lambda match: f"#{ord(match[0])};", line)


def to_mermaid(view: View) -> str:
    ids = _ids(view)
    lines = ["flowchart TD"]
    if notice := fold_notice(view):
        lines.append(f"  %% {notice}")
    for item, parent in view.parents.items():
        label = "<br>".join(map(_mermaid_text, _lines(item)))
        lines.append(f'  {ids[item]}("{label}"):::{tone(item, view)}')
        if parent:
            lines.append(f"  {ids[parent]} {'==>' if item in view.chosen else '-->'} {ids[item]}")
    lines += [f"  {ids[tip]} --> {ids[merge]}" for tip, merge in view.merges()]
    lines += [f"  {ids[new]} -. revises .-> {ids[old]}" for old, new in view.revisions()]
    for name, ((fill, stroke, text), _) in TONES.items():
        dash = f",stroke-dasharray:{DASHES[name]}" if name in DASHES else ""
        lines.append(f"  classDef {name} fill:{fill},stroke:{stroke},color:{text}{dash}")
    return "\n".join(lines) + "\n"
