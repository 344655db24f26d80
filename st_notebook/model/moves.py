"""Turns a model's answer into the one tool call that it amounts to."""

import re
from itertools import chain, count
from typing import Any

from ..engine.events import MAIN
from ..engine.nodes import Node, Proposal
from ..engine.text import summary
from ..engine.tool.judge import next_stated
from ..engine.tool.replies import caller_ref
from ..engine.tree import Tree
from .forms import Answer
from .plans import Planner, Task

Arguments = dict[str, Any]
_MODES = {"proposals": "delegate", "thought": "continue", "merge": "merge", "conclusion": "done"}


def call_for(tree: Tree, planner: Planner, task: Task, answer: Answer) -> Arguments:
    mode = answer.get("mode") or _MODES[task.kind]
    if mode == "merge":
        place: Arguments = _merging(planner)
    elif mode == "revise":
        target = caller_ref(tree, tree.node(answer["about"]))
        mode, place = "continue", {"isRevision": True, "revisesThought": target}
    elif mode == "branch":
        place = _after(tree, planner, tree.node(answer["about"]), fork=True)
    else:
        place = _after(tree, planner, tree.node(task.at), task.fork)
    if "proposals" in answer:
        place |= {"proposals": answer["proposals"], "exploreCount": planner.root.wording.count}
    confidence = answer["confidence"] if mode == "done" else None
    return _call(tree, answer["thought"], mode) | place | {"confidence": confidence}


def giving_up(tree: Tree, planner: Planner, why: str) -> Arguments:
    place = _after(tree, planner, planner.last, fork=False)
    if planner.must_merge:
        place = _merging(planner)
    return _call(tree, why, "done") | place | {"doneReason": "blocked"}


def _merging(planner: Planner) -> Arguments:
    """With the run's own line named, one merge also closes branches of branches."""
    return {"mergeBranches": [planner.root.branch, *planner.open_lines]}


def _call(tree: Tree, text: str, mode: str) -> Arguments:
    number = next_stated(tree)
    return {
        "thought": text,
        "thoughtNumber": number,
        "totalThoughts": number + (mode != "done"),
        "nextThoughtNeeded": mode != "done",
        "continuationMode": mode,
    }


def _after(tree: Tree, planner: Planner, node: Node, fork: bool) -> Arguments:
    """Goes on along the node's line where that leads on from it, and else starts another."""
    line = tree.lines[node.thought.branch]
    siblings = tree.fork_of(line)
    left_behind = siblings and siblings.strategy == "sequential" and siblings.lines[-1] is not line
    if not (fork or left_behind):
        if isinstance(node, Proposal):
            return {"selectProposal": caller_ref(tree, node)}
        if line.tip is node and not line.turns:
            return {} if line.name == MAIN else {"branchId": line.name}
    label = node.label if isinstance(node, Proposal) else "alt"
    stem = re.sub(r"\W+", "-", summary(label, 14).lower()).strip("-")
    stem = stem if re.match(r"(?!null$)[^\W\d]", stem) else f"alt-{stem}".rstrip("-")
    names = chain([stem], (f"{stem}-{n}" for n in count(2)))
    return {
        "branchId": next(name for name in names if name not in tree.lines),
        "branchFromThought": caller_ref(tree, node),
        "branchStrategy": planner.strategy,
    }
