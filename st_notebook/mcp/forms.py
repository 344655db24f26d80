"""A delegation as a form in the agent's own app, and what the person's answer comes to."""

from typing import Any

from ..engine import events as ev
from ..engine.errors import MAX_TEXT
from ..engine.nodes import Proposal, Thought
from ..engine.text import cut, mended, printable, summary
from .callers import Form

_OWN = "None of these: my own option"


def form_for(question: Thought) -> Form:
    """Some apps sort the fields by key, so the keys are in the alphabet's order."""
    choices = [*map(_choice, question.proposals), _OWN]
    fields = {
        "choice": {"type": "string", "title": "Your pick", "enum": choices},
        "own": {"type": "string", "title": "Your own option, if none of those"},
        "reason": {"type": "string", "title": "Reason (optional)"},
    }
    schema = {"type": "object", "properties": fields, "required": ["choice"]}
    return {"message": printable(cut(question.text, 2000)), "requested_schema": schema}


def _choice(option: Proposal) -> str:
    return f"{option.ref} {summary(option.text, 200)}"


def event_for(question: Thought, content: dict[str, Any] | None) -> ev.Event:
    """With no answer, or one that names nothing, the choice is left to the agent."""
    choice, own, reason = (
        mended(cut(str((content or {}).get(key) or "").strip(), MAX_TEXT // 2))
        for key in ("choice", "own", "reason")
    )
    by: dict[str, Any] = {"author": "user", "via": "click"}
    if pick := next((p for p in question.proposals if choice in (p.ref, _choice(p))), None):
        reason = ". ".join(filter(None, [reason, own]))  # so that nothing typed is lost
        return ev.Picked(proposals=(pick.ref,), reason=reason, **by)
    if own:
        return ev.Offered(
            thought=question.number, proposals=(own,), picks=True, reason=reason, **by
        )
    return ev.Waived(thought=question.number, **by)
