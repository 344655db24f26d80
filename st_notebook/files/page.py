"""The record as one HTML file, for a reader with no Jupyter. Its template is record.html."""

from bisect import bisect_left
from datetime import date
from importlib.metadata import version

from markupsafe import Markup

from ..engine.nodes import Thought
from ..engine.verdict import Gap
from ..page import typed
from ..page.built import UNSIGNED
from ..render import details, roads
from ..render.code import highlighted
from ..render.diagrams import fold_notice
from ..render.grid import columns_of, grid, grid_style
from ..render.look import TONES, legend_of, misgivings
from ..render.map import map_of
from ..render.view import whole_view
from . import account
from .keys import blanked
from .session_json import CodeCell, Document
from .templates import filled, trusted


def to_page(document: Document, code: bool = False) -> str:
    tree = document.log.tree
    thoughts = tree.thoughts.values()
    view = whole_view(tree).warned(account.gap_lines(document.gaps, 0))
    columns = max((len(columns_of(thought)) for thought in thoughts), default=0)
    authors = [t.author for t in thoughts] + [t.choice.author for t in thoughts if t.choice]
    return filled(
        "record.html",
        title=document.heading,
        document=document,
        tree=tree,
        account=account,
        authors=[name for name in dict.fromkeys(authors) if name != UNSIGNED],
        days=sorted({ran.day for ran in document.ran}),
        versions=dict.fromkeys(pair for ran in document.ran for pair in ran.versions),
        today=date.today().isoformat(),
        release=version("st-notebook"),
        rows=map_of(view)["rows"],
        legend=legend_of(view),
        folded=fold_notice(view),
        tones=TONES,
        code=_code_by_thought(document) if code else {},
        misgivings=misgivings,
        style=Markup(grid_style(columns) + roads.STYLE),
        **trusted(
            doubts=details.doubts,
            backing=details.backing,
            verdicts=details.verdicts,
            grid=grid,
            what_if=roads.whole_html,
            highlighted=highlighted,
        ),
    )


def _code_by_thought(document: Document) -> dict[Thought | None, list[CodeCell]]:
    """Each cell goes with the next thought or pick, if there is one. Keys are left out."""
    origins, found = document.origins, dict[Thought | None, list[CodeCell]]()
    thoughts = document.log.tree.thoughts
    acts = (*origins.written.items(), *origins.picked.items())
    places = sorted((cell, number) for number, cell in acts if number in thoughts)
    for cell in document.code:
        if typed.is_code(cell.source):
            at = bisect_left(places, (cell.number, 0))
            thought = thoughts[places[at][1]] if at < len(places) else None
            found.setdefault(thought, []).append(cell._replace(source=blanked(cell.source.strip())))
    return found


def changed_code(document: Document) -> tuple[Gap, ...]:
    """Code that is shown above a claim must be the code that gave its numbers."""
    origins, ran = document.origins, [cell for cell in document.code if not cell.remark]
    for number, digest in origins.code_above.items():
        place = origins.written.get(number, 0)
        if place and digest != typed.digest_of_python(c.source for c in ran if c.number < place):
            said = f"The code above thought {number} has changed, or other cells of it have run."
            return (Gap("edited", said),)
    return ()
