"""The Game of 24: its moves, its goal, and an exact judge.

A state is text: a puzzle such as "4 5 6 10", or a move such as "4 + 5 = 9: 6 9 10". A path is a
tuple of them.
"""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, permutations
from random import Random

Numbers = tuple[Fraction, ...]
_GOAL = (Fraction(24),)
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "÷": operator.truediv}


def left(state: str) -> Numbers:
    """The numbers that are still to be used."""
    return tuple(sorted(map(Fraction, state.rpartition(":")[2].split())))


def moves(path: Sequence[str]) -> list[str]:
    """Each different move. No puzzle needs a negative number on the way, so none makes one."""
    return list(_moves_from(left(path[-1])).values())


def won(path: Sequence[str]) -> bool:
    return left(path[-1]) == _GOAL


def exact(path: Sequence[str]) -> bool:
    """Whether 24 can still be made."""
    return _is_solvable(left(path[-1]))


def puzzles(count: int) -> list[str]:
    """Always the same ones, of the numbers 1 to 9, and each can be solved."""
    hands = [" ".join(map(str, hand)) for hand in combinations_with_replacement(range(1, 10), 4)]
    return Random(24).sample([hand for hand in hands if exact([hand])], count)


def is_legal(before: str, move: str) -> bool:
    """Whether one move can leave those numbers. A learner may type in any."""
    try:
        return left(move) in _moves_from(left(before))
    except (ValueError, ZeroDivisionError):
        return False


def _moves_from(numbers: Numbers) -> dict[Numbers, str]:
    found: dict[Numbers, str] = {}
    for (i, a), (j, b) in permutations(enumerate(numbers), 2):
        rest = [number for at, number in enumerate(numbers) if at not in (i, j)]
        for sign, operation in _OPERATIONS.items():
            if (b or sign != "÷") and (result := operation(a, b)) >= 0:
                after = tuple(sorted([*rest, result]))
                found.setdefault(after, f"{a} {sign} {b} = {result}: {' '.join(map(str, after))}")
    return found


@cache
def _is_solvable(numbers: Numbers) -> bool:
    return numbers == _GOAL or any(map(_is_solvable, _moves_from(numbers)))
