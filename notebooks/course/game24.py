"""The Game of 24: its moves, an exact solver, and a move generator to stand in for a model."""

import operator
from fractions import Fraction
from functools import cache
from itertools import permutations
from typing import Any

from st_notebook import Session

Numbers = tuple[Fraction, ...]
GOAL = (Fraction(24),)
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "÷": operator.truediv}


def left(text: str) -> Numbers:
    """The numbers in a puzzle, or those that a move such as "4 + 5 = 9: 6 9 10" leaves."""
    return tuple(sorted(map(Fraction, text.rpartition(":")[2].split())))


def written(numbers: Numbers) -> str:
    return " ".join(map(str, numbers))


def moves(numbers: Numbers) -> list[str]:
    """Each different move. No puzzle needs a negative number on the way, so none makes one."""
    found: dict[Numbers, str] = {}
    for (i, a), (j, b) in permutations(enumerate(numbers), 2):
        rest = [number for at, number in enumerate(numbers) if at not in (i, j)]
        for sign, operation in _OPERATIONS.items():
            if (b or sign != "÷") and (result := operation(a, b)) >= 0:
                after = tuple(sorted([*rest, result]))
                found.setdefault(after, f"{a} {sign} {b} = {result}: {written(after)}")
    return list(found.values())


@cache
def solvable(numbers: Numbers) -> bool:
    return numbers == GOAL or any(solvable(left(move)) for move in moves(numbers))


def solved(session: Session) -> bool:
    return any(left(p.text) == GOAL for thought in session.thoughts for p in thought.picks)


def generator(messages: list[dict[str, str]], schema: dict[str, Any]) -> dict[str, Any]:
    """Has a model's signature, and no judgement: it lists every move."""
    lines = messages[-1]["content"].splitlines()
    if schema["title"] == "conclusion":
        won = any(line.endswith(("Left: 24", "= 24: 24")) for line in lines)
        return {"thought": "That makes 24." if won else "No move kept makes 24.", "confidence": 1}
    numbers = left([line for line in lines if line.startswith(("Question:", "Go deeper"))][-1])
    return {"thought": f"Left: {written(numbers)}", "proposals": moves(numbers)}


def played(session: Session) -> list[Numbers]:
    """The numbers at the start, and after each move picked so far."""
    if not session.thoughts:
        return [()]
    thought = session.thoughts[0]
    states = [left(thought.text)]
    while thought.children and not thought.proposals:
        thought = thought.children[0]
    while thought.picks:
        pick = thought.picks[0]
        states.append(left(pick.text))
        if not pick.children:
            break
        thought = pick.children[0]
    return states
