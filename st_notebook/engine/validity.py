"""Whether an event may join a tree. New steps and events read from files pass the same gate."""

import re
from dataclasses import fields
from functools import cache, lru_cache
from sys import float_info
from typing import Any

from . import events as ev
from .errors import (
    EVIDENCE_COLUMNS,
    EVIDENCE_ROWS,
    MAX_CRITERIA,
    MAX_EVIDENCE,
    MAX_EVIDENCE_BYTES,
    MAX_EXPLORE_COUNT,
    MAX_NAME,
    MAX_PROPOSALS,
    MAX_TEXT,
    ThinkError,
    quoted,
)
from .nodes import Proposal, Thought, with_descendants
from .tree import Tree

MAX_NUMBER = 999_999_999
_CHECKED_APART = ("author", "line", "name", "parents", "proposals")
_HOLDS_TEXT = "str|tuple|Plan|Claim|Sight|TestResult"  # in a field's type
_PNG = re.compile("iVBORw0KGg[A-Za-z0-9+/]*+={0,2}")
_NAME = re.compile(r"[^\W\d_][^\s.\"']*")


def verify(tree: Tree, event: ev.Event) -> None:
    _length(event.author, "The author", MAX_NAME)
    match event:
        case ev.Wrote() | ev.Edited():
            _wording(tree, event)
            _position(tree, event)
            _backing(tree, event)
        case ev.Picked():
            picks = [tree.proposal(ref) for ref in event.proposals]
            questions = [*{pick.thought for pick in picks}]
            if event.none_of is not None:
                questions.append(tree.thought(event.none_of))
            if len(questions) != 1 or not questions[0].proposals or len(set(picks)) != len(picks):
                raise ThinkError("A pick names different proposals of one thought, as in 2a 2c.")
        case ev.Offered():
            if not event.proposals:
                raise ThinkError("There is no option to add.")
            _proposals(event.proposals, len(tree.thought(event.thought).proposals))
        case ev.Scored():
            _scores(tree, event)
        case ev.Noted():
            _text(event.text, "The note")
        case ev.Waived() | ev.Echoed() | ev.Confirmed() | ev.Flagged():
            tree.thought(event.thought)
        case ev.Handed():
            tree.thought(event.thought)
            if event.plan.rounds < 1 or event.plan.keep < 1:
                raise ThinkError("A plan's rounds and keep are whole numbers from 1.")
    _bounded(event)


def _scores(tree: Tree, event: ev.Scored) -> None:
    thought, names = tree.thought(event.thought), [c.name for c in event.criteria]
    if len(set(names)) != len(names) or len(names) > MAX_CRITERIA:
        raise ThinkError(f"A grid has up to {MAX_CRITERIA} criteria, each named once.", "limit")
    for mark in event.marks:
        if tree.proposal(mark.proposal).thought is not thought:
            raise ThinkError(f"{mark.proposal} is not under thought {thought.number}.")
        if not all(abs(value or 0) <= float_info.max for value in (mark.score, *mark.values)):
            raise ThinkError(f"The score of {mark.proposal} is not a finite number.")
        if len(mark.values) not in (0, len(names)):
            raise ThinkError(f"{mark.proposal} needs one value for each criterion.")


def _backing(tree: Tree, event: ev.Wording) -> None:
    if event.test and not event.parents:
        raise ThinkError("A test follows what it tests.")
    if len(event.evidence) > MAX_EVIDENCE:
        raise ThinkError(f"A thought holds up to {MAX_EVIDENCE} items of evidence.", "limit")
    if refs := event.supports + event.refutes:
        judged = {tree.node(ref) for ref in refs}
        if len(judged) < len(refs) or any(node.ref == str(event.number) for node in judged):
            raise ThinkError("A thought supports or refutes something else, and each thing once.")


