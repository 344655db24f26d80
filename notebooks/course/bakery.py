"""A scripted stand-in for a model. It knows one question's answers, and doesn't reason."""

from typing import Any

_APPROACHES = {
    "Bake less": "match the batch to demand",
    "Sell late": "cut prices before closing",
    "Reuse": "turn old bread into something else",
}
# Each approach's options, with the share of the waste that the script says they save. Their labels
# are the same throughout, so that the lesson's second pick fits whatever the first was.
_OPTIONS = {
    "Bake less": {
        "Quick: take a tenth off every batch": 0.15,
        "Steady: set each day's batch from the last eight weeks": 0.35,
        "Bold: start small, and bake again at noon if it sells": 0.45,
    },
    "Sell late": {
        "Quick: half price after five": 0.4,
        "Steady: surprise bags, sold through an app": 0.3,
        "Bold: an evening round to the cafés": 0.2,
    },
    "Reuse": {
        "Quick: a food bank collects each night": 0.25,
        "Steady: dry and bag croutons": 0.2,
        "Bold: a lunch menu built on old bread": 0.1,
    },
}
_FOR_YOUR_OWN = [
    "Quick: do it for one week",
    "Steady: do it on weekdays for a season",
    "Bold: do it every day from now on",
]


def scripted(messages: object, schema: object, request: Any) -> dict[str, Any]:
    """It goes by the request's kind, and never reads the prompt."""
    label, _, meaning = request.option.partition(": ")
    match request.kind:
        case "proposals" | "offer" if label:
            options = _OPTIONS.get(label, _FOR_YOUR_OWN)
            return {"thought": f"{label}, but how?", "proposals": list(options)}
        case "proposals" | "offer":
            approaches = [f"{name}: {what}" for name, what in _APPROACHES.items()]
            return {"thought": "Where can the waste be stopped?", "proposals": approaches}
        case "conclusion":
            trial = meaning or label or "the best of these"
            return {"thought": f"Try this, and weigh the bins: {trial}.", "confidence": 0.7}
        case "challenge":
            return {"thought": "Nobody has counted which loaves are left. It may be just one kind."}
        case "thought":
            return {"thought": "That could be tried in one shop."}
        case "merge":
            return {"thought": "These go together."}
    raise ValueError("The script has no answer to that. Connect a real model.")


def saving(proposal: Any) -> float:
    """A scorer, with made-up figures. An approach is worth its best option."""
    if proposal.label in _OPTIONS:
        return max(_OPTIONS[proposal.label].values())
    return max(options.get(proposal.text, 0) for options in _OPTIONS.values())
