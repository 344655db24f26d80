"""A session as calls that the reference server accepts, one call's arguments a line."""

import json
from typing import Any

from ..engine.events import MAIN
from ..engine.nodes import Proposal, Thought
from ..engine.text import letters
from ..engine.tree import Tree
from .session_json import Document


def call_for(tree: Tree, thought: Thought, numbers: dict[int, int]) -> dict[str, Any]:
    """The reference's arguments, then those that it ignores and we read.

    `numbers` holds what this thought and those sent before it are called at the other end.
    """
    wording, number = thought.wording, numbers[thought.number]
    call: dict[str, Any] = {
        "thought": thought.text,
        "thoughtNumber": number,
        "totalThoughts": max(wording.estimate or 0, number),
        "nextThoughtNeeded": wording.action != "done",
    }
    parent = thought.parents[0] if thought.parents else None
    origin = tree.lines[thought.branch].origin
    revised = numbers.get(thought.revises.number) if thought.revises else None
    if revised:
        call |= {"isRevision": True, "revisesThought": revised}
    implied = revised and thought.revises and thought.revises.branch == thought.branch
    if thought.branch != MAIN and origin and origin.thought.number in numbers and not implied:
        call |= {"branchFromThought": numbers[origin.thought.number], "branchId": thought.branch}
    if (
        isinstance(parent, Proposal)
        and parent.state == "picked"
        and parent.thought.number in numbers
    ):
        call["selectProposal"] = f"{numbers[parent.thought.number]}{letters(parent.index)}"
    optional = {
        "continuationMode": wording.action,
        "proposals": [proposal.text for proposal in thought.proposals] or None,
        "mergeBranches": [p.thought.branch for p in thought.parents]
        if thought.parents[1:]
        else None,
        "exploreCount": wording.count,
        "branchStrategy": wording.strategy,
        "layer": wording.layer,
        "confidence": wording.confidence,
        "doneReason": wording.done_reason,
    }
    return call | {key: value for key, value in optional.items() if value is not None}


def to_calls(document: Document) -> str:
    tree = document.log.tree
    numbers: dict[int, int] = {}
    lines = []
    for number, thought in enumerate(tree.thoughts.values(), 1):
        numbers[thought.number] = number
        lines.append(json.dumps(call_for(tree, thought, numbers)) + "\n")
    return "".join(lines)
