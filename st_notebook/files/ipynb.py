"""A session as a notebook whose cells rebuild it.

Each step is drafted as a cell, with every value written by `literal`, and tried on a scratch tree.
One that no cell can say exactly (a score, a claim, or a thought that was later moved) becomes a
line of Python that appends its event, as data.
"""

import json
from ast import literal_eval
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pprint import pformat
from typing import Any

from ..engine import events as ev
from ..engine.codec import as_event, encode_event
from ..engine.errors import ThinkError
from ..engine.grammar.cells import read_cell
from ..engine.grammar.flags import literal
from ..engine.log import Log
from ..engine.sight import digest_of
from ..engine.standing import without_history
from ..engine.text import letters
from ..engine.tree import Tree
from ..engine.writing import plan_thought
from .account import UNVERIFIED
from .session_json import Document

GAPS = "st_notebook_gaps"  # in the metadata of the cell that lists them
_APPEND = "current().append(\n"
_SHAPING = (ev.Wording, ev.Picked, ev.Offered, ev.Scored, ev.Confirmed, ev.Flagged)
_SAME = (
    "text",
    "parents",
    "line",
    "placement",
    "action",
    "proposals",
    "stands_for",
    "picks",
    "revises",
    "layer",
    "name",
    "count",
    "confidence",
    "done_reason",
    "strategy",
    "evidence",
    "claim",
    "supports",
    "refutes",
)


