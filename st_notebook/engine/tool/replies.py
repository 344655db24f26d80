"""What the tool says back."""

from collections.abc import Sequence
from typing import Any

from .. import events as ev
from ..context import visible_from
from ..findings import hints
from ..log import Log
from ..nodes import Choice, Node, Thought
from ..text import cut, summary
from ..tree import Tree

_OPEN_AGAIN = "It is open again: delegate it anew, or choose with selectProposal."
CONTEXT_CHARACTERS = 160
MOST_CONTEXT = 20_000  # characters in an expanded reply; clients refuse or cut a long result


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


def _capped(context: list[dict[str, str]]) -> list[dict[str, str]]:
    """The latest thoughts whole, those before them cut short, and the earliest left out."""
    if sum(len(item["text"]) + 24 for item in context) <= MOST_CONTEXT:
        return context
    kept, room = [], MOST_CONTEXT
    for item in reversed(context):
        text = cut(item["text"], max(room - MOST_CONTEXT // 4, CONTEXT_CHARACTERS))
        if (room := room - len(text) - 24) < 0:
            break
        kept.append(item | {"text": text})
    return kept[::-1]


def proposals_of(tree: Tree, question: Thought) -> list[dict[str, str]]:
    return [{"ref": caller_ref(tree, p), "text": p.text} for p in question.proposals]


def decision_of(tree: Tree, question: Thought, attended: bool = True) -> dict[str, Any]:
    if choice := question.choice:
        picks = [caller_ref(tree, proposal) for proposal in choice.proposals]
        return {"status": "picked", "picks": picks, "reason": choice.reason}
    if question.is_left_behind:
        reason = "The pick above this has changed. Drop this question, and go on from the new pick."
        return {"status": "unattended", "picks": [], "reason": reason}
    if attended and not question.waived:
        return {"status": "pending", "picks": [], "reason": "Waiting for a person to pick."}
    reason = "Nobody will pick. Choose yourself: send selectProposal with your next thought."
    return {"status": "unattended", "picks": [], "reason": reason}


def feedback_of(log: Log, besides: Thought | None = None) -> list[dict[str, str]]:
    """What a person has done that the agent has not had, but for the pick on `besides`."""
    tree, feedback = log.tree, _withdrawn(log) if log.undos else []
    for item in tree.unheard:
        if not isinstance(item, Choice):
            feedback.append({"code": "note", "message": item.text})
        elif (question := item.question).choice is item and question is not besides:
            picks = ", ".join(f"{caller_ref(tree, p)} ({summary(p.text)})" for p in item.proposals)
            reason = f" Their reason: {item.reason}" if item.reason else ""
            feedback.append(
                {"code": "pick", "message": f"A person picked {picks or 'none'}.{reason}"}
            )
    return feedback


def _withdrawn(log: Log) -> list[dict[str, str]]:
    """Picks that the agent was told of, and that have since been undone."""
    events, tree = log.events, log.tree
    told = next((at for at in reversed(range(len(events))) if isinstance(events[at], ev.Told)), 0)
    undos = (undo for at in log.undos if at > told and isinstance(undo := events[at], ev.Undid))
    undone = (events[at] for undo in undos for at in undo.events if at < told)
    picks = (e for e in undone if e.via in ev.PERSON and isinstance(e, ev.Picked | ev.Offered))
    feedback = []
    for number in dict.fromkeys(map(ev.subject, picks)):
        question = tree.thoughts.get(number or 0)
        if question and question.choice not in tree.unheard:  # or the new pick says it all
            now = ", ".join(f"{caller_ref(tree, p)} ({summary(p.text)})" for p in question.picks)
            advice = f"The pick is {now} again." if now else _OPEN_AGAIN
            message = f"A person took back their pick on thought {caller_ref(tree, question)}."
            feedback.append({"code": "undo", "message": f"{message} {advice}"})
    return feedback


def reply_to(
    tree: Tree, thought: Thought, session_id: str, window: ev.Window, warnings: Sequence[ev.Breach]
) -> dict[str, Any]:
    wording, context = thought.wording, context_of(tree, thought, window)
    if window == "expanded" and (capped := _capped(context)) is not context:
        message = f"The context is cut to {MOST_CONTEXT:,} characters, from its earliest thoughts."
        context, warnings = capped, [*warnings, ev.Breach("context-cut", message)]
    reply: dict[str, Any] = {
        "thoughtNumber": thought.stated,
        "totalThoughts": wording.estimate,
        "nextThoughtNeeded": wording.action != "done",
        "branches": list(tree.lines)[1:],
        "thoughtHistoryLength": len(tree.thoughts),
        "sessionId": session_id,
        "context": context,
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
