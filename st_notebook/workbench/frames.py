"""What the workbench is sent. `js/src/model.ts` describes the same shapes."""

import re
from itertools import islice
from typing import Any

from ..engine.nodes import Node, Proposal, Thought, path_up
from ..engine.text import named, plural, summary
from ..engine.tree import Tree
from ..mcp.inbox import Agent
from ..page import typed
from ..page.clicks import offered
from ..page.drafts import cell_of, ways_from
from ..page.references import label_then, option_in
from ..page.renaming import renamed
from ..render.details import details
from ..render.excerpt import excerpt, excerpt_html
from ..render.grid import columns_of, outcome
from ..render.look import OUTDATED, corner, scale
from ..render.view import centre_of
from ..storage.session_log import SessionLog
from .outcomes import outcomes_of
from .partner import requests_html, run_of, test_of, untried_of
from .viewpoint import Viewpoint

Data = dict[str, Any]
_QUESTIONS, _BUTTONS = 3, 14  # the latest open question shows, however long its list
_NEARBY = 10
_READERS = 4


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
        "writing": _writing(looking) if present and log.on_page else None,
        "ranUnder": _ran_under(log) if present else "",
        "cards": looking.cards,
        "steps": looking.steps,
        "step": looking.step,
        "caption": looking.caption,
        "away": not present or looking.focus is not None,
        "run": run_of(log),
        "untried": untried_of(tree, node) if present and log.on_page else None,
    }


def view_key(log: SessionLog) -> str:
    """Tells sessions apart. A page's own may change its id, when it takes over its stored row."""
    return log.on_page.key if log.on_page else log.header.id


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
    choice, outcomes = question.choice, outcomes_of(log)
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
                "outcome": outcomes.get((question.number, proposal.label)),
            }
            for proposal, numbers in zip(question.proposals, _numbers(question), strict=True)
        ],
        "scale": f"Score: {scale(question)}" if question.ranked() else "",
        "picks": [proposal.ref for proposal in question.picks],
        "verdict": choice and f"Picked by {summary(choice.author, 40)}",
        "outdated": OUTDATED if choice and choice.outdated else "",
        "reason": summary(choice.reason, 300) if choice else "",
        "waiting": question.delegated and question.is_open and not question.waived,
        "isLeftBehind": question.is_left_behind,
        "isNone": choice is not None and not choice.proposals,
        "readers": readers_of(log, question),
        **_offers(log, question),
    }


def _option_html(proposal: Proposal) -> str:
    """In "4 + 5 = 9 (left: 6 9)", what stands before the colon is no title."""
    html = excerpt_html(proposal.text, 400)
    return re.sub(r"^([^(<:\uff1a]{1,40})(?=[:\uff1a])", r"<b>\1</b>", html)


def _offers(log: SessionLog, question: Thought) -> Data:
    """What only a person can accept: an option's new label, or a pick that was made elsewhere."""
    offers: Data = {"renamed": None, "earlier": None}
    if (page := log.on_page) is None:
        return offers
    session = page.built.session(page.key)
    if (built := session.tree.thoughts.get(question.number)) is None:
        return offers
    if change := renamed(page.built, session, built):
        offers["renamed"] = {"said": str(change), "label": summary(change.now.label, 40)}
    elif (click := offered(session, built)) and (asked := click.question):
        options = (option_in(question, text, asked.listed) for text in click.options)
        offers["earlier"] = {
            "question": summary(asked.text, 120),
            "labels": named(label_then(text, asked.listed) for text in click.options),
            "reason": click.text,
            "refs": [option.ref for option in options if option],
        }
    return offers


def readers_of(log: SessionLog, question: Thought) -> list[Data]:
    """The cells whose code reads its pick, each with the line that does."""
    if (page := log.on_page) is None:
        return []
    ids = page.built.session(page.key).readers.get(question.number, [])[:_READERS]
    cells = (result.cell for result in filter(None, map(page.built.cell, ids)))
    return [
        {"cell": cell.id, "line": typed.line_reading(cell.source, question.name)} for cell in cells
    ]


def _ran_under(log: SessionLog) -> str:
    last = log.on_page.built.cells[-1:] if log.on_page else ()
    return next((result.behind.message for result in last if result.behind), "")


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
    is_stale = thought.stale and thought.state == "stale"
    return {
        "ref": node.ref,
        "html": details(node) + requests_html(log, node),
        "cell": cell_of(node),
        "stale": node is thought and (is_stale or "old-pick" in thought.caveats),
        "again": _again(thought) if node is thought else None,
        "test": test_of(thought) if node is thought and log.on_page else None,
        "readers": readers_of(log, thought.question),
        "folded": thought.number in looking.closed if foldable else None,
    }


def _again(thought: Thought) -> str | None:
    """A person's own question is not asked again, but may be given fresh options."""
    is_stale, is_a_models = "old-answer" in thought.caveats, thought.wording.via == "model"
    if thought.state == "revised" or not (is_stale or (is_a_models and not thought.proposals)):
        return None
    return "again" if is_a_models else "more"


def _writing(looking: Viewpoint) -> Data:
    """The node that a new cell would start from, and the ways that it could."""
    tree = looking.tree
    node = looking.node or tree.thoughts.get(looking.focus or 0) or centre_of(tree)
    has_options = bool(node and node.thought.question.proposals)
    return {"ref": node.ref if node else "", "ways": ways_from(tree, node), "more": has_options}
