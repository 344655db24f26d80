"""What a pick saw, and whether that still holds."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from .events import Sight
from .likeness import counterparts

if TYPE_CHECKING:
    from .nodes import Thought


def sight_of(question: Thought) -> Sight:
    numbers = tuple(
        (option.label, column, float(value))
        for option in question.proposals
        for column, value in (("", option.score), *option.values.items())
        if value is not None
    )
    verdicts = tuple((p.label, verdict) for p in question.proposals if (verdict := p.verdict))
    return Sight(numbers, verdicts, _lower(question) if numbers else ())


def _lower(question: Thought) -> tuple[str, ...]:
    columns = sorted(criterion.name for criterion in question.criteria if criterion.lower)
    return ("", *columns) if question.lower_is_better else tuple(columns)


def completed(seen: Sight, question: Thought) -> Sight:
    return replace(seen, lower=_lower(question)) if seen.lower is None else seen


def labels_now(seen: Sight, question: Thought) -> dict[str, str]:
    """What each option that it saw is called now, if that is still listed."""
    labels = [option.label for option in question.proposals]
    old = list(dict.fromkeys([*(n[0] for n in seen.numbers), *(v[0] for v in seen.verdicts)]))
    return {old[was]: labels[at] for at, was in counterparts(old, labels).items()}


def has_changed(seen: Sight, question: Thought, so_far: bool = False) -> bool:
    """A verdict that has come since is no change: one picks a hypothesis, and then tests it.

    With `so_far`, the tree is only the top of a page, so what is missing may be further down.
    """
    if question.is_searched:  # whose values move with every visit
        return False
    now, called = sight_of(question), labels_now(seen, question)
    numbers = {(called.get(label, label), column, value) for label, column, value in seen.numbers}
    verdicts = {(called.get(label, label), verdict) for label, verdict in seen.verdicts}
    lost = verdicts - set(now.verdicts)
    if so_far:
        judged = dict(now.verdicts)
        lost = {(label, was) for label, was in lost if label in judged and was != "disputed"}
    if so_far and not now.numbers:
        return bool(lost)
    return bool(lost) or numbers != set(now.numbers) or seen.lower != now.lower
