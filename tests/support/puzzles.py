"""The Game of 24 with every legal move, as a problem for `search`."""

import os
import time
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, permutations
from pathlib import Path

from st_notebook import search

STRATEGIES = ["beam", "dfs", "best-first", "mcts"]
PUZZLES = [" ".join(map(str, p)) for p in combinations_with_replacement(range(1, 10), 4)][::4][:100]


def moves(path):
    return iter(_moves(path[-1]))


def nearness(path):
    return _nearness(path[-1])


@cache  # the tests solve the same puzzles many times, and fractions are slow
def _moves(state):
    numbers, found = list(map(Fraction, state.split())), []
    for (i, a), (j, b) in permutations(enumerate(numbers), 2):
        rest = [n for at, n in enumerate(numbers) if at not in (i, j)]
        results = (a + b, a - b, a * b, *([a / b] if b else []))
        found += (" ".join(map(str, sorted([*rest, result]))) for result in results)
    return found


@cache
def _nearness(state):
    numbers = list(map(Fraction, state.split()))
    if len(numbers) == 1 and numbers != [24]:
        return None
    return -abs(24 - sum(numbers))


def is_24(path):
    return path[-1] == "24"


def solve(strategy, puzzle, **options):
    return search(puzzle, moves, value=nearness, goal=is_24, strategy=strategy, **options)


def solve_and_tell(folder, strategy, puzzle):
    """Leaves a file for each time that it is begun, named with its process."""
    Path(folder, f"{strategy}_{puzzle}_{os.getpid()}_{time.monotonic_ns()}").touch()
    return solve(strategy, puzzle, budget=16)
