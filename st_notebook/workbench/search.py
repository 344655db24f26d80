"""Finds nodes by anything that the workbench shows of them."""

from collections.abc import Iterator

from ..engine.events import MAIN
from ..engine.nodes import Node, Proposal
from ..engine.records import nodes_of
from ..engine.tree import Tree
from ..render.excerpt import flat
from ..render.look import reason_for


def matches(tree: Tree, query: str) -> list[str]:
    """Their refs, with the one that the query is, if any, first."""
    wanted = " ".join(query.casefold().split())
    nodes = nodes_of(tree) if wanted else []
    found = [
        node.ref
        for node in nodes
        if wanted == node.ref or any(wanted in text.casefold() for text in _texts(node, wanted))
    ]
    return sorted(found, key=lambda ref: ref != wanted)


def _texts(node: Node, wanted: str) -> Iterator[str]:
    yield node.text
    yield reason_for(node)
    if isinstance(node, Proposal):
        yield node.evidence
    else:
        yield node.name or ""
        yield node.branch if node.branch != MAIN else ""
    # Parsing is slow, so only where the words are all there, with markup or a break between them.
    lowered = node.text.casefold()
    if all(word.strip(".,:;!?") in lowered for word in wanted.split()):
        yield flat(node.text)
