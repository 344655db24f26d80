"""From a task to its prompt. All is read from the tree here, so that asking needs no lock."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..engine.context import visible_from
from ..engine.events import Window
from ..engine.findings import DEFAULT_COUNT
from ..engine.nodes import Node, Proposal
from ..engine.runs.plans import Planner, Task
from ..engine.text import cut, summary
from .situation import option_text, situation
from .spec import MODES, Prompt, RequestSpec, listed

_LONGEST_STREAK = 3  # plain steps in a row, after which a free run is asked to conclude
_ABOUT = {"challenge": "Challenge this", "test": "Test this"}


@dataclass(frozen=True, slots=True)
class Prompter:
    planner: Planner
    window: Window
    variables: Mapping[str, object]
    hint: str
    is_last_step: bool

    def prompt(self, task: Task, keep: int) -> Prompt:
        tree, root = self.planner.tree, self.planner.root
        node = tree.node(task.at)
        others = [tree.node(ref).thought for ref in task.others]
        spec = self._spec(task, node, keep)
        # A vote is independent, so it must not see the others even through the widest window.
        window = "normal" if task.kind == "vote" and self.window == "expanded" else self.window
        seen, notes = situation(tree, root, node, others, window, self.variables)
        parts = [seen]
        if task.kind == "vote":
            parts.append(listed("Options", [option_text(p) for p in root.question.proposals]))
        if task.kind in _ABOUT:
            text = option_text(node) if isinstance(node, Proposal) else node.text
            parts.append(f"{_ABOUT[task.kind]}: {cut(text, 8000)}")
        elif isinstance(node, Proposal):
            parts.append(f"Go deeper into: {cut(node.text, 8000)}")
        parts.append(listed("Options already listed", [cut(text, 200) for text in spec.known]))
        parts.append(self.hint and f"Bear in mind: {self.hint}")
        about = summary(node.label, 40) if isinstance(node, Proposal) else ""
        return Prompt("\n\n".join(filter(None, parts)), spec, about, notes)

    def _spec(self, task: Task, node: Node, keep: int) -> RequestSpec:
        planner = self.planner
        spec = RequestSpec(task.kind, count=planner.root.wording.count or DEFAULT_COUNT)
        if task.kind == "offer":
            return replace(spec, known=tuple(p.text for p in node.thought.proposals))
        if task.kind == "choice":
            questions = (planner.tree.node(ref).thought for ref in task.others)
            options = tuple(
                (p.ref, p.label, option_text(p)) for q in questions for p in q.proposals
            )
            return replace(spec, count=min(keep, len(options)), options=options)
        return self._step(spec, node) if task.kind == "step" else spec

    def _step(self, spec: RequestSpec, node: Node) -> RequestSpec:
        """Offers only the modes and targets that keep the rules from here."""
        planner, thought = self.planner, node.thought
        seen = visible_from(planner.tree, thought, "normal")
        barred = {"merge": not planner.open_lines, "done": planner.must_merge}
        if isinstance(node, Proposal):
            barred |= dict.fromkeys(("branch", "revise", "merge"), True)
        modes = tuple(mode for mode in MODES if not barred.get(mode))
        streak = min(thought.streak, len(planner.own))
        can_end = "done" in modes or "merge" in modes
        return replace(
            spec,
            modes=modes,
            about=tuple(other.ref for other in seen if other.branch == thought.branch),
            is_overdue=can_end and (self.is_last_step or streak >= _LONGEST_STREAK),
        )
