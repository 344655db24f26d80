"""The tree as indented text, for terminals."""

from collections import Counter
from collections.abc import Iterator

from ..engine.nodes import Proposal, Thought
from ..engine.text import summary
from .excerpt import excerpt
from .look import corner, lead, reason_for, tags, warning
from .view import Fold, Item, View

_DEEPEST = 12


def indented(view: View) -> Iterator[tuple[Item, int]]:
    """Each item with its indent. A chain stays flush, so only alternatives step in."""
    children = Counter(view.parents.values())
    levels: dict[Item | None, int] = {None: 0}
    for item, parent in view.parents.items():
        steps_in = isinstance(item, Proposal) or isinstance(parent, Proposal)
        if isinstance(item, Thought) and item.starts_line:
            steps_in = True
        elif not isinstance(item, Thought) and children[parent] > 1:
            steps_in = steps_in or (isinstance(item, Fold) and item.what != "earlier")
        levels[item] = min(levels[parent] + steps_in, _DEEPEST)
        yield item, levels[item]


def remarks(item: Item, view: View) -> str:
    if isinstance(item, Fold):
        return ""
    if isinstance(item, Proposal):
        notes = ", ".join(filter(None, [*tags(item, view=view), corner(item)]))
        return f"{notes}: {summary(why, 120)}" if (why := reason_for(item)) else notes
    return ", ".join([summary(item.name, 20), *tags(item)] if item.name else tags(item))


def to_text(view: View, width: int = 72) -> str:
    lines = []
    above: Item | None = None
    for item, level in indented(view):
        ref = "" if isinstance(item, Fold) else f"{item.ref}  "
        notes, parent = remarks(item, view), view.parents[item]
        if isinstance(item, Thought) and parent and parent is not above:
            notes = ", ".join(filter(None, [f"from {item.parents[0].ref}", notes]))
        above, doubt = item, warning(item, view)
        doubt = doubt and f"[{doubt}] "
        line = f"{'  ' * level}{ref}{doubt}{excerpt(lead(item, view), width)}"
        lines.append(f"{line}  [{notes}]" if notes else line)
    return "\n".join(lines) or "No thoughts yet."
