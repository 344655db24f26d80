"""What the workbench is sent. `js/src/model.ts` describes the same shapes."""

import re
from itertools import islice
from typing import Any

from ..engine.likeness import counterparts
from ..engine.nodes import Node, Proposal, Thought, path_up
from ..engine.text import label_of, plural, summary
from ..engine.tree import Tree
from ..mcp.inbox import Agent
from ..page.clicks import offered
from ..page.ledger import PageSession
from ..page.writing import cell_of, ways_from
from ..render.details import details
from ..render.excerpt import excerpt, excerpt_html
from ..render.grid import columns_of, outcome
from ..render.look import OUTDATED, corner
from ..render.view import centre_of
from ..storage.session_log import SessionLog
from .partner import requests_html, run_of
from .viewpoint import Viewpoint

Data = dict[str, Any]
_QUESTIONS, _BUTTONS = 3, 14  # the latest open question shows, however long its list
_NEARBY = 10


def panel_of(log: SessionLog, looking: Viewpoint) -> Data:
    tree, node = looking.tree, looking.node
    present = looking.step is None
    return {
        "session": view_key(log),
        "title": summary(log.who if isinstance(log, Agent) else log.header.title),
        "size": plural(len(tree.thoughts), "thought"),
        "questions": [_question(log, q) for q in _questions(tree, node, looking.focus)]
        if present
        else [],
        "detail": node and _detail(log, node, looking),
        "writing": _writing(looking) if present and isinstance(log, PageSession) else None,
        "cards": looking.cards,
        "steps": looking.steps,
        "step": looking.step,
        "caption": looking.caption,
        "away": not present or looking.focus is not None,
        "run": run_of(log),
    }


def view_key(log: SessionLog) -> str:
    """Tells sessions apart. A page's own may change its id, when it takes over its stored row."""
    return log.key if isinstance(log, PageSession) else log.header.id


def _questions(tree: Tree, selected: Node | None, focus: int | None) -> list[Thought]:
    """Those that await a pick, and the one looked at; failing those, the last one decided."""
    shown: set[Thought] = set()
    room = _BUTTONS
    waiting = (question for question in reversed(tree.undecided) if question.is_open)
    for question in () if tree.finished else islice(waiting, _QUESTIONS):
        room -= len(question.proposals)
        if room >= 0 or not shown:
            shown.add(question)
    centre = tree.thoughts.get(focus or 0) or tree.newest
    is_idle = centre and (centre.is_left_behind or centre.is_searched)
    for node in (selected, None if is_idle else centre):
        if node and node.thought.question.proposals:
            shown.add(node.thought.question)
    if (
        not shown
        and (decided := _last_decided(tree))
        and decided.proposals
        and not decided.is_searched
    ):
        shown.add(decided)
    return sorted(shown, key=lambda question: question.number)


def _last_decided(tree: Tree) -> Thought | None:
    """A search picks on many lines, and the pick that matters leads to its newest thought."""
    last = tree.last_decided
    if not (last and last.choice and tree.newest) or last.choice.by_person:
        return last
    path = islice(path_up(tree.newest), _NEARBY)
    return next((node.thought for node in path if node.thought.choice), last)


def _question(log: SessionLog, question: Thought) -> Data:
    choice = question.choice
    return {
        "ref": question.ref,
        "text": excerpt(question.text, 160),
        "options": [
            {
                "ref": proposal.ref,
                "text": option_text(proposal),
                "html": _option_html(proposal),
                "score": corner(proposal),
                "numbers": numbers,
            }
            for proposal, numbers in zip(question.proposals, _numbers(question), strict=True)
        ],
        "picks": [proposal.ref for proposal in question.picks],
        "verdict": choice and f"Picked by {summary(choice.author, 40)}",
        "outdated": OUTDATED if choice and choice.outdated else "",
        "reason": summary(choice.reason, 300) if choice else "",
        "waiting": question.delegated and question.is_open and not question.waived,
        "isLeftBehind": question.is_left_behind,
        "earlier": _earlier(log, question),
    }


def _option_html(proposal: Proposal) -> str:
    """In "4 + 5 = 9 (left: 6 9)", what stands before the colon is no title."""
    html = excerpt_html(proposal.text, 400)
    return re.sub(r"^([^(<:\uff1a]{1,40})(?=[:\uff1a])", r"<b>\1</b>", html)


def _earlier(log: SessionLog, question: Thought) -> Data | None:
    """A pick that was made for a question like this one, to offer."""
    click = offered(log, question) if isinstance(log, PageSession) else None
    if click is None or click.question is None:
        return None
    found = counterparts(click.options, [proposal.text for proposal in question.proposals])
    return {
        "question": summary(click.question.text, 120),
        "labels": ", ".join(summary(label_of(text), 40) for text in click.options),
        "reason": click.text,
        "refs": [question.proposals[at].ref for at in found],
    }


def option_text(proposal: Proposal) -> str:
    return summary(proposal.text, 300)


def _numbers(question: Thought) -> list[str]:
    """Each option's row of the grid, and what has been found of it, in a line."""
    names = [summary(criterion.name, 20) for criterion in question.criteria]
    columns = [column.shown for column in columns_of(question)[-len(names) :]] if names else []
    lines = []
    for at, option in enumerate(question.proposals):
        values = (f"{n} {c[at] or 'none'}" for n, c in zip(names, columns, strict=True))
        found = (w for w in outcome(option) if w not in ("Picked", "Not taken", "Open"))
        lines.append(" · ".join([*values, *found]))
    return lines


def _detail(log: SessionLog, node: Node, looking: Viewpoint) -> Data:
    thought = node.thought
    foldable = node is thought and (thought.children or any(p.children for p in thought.proposals))
    return {
        "ref": node.ref,
        "html": details(node) + requests_html(log, node),
        "cell": cell_of(node),
        "stale": node is thought and thought.state == "stale",
        "folded": thought.number in looking.closed if foldable else None,
    }


def _writing(looking: Viewpoint) -> Data:
    """The node that a new cell would start from, and the ways that it could."""
    tree = looking.tree
    node = looking.node or tree.thoughts.get(looking.focus or 0) or centre_of(tree)
    has_options = bool(node and node.thought.question.proposals)
    return {"ref": node.ref if node else "", "ways": ways_from(tree, node), "more": has_options}
