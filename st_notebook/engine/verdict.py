"""The one answer to "what is wrong with this record?"

`check`, `require`, `compare` and the exports all ask `verdict_of`. A *gap* is a reason why the tree
may not be what its notebook or log says, and whoever read that file finds those. All else follows
from the tree.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from .doubts import against, doubts_of
from .events import Record
from .findings import Finding, findings_of
from .nodes import Node, Proposal, Thought, path_up
from .tree import Tree

GapCode = Literal["edited", "raised", "left-out", "needs-run", "conflict", "damaged", "other-pick"]
ON_A_CONCLUSION = {  # the rules that only a conclusion can break, each with its advice
    "refuted": "Pick another option, or revise the conclusion or the refutation.",
    "disputed": "Settle which side is right, and revise the other.",
    "not-taken": "Conclude again, or go back to that pick.",
    "old-pick": "Edit its words, or confirm it.",
    "old-results": "Ask the model again, with %think retry, or revise it.",
}


@dataclass(frozen=True, slots=True)
class Gap(Record):
    """Why nobody can vouch for a part of a record. The message names the cell or the line."""

    code: GapCode
    message: str

    @property
    def finding(self) -> Finding:
        return Finding(self.code, None, self.message, "unverified")


@dataclass(frozen=True, slots=True)
class Verdict:
    findings: tuple[Finding, ...]  # gaps first, then by thought

    @property
    def faults(self) -> list[Finding]:
        """All but the hints."""
        return [finding for finding in self.findings if finding.kind != "hint"]

    @property
    def status(self) -> int:
        """What `st-notebook check` exits with."""
        kinds = {finding.kind for finding in self.findings}
        return 2 if "unverified" in kinds else 1 if "rule" in kinds else 0


def verdict_of(tree: Tree, gaps: Sequence[Gap] = (), so_far: bool = False) -> Verdict:
    """With `so_far`, the tree is the top of a page, and what a pick saw may be further down."""
    so_far = so_far or any(gap.code == "needs-run" for gap in gaps)
    found = [f for thought in tree.thoughts.values() for f in findings_of(thought, so_far)]
    found += _on_conclusions(tree)
    found.sort(key=lambda finding: finding.thought or 0)
    return Verdict((*(gap.finding for gap in gaps), *found))


def _on_conclusions(tree: Tree) -> Iterator[Finding]:
    """Each fault is told once, of the latest conclusion that rests on it.

    A failed claim and an outdated pick break a rule wherever they are, so they are not repeated.
    """
    conclusions = standing_conclusions(tree)
    told: set[Node] = set()
    for conclusion in conclusions:
        path = list(takewhile(lambda node: node not in told, path_up(conclusion)))
        told.update(path)
        for doubt in (doubt for node in reversed(path) for doubt in against(node)):
            if advice := ON_A_CONCLUSION.get(doubt.code):
                message = f"This conclusion is in doubt. {doubt.text} {advice}"
                yield Finding(doubt.code, conclusion.number, message, "rule")
    for last in conclusions[:1]:
        for doubt in doubts_of(last):
            if doubt.code == "stale":
                message = f"{doubt.text} If the conclusion still holds, confirm {last.ref}."
                yield Finding(doubt.code, last.number, message, "hint")


def standing_conclusions(tree: Tree) -> list[Thought]:
    """The latest first. One is set aside by a revision, or by a new pick and a new conclusion.

    After going back to an earlier pick, the conclusion under that is the new one again.
    """
    concluded = [t for t in reversed(tree.thoughts.values()) if t.mode == "done"]
    concluded = [thought for thought in concluded if thought.state != "revised"]
    left_at: dict[Node, Thought | None] = {}  # the first question above it that went another way
    for conclusion in concluded if concluded[1:] else ():
        unknown = list(takewhile(lambda node: node not in left_at, path_up(conclusion)))
        for node in reversed(unknown):
            if isinstance(node, Proposal):
                own = node.thought if node.state == "passed" else None
                left_at[node] = left_at[node.thought] or own
            else:
                left_at[node] = left_at[node.parents[0]] if node.parents else None
    kept = [thought for thought in concluded if not left_at.get(thought)]
    if concluded and (fork := left_at.get(concluded[0])):
        is_replaced = bool(kept) and not set(fork.picks).isdisjoint(path_up(kept[0]))
        return kept if is_replaced else [concluded[0], *kept]
    return kept
