"""The tree as table rows."""

from typing import Any

from .nodes import Node, Proposal
from .tree import Tree


def record_of(node: Node) -> dict[str, Any]:
    thought = node.thought
    if isinstance(node, Proposal):
        kind, parents, score = "proposal", [thought.ref], node.score
    else:
        kind, parents, score = "thought", [parent.ref for parent in node.parents], None
    return {
        "ref": node.ref,
        "kind": kind,
        "text": node.text,
        "parents": parents,
        "mode": thought.mode if node is thought else None,
        "layer": thought.layer,
        "branch": thought.branch,
        "revises": thought.revises.ref if node is thought and thought.revises else None,
        "state": node.state,
        "score": score,
        "confidence": thought.confidence if node is thought else None,
        "author": node.author,
        "verdict": node.verdict,
    }


def nodes_of(tree: Tree) -> list[Node]:
    return [node for thought in tree.thoughts.values() for node in thought.with_proposals()]
