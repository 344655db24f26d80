"""Turns a thought that a person asks for, in a cell or in Python, into an event."""

from dataclasses import replace
from itertools import islice
from typing import get_args

from . import events as ev
from .errors import MAX_NAME, ThinkError, nearest, quoted, suggest
from .findings import refuse, strategy_breaches
from .nodes import Proposal, Thought
from .placement import Placer, Spot
from .refs import find, find_line, find_node, find_proposal, find_thought
from .steps import Write
from .text import checked
from .tree import Tree


def known_as(tree: Tree, name: str | None, cell: str | None) -> Thought | None:
    """The thought that a step with this name, from this cell, edits."""
    return tree.names.get(name or "") or tree.cells.get(cell or "")


def plan_thought(
    tree: Tree, step: Write, old: Thought | None, cell: str | None, author: str, strict: bool
) -> tuple[int, ev.Wrote | ev.Edited | None, list[str]]:
    """Its number, the event that it needs if it changes anything, and notes for its author."""
    _check(step)
    notes: list[str] = []
    stays = old is not None and old.wording.asked == step.asked
    pick = None
    if old and stays:
        spot = Spot(old.parents, old.branch, old.wording.placement)
        revises = old.revises
    else:
        pick = find_proposal(tree, step.pick) if step.pick is not None else None
        revises = find_thought(tree, step.revise) if step.revise is not None else None
        spot = _place(tree, Placer(tree, old), step, pick, revises, notes)
    breaches = old.wording.breaches if old else ()
    if not (old and stays and old.wording.action == step.action):
        breaches = strategy_breaches(tree, spot, step.action, old)
        refuse(breaches, strict)
    event = (ev.Edited if old else ev.Wrote)(
        number=old.number if old else tree.last_number + 1,
        text=checked(step.text, "The thought"),
        author=old.author if old else author,
        remembered=old.wording.remembered if old else False,
        parents=tuple(parent.ref for parent in spot.parents),
        line=spot.line,
        placement=spot.placement,
        action=step.action,
        proposals=tuple(checked(text, "A proposal") for text in step.proposals),
        count=step.count,
        stands_for=_stands_for(tree, step, spot, pick, old),
        picks=pick is not None and pick not in pick.thought.picks,
        revises=revises.number if revises else None,
        layer=step.layer,
        confidence=step.confidence,
        done_reason=(step.done_reason or "complete") if step.action == "done" else None,
        strategy=step.strategy,
        name=step.name,
        cell=old.wording.cell if old else cell,
        asked=step.asked,
        breaches=breaches,
        evidence=step.evidence,
        claim=step.claim,
        supports=tuple(find_node(tree, ref).ref for ref in step.supports),
        refutes=tuple(find_node(tree, ref).ref for ref in step.refutes),
        seen=step.seen if pick and step.seen != pick.thought.sight else None,
    )
    if isinstance(event, ev.Edited):
        event = replace(event, exact=True)
    if old and _content(event) == _content(old.wording):
        return old.number, None, []
    if old and step.name and old.wording.cell != cell:
        notes.append(f"A thought is already named {step.name}, so this edits thought {old.number}.")
    return event.number, event, notes + _remarks(tree, step, spot, old)


def _check(step: Write) -> None:
    for value, kind, what in (
        (step.strategy, ev.Strategy, "a strategy"),
        (step.done_reason, ev.DoneReason, "a reason to be done"),
    ):
        if value is not None and value not in get_args(kind):
            raise ThinkError(
                f"{quoted(value)} is not {what}. {suggest(str(value), get_args(kind))}"
            )
    for number, kinds, what in (
        (step.layer, int, "The layer must be a whole number"),
        (step.count, int, "The count must be a whole number"),
        (step.confidence, (int, float), "Confidence must be a number from 0 to 1"),
    ):
        if number is not None and (isinstance(number, bool) or not isinstance(number, kinds)):
            raise ThinkError(f"{what}, not {quoted(number)}.")
    for text, what in ((step.name, "The name"), (step.branch, "The branch id")):
        if text is not None and checked(text, what, MAX_NAME) != text:
            raise ThinkError(f"{what} holds half of a character.")
    if step.merge is not None and (step.branch, step.origin, step.pick) != (None, None, None):
        raise ThinkError("A merge can't also branch or pick. Make those separate thoughts.")
    if step.action == "explore" and not (step.proposals or step.plan):
        raise ThinkError("There is nothing to explore. List the options, one '- item' a line.")


def _place(
    tree: Tree,
    placer: Placer,
    step: Write,
    pick: Proposal | None,
    revises: Thought | None,
    notes: list[str],
) -> Spot:
    if step.merge is not None:
        return placer.merge([find_line(tree, name) for name in step.merge])
    if step.branch is None and step.origin is None:
        anchor = pick.thought if pick else revises or placer.latest_in_hand()
        return placer.on_line(anchor.branch if anchor else ev.MAIN, pick)
    origin = find(tree, step.origin) if step.origin is not None else None
    if pick and origin not in (None, pick, pick.thought):
        raise ThinkError(f"A thought that picks {pick.ref} starts there. Leave out its origin.")
    known = tree.lines[step.branch] if step.branch and placer.tip(step.branch) else None
    if known and origin and origin is not known.origin:
        raise ThinkError(
            f"The branch {known.name} already exists. Leave out the origin to continue it, "
            f"or choose a new id to start at {origin.ref}."
        )
    if step.branch == ev.MAIN and not known:
        return placer.on_line(ev.MAIN)
    spot = placer.branch(step.branch, origin, pick)
    if not (known or origin or pick):
        near = step.branch and nearest(step.branch, islice(reversed(tree.lines), 50), cutoff=0.85)
        notes.append(
            f"New branch {spot.line} starts at the newest thought, {spot.parents[0].ref}."
            + (f" Did you mean {near}?" if near else "")
        )
    return spot


def _stands_for(
    tree: Tree, step: Write, spot: Spot, pick: Proposal | None, old: Thought | None
) -> int | None:
    if step.action != "delegate" or step.proposals or step.plan:
        return None
    if old and old.stands_for and old.branch == spot.line:
        return old.stands_for.number
    question = Placer(tree, old).open_question(spot.line, pick)
    if question is None:
        raise ThinkError("There is nothing to delegate. List the options, one '- item' a line.")
    return question.number


def _content(wording: ev.Wording) -> dict[str, object]:
    data = ev.as_data(replace(wording, parents=(), line=ev.MAIN, picks=False))
    return {name: value for name, value in data.items() if name not in ("type", "exact")}


def _remarks(tree: Tree, step: Write, spot: Spot, old: Thought | None) -> list[str]:
    notes = []
    if not old and tree.finished:
        notes.append("The session was done; this thought reopens it.")
    line = tree.lines.get(spot.line)
    if line and line.turns and not (old or step.pick):
        turn, tip = line.turns[-1], line.tip
        if spot.parents[0] is turn and tip.question is not turn.thought:
            notes.append(
                f"The pick has changed, so this follows {turn.ref}. "
                f"To go on from thought {tip.ref} instead, add --from {tip.ref}."
            )
    if step.strategy and spot.placement == "branch" and not old:
        fork = tree.fork_of(line) if line else tree.forks.get(spot.parents[0].thought)
        if fork and fork.strategy not in (None, step.strategy):
            notes.append(f"This fork stays {fork.strategy}: the first strategy stated holds.")
    return notes
