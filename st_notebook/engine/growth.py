"""Turns what a search has found into events.

A search's thoughts are known by its first thought and their index, never by number. So its steps
still fit after a cell is inserted above them, and taking one twice adds nothing.
"""

from dataclasses import dataclass, field
from typing import Any

from . import events as ev
from .errors import ThinkError
from .nodes import Thought
from .refs import find_thought
from .steps import Grow, Spot, Sprout
from .text import letter_index, letters
from .tree import PLAIN_REF, Tree

_BY: dict[str, Any] = {"author": "search", "via": "search"}


def key_of(root: Thought, index: int | str) -> str:
    return f"{root.wording.cell or f'#{root.number}'}:s{index}"


def sprouted(tree: Tree, root: Thought, index: int) -> Thought | None:
    return tree.cells.get(key_of(root, index)) if index else root


@dataclass(slots=True)
class _Known:
    """A thought of the search: one in the tree, or one that this step is about to write."""

    number: int
    line: str
    parent: str
    proposals: tuple[str, ...]
    thought: Thought | None = None
    marks: dict[int, ev.Mark] = field(default_factory=dict)


def plan_growth(tree: Tree, step: Grow) -> list[ev.Event]:
    try:
        return _Grower(tree, find_thought(tree, step.ref)).events(step)
    except LookupError:
        raise ThinkError("The search above has changed. Run this again.") from None


class _Grower:
    def __init__(self, tree: Tree, root: Thought) -> None:
        self._tree, self._root, self._last = tree, root, tree.last_number
        self._by_index: dict[int, _Known] = {}
        self._by_number: dict[int, _Known] = {}
        self._tips: dict[str, int] = {}  # of the lines that this step has added to

    def events(self, step: Grow) -> list[ev.Event]:
        events = [event for sprout in step.sprouts if (event := self._sprout(sprout))]
        for index, at, value, visits, note in step.marks:
            known = self._known(index)
            known.marks[at] = ev.Mark(self._ref((index, at)), value, note, visits=visits)
        events += filter(None, map(_scored, self._by_index.values()))
        best = self._ref(step.best) if step.best else self._root.ref
        events += self._picks(best)
        if step.ending:
            above = self._known(step.best[0] if step.best else 0)
            cell = key_of(self._root, f"end{self._last - self._root.number}")
            ending: Any = {"action": "done", "done_reason": step.reason}
            events.append(self._wrote(above, best, step.ending, cell, **ending))
        return events

    def _known(self, index: int) -> _Known:
        if index not in self._by_index:
            if (thought := sprouted(self._tree, self._root, index)) is None:
                raise LookupError
            self._by_index[index] = self._numbered(thought.number)
        return self._by_index[index]

    def _numbered(self, number: int) -> _Known:
        if number not in self._by_number:
            thought = self._tree.thoughts[number]
            parent = thought.parents[0].ref if thought.parents else ""
            texts = tuple(proposal.text for proposal in thought.proposals)
            self._by_number[number] = _Known(number, thought.branch, parent, texts, thought)
        return self._by_number[number]

    def _ref(self, spot: Spot) -> str:
        known = self._known(spot[0])
        if not 0 <= spot[1] < len(known.proposals):
            raise LookupError
        return f"{known.number}{letters(spot[1])}"

    def _sprout(self, sprout: Sprout) -> ev.Event | None:
        if sprout.index == 0:
            root = self._known(0)
            if root.proposals:
                return None
            root.proposals = sprout.proposals
            return ev.Offered(thought=root.number, proposals=sprout.proposals, **_BY)
        if sprouted(self._tree, self._root, sprout.index):
            return None
        above = self._known(sprout.under[0] if sprout.under else sprout.index - 1)
        parent = self._ref(sprout.under) if sprout.under else str(above.number)
        if sprout.under and above.proposals[sprout.under[1]] != sprout.text:
            raise LookupError
        cell = key_of(self._root, sprout.index)
        event = self._wrote(above, parent, sprout.text, cell, "explore", proposals=sprout.proposals)
        known = _Known(event.number, event.line, parent, sprout.proposals)
        self._by_index[sprout.index] = self._by_number[event.number] = known
        return event

    def _wrote(
        self, above: _Known, parent: str, text: str, cell: str, action: ev.Action, **fields: Any
    ) -> ev.Wrote:
        """The first thought under another carries on its line."""
        self._last += 1
        tip = self._tips.get(above.line) or self._tree.lines[above.line].tip.number
        goes_on = tip == above.number
        line = above.line if goes_on else f"search-{self._last}"
        self._tips[line] = self._last
        return ev.Wrote(
            number=self._last,
            text=text,
            parents=(parent,),
            line=line,
            placement="continue" if goes_on else "branch",
            action=action,
            cell=cell,
            **fields,
            **_BY,
        )

    def _picks(self, ref: str) -> list[ev.Event]:
        """Those that are lacking on the way down to `ref`."""
        picks: list[ev.Event] = []
        while ref != self._root.ref and (parts := PLAIN_REF.fullmatch(ref)):
            known = self._numbered(int(parts[1]))
            picked = known.thought.picks[:1] if known.thought else ()
            if parts[2] and [p.index for p in picked] != [letter_index(parts[2])]:
                picks.append(ev.Picked(proposals=(ref,), **_BY))
            ref = "" if known.number == self._root.number else known.parent
        return picks[::-1]


def _scored(known: _Known) -> ev.Scored | None:
    options = known.thought.proposals if known.thought and known.marks else ()
    before = {
        p.index: ev.Mark(p.ref, p.score, p.evidence, visits=p.visits)
        for p in options
        if p.score is not None or p.evidence or p.visits
    }
    if (marks := before | known.marks) == before:
        return None
    return ev.Scored(thought=known.number, marks=tuple(marks[at] for at in sorted(marks)), **_BY)
