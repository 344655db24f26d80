"""What a conclusion rests on that no longer holds.

It rests on its own path, through first parents, and on every line that was merged into that. A
merged line is often the one that rules a rival out, so there only failed and stale thoughts count.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .nodes import Node, Proposal, Thought, path_up, with_ancestors
from .text import summary


class Doubt(NamedTuple):
    node: Node
    text: str


def doubts_of(conclusion: Thought) -> list[Doubt]:
    """The gravest first."""
    path = list(path_up(conclusion))[::-1]
    above = sorted(with_ancestors(conclusion), key=lambda thought: thought.number)
    backing = (judge for node in path for judge, supports in node.judges if supports)
    failed = [t for t in dict.fromkeys([*above, *backing]) if t.state == "failed"]
    doubts = list(map(failure_of, failed))
    doubts += [Doubt(node, text) for node in path for text in _against(node)]
    if stale := [thought for thought in above if thought.state == "stale"]:
        more = f", and {len(stale) - 1:,} more," * (len(stale) > 1)
        doubts.append(Doubt(stale[0], f"Thought {stale[0].ref}{more} came before a revision."))
    return doubts


def failure_of(thought: Thought) -> Doubt:
    return Doubt(thought, f"The claim of thought {thought.ref} fails: {summary(thought.text, 80)}")


def _against(node: Node) -> Iterator[str]:
    if node.verdict in ("refuted", "disputed"):
        yield f"It rests on {_named(node)}, which is {node.verdict}."
    if isinstance(node, Proposal) and (choice := node.thought.choice):
        if node.state == "passed":
            yield f"It follows {_named(node)}, which was not taken."
        elif choice.outdated:
            yield f"The pick of {_named(node)} is outdated."


def _named(node: Node) -> str:
    if isinstance(node, Proposal):
        return f"{node.ref} ({summary(node.label, 40)})"
    return f"thought {node.ref}"
