"""What a conclusion rests on that no longer holds.

It rests on its own path, through first parents, and on every line that was merged into that. A
merged line is often the one that rules a rival out, so there only failed and stale thoughts count.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .nodes import Node, Proposal, Thought, path_up, with_ancestors
from .text import summary


class Doubt(NamedTuple):
    code: str
    node: Node
    text: str


def doubts_of(conclusion: Thought) -> list[Doubt]:
    """The gravest first."""
    path = list(path_up(conclusion))[::-1]
    above = sorted(with_ancestors(conclusion), key=lambda thought: thought.number)
    backing = (judge for node in path for judge in node.failed_tests)
    failed = [t for t in dict.fromkeys([*above, *backing]) if t.state == "failed"]
    doubts = list(map(failure_of, failed))
    if ran_under := conclusion.caveats.get("other-pick"):
        doubts.insert(0, Doubt("other-pick", conclusion, ran_under))
    doubts += [doubt for node in path for doubt in against(node)]
    if unbacked := conclusion.caveats.get("unbacked"):
        doubts.append(Doubt("unbacked", conclusion, unbacked))
    answers = (t for t in above if t.state == "stale" and "old-answer" in t.caveats)
    doubts += [Doubt("old-answer", old, old.caveats["old-answer"]) for old in answers][:1]
    if stale := [thought for thought in above if thought.stale and thought.state == "stale"]:
        more = f", and {len(stale) - 1:,} more," if stale[1:] else ""
        text = f"Thought {stale[0].ref}{more} came before a revision."
        doubts.append(Doubt("stale", stale[0], text))
    return doubts


def failure_of(thought: Thought) -> Doubt:
    text = f"The claim of thought {thought.ref} fails: {summary(thought.text, 80)}"
    return Doubt("claim-fails", thought, text)


def against(node: Node) -> Iterator[Doubt]:
    """What is wrong with a conclusion that has this node on its own path."""
    if (verdict := node.verdict) in ("refuted", "disputed"):
        yield Doubt(verdict, node, f"It rests on {_named(node)}, which is {verdict}.")
    if isinstance(node, Thought) and node.state != "revised":
        old = (item for item in node.caveats.items() if item[0] in ("old-pick", "old-results"))
        yield from (Doubt(code, node, message) for code, message in old)
    if isinstance(node, Proposal) and (choice := node.thought.choice):
        if node.state == "passed":
            yield Doubt("not-taken", node, f"It follows {_named(node)}, which was not taken.")
        elif choice.outdated:
            yield Doubt("outdated", node, f"The pick of {_named(node)} is outdated.")


def _named(node: Node) -> str:
    if isinstance(node, Proposal):
        return f"{node.ref} ({summary(node.label, 40)})"
    return f"thought {node.ref}"
