"""What a pick saw, and whether that still holds.

A *sight* is a list of named numbers. Release 0.1.0 kept only scores there, and still reads these.

    ("Forest", 0.97)            an option's score, by its label
    ("Forest\\trecall", 0.97)    its value in one column of a grid
    ("Forest\\t", 1)             its verdict
    ("\\tlower is better", 0)    how to read the numbers
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .likeness import counterparts

if TYPE_CHECKING:
    from .nodes import Thought

Sight = tuple[tuple[str, float], ...]
_VERDICTS = {"supported": 1.0, "refuted": -1.0, "disputed": 0.0}


def sight_of(question: Thought) -> Sight:
    seen: list[tuple[str, float]] = []
    for option in question.proposals:
        if option.score is not None:
            seen.append((option.label, option.score))
        seen += [(f"{option.label}\t{k}", v) for k, v in option.values.items() if v is not None]
        if verdict := option.verdict:
            seen.append((f"{option.label}\t", _VERDICTS[verdict]))
    return (*seen, _scale(question))


def _scale(question: Thought) -> tuple[str, float]:
    lowest = sorted(criterion.name for criterion in question.criteria if criterion.lower)
    return "\t" + "\n".join(["lower is better"] * question.lower_is_better + lowest), 0.0


def shortened(seen: Sight, question: Thought) -> Sight:
    """For an event, which need not say how to read the numbers if that is as the tree has it."""
    return tuple(entry for entry in seen if entry != _scale(question))


def completed(seen: Sight, question: Thought) -> Sight:
    has_scale = any(name.startswith("\t") for name, _ in seen)
    return seen if has_scale else (*seen, _scale(question))


def has_changed(seen: Sight, question: Thought, so_far: bool = False) -> bool:
    """A verdict that has come since is no change: one picks a hypothesis, and then tests it.

    With `so_far`, the tree is only the top of a page, so what is missing may be further down.
    """
    if question.is_searched:  # whose values move with every visit
        return False
    labels = [option.label for option in question.proposals]
    old = list(dict.fromkeys(name.partition("\t")[0] for name, _ in seen if name[:1] != "\t"))
    now_called = {old[was]: labels[at] for at, was in counterparts(old, labels).items()}
    then = set()
    for name, value in seen:
        label, tab, column = name.partition("\t")
        then.add((now_called.get(label, label) + tab + column, value))
    now = set(sight_of(question))
    if so_far:
        present = {name for name, _ in now if name[:1] != "\t"}
        return any(name in present for name, _ in then - now)
    return bool(then - now) or any(name == "\t" or name[-1:] != "\t" for name, _ in now - then)
