"""Whether what a pick saw still holds.

A cell holds it as `--saw DIGEST`. The first half is for the pick's own labels and the verdicts
above it, and the second for the options' order on each score. The numbers are no part of that, so
another machine's last digits raise no alarm. A pick with no digest keeps the numbers instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isclose

from .events import Sight
from .identity import digest, folded

HALF = 4


def completed(seen: Sight, now: Sight) -> Sight:
    """Fills in, from the moment of its pick, what a digest or an older file leaves out."""
    if seen.digest:
        return Sight(verdicts=now.verdicts, digest=seen.digest)
    return replace(seen, lower=now.lower) if seen.lower is None else seen


def relabelled(seen: Sight, labels: Mapping[str, str]) -> Sight:
    return replace(
        seen,
        numbers=tuple((labels.get(label, label), *rest) for label, *rest in seen.numbers),  # type: ignore[misc]
        verdicts=tuple((labels.get(label, label), verdict) for label, verdict in seen.verdicts),
    )


def digest_of(sight: Sight, picked: Sequence[str]) -> str:
    verdicts = sorted(f"{folded(label)}\t{verdict}" for label, verdict in sight.verdicts)
    return digest(*map(folded, picked), "", *verdicts)[:HALF] + digest(*_orders(sight))[:HALF]


def _orders(sight: Sight) -> list[str]:
    """Each score's name, then its options from best to worst, with those that tie together."""
    orders = []
    for name in sorted({column for _, column, _ in sight.numbers}):
        sign = 1 if name in (sight.lower or ()) else -1
        values = sorted((sign * v, folded(k)) for k, column, v in sight.numbers if column == name)
        ties: list[list[str]] = []
        for at, (value, label) in enumerate(values):
            if not (at and isclose(value, values[at - 1][0])):
                ties.append([])
            ties[-1].append(label)
        orders += [name, *("\t".join(sorted(tie)) for tie in ties)]
    return orders


def lost_verdicts(seen: Sight, now: Sight, so_far: bool = False) -> bool:
    """A verdict that has come since is no change: one picks a hypothesis, and then tests it."""
    judged = {folded(label): verdict for label, verdict in now.verdicts}
    for label, was in seen.verdicts:
        may_come = so_far and (folded(label) not in judged or was == "disputed")
        if judged.get(folded(label)) != was and not may_come:
            return True
    return False


def has_changed(seen: Sight, now: Sight, picked: Sequence[str], so_far: bool = False) -> bool:
    """With `so_far`, the tree is only the top of a page, so what is missing may be further down."""
    if lost_verdicts(seen, now, so_far):
        return True
    may_be_scored = so_far and not now.numbers
    if seen.digest:
        length = HALF if may_be_scored else 2 * HALF
        return (
            seen.digest[:length] != digest_of(replace(now, verdicts=seen.verdicts), picked)[:length]
        )
    was, has = ({(folded(k), column): v for k, column, v in s.numbers} for s in (seen, now))
    is_same = was.keys() == has.keys() and all(isclose(was[key], has[key]) for key in was)
    return not (may_be_scored or (is_same and seen.lower == now.lower))