def to_notebook(document: Document) -> str:
    title = document.title and f" {literal(document.title, prose=True)}"
    story = list(_story(document.log))
    authors = {event.author for event in story if event.via in ev.PERSON}
    is_signed = len(authors) == 1 and not authors & {"user", ""}
    author = f" --author {literal(authors.pop(), prose=True)}" if is_signed else ""
    sources = [f"%load_ext st_notebook\n%think new{title} --fresh{author}"]
    tree = Tree()
    for event in story:
        source = _as_magic(tree, event) or _as_python(event)
        sources.append(source)
        tree.apply(event)
    if any(source.startswith("current()") for source in sources):
        sources[0] += "\nfrom st_notebook import current"
    cell: dict[str, Any] = {"cell_type": "code", "execution_count": None, "metadata": {}}
    cells = [
        cell | {"id": f"step-{at}", "outputs": [], "source": source}
        for at, source in enumerate(sources)
    ]
    if gaps := document.gaps:  # in a raw cell, which is only ever text
        text = "\n".join([UNVERIFIED, *(f"- {gap.message}" for gap in gaps)])
        metadata = {GAPS: list(map(ev.as_data, gaps)), "raw_mimetype": "text/plain"}
        cells.insert(0, {"cell_type": "raw", "id": "gaps", "metadata": metadata, "source": text})
    notebook = {
        "cells": cells,
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _story(log: Log) -> Iterator[ev.Event]:
    """The events that shape the tree, numbered without gaps, each thought in its last words."""
    thoughts = log.tree.thoughts
    numbers = {number: at for at, number in enumerate(thoughts, 1)}
    latest: dict[int, ev.Wording] = {}
    for event in without_history(log):
        if isinstance(event, ev.Wording):
            event = replace(event, cell=None)
            before, latest[event.number] = latest.get(event.number), event
            if before and all(getattr(before, key) == getattr(event, key) for key in _SAME):
                continue
        if isinstance(event, _SHAPING):
            yield ev.renumbered(event, numbers)


def _as_magic(tree: Tree, event: ev.Event) -> str | None:
    if _saw_something_else(tree, event):
        return None
    is_plain_pick = isinstance(event, ev.Picked) and event.proposals and not event.moves
    if isinstance(event, ev.Picked) and is_plain_pick and event.reason == event.reason.strip():
        choice = tree.proposal(event.proposals[0]).thought.choice
        if choice is None or tuple(p.ref for p in choice.proposals) != event.proposals:
            return (
                f"%think pick {' '.join(event.proposals)}{_saw(tree, event)}{_reason(event.reason)}"
            )
    if isinstance(event, ev.Offered) and event.via in ev.PERSON and len(event.proposals) == 1:
        question, (text,) = tree.thought(event.thought), event.proposals
        is_new = text == text.strip() and all(text != p.text for p in question.proposals)
        if is_new and event.reason == event.reason.strip():
            ref = f"{question.ref}{letters(len(question.proposals))}"
            pick = f"\n%think pick {ref}{_reason(event.reason)}" if event.picks else ""
            return f"%think add {question.ref} {literal(text, prose=True)}{pick}"
    if not isinstance(event, ev.Wrote) or (event.remembered and _has_turn(tree, event.line)):
        return None
    items = (f"- {text}".replace("\n", "\n  ") for text in event.proposals)
    body = "\n".join([event.text, *items])
    for placement in _placements(tree, event):
        line = " ".join([*placement, *_other_flags(event)])
        with suppress(ThinkError):
            _, made, _ = plan_thought(tree, read_cell(line, body).step, None, None, "", False)
            if all(getattr(made, k) == getattr(event, k) for k in _SAME):
                return f"%%think {line}".rstrip() + f"\n{body}"
    return None


def _saw(tree: Tree, event: ev.Picked) -> str:
    """In its cell, what a pick saw lasts with no outputs."""
    labels = [tree.proposal(ref).label for ref in event.proposals]
    saw = event.seen.digest or digest_of(event.seen, labels)
    return "" if event.seen == ev.Sight() else f" --saw {saw}"


def _saw_something_else(tree: Tree, event: ev.Event) -> bool:
    """A line can't say that a pick saw verdicts from below it, nor any of it for a thought."""
    if isinstance(event, ev.Picked):
        now = tree.thought(ev.subject(event) or 0).sight
        return event.seen.verdicts != now.verdicts or event.seen.lower is None
    if question := tree.thoughts.get(ev.question_picked(event) or 0):
        return {getattr(event, "seen", None) or ev.Sight(), question.sight} != {ev.Sight()}
    return False


def _reason(text: str) -> str:
    return text and f" --reason {literal(text, prose=True)}"


def _has_turn(tree: Tree, line: str) -> bool:
    return line in tree.lines and bool(tree.lines[line].turns)


def _placements(tree: Tree, event: ev.Wrote) -> list[list[str]]:
    """Ways to ask for this place, the plainest first."""
    if len(event.parents) > 1:
        return [["--merge", *(literal(tree.node(ref).thought.branch) for ref in event.parents)]]
    branch = ["--branch", literal(event.line)]
    if not event.parents:
        return [[]]
    pick, origin = ["--pick", event.parents[0]], ["--from", event.parents[0]]
    return [[], pick, branch + origin, branch, branch + pick]


def _other_flags(event: ev.Wrote) -> list[str]:
    detail = {"explore": event.count, "done": event.done_reason}.get(event.action or "")
    action = [f"--{event.action} {detail or ''}".rstrip()] if event.action else []
    values = {
        "revise": event.revises,
        "strategy": event.strategy,
        "name": event.name,
        "layer": event.layer,
        "confidence": event.confidence,
    }
    stated = {flag: str(value) for flag, value in values.items() if value is not None}
    for flag, refs in (("supports", event.supports), ("refutes", event.refutes)):
        action += [f"--{flag} {' '.join(refs)}"] if refs else []
    return action + [f"--{flag} {literal(value)}" for flag, value in stated.items()]


def _as_python(event: ev.Event) -> str:
    data = pformat(json.loads(encode_event(event)), width=96, sort_dicts=False)
    return f"{_APPEND}{data}\n)"


def appended_by(source: str) -> ev.Event | None:
    """Reads such a cell back, and runs nothing."""
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if source.startswith(_APPEND):
            return as_event(literal_eval(source.removeprefix("current().append")))
    return None
