"""Seeded calls that grow a tree of each shape."""

import random
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from st_notebook import Session

Call = dict[str, Any]
SHAPES = ("chain", "bushy", "revisions")
_VOCABULARY = "the query cache index latency slow log request a of shows misses new gateway hop"


def prose(rng: random.Random, length: int = 640) -> str:
    """640 characters is the median of the thoughts in public logs."""
    return " ".join(rng.choices(_VOCABULARY.split(), k=length // 3))[: length - 1] + "."


def calls(shape: str) -> Iterator[Call]:
    """Bushy: every other thought has three proposals, and the next branches from an earlier one.

    Revisions: every third thought revises an earlier one. Both choose it at random.
    """
    rng = random.Random(0)
    for number in count(1):
        call: Call = {"thought": prose(rng)}
        if shape == "bushy" and number % 2:
            call["proposals"] = [prose(rng, 40) for _ in range(3)]
        elif shape == "bushy":
            call["branchFromThought"] = f"{rng.randrange(1, number, 2)}{rng.choice('abc')}"
            call["branchId"] = f"b{number}"
        elif shape == "revisions" and number % 3 == 0:
            call |= {"isRevision": True, "revisesThought": rng.randrange(1, number)}
        yield call


def grown(source: Iterator[Call], size: int) -> Session:
    session = Session()
    for call in islice(source, size):
        session.call(call)
    return session


def chains(length: int = 4) -> Iterator[Call]:
    """Finished chains, one after another, in the reference server's arguments."""
    for at, call in enumerate(calls("chain")):
        number = at % length + 1
        more = number < length
        yield call | {"thoughtNumber": number, "totalThoughts": length, "nextThoughtNeeded": more}
