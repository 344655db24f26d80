"""From a node to a new cell: the first line that it needs, and where on the page it goes.

Each way of writing has a few drafts, the plainest first. A draft is tried on the tree as it stands
at its place, and the first that lands on the node is the one.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.grammar.cells import read_cell
from ..engine.grammar.flags import literal, written
from ..engine.log import Past
from ..engine.nodes import Node, Proposal, Thought
from ..engine.placement import Placer
from ..engine.planning import Taker, plan
from ..engine.refs import spelling
from ..engine.tree import Tree
from .built import FIRST, Built, BuiltSession, StepResult

_FLAGS = {"continue": "", "ask": "--delegate", "conclude": "--done"}
_MOST_LINES = 100  # to look through for two that are open


def ways_from(tree: Tree, node: Node | None) -> list[str]:
    if node is None:
        return ["continue", "ask"]
    if isinstance(node, Proposal):
        return ["continue", "ask", "branch"] if node.state == "picked" else ["branch"]
    merges = len(tree.lines) > _MOST_LINES or len(Placer(tree).open_lines()) > 1
    return ["continue", "ask", "branch", "revise", *(["merge"] if merges else []), "conclude"]


def new_cell(session: BuiltSession, node: Node | None, way: str, anywhere: bool) -> tuple[str, str]:
    """Its first line, and the cell that it follows. Unless `anywhere`, the session's last."""
    if node is None or not session.steps:
        return f"%%think {_FLAGS[way]}".rstrip(), session.steps[-1].cell if session.steps else ""
    last, ref = session.last_step, written(spelling(node))
    fixed = {"branch": f"--from {ref}", "revise": f"--revise {ref}", "merge": "--merge"}
    if way in fixed:
        return f"%%think {fixed[way]}", last.cell
    is_free = anywhere and way != "conclude"
    for place in [_last_about(session, node.thought), last] if is_free else [last]:
        for placing in ("", f"--branch {literal(node.thought.branch)}"):
            if _lands_on(session, place, placing, node):
                return " ".join(filter(None, ["%%think", _FLAGS[way], placing])), place.cell
    return " ".join(filter(None, ["%%think", _FLAGS[way], fixed["branch"]])), last.cell


def _last_about(session: BuiltSession, thought: Thought) -> StepResult:
    """The last step of the last cell that wrote this thought, or picked under it."""
    cells = [each.cell for each in session.steps if thought.number in _subjects(session, each)]
    return next(each for each in reversed(session.steps) if not cells or each.cell == cells[-1])


def _subjects(session: BuiltSession, result: StepResult) -> list[int | None]:
    events = () if result.error else session.history.events[result.own.start : result.end]
    return [ev.subject(event) for event in events if isinstance(event, ev.Wording | ev.Picked)]


def _lands_on(session: BuiltSession, after: StepResult, flags: str, node: Node) -> bool:
    history = Past(session.history).at(after.end)
    wanted = [node.ref, *(pick.ref for pick in node.thought.picks[:1] if node is node.thought)]
    with suppress(ThinkError):
        (event,) = plan(history, read_cell(flags, "Text.").step, Taker("")).events
        return isinstance(event, ev.Wrote) and event.parents[0] in wanted
    return False


def cell_of(node: Node) -> str:
    """The id of the cell that wrote it, or that asked a model for it."""
    return re.split("[/:]", node.thought.wording.cell or "")[0]


def place_of(built: Built, order: Mapping[str, int], id: str) -> tuple[str | None, int | None]:
    """The session that a cell is in, and the thought that it, or the nearest above it, is about."""
    at = order.get(id, len(order))
    above = [result for result in built.cells if order.get(result.cell.id, -1) <= at]
    session = built.sessions.get(above[-1].session if above else FIRST)
    if (session := session or next(iter(built.sessions.values()), None)) is None:
        return None, None
    for result in (each for cell in reversed(above) for each in reversed(cell.steps)):
        if result.session == session.key:
            read = [result.outcome.number] if result.step.type == "read" else []
            for number in reversed([*_subjects(session, result), *read]):
                if number in session.tree.thoughts:
                    return session.key, number
    return session.key, session.tree.root.number if session.tree.root else None