@lru_cache(maxsize=1024)  # a page checks its steps each time that it builds
def verify_evidence(item: ev.Evidence) -> None:
    _text(item.name, "The name of the evidence", MAX_NAME)
    what = f"The evidence {quoted(item.name)}"
    texts = [item.key, item.text, *item.columns, *(cell for row in item.rows for cell in row)]
    size = sum(len(text.encode(errors="replace")) for text in texts)
    if (size := size * 3 // 4 if item.kind == "image" else size) > MAX_EVIDENCE_BYTES:
        raise ThinkError(
            f"{what} takes {size / 2**20:,.1f} MB; the limit is 2. Give a part of it.", "limit"
        )
    if item.kind == "repeat":
        raise ThinkError(f"{what} repeats one that is not there.")
    if item.kind == "image" and not (len(item.text) % 4 == 0 and _PNG.fullmatch(item.text)):
        raise ThinkError(f"{what} is not a PNG in base64.")
    fits = len(item.rows) <= EVIDENCE_ROWS and len(item.columns) <= EVIDENCE_COLUMNS
    if not fits or any(len(row) != len(item.columns) for row in item.rows):
        raise ThinkError(f"{what} must have up to 50 rows and columns, with no gaps.", "limit")


def _bounded(record: ev.Record) -> None:
    """Every text in an event has a limit, so a new field has one from the start."""
    kind: Any = type(record)
    for name in _open_ended(kind):
        if value := getattr(record, name):
            _within_limits(value, f"The {name}")


def _within_limits(value: object, what: str) -> None:
    if isinstance(value, str):
        _length(value, what)
    elif isinstance(value, tuple):
        for item in value:
            _within_limits(item, what)
    elif isinstance(value, ev.Evidence):
        verify_evidence(value)
    elif isinstance(value, ev.Record):
        _bounded(value)


@cache
def _open_ended(kind: Any) -> tuple[str, ...]:
    """The fields that can hold free text, but for those whose own checks say more."""
    names = (field.name for field in fields(kind) if re.search(_HOLDS_TEXT, str(field.type)))
    return tuple(name for name in names if name not in _CHECKED_APART)


def _length(text: str, what: str, limit: int = MAX_TEXT) -> None:
    if len(text) > limit:
        raise ThinkError(f"{what} has {len(text):,} characters; the limit is {limit:,}.", "limit")


def _text(text: str, what: str, limit: int = MAX_TEXT) -> None:
    if not text or text.isspace():
        raise ThinkError(f"{what} is empty. Give it some text.")
    _length(text, what, limit)


def _proposals(texts: tuple[str, ...], others: int) -> None:
    if (count := len(texts) + others) > MAX_PROPOSALS:
        raise ThinkError(
            f"That makes {count:,} proposals; the limit is {MAX_PROPOSALS} a thought.", "limit"
        )
    for text in texts:
        _text(text, "A proposal")


def _wording(tree: Tree, event: ev.Wording) -> None:
    _text(event.text, "The thought")
    _text(event.line, "The branch id", MAX_NAME)
    old = tree.thoughts.get(event.number)
    if event.proposals:
        _proposals(event.proposals, sum(bool(p.added) for p in old.proposals) if old else 0)
    if event.name is not None:
        if not _NAME.fullmatch(event.name) or len(event.name) > MAX_NAME:
            raise ThinkError(
                f"{quoted(event.name)} can't be a name. "
                "A name starts with a letter and has no dot, space or quote."
            )
        if tree.names.get(event.name, old) is not old:
            raise ThinkError(f"Another thought is already named {event.name}.")
    if event.layer is not None and not 1 <= event.layer <= MAX_NUMBER:
        raise ThinkError("A layer is a whole number: 1 the problem, 2 the approach, 3 the details.")
    if event.confidence is not None and not 0 <= event.confidence <= 1:
        raise ThinkError("Confidence runs from 0 to 1, as in 0.9 or 90%.")
    if event.count is not None and not 1 <= event.count <= MAX_EXPLORE_COUNT:
        raise ThinkError(f"The count to explore runs from 1 to {MAX_EXPLORE_COUNT}.")


def _position(tree: Tree, event: ev.Wrote | ev.Edited) -> None:
    thought: Thought | None = None
    if isinstance(event, ev.Edited):
        thought = tree.thought(event.number)
    elif not tree.last_number < event.number <= MAX_NUMBER:
        raise ThinkError(f"Thought {event.number} can't follow thought {tree.last_number}.")
    parents = [tree.node(ref) for ref in event.parents]
    for other in (event.revises, event.stands_for):
        if other is not None and tree.thought(other) is thought:
            raise ThinkError(f"Thought {other} can't refer to itself.")
    if (
        thought
        and parents != thought.parents
        and (inside := with_descendants(thought).intersection(p.thought for p in parents))
    ):
        raise ThinkError(
            f"Thought {thought.number} can't move under {min(t.number for t in inside)}: "
            "that would make a cycle. Choose a place that doesn't follow from it."
        )
    if tree.root is thought:
        if event.line != ev.MAIN:
            raise ThinkError("The first thought is on main; it has nothing to branch from.")
    elif not parents or len(set(parents)) != len(parents):
        raise ThinkError(f"Thought {event.number} needs a parent, and each parent only once.")
    if event.picks and not (parents and isinstance(parents[0], Proposal)):
        raise ThinkError(f"Thought {event.number} picks its parent, which is not a proposal.")
