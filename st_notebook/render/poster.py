"""The tree as a picture that stands alone: a title, a legend and, given room, every word."""

from html import escape

from ..engine.records import nodes_of
from ..engine.tree import Tree
from .cards import SMALL, TEXT, lines_of
from .diagrams import fold_notice
from .look import legend_of, reason_for
from .measure import measured
from .svg import Drawing, draw_for_a_file
from .view import View, whole_view

_MOST_CHARACTERS, _LONGEST = 40_000, 4000  # in all, and in one node
_TITLE = 20
_CUT = "Long texts are cut short. The .html and .md exports hold every word."


def view_for(tree: Tree) -> tuple[View, str]:
    """With a notice, if it leaves anything out."""
    view = whole_view(tree)
    sizes = [len(node.text) + len(reason_for(node)) for node in nodes_of(tree)]
    view.is_unabridged = sum(sizes) <= _MOST_CHARACTERS and max(sizes, default=0) <= _LONGEST
    lines = (line for item in view.parents for line, _ in lines_of(item, view, 140, 4))
    is_cut = not view.is_unabridged and any(line.text.endswith("…") for line in lines)
    return view, " ".join(filter(None, [fold_notice(view), _CUT if is_cut else ""]))


def to_svg(view: View, title: str, notice: str) -> str:
    drawing, x = draw_for_a_file(view), 0.0
    size = f"font-size:{_TITLE}px;font-weight:bold"
    head = [f'<g class="plain"><text y="20" style="{size}">{escape(title)}</text></g>']
    for name, label in legend_of(view).items():
        head.append(
            f'<g class="{name}"><rect x="{x:.0f}" y="36" width="22" height="13" rx="4"/>'
            f'<text class="h" x="{x + 27:.0f}" y="47">{label}</text></g>'
        )
        x += 42 + measured(label, SMALL).width
    lines = [("doubted", line) for line in view.warning] + ([("passed", notice)] if notice else [])
    top = 70
    for tone, line in lines:
        head.append(f'<g class="{tone}"><text y="{top + 2}">{escape(line)}</text></g>')
        top += 22
    widths = [drawing.width, x, measured(title, _TITLE).width * 1.12]
    widths += [measured(line, TEXT).width for _, line in lines]
    body = f'<title>{escape(title)}</title>{"".join(head)}<g transform="translate(0 {top})">'
    width = round(max(widths)) + 16
    return Drawing(f"{body}{drawing.body}</g>", width, drawing.height + top, (0, 0)).standalone()
