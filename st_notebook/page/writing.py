"""From a node to a new cell: the first line that it needs, and where on the page it goes.

Each way of writing has a few drafts, the plainest first. A draft is tried on the tree as it stands
at its place, and the first that lands on the node is the one.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.grammar.cells import read_cell
from ..engine.grammar.flags import literal, written
from ..engine.nodes import Node, Proposal, Thought
from ..engine.placement import Placer
from ..engine.planning import Taker, plan
from ..engine.refs import spelling
from ..engine.tree import Tree
from .cells import Item
from .dealing import FIRST
from .ledger import PageSession
from .page import Page

_FLAGS = {"continue": "", "ask": "--delegate", "conclude": "--done"}
_MOST_LINES = 100  # to look through for two that are open


def ways_from(tree: Tree, node: Node | None) -> list[str]:
    if node is None:
        return ["continue", "ask"]
    if isinstance(node, Proposal):
        return ["continue", "ask", "branch"] if node.state == "picked" else ["branch"]
    merges = len(tree.lines) > _MOST_LINES or len(Placer(tree).open_lines()) > 1
    return ["continue", "ask", "branch", "revise", *["merge"] * merges, "conclude"]


def new_cell(log: PageSession, node: Node | None, way: str, anywhere: bool) -> tuple[str, str]:
    """Its first line, and the cell that it follows. Unless `anywhere`, the session's last."""
    results = log.builder.results
    if node is None or not results:
        return f"%%think {_FLAGS[way]}".rstrip(), next((i.cell.key for i in reversed(results)), "")
    last = log.builder.last_item
    ref = written(spelling(node))
    fixed = {"branch": f"--from {ref}", "revise": f"--revise {ref}", "merge": "--merge"}
    if way in fixed:
        return f"%%think {fixed[way]}", last.cell.key
    places = [_last_about(log, node.thought), last] if anywhere and way != "conclude" else [last]
    for item in places:
        for placing in ("", f"--branch {literal(node.thought.branch)}"):
            if _lands_on(log, item, placing, node):
                return " ".join(filter(None, ["%%think", _FLAGS[way], placing])), item.cell.key
    return " ".join(filter(None, ["%%think", _FLAGS[way], fixed["branch"]])), last.cell.key


def _last_about(log: PageSession, thought: Thought) -> Item:
    """The last step of the last cell that wrote this thought, or picked under it."""
    results = log.builder.results
    cells = [item.cell for item in results if thought.number in _subjects(log, item)]
    return next(item for item in reversed(results) if not cells or item.cell is cells[-1])


def _subjects(log: PageSession, item: Item) -> Iterator[int | None]:
    result = log.builder.results[item]
    events = () if result.error else log.builder.log.events[result.own.start : result.end]
    return (ev.subject(event) for event in events if isinstance(event, ev.Wording | ev.Picked))


def _lands_on(log: PageSession, after: Item, flags: str, node: Node) -> bool:
    history = log.builder.log_at(log.builder.results[after].end)
    wanted = [node.ref, *(pick.ref for pick in node.thought.picks[:1] if node is node.thought)]
    with suppress(ThinkError):
        (event,) = plan(history, read_cell(flags, "Text.").step, Taker("")).events
        return isinstance(event, ev.Wrote) and event.parents[0] in wanted
    return False


def cell_of(node: Node) -> str:
    """The id of the cell that wrote it, or that asked a model for it."""
    return re.split("[/:]", node.thought.wording.cell or "")[0]


def place_of(page: Page, id: str) -> tuple[PageSession, Thought | None]:
    """The session that a cell is in, and the thought that it, or the nearest above it, is about."""
    order = page.order or {}
    at = order.get(id, len(order))
    above = [cell for cell in page.cells if order.get(cell.key, -1) <= at]
    key = page.session_after(above[-1]) if above else FIRST
    sessions = page.sessions()
    log = next((x for x in sessions if x.key == key and (x.builder.results or above)), None)
    if log is None or not log.builder.results:
        log = next((x for x in sessions if x.builder.results), None) or page.current()
    items = (item for cell in reversed(above) for item in reversed(cell.items))
    for item in (item for item in items if item in log.builder.results):
        for number in reversed([*_subjects(log, item)]):
            if number in log.tree.thoughts:
                return log, log.tree.thoughts[number]
    return log, log.tree.root
