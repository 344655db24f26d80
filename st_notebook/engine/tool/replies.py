"""What the tool says back."""

from collections.abc import Sequence
from typing import Any

from .. import events as ev
from ..context import visible_from
from ..findings import hints
from ..nodes import Choice, Node, Thought
from ..text import cut, summary
from ..tree import Tree

CONTEXT_CHARACTERS = 160


def caller_ref(tree: Tree, node: Node) -> str:
    """A node by the caller's own number. Once that is reused, "#" marks the session's number."""
    thought = node.thought
    stated = thought.stated
    if tree.stated[stated] is not thought:
        return "#" + node.ref
    return str(stated) if node is thought else str(stated) + node.ref.removeprefix(thought.ref)


def context_of(tree: Tree, thought: Thought, window: ev.Window) -> list[dict[str, str]]:
    whole = window == "expanded"
    return [
        {"ref": caller_ref(tree, t), "text": t.text if whole else cut(t.text, CONTEXT_CHARACTERS)}
        for t in visible_from(tree, thought, window)
    ]


def proposals_of(tree: Tree, question: Thought) -> list[dict[str, str]]:
    return [{"ref": caller_ref(tree, p), "text": p.text} for p in question.proposals]


def decision_of(tree: Tree, question: Thought, attended: bool = True) -> dict[str, Any]:
    if choice := question.choice:
        picks = [caller_ref(tree, proposal) for proposal in choice.proposals]
        return {"status": "picked", "picks": picks, "reason": choice.reason}
    if attended and not question.waived:
        return {"status": "pending", "picks": [], "reason": "Waiting for a person to pick."}
    reason = "Nobody will pick. Choose yourself: send selectProposal with your next thought."
    return {"status": "unattended", "picks": [], "reason": reason}


def feedback_of(tree: Tree, besides: Thought | None = None) -> list[dict[str, str]]:
    """Notes and standing picks that the agent has not had, but for the pick on `besides`."""
    feedback = []
    for item in tree.unheard:
        if not isinstance(item, Choice):
            feedback.append({"code": "note", "message": item.text})
        elif (question := item.proposals[0].thought).choice is item and question is not besides:
            picks = ", ".join(f"{caller_ref(tree, p)} ({summary(p.text)})" for p in item.proposals)
            reason = f" Their reason: {item.reason}" if item.reason else ""
            feedback.append({"code": "pick", "message": f"A person picked {picks}.{reason}"})
    return feedback


def reply_to(
    tree: Tree, thought: Thought, session_id: str, window: ev.Window, warnings: Sequence[ev.Breach]
) -> dict[str, Any]:
    wording = thought.wording
    reply: dict[str, Any] = {
        "thoughtNumber": thought.stated,
        "totalThoughts": wording.estimate,
        "nextThoughtNeeded": wording.action != "done",
        "branches": list(tree.lines)[1:],
        "thoughtHistoryLength": len(tree.thoughts),
        "sessionId": session_id,
        "context": context_of(tree, thought, window),
    }
    question = thought.question
    if question.proposals:
        reply["proposals"] = proposals_of(tree, question)
        if wording.action == "delegate":
            reply["decision"] = decision_of(tree, question)
    if wording.breaches or warnings:
        found = (*wording.breaches, *warnings)
        reply["warnings"] = [{"code": item.code, "message": item.message} for item in found]
    if advice := [{"code": code, "message": message} for code, message in hints(thought)]:
        reply["hints"] = advice
    return reply
