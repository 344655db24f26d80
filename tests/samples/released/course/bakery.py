"""A scripted stand-in for a model. It knows one question's answers, and doesn't reason."""

from typing import Any

# Each option, with the share of the waste that the script says it saves.
_OPTIONS = {
    "Bake less": {
        "Weekday plan: set each day's batch from the last eight weeks": 0.35,
        "Second bake: start small, and bake again at noon if it sells": 0.45,
        "Orders: take requests the evening before": 0.15,
    },
    "Sell late": {
        "Happy hour: half price after five": 0.4,
        "Surprise bags: sell leftovers through an app": 0.3,
        "Cafés: deliver to neighbours at cost": 0.2,
    },
    "Reuse": {
        "Croutons: dry and bag yesterday's loaves": 0.2,
        "Pudding: put it on the lunch menu": 0.1,
        "Food bank: a collection every night": 0.25,
    },
}
_APPROACHES = [
    "Bake less: match the batch to demand",
    "Sell late: cut prices before closing",
    "Reuse: turn old bread into something else",
]


def scripted(messages: list[dict[str, str]], schema: dict[str, Any]) -> dict[str, Any]:
    """Answers each of the runner's forms, which the schema's title names."""
    about = messages[-1]["content"].partition("Go deeper into: ")[2].partition(":")[0]
    if schema["title"] == "proposals":
        if about in _OPTIONS:
            return {"thought": f"{about}, but how?", "proposals": list(_OPTIONS[about])}
        return {"thought": "Where can the waste be stopped?", "proposals": _APPROACHES}
    if schema["title"] == "conclusion":
        trial = about.lower() or "the best of these"
        return {"thought": f"Try {trial} for a month, and weigh the bins.", "confidence": 0.7}
    if schema["title"] == "thought":
        return {"thought": f"{about} needs no new equipment." if about else "These go together."}
    raise ValueError("The script has no answer to that. Connect a real model.")


def saving(proposal: Any) -> float:
    """A scorer, with made-up figures. An approach is worth its best option."""
    if proposal.label in _OPTIONS:
        return max(_OPTIONS[proposal.label].values())
    return max(options.get(proposal.text, 0) for options in _OPTIONS.values())
