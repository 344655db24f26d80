"""Where a thought goes, once its references are resolved. Cells, Python and the tool share it."""

from itertools import count
from typing import NamedTuple

from .errors import ThinkError
from .events import MAIN, Placement
from .nodes import Line, Node, Proposal, Thought, with_descendants
from .tree import Tree


class Spot(NamedTuple):
    parents: list[Node]
    line: str
    placement: Placement


class Placer:
    """Places a new thought or, given `moving`, one that exists, as if it were being written now."""

    def __init__(self, tree: Tree, moving: Thought | None = None) -> None:
        self._tree = tree
        self._moving = moving
        self._inside = with_descendants(moving) if moving else set()

    def _earlier(self, thought: Thought) -> bool:
        moving = self._moving
        return moving is None or (thought.number < moving.number and thought not in self._inside)

    def newest(self) -> Thought | None:
        return next(filter(self._earlier, reversed(self._tree.thoughts.values())), None)

    def latest_in_hand(self) -> Thought | None:
        """The newest, but for a model's aside, which must not take the next thought along."""
        thoughts = filter(self._earlier, reversed(self._tree.thoughts.values()))
        return next((thought for thought in thoughts if not self._is_aside(thought)), None)

    def _is_aside(self, thought: Thought) -> bool:
        if thought.test:
            return True
        if thought.wording.via != "model" or not thought.starts_line:
            return False
        root = self._tree.thoughts.get(thought.wording.run or 0)
        return root is None or (root.plan is not None and root.plan.name in ("challenge", "test"))

    def tip(self, name: str) -> Thought | None:
        line = self._tree.lines.get(name)
        if line is None or self._moving is None:
            return line.tip if line else None
        others = [thought for thought in line.thoughts if thought not in self._inside]
        return next(filter(self._earlier, reversed(others)), others[-1] if others else None)

    def open_lines(self) -> list[Line]:
        tree = self._tree
        tips = ((line, self.tip(name)) for name, line in tree.lines.items())
        return [
            line
            for line, tip in tips
            if tip
            and self._earlier(tip)
            and not any(
                tip in child.parents[1:] and child.branch != line.name and self._earlier(child)
                for child in tip.children
            )
        ]

    def on_line(
        self, name: str, pick: Proposal | None = None, placement: Placement = "continue"
    ) -> Spot:
        """The next step on a line that exists."""
        tip = self.tip(name)
        if tip is None:
            return Spot([], MAIN, "continue")
        if pick:
            head: Node = pick
        elif not self._moving and (turns := self._tree.lines[name].turns):
            head = turns[-1]
        else:
            head = next(iter(tip.picks), tip) if tip.question.choice else tip
        return Spot([head], name, placement)

    def branch(self, name: str | None, origin: Node | None, pick: Proposal | None = None) -> Spot:
        if name and self.tip(name):
            return self.on_line(name, pick, "continue" if name == MAIN else "branch")
        start = pick or origin or self.newest()
        if start is None:
            raise ThinkError("There is nothing to branch from yet. Write a first thought.")
        return Spot([start], name or self._fresh_name(), "branch")

    def _fresh_name(self) -> str:
        moving, lines = self._moving, self._tree.lines
        if moving and moving.starts_line and moving.branch.startswith("alt-"):
            return moving.branch
        return next(name for n in count(len(lines)) if (name := f"alt-{n}") not in lines)

    def merge(self, named: list[Line]) -> Spot:
        """Merges the lines named, else all open ones. One alone goes back into its parent line."""
        lines = list(dict.fromkeys(named)) or self.open_lines()
        if len(lines) == 1 and named:
            lines += self._lineage(lines[0])[1:2]
        if len(lines) < 2:
            raise ThinkError("A merge needs two lines, and there is only one. Branch first.")
        lineages = [self._lineage(line) for line in lines]
        common = next(line for line in lineages[0] if all(line in other for other in lineages))
        tips = [self.tip(line.name) for line in dict.fromkeys([common, *lines])]
        if not all(tips):
            raise ThinkError("That merge would make a cycle: a line it names follows from it.")
        return Spot([tip for tip in tips if tip], common.name, "merge")

    def _lineage(self, line: Line) -> list[Line]:
        lines, found = self._tree.lines, {line: None}
        while line.origin and (line := lines[line.origin.thought.branch]) not in found:
            found[line] = None
        return list(found | {lines[MAIN]: None})

    def open_question(self, line: str, picking: Proposal | None) -> Thought | None:
        """What a delegate with no proposals of its own stands for."""
        for question in reversed(self._tree.undecided):
            decided_now = picking is not None and picking.thought is question
            if question.branch == line and self._earlier(question) and not decided_now:
                return question
        return None
