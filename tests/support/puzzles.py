"""The Game of 24 with every legal move, as a problem for `search`."""

import os
import time
from fractions import Fraction
from itertools import combinations_with_replacement, permutations
from pathlib import Path

from st_notebook import search

STRATEGIES = ["beam", "dfs", "best-first", "mcts"]
PUZZLES = [" ".join(map(str, p)) for p in combinations_with_replacement(range(1, 10), 4)][::4][:100]


def moves(path):
    numbers = list(map(Fraction, path[-1].split()))
    for (i, a), (j, b) in permutations(enumerate(numbers), 2):
        rest = [n for at, n in enumerate(numbers) if at not in (i, j)]
        for result in (a + b, a - b, a * b, *([a / b] if b else [])):
            yield " ".join(map(str, sorted([*rest, result])))


def nearness(path):
    numbers = list(map(Fraction, path[-1].split()))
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
