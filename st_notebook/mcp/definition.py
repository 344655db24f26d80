"""The tools as they are advertised. Every word here is paid for in each of an agent's turns."""

from typing import Any, get_args

from ..engine import events as ev
from ..engine.errors import MAX_EXPLORE_COUNT
from ..engine.tool.arguments import MODES

_DESCRIPTION = """\
Think through a problem as a tree, one step a call. Go wide before you go deep.
- Explore: at each layer (1 problem, 2 approach, 3 details) send three to five proposals that \
really differ, then go on from the best with selectProposal.
- Branch for an alternative, a second thought or a what-if, rather than overwriting your line. \
Merge branches to weigh them.
- Delegate architectural choices: send proposals with continuationMode "delegate". A person may \
pick. If decision.status is "pending", call await_decision; if "unattended", choose yourself.
- Revise a thought that proved wrong.
- Finish with continuationMode "done" and a confidence once the answer suffices, however many \
steps you expected.
Only thought is required. Act on any feedback in a reply: it comes from the person watching."""


def _field(kind: str, description: str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "description": description, **more}


_STRINGS = {"items": {"type": "string"}}
_ARGUMENTS = {
    "thought": _field("string", "This step's reasoning"),
    "continuationMode": _field("string", "What this step does", enum=list(MODES)),
    "proposals": _field("array", 'Options, each as "Label: what it means"', **_STRINGS),
    "selectProposal": _field("string", 'Pick a proposal by ref ("2b") and go on from it'),
    "exploreCount": _field(
        "integer", "How many options you aim for (3)", minimum=1, maximum=MAX_EXPLORE_COUNT
    ),
    "delegateToNextLayer": _field("boolean", "Same as continuationMode delegate"),
    "layer": _field("integer", "Follows from picks unless stated"),
    "branchId": _field("string", "A new name starts a branch; a known one continues it"),
    "branchFromThought": _field("integer", "The thought that the branch starts from"),
    "branchStrategy": _field(
        "string",
        "Sibling branches are independent, taken in turn, or must be merged",
        enum=list(get_args(ev.Strategy)),
    ),
    "mergeBranches": _field("array", "Branch ids to merge (default: all open)", **_STRINGS),
    "isRevision": _field("boolean", "This corrects an earlier thought"),
    "revisesThought": _field("integer", "The thought corrected"),
    "confidence": _field("number", "How sure you are", minimum=0, maximum=1),
    "doneReason": _field("string", "Why you finish", enum=list(get_args(ev.DoneReason))),
    "contextWindow": _field(
        "string", "Echo the last 2, last 5 or all thoughts", enum=list(get_args(ev.Window))
    ),
    "sessionId": _field("string", "From an earlier reply; keeps parallel tasks apart"),
    "thoughtNumber": _field("integer", "1 starts a new task. Default: the last plus one"),
    "totalThoughts": _field("integer", "Deprecated: an estimate, never a commitment"),
    "nextThoughtNeeded": _field("boolean", "Deprecated: false is continuationMode done"),
    "needsMoreThoughts": _field("boolean", "Only recorded"),
}
_REPLY = {
    "thoughtNumber": {"type": "integer"},
    "totalThoughts": {"type": "integer"},
    "nextThoughtNeeded": {"type": "boolean"},
    "branches": {"type": "array", **_STRINGS},
    "thoughtHistoryLength": {"type": "integer"},
}
# They change nothing but their own log. Clients deny other tools while an agent plans.
_ANNOTATIONS = {
    "readOnlyHint": True,
    **dict.fromkeys(("destructiveHint", "idempotentHint", "openWorldHint"), False),
}

THINK: dict[str, Any] = {
    "name": "sequentialthinking",
    "title": "Sequential Thinking",
    "description": _DESCRIPTION,
    "inputSchema": {"type": "object", "properties": _ARGUMENTS, "required": ["thought"]},
    "outputSchema": {"type": "object", "properties": _REPLY, "required": list(_REPLY)},
    "annotations": _ANNOTATIONS,
}
AWAIT: dict[str, Any] = {
    "name": "await_decision",
    "title": "Await Decision",
    "description": "Keep waiting for a person's pick after a delegation came back pending.",
    "inputSchema": {
        "type": "object",
        "properties": {"sessionId": _field("string", "From the reply that was pending")},
        "required": ["sessionId"],
    },
    "annotations": _ANNOTATIONS,
}
