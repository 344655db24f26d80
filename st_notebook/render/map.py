"""The map's rows, for the workbench and the record. `js/src/model.ts` describes the same shapes."""

from collections.abc import Container
from itertools import takewhile
from typing import Any

from ..engine.nodes import Proposal, Thought
from ..engine.text import label_of, summary
from .excerpt import excerpt, excerpt_html
from .look import corner, lead, reason_for, tags, tone
from .rails import Row, rows_of
from .view import Fold, View, is_marked, is_plain

Data = dict[str, Any]
Outcomes = dict[tuple[int, str], dict[str, str]]  # by question and label: a text, and its tone
_LABEL = 28  # characters
_SAID_BY_THE_SHAPE = (
    "delegate",
    "explore",
    "on ",
    "revises",
    "claim fails",
    "refuted",
    "disputed",
    "ran under",
    "its test fails",
)


def map_of(view: View, read: Container[int] = (), outcomes: Outcomes | None = None) -> Data:
    """`read` has the numbers of the questions that code reads."""
    rows = [_row(row, view, read, outcomes or {}) for row in rows_of(view)]
    return {"rows": rows, "focus": view.focus.ref if view.focus else ""}


def _row(row: Row, view: View, read: Container[int], outcomes: Outcomes) -> Data:
    """Empty values are left out."""
    item = row.item
    data: Data = {
        "ref": item.ref,
        "html": excerpt_html(lead(item, view), 200),
        "tone": tone(item, view),
        "kind": _kind(row, view),
        "rail": row.rail,
        "onward": row.onward,
        "passing": list(row.passing.items()),
        "joins": row.joins,
        "options": [_chip(option, view, outcomes) for option in row.options],
    }
    if isinstance(item, Thought):
        words = [word for word in tags(item, 3) if not word.startswith(_SAID_BY_THE_SHAPE)]
        data["notes"] = " · ".join([summary(item.name, 20), *words] if item.name else words)
        data["reason"] = next((summary(why, 160) for p in item.picks if (why := reason_for(p))), "")
        data["flag"] = _flag(item, view)
        data["exhibits"] = len(item.wording.evidence)
        data["isRead"] = item.number in read
        data["origin"] = _origin(row, item)
    return {"lane": row.lane, "source": row.source} | {k: v for k, v in data.items() if v}


def _flag(thought: Thought, view: View) -> str:
    """What is wrong with it, in a word or two."""
    if view.doubts.get(thought):
        return "In doubt"
    if "other-pick" in thought.caveats:
        return "Ran under another pick"
    if thought.state == "failed":
        return "Claim fails"
    if thought.choice and thought.choice.outdated:
        return "Pick outdated"
    if thought.verdict in ("refuted", "disputed"):
        return thought.verdict.title()
    if any(pick.failed_tests for pick in thought.proposals if pick.state == "picked"):
        return "Its pick's test fails"
    return "Its test fails" if thought.failed_tests else ""


def _origin(row: Row, thought: Thought) -> str:
    """What it comes from, where the rails alone would not say."""
    if thought.revises:
        return f"revises {thought.revises.ref}"
    option = None if thought.is_searched else row.origin  # whose text is that of its option
    return _label(option) if option and option.thought.picks != (option,) else ""


def _kind(row: Row, view: View) -> str:
    item = row.item
    if isinstance(item, Fold):
        return "fold"
    if item.proposals:
        return "waiting" if item.is_open and not view.finished else "question"
    if item.mode == "done":
        return "end"
    if len(row.children) > 1 or len(item.parents) > 1 or (row.children and not row.heir):
        return "fork"
    return "plain" if is_plain(item) and row.source == row.lane and not is_marked(item) else "turn"


def _chip(option: Proposal | Fold, view: View, outcomes: Outcomes) -> Data:
    if isinstance(option, Fold):
        return {"ref": option.ref, "label": option.text, "tone": "fold"}
    failing = "its test fails" if option.failed_tests else ""
    return {
        "ref": option.ref,
        "label": _label(option),
        "score": " · ".join(filter(None, [corner(option), option.verdict, failing])),
        "tone": tone(option, view),
        "picked": option.state == "picked",
    } | (
        {"outcome": found} if (found := outcomes.get((option.thought.number, option.label))) else {}
    )


def _label(option: Proposal) -> str:
    text = option.text
    if option.thought.is_searched and len(text) > _LABEL:
        # A state that grows starts as its parent does, and differs where a label would be cut.
        shared = sum(takewhile(bool, map(str.__eq__, text, option.thought.text)))
        while shared and text[shared - 1].isalnum() and text[shared : shared + 1].isalnum():
            shared -= 1
        text = f"…{text[shared:]}" if _LABEL // 3 < shared < len(text) else text
    return excerpt(label_of(excerpt(text, 120)), _LABEL)
