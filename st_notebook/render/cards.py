"""Each node as a piece of SVG, drawn from its own top left corner."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from ..engine.nodes import Proposal, Thought
from .look import corner, heading, lead, reason_for, tags, tone, warning
from .measure import Line, clipped, measured, wrapped, wrapped_whole
from .view import Fold, Item, View

TEXT, SMALL = 13, 11
_LEADING, _PAD = 17, 11
_ROW_WIDTH = 330


class Card(NamedTuple):
    width: float
    height: float
    svg: str


def _text(line: Line, x: float, y: float, kind: str = "") -> str:
    if not line.text:
        return ""
    fit = f' textLength="{line.width:.0f}" lengthAdjust="spacingAndGlyphs"' if line.exact else ""
    style = f' class="{kind}"' if kind else ""
    return f'<text{style} x="{x:.0f}" y="{y:.0f}"{fit}>{escape(line.text, quote=False)}</text>'


def _group(item: Thought | Proposal | Fold, classes: str, body: str) -> str:
    return f'<g class="n {classes}" data-ref="{item.ref}">{body}</g>'


def lines_of(item: Item, view: View, room: float, most: int) -> list[tuple[Line, str]]:
    """A card's lines, each with its class: any warning, the text, and the reason for a pick."""

    def wrap(text: str, room: float, most: int, kind: str) -> list[tuple[Line, str]]:
        whole = view.is_unabridged
        lines = wrapped_whole(text, room, TEXT) if whole else wrapped(text, room, most, TEXT)
        return [(line, kind) for line in lines if text]

    reason = "" if isinstance(item, Fold) else reason_for(item)
    return [
        *wrap(warning(item, view), room, 4, "d"),
        *wrap(lead(item, view), room, most, ""),
        *wrap(reason and f"“{reason}”", max(room, 230), 3, "w"),
    ]


def card(node: Thought | Proposal, view: View, note: str = "") -> Card:
    if isinstance(node, Proposal):
        room, most = (164, 4) if len(node.thought.proposals) < 4 else (140, 5)
    else:
        room, most = (250, 4) if len(node.text) < 120 else (400, 4)
    lines = lines_of(node, view, room, most)
    right = measured(corner(node), SMALL)
    spare = right.width + 12 if right.text else 0
    left = clipped(
        heading(node, view) + note, (600 if view.is_unabridged else max(room, 230)) - spare, SMALL
    )
    width = round(max(left.width + spare, 48, *(line.width for line, _ in lines))) + 2 * _PAD
    peers = node.thought.proposals if isinstance(node, Proposal) else []
    tallest = (sum(not kind for _, kind in lines_of(peer, view, room, most)) for peer in peers)
    height = 30 + _LEADING * max([len(lines), *tallest])
    body = [
        f'<rect width="{width}" height="{height}" rx="{8 if node is node.thought else 14}"/>',
        _text(left, _PAD, 17, "h"),
        _text(right, width - _PAD - right.width, 17, "h"),
        *(_text(line, _PAD, 35 + _LEADING * at, kind) for at, (line, kind) in enumerate(lines)),
    ]
    return Card(width, height, _group(node, tone(node, view), "".join(body)))


def pill(fold: Fold) -> Card:
    line = measured(fold.text, TEXT)
    width = round(line.width) + 28
    body = f'<rect width="{width}" height="28" rx="14"/>{_text(line, 14, 18.5)}'
    return Card(width, 28, _group(fold, "fold", body))


def _remark(option: Proposal, view: View) -> str:
    """A row's tick and colour say whether it was picked."""
    words = [word for word in tags(option, view=view) if word not in ("picked", "not taken")]
    return " · ".join(filter(None, [*words, corner(option)]))


def listing(rows: Sequence[Proposal | Fold], view: View) -> Card:
    """Many proposals, one under another. Side by side they would be wider than any screen."""
    most = 3 if len(rows) <= 8 else 2
    texts = [lines_of(row, view, _ROW_WIDTH, most) for row in rows]
    scores = [measured("" if isinstance(row, Fold) else _remark(row, view), SMALL) for row in rows]
    refs = [measured("" if isinstance(row, Fold) else row.ref, SMALL) for row in rows]
    indent = 16 + max(ref.width for ref in refs)
    widest = max(line.width for lines in texts for line, _ in lines)
    width = round(indent + widest + max(score.width for score in scores) + 38)
    parts, y = [], 5
    for row, lines, score, ref in zip(rows, texts, scores, refs, strict=True):
        height = 8 + _LEADING * len(lines)
        body = [
            f'<rect x="5" y="{y}" width="{width}" height="{height}" rx="7"/>',
            _text(ref, 14, y + 17, "h"),
            *(
                _text(line, 5 + indent, y + 17 + _LEADING * at, kind)
                for at, (line, kind) in enumerate(lines)
            ),
            _text(score, width - 3 - score.width, y + 17, "h"),
        ]
        if isinstance(row, Proposal) and row.state == "picked":
            body.append(f'<path class="tick" d="m{indent + widest + 12:.0f} {y + 13}l3 3 6-7"/>')
        parts.append(_group(row, f"row {tone(row, view)}", "".join(body)))
        y += height + 3
    edge = "open" if tone(rows[0], view) == "open" else "passed"
    frame = f'<g class="list {edge}"><rect width="{width + 10}" height="{y + 2}" rx="11"/></g>'
    return Card(width + 10, y + 2, frame + "".join(parts))
