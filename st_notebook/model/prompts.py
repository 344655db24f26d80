"""What a model is told for each task, and the form of its answer."""

from collections.abc import Mapping
from typing import NamedTuple

from ..engine.context import visible_from
from ..engine.events import Window
from ..engine.findings import DEFAULT_COUNT
from ..engine.nodes import Node, Proposal, Thought
from ..engine.text import cut, figure
from . import forms
from .plans import Planner, Task
from .speaker import Messages, Schema

_SYSTEM = "You reason in small, concrete steps. Answer with one JSON object and nothing else."
_THOUGHT, _OPTION = forms.text(400), forms.text(160)
_QUESTION_ROOM, _THOUGHT_ROOM, _VARIABLE_ROOM = 8000, 1200, 2000
_MODES = {
    "continue": "take the next step",
    "explore": "lay out options, then choose one yourself",
    "delegate": "lay out options for someone else to choose from",
    "branch": 'try another way, starting from the thought in "about"',
    "revise": 'correct the thought in "about"',
    "merge": "bring the branches together",
    "done": "give the final answer",
}


class Prompt(NamedTuple):
    text: str
    schema: Schema
    known: tuple[str, ...] = ()  # proposals that must not come back

    @property
    def messages(self) -> Messages:
        return [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": self.text}]


class Prompter:
    def __init__(
        self, planner: Planner, window: Window, variables: Mapping[str, object], hint: str | None
    ) -> None:
        self._tree, self._planner, self._window = planner.tree, planner, window
        self._variables, self._hint = variables, hint

    def prompt(self, task: Task, keep: int) -> Prompt:
        node = self._tree.node(task.at)
        others = [self._tree.node(ref).thought for ref in task.others]
        if task.kind == "choice":
            ask = _choice(others, keep)
        elif task.kind == "step":
            ask = self._step(node)
        elif task.kind in ("proposals", "offer"):
            ask = self._proposals(node.thought if task.kind == "offer" else None)
        else:
            ask = _CLOSING[task.kind]
        return ask._replace(text=f"{self._situation(node, others)}\n\n{ask.text}")

    def _situation(self, node: Node, others: list[Thought]) -> str:
        tree, root = self._tree, self._planner.root
        opening = tree.root or root
        parts = [f"Question: {cut(opening.text, _QUESTION_ROOM)}"]
        if root is not opening:
            parts.append(f"Now: {cut(root.text, _QUESTION_ROOM)}")
        parts.append(_listed("Picked so far", [_pick(pick) for pick in self._picks(node)]))
        seen = {*visible_from(tree, node.thought, self._window), *others} - {opening, root}
        room = None if self._window == "expanded" else _THOUGHT_ROOM
        thoughts = [_thought(t, room) for t in sorted(seen, key=lambda thought: thought.number)]
        parts.append(_listed("Thoughts so far", thoughts))
        parts.append(_listed("Data", _variables(self._variables)))
        if isinstance(node, Proposal):
            parts.append(f"Go deeper into: {cut(node.text, _QUESTION_ROOM)}")
        return "\n\n".join(filter(None, parts))

    def _picks(self, node: Node) -> list[Proposal]:
        """Every pick above `node`. Of several that this run follows, a line sees only its own."""
        above, todo = {node}, [node]
        while todo:
            at = todo.pop()
            fresh = set([at.thought] if isinstance(at, Proposal) else at.parents) - above
            above |= fresh
            todo += fresh
        root, picks = self._planner.root, []
        for question in sorted(
            (n for n in above if isinstance(n, Thought)), key=lambda t: t.number
        ):
            chosen = question.choice.proposals if question.choice else ()
            followed = question is root.question or question.wording.run == root.number
            picks += [pick for pick in chosen if pick in above or not followed]
        return picks

    def _proposals(self, under: Thought | None) -> Prompt:
        count = self._planner.root.wording.count or DEFAULT_COUNT
        known = tuple(proposal.text for proposal in under.proposals) if under else ()
        parts = [
            _listed("Options already listed", [cut(text, 200) for text in known]),
            self._hint and f"Bear in mind: {self._hint}",
            f"Propose {count} {'new ' * bool(known)}options that really differ. Write each as a "
            'short label, a colon, and what it means. Answer as {"thought": "the choice to be '
            'made here", "proposals": ["Label: what it means", ...]}.',
        ]
        schema = forms.form("proposals", thought=_THOUGHT, proposals=forms.array(_OPTION, count))
        return Prompt("\n\n".join(filter(None, parts)), schema, known)

    def _step(self, node: Node) -> Prompt:
        """Offers only the modes and targets that keep the rules from here."""
        planner, thought = self._planner, node.thought
        seen = visible_from(self._tree, thought, "normal")
        about = [other.ref for other in seen if other.branch == thought.branch]
        barred = {"merge": not planner.open_lines, "done": planner.must_merge}
        if isinstance(node, Proposal):
            barred |= dict.fromkeys(("branch", "revise", "merge"), True)
        modes = [mode for mode in _MODES if not barred.get(mode)]
        text = (
            _listed("Take one step. Its mode is one of", [f"{m}: {_MODES[m]}" for m in modes])
            + '\nFinish as soon as the answer suffices. Answer as {"mode": "...", "thought": '
            + f'"the step", "about": "one of {", ".join(about)}", "confidence": 0 to 1}}.'
        )
        fields = {"mode": forms.one_of(modes), "thought": _THOUGHT, "about": forms.one_of(about)}
        return Prompt(text, forms.form("step", **fields, confidence=forms.CONFIDENCE))


_CLOSING = {
    "thought": Prompt(
        'Work out where this option leads, for better and worse. Answer as {"thought": "..."}.',
        forms.form("thought", thought=_THOUGHT),
    ),
    "merge": Prompt(
        'Compare the branches, and say what they show together. Answer as {"thought": "..."}.',
        forms.form("thought", thought=_THOUGHT),
    ),
    "conclusion": Prompt(
        'Give the final answer. Answer as {"thought": "...", "confidence": 0 to 1}.',
        forms.form("conclusion", thought=_THOUGHT, confidence=forms.CONFIDENCE),
    ),
}


def _choice(questions: list[Thought], keep: int) -> Prompt:
    options = [proposal for question in questions for proposal in question.proposals]
    count = min(keep, len(options))
    text = (
        _listed("Options", [f"{option.ref}: {cut(option.text, 400)}" for option in options])
        + f'\n\nChoose the best {count}, best first. Answer as {{"reason": "why", "picks": '
        + f'["a ref such as {options[0].ref}"]}}.'
    )
    picks = forms.array(forms.one_of([option.ref for option in options]), count)
    return Prompt(text, forms.form("choice", reason=_OPTION, picks=picks))


def _listed(title: str, items: list[str]) -> str:
    return "\n- ".join([f"{title}:", *items]) if items else ""


def _pick(pick: Proposal) -> str:
    choice = pick.thought.choice
    reason = f" (because: {cut(choice.reason, 400)})" if choice and choice.reason else ""
    return cut(pick.text, 400) + reason


def _thought(thought: Thought, room: int | None) -> str:
    parent = thought.parents[0] if thought.parents else None
    source = ""
    if isinstance(parent, Proposal):
        score = "" if parent.score is None else f", score {figure(parent.score)}"
        source = f" (on {cut(parent.label, 80)}{score})"
    return f"{thought.ref}{source}: {cut(thought.text, room) if room else thought.text}"


def _variables(variables: Mapping[str, object]) -> list[str]:
    return [f"{name} = {cut(str(value), _VARIABLE_ROOM)}" for name, value in variables.items()]
